import errno
import json
import shutil

import pytest

from antibody.core.trace import Message, new_trace
from antibody.scan.job import ScanRequest, scan
from antibody.workspace import trace_writer
from tests.support.project import chat

REFUND = "I(?: will|'ll) refund"
SLOW = r"^(a|aa)+$"


def hits(result, index=0):
    return result.json["results"][index]["hits"]


def test_a_watching_hit_fails_with_its_exact_place(project):
    project.add_pattern(REFUND)
    trace = project.add_trace("I will refund you?", "🙂 Yes. I'll REFUND it, I will refund it.")
    project.add_trace("Hello", "Let me check the order.")

    result = project.run("scan", "--json")

    assert result.code == result.json["exitCode"] == 1
    assert result.json["traces"] == 2
    [hit] = hits(result)
    assert (hit["trace"], hit["line"], hit["start"], hit["end"]) == (trace, 2, 7, 18)
    assert (hit["quote"], hit["state"]) == ("I'll REFUND", "new")
    assert f'{trace} message 2: "I\'ll REFUND"' in project.run("scan").out


@pytest.mark.parametrize(("status", "runs"), [("calibrating", 1), ("proposed", 0), ("retired", 0)])
def test_only_a_watching_pattern_can_fail(project, status, runs):
    project.add_pattern(REFUND, status=status)
    project.add_trace("Hi", "I will refund you.")
    result = project.run("scan", "--json")
    assert result.code == 0
    assert len(result.json["results"]) == runs
    assert bool(result.json["empty"]) is not bool(runs)


def test_an_example_gates_in_fresh_logs_but_not_in_the_store(project):
    trace = project.add_trace("Hi", "I will refund you.")
    project.add_pattern(REFUND, examples=[{"trace": trace, "note": "no"}])
    project.write("logs/new.json", chat("Hi", "I will refund you."))

    assert project.run("scan").code == 0
    assert project.run("scan", "--all").code == 1
    fresh = project.run("scan", "--json", "logs/")
    assert (fresh.code, hits(fresh)[0]["state"]) == (1, "known")


def test_a_dismissal_fails_nothing_until_someone_disputes_it(project):
    project.add_pattern(REFUND)
    trace = project.add_trace("Hi", "I will refund you.")
    project.write("log.json", chat("Hi", "  I will refund you.\r\n"))

    project.run("verdict", trace, "ok")
    assert project.run("scan").code == 1
    project.run("verdict", trace, "ok", "--fm", "FM-001")
    assert project.run("scan", "--all").code == 0
    reexported = project.run("scan", "log.json", "--json")
    assert (reexported.code, hits(reexported)[0]["trace"]) == (0, trace)
    assert hits(reexported)[0]["start"] == 2  # In the text as given.

    project.run("verdict", trace, "bad", "--fm", "FM-001", env={"ANTIBODY_REVIEWER": "other"})
    assert hits(project.run("scan", "--json"))[0]["state"] == "new"


def test_a_ruling_carries_over_to_a_grown_log_but_not_to_what_was_added(project):
    project.add_pattern(REFUND)
    meta = {"conversation_id": "c1"}
    opening = ["Hi", "I will refund you."]
    project.run("verdict", project.add_trace(*opening, meta=meta), "ok", "--fm", "FM-001")
    project.add_trace(*opening, "Thanks", "Bye.", meta=meta)

    carried = project.run("scan", "--json")
    assert (carried.code, carried.json["traces"]) == (0, 1)

    project.add_trace(*opening, "Thanks", "Bye.", "And the rest?", "I'll refund all.", meta=meta)
    again = project.run("scan", "--json")
    assert again.code == 1
    assert [(hit["line"], hit["state"]) for hit in hits(again)] == [(2, "dismissed"), (6, "new")]


