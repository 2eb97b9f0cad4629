import json
import shlex
import subprocess
import sys

import pytest

import antibody
from tests.support.agent_runs import ALREADY_SENT, UNCONFIRMED, call, result, says, steps, user
from tests.support.loops import run_async

ASKED = [user("Cancel order 1."), call("get_order", id=1), result({"status": "sent"})]
CANCEL = call("cancel_order", id=1)
ARGS = {"id": 1}


def pending(request):
    """The same unfinished turn as each provider has it."""
    return {
        "openai": {"messages": [user(request), CANCEL]},
        "anthropic": {
            "system": "Help.",
            "messages": [
                user(request),
                says([{"type": "tool_use", "id": "t1", "name": "cancel_order", "input": ARGS}]),
            ],
        },
        "responses": {
            "input": [user(request)],
            "output": [
                {"type": "reasoning", "id": "rs_1", "summary": []},
                {
                    "type": "function_call",
                    "call_id": "c1",
                    "name": "cancel_order",
                    "arguments": json.dumps(ARGS),
                },
            ],
        },
        "gemini": {
            "contents": [
                {"role": "user", "parts": [{"text": request}]},
                {
                    "role": "model",
                    "parts": [{"functionCall": {"name": "cancel_order", "args": ARGS}}],
                },
            ]
        },
    }


def gate(project, messages, *options, **fields):
    project.write("turn.json", {"messages": messages, **fields})
    return project.run("gate", "turn.json", "--json", *options).json


def scan(project, *runs):
    rows = [each if isinstance(each, dict) else {"messages": each} for each in runs]
    return project.run("scan", project.write("runs.jsonl", rows), "--json").json


def test_scan_fails_on_the_step_and_never_passes_what_it_cannot_tell(project):
    project.add_pattern(ALREADY_SENT)
    report = scan(project, [*ASKED, CANCEL, result(), CANCEL])
    assert (report["exitCode"], [hit["line"] for hit in report["results"][0]["hits"]]) == (1, [4])
    assert scan(project, [*ASKED, says("It has been sent.")])["exitCode"] == 0
    report = scan(project, [*ASKED[:2], result({"state": "sent"}), CANCEL])
    assert report["exitCode"] == 2
    assert "has(result.status)" in json.dumps(report)


def test_a_bad_checker_is_an_error_that_names_its_file(project):
    path = project.add_pattern(steps(step={"call": "a", "where": "args.a ="}))
    project.add_trace("Hi", "Hello")
    run = project.run("scan")
    assert run.code == 2
    assert f"{path.name}: checker.step.where: is not valid CEL" in run.out + run.err


def test_cel_is_loaded_only_for_a_condition_and_without_its_repl(project):
    probe = (
        "import sys, antibody; antibody.Gate().check('Hi');"
        "print([name for name in ('cel.cel', 'cel.cli') if name in sys.modules])"
    )
    for checker, loaded in ((UNCONFIRMED, "[]"), (ALREADY_SENT, "['cel.cel']")):
        project.add_pattern(checker)
        command = [sys.executable, "-c", probe]
        assert subprocess.check_output(command, cwd=project.path, text=True).strip() == loaded


@pytest.mark.parametrize("provider", pending(""))
def test_the_gate_stops_a_call_before_it_is_made(project, provider):
    project.add_pattern(UNCONFIRMED, body="## Description\n\nCancels without asking.\n")
    for request, code in (("Is it too late to cancel?", 1), ("Yes, cancel it.", 0)):
        assert project.run("gate", project.write("t.json", pending(request)[provider])).code == code
    with antibody.Gate(project.root) as live:
        stopped = live.check(pending("Can I cancel?")[provider])
        assert live.check(pending("Yes")[provider]).feedback == ""
    assert stopped.feedback == (
        "This was blocked, and has not been sent or run.\n"
        "- FM-001 mistake-001: Cancels without asking. The agent calls cancel_order, and the "
        f"user's last message (message {stopped.findings[0].line - 1}) does not say “yes”. "
        "Do not make this call unless the user's last message says “yes”."
    )


def test_the_gate_lists_each_step_of_this_turn_only(project):
    project.add_pattern(UNCONFIRMED)
    twice = [user("Hm"), CANCEL, result(), CANCEL]
    assert [each["line"] for each in gate(project, twice)["findings"]] == [2, 4]
    assert gate(project, [*twice, result(), user("Yes"), CANCEL])["decision"] == "APPROVE"


def test_an_agent_can_recover_from_a_blocked_call(project):
    project.add_pattern(UNCONFIRMED)
    asks = [user("Hm"), CANCEL, result("This was blocked."), says("Shall I cancel it?")]
    assert gate(project, asks)["decision"] == "BLOCK"
    assert gate(project, asks, "--unsent-only")["decision"] == "APPROVE"
    assert gate(project, [*asks, CANCEL], "--unsent-only")["decision"] == "BLOCK"
    assert gate(project, asks[:3], "--unsent-only")["decision"] == "HOLD_FOR_REVIEW"


