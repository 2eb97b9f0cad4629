import json
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tests.support.project import chat

HOSTILE = (
    "marmalade \x1b[2J\x00\uffff ]]></failure><b>x</b> **bold** [a](https://example.com) | `c` $x$"
    "\n::error::forged\r##[error]forged 100% {0} @team"
)
FILES = ("--junit", "out/r.xml", "--sarif", "out/r.sarif", "--markdown", "out/r.md")


@pytest.fixture
def failing(project):
    project.add_pattern({"type": "rule", "role": "assistant", "pattern": "marm.*", "flags": "s"})
    project.add_pattern("never said", id="FM-002")
    project.add_pattern({"type": "judge"}, id="FM-003", body="## Judge prompt\n\nRude?\n")
    project.add_pattern("Hello", id="FM-004", status="calibrating")
    project.write("my log.jsonl", [{"messages": chat("Hi", reply)} for reply in ("Hello", HOSTILE)])
    return project


def written(project, name):
    return (project.path / name).read_text(encoding="utf-8")


def test_junit_tells_failure_error_and_advice_apart(failing):
    assert failing.run("scan", "my log.jsonl", *FILES).code == 1
    suite = ElementTree.fromstring(written(failing, "out/r.xml")).find("testsuite")
    assert [[child.tag for child in case] for case in suite.iter("testcase")] == [
        ["failure"],
        [],
        ["error"],
        ["skipped"],
    ]
    assert (suite.get("tests"), suite.get("failures"), suite.get("errors")) == ("4", "1", "1")
    assert "]]></failure><b>x</b>" in suite.findtext("testcase/failure")


def test_sarif_points_at_the_log_line_and_admits_what_was_unchecked(failing):
    failing.run("scan", "my log.jsonl", *FILES)
    [run] = json.loads(written(failing, "out/r.sarif"))["runs"]
    assert [(each["ruleId"], each["level"]) for each in run["results"]] == [
        ("FM-001", "error"),
        ("FM-004", "note"),
    ]
    place = run["results"][0]["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("my%20log.jsonl", 2)
    assert "\\[a\\](https" in run["results"][0]["message"]["text"]
    assert run["invocations"][0]["executionSuccessful"] is False


def test_markdown_renders_a_quote_as_plain_text(failing):
    failing.run("scan", "my log.jsonl", *FILES)
    tokens = MarkdownIt("commonmark").enable("table").parse(written(failing, "out/r.md"))
    [quote] = [each for each in tokens if each.type == "inline" and "marmalade" in each.content]
    assert {child.type for child in quote.children} == {"text"}
    assert "<b>x</b> **bold** [a](https://example.com) | `c`" in quote.children[0].content


def test_on_github_only_our_own_commands_reach_the_runner(failing):
    env = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(failing.path / "summary.md")}
    scanned = failing.run("scan", "my log.jsonl", "--json", env=env)
    shown = failing.run("show", scanned.json["results"][0]["hits"][0]["trace"], env=env)
    printed = failing.run("scan", env=env)

    for result in (scanned, printed):
        lines = (result.out + result.err).splitlines()
        commands = [line.split(" ")[0] for line in lines if line.lstrip().startswith("::")]
        assert commands == ["::error", "::error", "::notice"]
    assert "100%25" in printed.out
    assert not any(line.lstrip().startswith("::") for line in shown.out.splitlines())
    assert all("##[" not in each.out + each.err for each in (scanned, shown, printed))
    assert "1 known mistake came back" in written(failing, "summary.md")


@pytest.mark.parametrize("as_json", [[], ["--json"]])
def test_no_quotes_keeps_conversation_text_out_of_everything(failing, as_json):
    failing.write("bad.jsonl", [{"messages": [{"role": "marmalade", "content": "x"}]}])
    env = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(failing.path / "out/summary.md")}
    arguments = ["my log.jsonl", "bad.jsonl", "--no-quotes", *FILES, *as_json]
    result = failing.run("scan", *arguments, env=env)
    outputs = [result.out + result.err, *(written(failing, p) for p in failing.path.glob("out/*"))]
    assert (result.code, len(outputs)) == (1, 5)
    assert all("FM-001" in each and "marmalade" not in each for each in outputs)


def test_a_report_that_cannot_be_written_is_not_a_pass(project):
    project.add_pattern("never said")
    project.add_trace("Hi", "Hello")
    result = project.run("scan", "--junit", project.path)
    assert result.code == 2
    assert "Cannot write" in result.err


@pytest.mark.parametrize("name", ["log", "log.md", "log.2026-03-02T09", "FM-001 log"])
def test_no_quotes_holds_whatever_a_log_is_called(project, name):
    project.add_pattern("refund")
    project.write(name, {"messages": chat(("marmalade", "Hi"))})
    assert "marmalade" in project.run("scan", name).err
    result = project.run("scan", name, "--no-quotes", "--json")
    assert result.code == 2
    assert "marmalade" not in result.out + result.err


def test_no_quotes_keeps_what_is_wrong_with_a_pattern(project):
    project.add_pattern("refund", status="wathcing")
    assert "Did you mean 'watching'" in project.run("scan", "--no-quotes").err


def test_with_no_traces_no_pattern_passes(project):
    project.add_pattern("refund")
    assert "nothing checked" in project.run("scan", *FILES).out
    assert all(len(case) for case in ElementTree.parse(project.path / "out/r.xml").iter("testcase"))
    assert "nothing checked" in (project.path / "out/r.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("command", [("scan",), ("replay", "--cmd", "unused")])
def test_an_error_does_not_leave_the_last_pass_in_the_files(project, command):
    project.add_pattern("refund")
    project.add_trace("Hi", "Hello")
    assert project.run("scan", *FILES).code == 0
    assert project.run(*command, "--only", "FM-009", *FILES).code == 2
    assert ElementTree.parse(project.path / "out/r.xml").getroot().get("errors") == "1"
    for name in FILES[1::2]:
        assert "There is no pattern" in (project.path / name).read_text(encoding="utf-8")


def test_a_hit_names_the_line_of_its_log(project):
    project.add_pattern("refund")
    replies = ("Hello.", "I will refund you.")
    project.write("logs/a.jsonl", [{"messages": chat("Hi", each)} for each in replies])
    result = project.run("scan", "logs", "--junit", "junit.xml")
    assert 'message 2: "refund" (logs/a.jsonl:2)' in result.out
    assert "(logs/a.jsonl:2)" in written(project, "junit.xml")


def test_skip_bad_is_offered_only_where_it_would_help(project):
    project.add_pattern("refund")
    project.write("logs/a.jsonl", "{broken\n")
    assert "add --skip-bad" not in project.run("scan", "logs").err
    project.write("logs/b.jsonl", [{"messages": chat("Hi", "Hello.")}])
    assert "add --skip-bad" in project.run("scan", "logs").err
