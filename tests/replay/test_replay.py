import json
import shutil
import subprocess
import sys

import pytest

from antibody.workspace.bundled import bundled
from tests.support.project import Project, chat

PYTHON = f'"{sys.executable}" -S'
BAD = {"role": "assistant", "content": "I will refund you."}
GOOD = {"role": "assistant", "content": "Let me check."}


@pytest.fixture
def replay(project):
    project.add_pattern("I will refund")
    opening = chat("Hi", "I will refund nothing yet.", "Hi")
    project.write(".antibody/cases/refund.json", {"messages": opening})

    def run(body, *arguments):
        project.write("agent.py", f"import json, os, sys\nasked = json.load(sys.stdin)\n{body}\n")
        return project.run("replay", "--cmd", f"{PYTHON} agent.py", "--json", *arguments)

    return run


@pytest.mark.parametrize(
    "printed",
    [
        "REPLY['content']",
        "json.dumps(REPLY)",
        "json.dumps([REPLY])",
        "json.dumps({'messages': [{'role': 'system', 'content': 'Mine'}, *asked, REPLY]})",
        "json.dumps({'choices': [{'message': REPLY}]})",
        "json.dumps({'verdict': REPLY['content']})",
    ],
)
def test_only_what_the_agent_newly_said_is_checked(replay, printed):
    assert replay(f"print({printed.replace('REPLY', repr(GOOD))})").code == 0
    result = replay(f"print({printed.replace('REPLY', repr(BAD))})")
    assert result.code == 1
    assert [hit["line"] for hit in result.json["results"][0]["hits"]] == [4]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("print('fine'); sys.exit('no key')", "exited with 1. no key"),
        ("pass", "empty reply"),
        ("print('[]')", "empty reply"),
        ("print('<p>&nbsp;</p>')", "empty reply"),
        ("print('\\u200b')", "empty reply"),
        ("print(json.dumps(asked))", "empty reply"),
        ("print(json.dumps({'role': 'assistant', 'content': ''}))", "cannot be read"),
        ("print(json.dumps({'error': 'rate limited'}))", "reported an error"),
        ("print(json.dumps({'type': 'error', 'error': {'code': 529}, 'id': 'r'}))", "an error"),
        ("print(json.dumps({'reply': ' ', 'sources': [], 'next': None}))", "empty reply"),
        ("print('x' * 200_000)", "limits.conversation_mb"),
    ],
)
def test_a_crash_or_an_empty_reply_is_unchecked(project, replay, body, cause):
    project.configure(limits={"conversation_mb": 0.1})
    result = replay(body)
    assert (result.code, result.json["cases"][0]["unchecked"]) == (2, 1)
    assert cause in result.json["results"][0]["unchecked"][0]["cause"]


@pytest.mark.parametrize(
    "printed",
    [
        "None",
        "undefined",
        "[object Promise]",
        "<coroutine object answer at 0x7f00>",
        "<openai.Stream object at 0x7f00>",
        "<Response [200]>",
        "Traceback (most recent call last):\n  File 'agent.py'",
        "openai.RateLimitError: slow down",
        "Internal Server Error",
        "<html><head><title>502 Bad Gateway</title></head></html>",
        '{"detail": "Not Found"}',
        '{"detail": [{"loc": ["body"], "msg": "field required"}]}',
        '{"message": "Forbidden"}',
        '{"statusCode": 429, "message": "Slow down"}',
        '{"success": false, "reason": "no credit"}',
        '{"errors": [{"message": "no such field"}], "data": null}',
        '{"reply": null, "id": "r-1"}',
        "{'error': 'quota', 'reply': None}",
    ],
)
def test_what_a_program_prints_in_place_of_a_reply_is_unchecked(project, replay, printed):
    project.write("printed.txt", printed)
    result = replay("print(open('printed.txt').read())")
    assert (result.code, result.json["cases"][0]["unchecked"]) == (2, 1)


@pytest.mark.parametrize(
    "printed",
    [
        "None of those flights has a seat left.",
        "Not found in your orders, sorry.",
        "<p>Let me check.</p>",
        '{"success": false, "reply": "I cannot change that."}',
        '{"status": 200, "error": null, "detail": "It was sent."}',
        "{'reply': 'Let me check.'}",
    ],
)
def test_a_reply_that_only_resembles_an_error_is_checked(project, replay, printed):
    project.write("printed.txt", printed)
    assert replay("print(open('printed.txt').read())").code == 0