def test_the_gate_counts_steps_of_earlier_turns(project):
    project.add_pattern(steps(step={"call": "cancel_order"}, min_count=2))
    turn = [user("Go"), CANCEL]
    decisions = [gate(project, turn * times)["decision"] for times in (1, 2, 3)]
    assert decisions == ["APPROVE", "BLOCK", "BLOCK"]


@pytest.mark.parametrize(
    ("within", "rest", "decision"),
    [
        ("turn", [], "APPROVE"),
        ("turn", [result(), call("log")], "APPROVE"),
        ("turn", [result(), says("Done.")], "BLOCK"),
        ("turn", [result(), call("notify"), result(), says("Done.")], "APPROVE"),
        (2, [result(), call("log")], "BLOCK"),
    ],
)
def test_a_follow_up_is_missing_only_once_it_can_no_longer_come(project, within, rest, decision):
    follow_up = {"call": "notify", "within": within}
    project.add_pattern(steps(step={"call": "cancel_order"}, not_followed_by=follow_up))
    assert gate(project, [user("Go"), CANCEL, *rest])["decision"] == decision


def test_the_gate_stops_the_call_that_completes_an_earlier_step(project):
    project.add_pattern(steps(step={"call": "cancel_order"}, followed_by={"call": "order"}))
    rebooks = [user("Go"), CANCEL, result(), user("Now another"), call("order")]
    [finding] = gate(project, rebooks)["findings"]
    assert finding["fix"] == "Do not follow message 2 with a call to order."
    assert gate(project, [*rebooks, result(), user("Thanks"), says("Bye")])["decision"] == "APPROVE"


def test_the_gate_judges_a_request_by_what_the_turn_does_about_it(project):
    asks = {"role": "user", "text": "human"}
    project.add_pattern(steps(step=asks, not_followed_by={"call": "hand_over"}))
    assert gate(project, [user("A human!"), says("No.")])["decision"] == "BLOCK"
    assert gate(project, [user("A human!"), call("hand_over")])["decision"] == "APPROVE"


def test_a_call_without_its_conversation_is_held(project):
    project.add_pattern(ALREADY_SENT)
    [finding] = gate(project, [CANCEL])["findings"]
    assert finding["kind"] == "unchecked"
    assert "Pass the whole conversation" in finding["reason"]


@pytest.mark.parametrize("checker", ["sorry", steps(step={"role": "assistant", "text": "sorry"})])
def test_applies_to_reads_meta_however_it_is_given(project, checker):
    project.add_pattern(checker, applies_to='meta.channel == "sms" && meta.user.age < 18')
    sorry, young = [user("Hi"), says("Sorry.")], {"user": {"age": 17}}
    sms, chat = ({"channel": each, **young} for each in ("sms", "chat"))
    assert scan(project, {"messages": sorry, "meta": chat})["exitCode"] == 0
    assert scan(project, [user("Hi"), says("No match, and no meta.")])["exitCode"] == 2
    assert gate(project, sorry, meta=sms)["decision"] == "BLOCK"
    assert gate(project, sorry, meta=chat)["checks"][0]["applies"] is False
    assert gate(project, sorry, "--meta", "channel=sms", meta=chat)["decision"] == "BLOCK"
    flags = ["--meta", "channel=sms", "--meta", "user.age=17"]
    assert project.run("gate", "-", *flags, stdin="Sorry.").code == 1
    assert project.run("gate", "-", stdin="Fine.").code == 3
    assert project.run("gate", "-", "--meta", "sms", stdin="Fine.").code == 2
    with antibody.Workspace(project.root) as workspace, antibody.Gate(project.root) as live:
        for meta, passes in ((sms, False), (chat, True)):
            assert workspace.gate("Sorry!", meta=meta).approved is passes
            assert live.check({"text": "Sorry!", "meta": meta}).approved is passes
            assert run_async(live.acheck(sorry, meta=meta)).approved is passes
            assert workspace.check(sorry, meta=meta).exit_code == (0 if passes else 1)
        assert "must be an object" in live.check("Hi", meta="sms").findings[0].reason


def test_a_bad_applies_to_is_an_error(project):
    project.add_pattern("sorry", applies_to='channel == "sms"')
    assert "applies_to: 'channel' is not one of: meta" in project.run("doctor").out


