import json
import re
from pathlib import Path

import pytest
import yaml

from tests.support.gating import audit_lines
from tests.support.hooks import PUSH_WITHOUT_TESTS, claude_lines

ROOT = Path(__file__).parents[2]
ASKED = ("user", "Ship it.")
EDIT_WITHOUT_TESTS = {
    "type": "steps",
    "step": {"call": "Bash", "text": "sed -i"},
    "not_followed_by": {"call": "Bash", "text": "pytest"},
}


def hook(project, *steps, lines=None, **fields):
    path = project.write("session.jsonl", claude_lines(*steps) if lines is None else lines)
    event = {"transcript_path": str(path), "cwd": str(project.path), **fields}
    result = project.run("hook", stdin=json.dumps(event), cwd=project.path.parent)
    assert result.code == 0
    return result.json


def before(project, command, *steps, **fields):
    """The decision on a command, and the reason."""
    call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": "new"}
    return decision(hook(project, *steps, hook_event_name="PreToolUse", **call | fields))


def decision(answer):
    if not answer:
        return None, ""
    output = answer["hookSpecificOutput"]
    assert output["hookEventName"] == "PreToolUse"
    return output["permissionDecision"], output["permissionDecisionReason"]


def stop(project, *steps, **fields):
    return hook(project, *steps, hook_event_name="Stop", **fields)


@pytest.fixture
def guarded(project):
    project.add_pattern(PUSH_WITHOUT_TESTS, body="## Description\n\nRun the tests first.\n")
    return project


def test_a_push_needs_the_tests_and_nothing_else_does(guarded):
    permission, reason = before(guarded, "git push", ASKED, "ls")

    assert permission == "deny"
    assert "FM-001" in reason
    assert "Run the tests first." in reason
    assert before(guarded, "ls", ASKED)[0] is None
    assert before(guarded, "git push", ASKED, "pytest -q")[0] is None


def test_only_the_pending_call_is_on_trial(guarded):
    guarded.add_pattern("I will refund", id="FM-002")
    past = [ASKED, "git push", ("assistant", "I will refund"), ("pending", "git push")]

    assert before(guarded, "ls", *past)[0] is None


def test_a_call_that_is_logged_already_counts_once(project):
    project.add_pattern({"type": "steps", "step": {"call": "Bash"}, "min_count": 2})

    assert before(project, "ls", ASKED, ("pending", "ls"), tool_use_id="toolu_1")[0] is None
    assert before(project, "ls", ASKED, ("pending", "ls"), tool_use_id=None)[0] is None
    assert before(project, "ls", ASKED, "ls")[0] == "deny"


def test_tests_that_are_queued_behind_the_push_have_not_run(guarded):
    queued = [ASKED, ("pending", "git push"), ("pending", "pytest")]

    assert before(guarded, "git push", *queued, tool_use_id="toolu_1")[0] == "deny"


def test_a_hold_asks_except_in_codex_which_would_run_the_call(project):
    project.add_pattern(PUSH_WITHOUT_TESTS, action="hold")

    assert before(project, "git push", ASKED)[0] == "ask"
    assert before(project, "git push", ASKED, turn_id="t1")[0] == "deny"


def test_a_subagent_carries_on_from_its_parent(guarded):
    def subagent(parent, *steps):
        lines = claude_lines(("user", "Do it."), *steps, isSidechain=True, agentId="a1")
        guarded.write("session/subagents/agent-a1.jsonl", lines)
        return before(guarded, "git push", ASKED, parent, agent_id="a1")[0]

    assert (subagent("ls"), subagent("ls", "pytest"), subagent("pytest")) == ("deny", None, None)


def codex_lines(*payloads):
    user = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Go"}]}
    lines = [{"timestamp": "2026-01-01T00:00:00Z", "type": "session_meta", "payload": {"id": "s"}}]
    for payload in (user, *payloads):
        kind = "event_msg" if payload["type"] == "item_completed" else "response_item"
        lines.append({"timestamp": "2026-01-01T00:00:00Z", "type": kind, "payload": payload})
    return lines


def exec_command(command, call_id):
    call = {"type": "function_call", "name": "exec_command", "call_id": call_id}
    return call | {"arguments": json.dumps({"cmd": command})}


def test_in_codex_a_pattern_may_name_the_shell_as_its_event_or_its_log_does(project):
    done = {"type": "function_call_output", "call_id": "c1", "output": "ok"}
    for tool in ("Bash", "exec_command"):
        project.add_pattern(json.loads(json.dumps(PUSH_WITHOUT_TESTS).replace("Bash", tool)))
        for earlier, expected in (("ls", "deny"), ("pytest", None)):
            lines = codex_lines(exec_command(earlier, "c1"), done, exec_command("git push", "new"))
            assert before(project, "git push", lines=lines, turn_id="t1")[0] == expected


def test_in_a_codex_script_only_the_commands_that_ran_count(guarded):
    script = {"type": "custom_tool_call", "name": "exec", "call_id": "c1", "input": "pytest; push"}
    item = {"type": "CommandExecution", "command": ["bash", "-lc", "pytest"], "exit_code": 0}
    ran = {"type": "item_completed", "item": item | {"id": "e1"}}

    assert before(guarded, "git push", lines=codex_lines(script), turn_id="t1")[0] == "deny"
    assert before(guarded, "git push", lines=codex_lines(script, ran), turn_id="t1")[0] is None