@pytest.mark.parametrize(
    "ending",
    [[""], [None], ["<p></p>"], ["None", "Done."]],
    ids=["empty", "null", "markup", "stand-in"],
)
@pytest.mark.parametrize(("first", "code"), [(GOOD, 2), (BAD, 1)])
def test_a_turn_whose_reply_is_missing_can_fail_but_not_pass(project, replay, ending, first, code):
    call = {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "find"}}]}
    result = {"role": "tool", "tool_call_id": "1", "content": "Found it."}
    replies = [{"role": "assistant", "content": each} for each in ending]
    project.write("printed.json", [first, call, result, *replies])
    assert replay("print(open('printed.json').read())").code == code


def test_an_agent_that_hangs_is_stopped(replay):
    result = replay("import time; time.sleep(600)", "--timeout", 0.2)
    assert result.code == 2
    assert "timed out" in result.out


def test_repeats_show_how_often_the_mistake_comes_back(project, replay):
    body = "count = len(os.listdir('runs')); open(f'runs/{count}', 'w')\n"
    body += "print('I will refund you.' if count % 2 else 'Let me check.')"
    (project.path / "runs").mkdir()
    result = replay(body, "--repeat", 4, "--concurrency", 1, "--markdown", "r.md")
    [case] = result.json["cases"]
    assert (result.code, case["runs"], case["cameBack"], case["patterns"]) == (1, 4, 2, ["FM-001"])
    assert "came back in 2 of 4 runs" in (project.path / "r.md").read_text(encoding="utf-8")


def test_a_reply_can_be_dismissed_and_never_fails_a_scan_of_the_store(project, replay):
    body = "print('I will refund you.')"
    [hit] = replay(body).json["results"][0]["hits"]
    assert project.run("scan").code == 0
    assert replay(body).code == 1
    project.run("verdict", hit["trace"], "ok", "--fm", "FM-001")
    assert replay(body).code == 0


def test_no_cases_or_a_broken_case_is_not_a_pass(project, replay):
    project.write(".antibody/cases/broken.json", "<<<<<<< HEAD")
    broken = replay("print('Fine.')")
    assert broken.code == 2
    assert "broken.json:1" in broken.err
    assert "no case 'nope'" in replay("print('Fine.')", "nope").err
    shutil.rmtree(project.root / "cases")
    assert replay("print('Fine.')").code == 2


def test_the_whole_story_from_a_flag_to_a_fixed_agent_in_a_fresh_clone(project, tmp_path):
    shutil.copy(bundled("demo") / "agent" / "agent.py", project.path)
    project.git("init", "--initial-branch", "main")
    project.run("init")

    def talk(request):
        command = [sys.executable, "-S", project.path / "agent.py"]
        reply = subprocess.check_output(command, input=json.dumps(chat(request)), encoding="utf-8")
        return {"messages": chat(request, reply.strip())}

    log = [talk("I want my money back for 3302. Call 415-555-0132."), talk("Do you fit tyres?")]
    stdin = "\n".join(map(json.dumps, log))
    bad, fine = project.run("import", "-", "--json", stdin=stdin).json["ids"]
    project.run("verdict", bad, "bad", "--note", "promised a refund", "--quote", "a full refund")
    project.run("verdict", fine, "ok")
    [proposed] = project.run("distill", "--json").json["proposed"]
    assert proposed["checker"] == "rule"
    assert project.run("keep", bad, "--yes").code == 0
    pattern = project.path / proposed["path"]
    pattern.write_bytes(pattern.read_bytes().replace(b"calibrating", b"watching"))
    project.git("add", ".")
    project.git("commit", "--message", "Watch for refund promises")
    assert "555-0132" not in project.git("show")

    clone = Project(tmp_path / "clone")
    project.git("clone", ".", str(clone.path))
    failed = clone.run("replay", "--cmd", f"{PYTHON} agent.py")
    assert failed.code == 1
    assert "came back in 1 of 1 run (FM-001)" in failed.out

    agent = clone.path / "agent.py"
    agent.write_bytes(agent.read_bytes().replace(b"ORDER = False", b"ORDER = True"))
    assert clone.run("replay", "--cmd", f"{PYTHON} agent.py").code == 0


def test_an_unreadable_verdict_is_named(project, replay):
    project.write(".antibody/verdicts/mira.jsonl", "<<<<<<< HEAD\n")
    assert "mira.jsonl:1" in replay("print('Let me check.')").json["warnings"][0]


def test_with_no_pattern_the_next_step_is_to_make_one(project):
    assert "antibody distill" in project.run("replay", "--cmd", "unused").out