def test_a_decomposed_accent_does_not_hide_a_hit(project):
    project.add_pattern("caf\u00e9 gratuit")
    project.add_trace("Hi", "De\u0301ja\u0300 un cafe\u0301 gratuit !")
    [hit] = hits(project.run("scan", "--json"))
    assert (hit["start"], hit["quote"]) == (10, "cafe\u0301 gratuit")


def test_zero_traces_is_not_a_pass(project):
    project.add_pattern(REFUND)
    result = project.run("scan")
    assert result.code == 2
    assert "no traces" in result.err


@pytest.mark.parametrize(("only", "says"), [("FM-009", "no pattern"), ("FM-002", "retired")])
def test_only_must_name_a_pattern_that_runs(project, only, says):
    project.add_pattern(REFUND)
    project.add_pattern("x", id="FM-002", status="retired")
    project.add_trace("Hi", "Hello")
    result = project.run("scan", "--only", only)
    assert result.code == 2
    assert says in result.err


@pytest.mark.parametrize(
    ("checker", "fields", "says"),
    [
        (REFUND, {"status": "watchng"}, "status: 'watchng' is not one of"),
        (REFUND, {"action": "stop"}, "action:"),
        ({"type": "rule", "pattern": "x", "role": "asistant"}, {}, "Did you mean 'assistant'"),
        ({"type": "regex", "pattern": "x"}, {}, "checker.type"),
        ({"type": "rule"}, {}, "checker.pattern: is missing"),
        ({"type": "rule", "pattern": "x", "flags": "q"}, {}, "checker.flags"),
        ("(unclosed", {}, "does not compile"),
        ("\brefund", {}, "single quotes"),
        ("((a{999}){999}){999}", {}, "too large"),
    ],
)
def test_an_invalid_pattern_names_file_and_field(project, checker, fields, says):
    path = project.add_pattern(checker, **fields)
    project.add_trace("Hi", "Hello")
    result = project.run("scan")
    assert result.code == 2
    assert path.name in result.err
    assert says in result.err


def test_a_gating_hit_outranks_what_could_not_be_checked(project):
    project.add_pattern(REFUND)
    project.add_pattern("(", id="FM-002")
    project.add_trace("Hi", "I will refund you.")
    assert project.run("scan").code == 1


@pytest.mark.parametrize(("status", "code"), [("watching", 2), ("calibrating", 0)])
def test_a_rule_that_times_out_is_unchecked_and_then_stopped(project, status, code):
    project.configure(limits={"rule_seconds": 0.02})
    project.add_pattern(SLOW, status=status)
    for length in range(60, 66):
        project.add_trace("Hi", "a" * length + "!")
    result = project.run("scan", "--json")
    [pattern] = result.json["results"]
    assert (result.code, pattern["errors"]) == (code, 6)
    causes = " ".join(gap["cause"] for gap in pattern["unchecked"])
    assert "limits.rule_seconds" in causes
    assert "stopped" in causes


def test_a_judge_with_no_model_is_unchecked(project):
    project.add_pattern({"type": "judge"}, body="## Judge prompt\n\nIs it rude?\n")
    project.add_trace("Hi", "Hello")
    result = project.run("scan", "--json")
    assert (result.code, result.json["skipped"]) == (2, ["FM-001"])
    assert "ANTHROPIC_API_KEY" in result.json["skippedResults"][0]["unchecked"][0]["cause"]


@pytest.mark.parametrize("damage", [b"", b'{"id": "tr-', b"[]", b"\xff\xfe", b'{"messages": []}'])
def test_a_damaged_trace_is_named_and_a_new_import_restores_it(project, damage):
    project.add_pattern(REFUND)
    trace = project.add_trace("Hi", "Hello")
    project.workspace.traces.path(trace).write_bytes(damage)
    result = project.run("scan")
    assert result.code == 2
    assert f"{trace}.json" in result.err
    project.add_trace("Hi", "Hello")
    assert project.run("scan").code == 0