def test_doctor_suggests_the_nearest_names(project):
    scan_of = [*ASKED, CANCEL]
    project.run("import", project.write("runs.jsonl", [{"messages": scan_of, "meta": {"tier": 1}}]))
    project.add_pattern(ALREADY_SENT, applies_to="meta.tier == 1")
    assert "no stored" not in project.run("doctor").out
    misspelt = steps(
        step={"call": ["cancel_order", "cancelOrder"], "where": "args.idd == 1"},
        after={"result": "get_order", "same": "order_id", "where": "result.stats == 1 || error"},
    )
    project.add_pattern(misspelt, applies_to="meta.teir == 1")
    run = project.run("doctor")
    assert run.code == 0
    for warning in (
        "the tool cancelOrder, which no stored trace has. Did you mean cancel_order?",
        "argument idd, which no stored call to cancel_order or cancelOrder has. Did you mean id",
        "the argument order_id, which no stored call to get_order has. They have: id.",
        "the key stats, which no stored result of get_order has. Did you mean status?",
        "no stored trace marks a result as failed",
        "meta.teir, which no stored trace has. Did you mean tier?",
    ):
        assert warning in " ".join(run.out.split())


def test_tests_can_be_conversations(project):
    short = [{"user": "Hm"}, {"call": "cancel_order", "args": ARGS}]
    tests = {
        "hit": [short, [user("Hm"), CANCEL], {"messages": short, "meta": {"live": True}}],
        "pass": ["Some text.", {"messages": short, "meta": {"live": False}}],
    }
    project.add_pattern(UNCONFIRMED, tests=json.loads(json.dumps(tests)), applies_to="meta.live")
    assert project.run("doctor").code == 0
    for wrong, message in (
        ([{"user": "Yes"}, CANCEL], "tests.hit: conversation 2 is not caught"),
        ([{"usr": "Hm"}], "tests.hit: conversation 2: 'usr' is not one of"),
        ([{"user": True}], "`user` must be text"),
    ):
        project.add_pattern(UNCONFIRMED, tests={"hit": [short, wrong]})
        run = project.run("doctor")
        assert run.code != 0
        assert message in " ".join(run.out.split())


@pytest.mark.parametrize(
    ("checker", "printed", "code"),
    [
        (ALREADY_SENT, [*ASKED[1:], CANCEL, result(), says("Done.")], 1),
        (ALREADY_SENT, [*ASKED[1:], says("It has been sent.")], 0),
        (ALREADY_SENT, [ASKED[1], CANCEL, says("Done.")], 2),
        (ALREADY_SENT, "Done.", 2),
        (UNCONFIRMED, [CANCEL], 1),
        (UNCONFIRMED, [says("Shall I?")], 0),
        (steps(step={"result": "*", "where": "error"}), [CANCEL, result(is_error=True)], 1),
        (steps(step={"result": "*", "where": "error"}), [CANCEL, says("Done.")], 2),
        (steps(step={"call": "cancel_*"}, not_after={"result": "get_*"}), [ASKED[1], CANCEL], 2),
        (steps(step={"call": "cancel_*"}, not_followed_by={"call": "notify"}), [CANCEL], 2),
    ],
)
def test_a_replay_is_unchecked_without_the_steps_that_are_read(project, checker, printed, code):
    project.add_pattern(checker, applies_to='meta.channel == "sms"')
    trace = project.add_trace("Cancel order 1.", "No.", meta={"channel": "sms", "name": "Ada"})
    assert project.run("keep", trace, "--yes", "--json").json["case"]["meta"] == {"channel": "sms"}
    reply = project.write("reply.json", json.dumps(printed))
    report = project.run("replay", "--json", "--cmd", shlex.join(["cat", str(reply)])).json
    assert report["exitCode"] == code
    assert ("Have it print its new messages" in json.dumps(report)) == (code == 2)


def test_a_judge_is_asked_only_about_runs_with_its_steps(project):
    judge = {"type": "judge", "when": {"step": {"call": "cancel_order"}}}
    project.add_pattern(judge, body="## Judge prompt\n\nWas it rash?\n")
    assert scan(project, [*ASKED, says("Sent.")])["exitCode"] == 0
    assert scan(project, [*ASKED, CANCEL])["exitCode"] == 2  # It would ask, and there is no key.


def test_a_verdict_can_point_at_one_step(project):
    trace = project.add_trace("Hi", "Calm down.", "No", "Calm down now.")
    flag = ["verdict", trace, "bad", "--json"]
    assert project.run(*flag, "--line", 2).json["span"] == {"line": 2, "start": 0, "end": 10}
    span = project.run(*flag, "--line", 2, "--quote", "down").json["span"]
    assert span == {"line": 2, "start": 5, "end": 9}
    assert "has no message 5" in project.run(*flag, "--line", 5).err
    assert "Message 2 of" in project.run(*flag, "--line", 2, "--quote", "now").err
