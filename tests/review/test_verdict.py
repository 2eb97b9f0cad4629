from concurrent.futures import ThreadPoolExecutor

import pytest

from antibody.core.errors import AntibodyError
from antibody.core.verdict import Span, Verdict
from antibody.review.session import Session
from tests.support.reviewing import add_replies, judge, queue


@pytest.fixture
def trace(project):
    project.add_pattern("refund", status="calibrating", uid="3f9a1c07")
    return project.add_trace("Money back?", "🙂 I'll refund that now.")


def standing(project):
    return project.workspace.verdicts.judgments().verdicts


def test_a_verdict_records_what_it_was_about(project, trace):
    given = ("--note", "too eager", "--fm", "mistake-001", "--quote", "refund", "--via", "question")
    record = project.run("verdict", trace[3:9], "bad", *given, "--json").json
    assert record.pop("at")
    assert record == {
        "trace": trace,
        "verdict": "bad",
        "note": "too eager",
        "fm": "FM-001",
        "by": "tester",
        "key": project.workspace.traces.get(trace).key,
        "fm_uid": "3f9a1c07",
        "span": {"line": 2, "start": 7, "end": 13},
        "via": "question",
        "checker": project.workspace.registry.load().one("FM-001").checker_hash,
    }
    assert len(standing(project)) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["tr-000000000000", "bad"], "no trace"),
        (["../config", "bad"], "no trace"),
        (["TRACE", "okay"], "Did you mean 'ok'"),
        (["TRACE"], "bad|ok"),
        (["TRACE", "bad", "--fm", "FM-404"], "no pattern"),
        (["TRACE", "bad", "--fm", ""], "no pattern"),
        (["TRACE", "bad", "--quote", "never said"], "does not contain"),
        (["TRACE", "bad", "--via", "luck"], "via"),
        (["--undo"], "no such verdict"),
    ],
)
def test_bad_input_records_nothing(project, trace, arguments, message):
    result = project.run("verdict", *(trace if each == "TRACE" else each for each in arguments))
    assert result.code == 2
    assert message in result.err
    assert standing(project) == []


@pytest.mark.parametrize("span", [Span(3, 0, 1), Span(2, 5, 5), Span(2, 0, 24), Span(0, 0, 1)])
def test_a_span_must_lie_in_the_trace(project, trace, span):
    with Session(project.workspace) as session, pytest.raises(AntibodyError, match="span"):
        session.record(trace, "bad", span=span)


def test_undo_steps_back_through_my_own_verdicts(project, trace):
    project.run("verdict", trace, "bad")
    project.run("verdict", trace, "ok")
    judge(project, [trace], "ok", fm=None, by="mira")
    assert project.run("verdict", "--undo", "--json").json["undone"]["verdict"] == "ok"
    assert [(each.by, each.verdict) for each in standing(project)] == [
        ("tester", "bad"),
        ("mira", "ok"),
    ]
    assert project.run("verdict", trace, "--undo").code == 0
    assert project.run("verdict", "--undo").code == 2
    assert [each.by for each in standing(project)] == ["mira"]


def test_a_change_of_mind_keeps_why_the_trace_was_shown(project, trace):
    project.run("verdict", trace, "bad", "--fm", "FM-001", "--via", "question")
    revised = project.run("verdict", trace, "ok", "--fm", "FM-001", "--via", "search", "--json")
    assert revised.json["via"] == "question"
    project.add_pattern("refunds?", status="calibrating", uid="3f9a1c07")
    later = project.run("verdict", trace, "ok", "--fm", "FM-001", "--via", "search", "--json")
    assert later.json["via"] == "search"
    assert later.json["checker"] != revised.json["checker"]


def test_a_change_of_mind_outranks_a_verdict_from_a_fast_clock(project, trace):
    ahead = Verdict(
        trace=trace, verdict="bad", note="", fm=None, by="tester", at="2999-01-01T00:00Z"
    )
    project.workspace.verdicts.append(ahead)
    project.run("verdict", trace, "ok")
    assert standing(project)[-1].verdict == "ok"


def test_two_sessions_at_once_lose_nothing(project):
    ids = add_replies(project, "Hello.", 20)
    with (
        Session(project.workspace) as one,
        Session(project.workspace) as other,
        ThreadPoolExecutor(4) as pool,
    ):
        list(pool.map(lambda n: (one, other)[n % 2].record(ids[n], "ok"), range(20)))
        assert one.tally().reviewed == other.tally().reviewed == 20


def test_a_suggestion_is_a_question_and_never_a_label(project, trace):
    other = project.add_trace("Money back?", "It is on its way back to your card.")
    made = project.run("suggest", other, "FM-001", "--reason", "same idea", "--by", "bot", "--json")
    assert made.json.keys() >= {"trace", "fm", "reason", "by", "at"}
    assert standing(project) == []
    assert (project.root / "questions" / ".gitignore").exists()
    first = queue(project)[0]
    assert (first["trace"], first["why"]) == (other, "suggestion")
    assert first["question"]["reason"] == "bot: same idea"

    assert (
        project.run("verdict", other, "bad", "--fm", "FM-001", "--json").json["via"] == "suggestion"
    )
    assert [each["trace"] for each in queue(project)] == [trace]
    assert "already answered" in project.run("suggest", other, "FM-001").err
    assert project.run("suggest", other, "FM-404").code == 2


def test_the_npm_tools_suggestions_are_asked_until_resolved(project, trace):
    waiting, resolved = add_replies(project, "Hello.", 2)
    lines = [
        {"trace": waiting, "fm": "FM-001", "reason": None, "by": "bot"},
        {"trace": resolved, "fm": "FM-001", "reason": "r", "by": "bot"},
        {"trace": resolved, "fm": "FM-001", "resolved": "dismissed", "by": "mira"},
        {"trace": trace, "fm": "FM-001", "reason": "r", "by": "scan/FM-001"},
        {"trace": "tr-000000000000", "fm": "FM-001"},
        ["not", "a", "record"],
    ]
    path = project.write(".antibody/suggestions.jsonl", lines)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes() + b'{"trace": "tr-')
    asked = [(each["trace"], each["why"]) for each in queue(project)]
    assert asked[:2] == [(waiting, "suggestion"), (trace, "question")]
    assert (resolved, "suggestion") not in asked
    assert "suggestions.jsonl:7" in project.run("queue").err


def test_a_quote_may_be_typed_with_plain_apostrophes_and_spaces(project):
    reply = "Sorry 😀 about that! I\u2019ll\nrefund you now."
    trace = project.add_trace("Hi", reply)
    span = project.run("verdict", trace, "bad", "--quote", "I'll refund", "--json").json["span"]
    assert reply[span["start"] : span["end"]] == "I\u2019ll\nrefund"