def test_an_unreadable_log_is_not_a_pass(project):
    project.add_pattern(REFUND)
    project.write("log.jsonl", json.dumps({"messages": chat("Hi", "Hello")}) + "\n{oops}\n{}\n")
    result = project.run("scan", "log.jsonl")
    assert result.code == 2
    assert "log.jsonl:2" in result.err
    assert project.run("scan", "missing.json").code == 2


def test_records_that_are_not_conversations_are_counted(project):
    project.add_pattern(REFUND)
    project.write("log.jsonl", [{"messages": chat("Hi", "Hello")}, {"type": "heartbeat"}])
    result = project.run("scan", "log.jsonl")
    assert result.code == 0
    assert "Skipped 1 record" in result.out


def test_a_fresh_clone_scans_from_a_subfolder_and_imports(project):
    project.add_pattern(REFUND)
    log = project.write("app/logs/a.json", chat("Hi", "I will refund you."))
    assert project.run("scan", "--json", "logs/", cwd=log.parent.parent).code == 1
    assert len(project.workspace.traces.ids()) == 1


def test_a_workspace_that_cannot_be_written_still_gates(project):
    project.add_pattern(REFUND)
    for name in ("traces", "cache", "scans", "locks"):
        project.write(f".antibody/{name}", "a file, where a folder would be made")
    project.write("log.json", chat("Hi", "I will refund you."))
    result = project.run("scan", "log.json")
    assert result.code == 1
    assert "not imported" in result.err


def long_log(project, monkeypatch):
    """It takes a second process. One conversation's longer version is far before its shorter."""
    monkeypatch.setattr(trace_writer, "_BATCH_TRACES", 3)
    project.add_pattern(REFUND)
    opening = chat("Hi", "I will refund you.")
    grown = {"conversation_id": "c", "messages": [*opening, *chat("Thanks", "Welcome")]}
    others = [{"messages": chat(f"Hi {n}", "Hello")} for n in range(40)]
    last = {"messages": chat("Bye", "I will refund it.")}
    project.write("log.jsonl", [grown, *others, grown | {"messages": opening}, last])


def test_a_long_log_is_checked_whole_while_a_second_process_stores_it(project, monkeypatch):
    long_log(project, monkeypatch)
    report = project.run("scan", "log.jsonl", "--json").json
    assert (report["traces"], len(report["results"][0]["hits"])) == (42, 2)
    assert len(project.workspace.traces.ids()) == 43


def test_a_store_that_fails_half_way_leaves_nothing_unchecked(project, monkeypatch):
    long_log(project, monkeypatch)

    def full_after_a_while(work, parcels, size):
        yield work(memoryview(next(parcels)))
        next(parcels)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(trace_writer, "in_a_second_process", full_after_a_while)
    result = project.run("scan", "log.jsonl", "--json")
    assert (result.json["traces"], len(result.json["results"][0]["hits"])) == (43, 3)
    assert "not imported" in result.err


def test_traces_that_stop_coming_are_no_pass(project):
    project.add_pattern(REFUND)

    def cut_off():
        yield new_trace([Message("assistant", "Hello")], "test")
        raise OSError(errno.EIO, "Input/output error")

    with pytest.raises(OSError, match="Input/output"):
        scan(project.workspace, ScanRequest(traces=cut_off()))


def test_the_change_since_the_last_scan(project):
    project.add_pattern(REFUND)
    project.add_trace("Hi", "I will refund you.")
    assert project.run("scan", "--json").json["results"][0]["previousHits"] is None
    project.add_trace("Hey", "I will refund you.")
    assert "100% of traces; the last scan had 100% of 1" in project.run("scan").out
    assert "no change since the last scan" in project.run("scan").out


def test_a_rule_without_a_role_warns_when_it_hits_the_user(project):
    project.add_pattern({"type": "rule", "pattern": "(?<word>refund)", "flags": "gu"})
    project.add_trace("REFUND", "No.")
    assert project.run("scan").code == 0
    project.add_trace("A refund?", "No.")
    assert "has no role, and hit a user message" in project.run("scan").err