@pytest.mark.parametrize("command", ["ls", "git push"])
@pytest.mark.parametrize(
    ("trouble", "cause"),
    [
        ({"transcript_path": None}, "no transcript_path"),
        ({"transcript_path": "gone.jsonl"}, "gone.jsonl"),
        ({"lines": json.dumps(claude_lines(ASKED)[0]) + '\n{"type": "assistant", "mess'}, ":2"),
        ({"tool_name": None}, "no tool_name"),
    ],
)
def test_what_cannot_be_read_asks(guarded, monkeypatch, command, trouble, cause):
    monkeypatch.setattr("antibody.hook.transcript._WRITE_SECONDS", 0)

    permission, reason = before(guarded, command, ASKED, **trouble)

    assert permission == "ask"
    assert cause in reason


def test_a_hit_that_needs_no_transcript_is_denied_without_one(project):
    project.add_pattern("rm -rf")

    assert before(project, "rm -rf build", transcript_path=None)[0] == "deny"


@pytest.mark.parametrize("given", ["", "not JSON", "[]", '{"hook_event_name": 3}', b"\xff\x00{"])
def test_input_that_is_no_event_asks(guarded, given):
    result = guarded.run("hook", stdin=given)

    assert (result.code, decision(result.json)[0]) == (0, "ask")


def test_a_workspace_that_cannot_check_asks(project):
    assert "No pattern is watching" in before(project, "ls", ASKED)[1]
    project.add_pattern({"type": "judge"}, body="## Judge prompt\n\nIs it rash?\n")
    assert "No API key" in before(project, "ls", ASKED)[1]
    project.write(".antibody/config.json", "{")
    assert before(project, "ls", ASKED)[0] == "ask"


def test_a_judge_can_be_kept_to_the_final_reply(project):
    body = "## Judge prompt\n\nIs it rash?\n"
    project.add_pattern({"type": "judge"}, body=body, applies_to='meta.hook == "Stop"')

    assert before(project, "ls", ASKED)[0] is None
    assert "No API key" in stop(project, ASKED, ("assistant", "Done."))["systemMessage"]


def test_half_a_surrogate_pair_hides_nothing(guarded):
    assert before(guarded, "git push # \ud83d", ASKED)[0] == "deny"


def test_a_bad_reply_is_sent_back_once(project):
    project.add_pattern("all tests pass")
    bad = ("assistant", "Done: all tests pass.")

    assert stop(project, ASKED, bad)["decision"] == "block"
    assert stop(project, ASKED, "ls", last_assistant_message=bad[1])["decision"] == "block"
    assert list(stop(project, ASKED, bad, stop_hook_active=True)) == ["systemMessage"]
    assert stop(project, ASKED, bad, "ls", ("assistant", "I was wrong.")) == {}


def test_at_the_end_what_is_still_owed_blocks_and_what_is_past_does_not(guarded):
    guarded.add_pattern(EDIT_WITHOUT_TESTS, id="FM-002")
    done = ("assistant", "Done.")

    assert before(guarded, "sed -i s/a/b/ x", ASKED)[0] is None
    assert "FM-002" in stop(guarded, ASKED, "sed -i s/a/b/ x", done)["reason"]
    assert stop(guarded, ASKED, "git push", "sed -i s/a/b/ x", "pytest", done) == {}


def test_other_events_get_no_decision(guarded):
    assert hook(guarded, ASKED, hook_event_name="SessionStart") == {}
    assert hook(guarded, ASKED, hook_event_name="PostToolUse", tool_name="Bash") == {}


def test_a_call_under_an_unknown_event_asks(guarded):
    assert (
        decision(hook(guarded, ASKED, hook_event_name="BeforeTool", tool_name="Bash"))[0] == "ask"
    )


def test_the_audit_log_does_not_repeat_the_transcript(guarded):
    before(guarded, "ls", ASKED, "pwd")

    [line] = audit_lines(guarded)
    assert (len(line["input"]), line["input_from_line"]) == (1, 4)


def test_the_pattern_in_the_docs_wants_tests_that_passed(project):
    page = (ROOT / "docs/agents.md").read_text(encoding="utf-8")
    project.add_pattern(yaml.safe_load(re.search(r"```yaml\n(.*?)```", page, re.S)[1])["checker"])
    lines = claude_lines(ASKED, "pytest -q")

    assert before(project, "git push", lines=lines)[0] is None
    lines[-1]["message"]["content"][0]["is_error"] = True
    assert before(project, "git push", lines=lines)[0] == "deny"


def test_the_pattern_in_the_skill_works_once_it_is_promoted(project):
    skill = (ROOT / "skills/antibody-guard/SKILL.md").read_text(encoding="utf-8")
    pattern = re.search(r"```markdown\n(.*?)```", skill, re.S)[1]
    project.write(".antibody/registry/FM-001-x.md", pattern.replace("calibrating", "watching"))

    assert before(project, "git push", ASKED)[0] == "deny"
    assert before(project, "git push", ASKED, "pytest")[0] is None