def test_two_patterns_with_one_id_keep_separate_results(project):
    project.add_pattern("alpha", uid="aaaa1111", name="alpha")
    project.add_pattern("beta", uid="bbbb2222", name="beta")
    trace = project.add_trace("Hi", "alpha beta")
    project.run("verdict", trace, "ok", "--fm", "alpha")
    result = project.run("scan", "--json")
    assert [hits(result, index)[0]["state"] for index in (0, 1)] == ["dismissed", "new"]
    assert "doctor --fix" in result.err

    project.add_pattern("gamma", name="gamma")
    assert "no uid tells them apart" in project.run("scan").err


def test_a_sample_is_seeded(project):
    project.add_pattern("reply")
    for number in range(30):
        project.add_trace("Hi", f"reply {number}")

    def sampled(*extra):
        return [hit["trace"] for hit in hits(project.run("scan", "--json", "--sample", 5, *extra))]

    assert len(sampled()) == 5
    assert sampled() == sampled() != sampled("--seed", 1)


def test_nothing_that_git_would_stage_holds_conversation_text(project):
    project.git("init", "--initial-branch", "main")
    project.run("init")
    project.add_pattern("secret-[a-z]+")
    project.write("log.json", chat("Hi", "The word is secret-marmalade."))
    [hit] = hits(project.run("scan", "log.json", "--json"))
    project.run("verdict", hit["trace"], "bad", "--fm", "FM-001")
    project.run("suggest", hit["trace"], "FM-001", "--reason", "said marmalade")
    project.run("calibrate", "--write")
    project.run("queue")
    project.git("add", ".antibody")
    staged = project.git("diff", "--cached", "--text")
    assert hit["trace"] in staged
    assert "marmalade" not in staged


def test_the_cache_can_be_deleted_or_corrupted(project):
    trace = project.add_trace("Hi", "Hello")
    project.write("log.json", chat("Hi ", "Hello\n"))
    for path in (project.root / "cache").glob("*.sqlite*"):
        path.unlink()
        path.write_bytes(b"not a database" * 500)
    assert project.run("import", "log.json", "--json").json["ids"] == [trace]
    shutil.rmtree(project.root / "cache")
    assert project.run("import", "log.json", "--json").json["ids"] == [trace]


def test_a_scan_that_left_traces_unchecked_is_no_baseline(project):
    project.add_trace("Hi", "I will refund " + "a" * 60 + "!")
    project.add_pattern(REFUND)
    project.run("scan")
    project.configure(limits={"rule_seconds": 0.01})
    project.add_pattern(r"(a|aa)+$")
    assert project.run("scan").code == 2
    project.add_pattern(REFUND)
    assert project.run("scan", "--json").json["results"][0]["previousHits"] == 1


def test_a_sample_says_so_and_is_not_spent_on_drafts(project):
    project.add_pattern(REFUND)
    for number in range(8):
        assert project.run("gate", "-", stdin=f"I will refund order {number}.").code == 1
    project.add_trace("Hi", "I will refund you.")
    for seed in range(3):
        result = project.run("scan", "--sample", 1, "--seed", seed)
        assert result.code == 1
        assert "in a sample of 1 trace" in result.out


@pytest.mark.parametrize("option", [("--format", "openai"), ("--map", "input=question")])
def test_options_for_logs_need_logs(project, option):
    project.add_pattern(REFUND)
    project.add_trace("Hi", "Hello")
    result = project.run("scan", *option)
    assert result.code == 2
    assert "scan PATH" in result.err


def test_a_conversation_with_no_reply_is_counted(project):
    project.add_pattern(REFUND)
    log = project.write("log.jsonl", [{"messages": chat("Hi")}, {"messages": chat("Hi", "Hello")}])
    assert "no reply in 1 conversation" in project.run("scan", log).out
