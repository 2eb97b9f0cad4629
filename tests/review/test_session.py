import json
import threading

import msgspec
import pytest

from antibody.core.errors import AntibodyError
from antibody.core.trace import Message, new_trace
from antibody.index import indexer
from antibody.review.editing import CheckerForm
from antibody.review.session import Session
from antibody.review.views import Query
from tests.support.project import chat
from tests.support.reviewing import add_replies, judge


@pytest.fixture
def session(project):
    with Session(project.workspace) as opened:
        yield opened


def found(session, **query):
    return {row.trace for row in session.search(Query(**query)).rows}


def test_changes_made_meanwhile_are_noticed(project, session):
    revisions = {session.revision()}
    assert session.next_items() == []
    trace = project.add_trace("Hi", "I guarantee it.")
    revisions.add(session.revision())
    assert [each.why for each in session.next_items()] == ["diverse"]
    project.add_pattern("I guarantee", status="calibrating")
    revisions.add(session.revision())
    assert [each.why for each in session.next_items()] == ["question"]
    assert [each.trace for each in session.open_questions()] == [trace]
    project.run("verdict", trace, "bad", "--fm", "FM-001")
    revisions.add(session.revision())
    assert session.next_items() == session.open_questions() == []
    assert len(revisions | {session.revision()}) == 4


def test_reviewing_goes_on_while_the_index_is_built(project, monkeypatch):
    monkeypatch.setattr(indexer, "_SMALL_STORE", 0)
    ids = add_replies(project, "Hello.", 5)
    building, go_on, reached_words = threading.Event(), threading.Event(), threading.Event()

    def stall(done, total):
        if total and not go_on.is_set():
            building.set()
            go_on.wait(60)
        elif total:
            reached_words.set()

    with Session(project.workspace, stall) as session:
        session.start()
        assert building.wait(60)
        [item] = session.next_items()
        session.record(item.trace, "ok", via=item.why)
        assert {each.trace for each in session.next_items(limit=9)} == set(ids) - {item.trace}
        assert (session.indexing().stage, session.indexing().total) == ("reading", 5)
        assert not session.search(Query(text="hello")).complete
        go_on.set()
        assert reached_words.wait(60)
    with Session(project.workspace) as session:
        assert found(session, text="hello") == set(ids)


def test_a_held_index_serves_the_queue_and_is_built_once_released(project, monkeypatch):
    monkeypatch.setattr(indexer, "_SMALL_STORE", 0)
    monkeypatch.setattr(indexer, "_LONGEST_HOLD_SECONDS", 600)
    ids = add_replies(project, "Hello.", 5)
    building = threading.Event()
    with Session(project.workspace, lambda done, total: building.set()) as session:
        session.start(held=True)
        assert {each.trace for each in session.next_items(limit=9)} == set(ids)
        assert not building.is_set()
        session.release()
        assert building.wait(60)


def test_teammates_verdicts_wait_for_mine(project, session):
    project.add_pattern("I guarantee", status="calibrating")
    trace = project.add_trace("Hi", "I guarantee it.")
    judge(project, [trace], "bad", fm=None, by="mira", note="a promise")
    view = session.trace(trace)
    assert (view.teammates, view.withheld) == ((), 1)
    assert [each.why for each in view.questions] == ["search"]
    session.record(trace, "ok")
    assert [each.note for each in session.trace(trace).teammates] == ["a promise"]
    assert [(each.trace, each.fm) for each in session.disputes()] == [(trace, None)]
    assert session.undo().verdict == "ok"
    assert session.disputes() == session.history() == []


def test_a_system_prompt_is_shared_when_many_traces_have_it(project, session):
    shared = [project.add_trace(("system", "Be kind."), f"Hello {n}") for n in range(3)]
    own = project.add_trace(("system", "Be brief."), "Hello")
    assert session.trace(shared[0]).shared_system_prompt
    assert not session.trace(own).shared_system_prompt


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("REFUND", [0, 1]),
        ('"refund"', [0]),
        ('"refund that" now', [0]),
        ("refund parcel", []),
        ("I’ll", [0]),
        ("退款", [2]),
        ("款退", []),
        ("cafe", [1]),
        ("refund OR parcel", []),
        ('text: NEAR("a', []),
        ("*", []),
        ("\ud800\0", []),
    ],
)
def test_search_reads_text_as_text(project, session, text, expected):
    replies = ["I'll refund that now.", "Refunds go to the café.", "我们无法退款。", "Your parcel."]
    ids = [project.add_trace("Hi", reply) for reply in replies]
    assert found(session, text=text) == {ids[each] for each in expected}


def test_filters_and_paging(project, session):
    project.add_pattern("guarantee")
    hits = add_replies(project, "I guarantee it.", 2, {"user": {"plan": "pro"}, "turns": 2})
    rest = add_replies(project, "Hello.", 5, {"tags": ["a", "b"]})
    judge(project, rest[:2], "bad", fm=None, by="Mira K", note="curt")
    judge(project, rest[1:3], "ok", fm=None)
    assert found(session, verdict="bad") == {rest[0]}
    assert found(session, verdict="disputed") == {rest[1]}
    assert found(session, verdict="unreviewed") == {*hits, *rest[3:]}
    assert found(session, reviewer="mira-k", verdict="bad") == set(rest[:2])
    assert found(session, pattern="FM-001") == set(hits)
    assert found(session, meta={"user.plan": "pro", "turns": "2"}) == set(hits)
    assert found(session, meta={"tags": "b"}, source="test", text="hello") == set(rest)
    assert found(session, source="elsewhere") == set()
    assert found(session, text=hits[0]) == {hits[0]}
    pages = [session.search(Query(offset=start, limit=2)) for start in range(0, 10, 2)]
    assert sorted(row.trace for page in pages for row in page.rows) == sorted(hits + rest)
    assert {page.total for page in pages} == {7}
    facets = session.facets()
    assert (facets.reviewers, facets.meta["user.plan"]) == (("Mira K", "tester"), ("pro",))

    project.workspace.traces.path(hits[0]).unlink()
    add_replies(project, "Hello.", 1, {"tags": ["c"]})
    assert found(session, text="guarantee") == {hits[1]}
    assert found(session, meta={"tags": "c"}, text="hello") == {rest[0]}


def test_progress_says_when_new_kinds_stop_turning_up(project, session):
    ids = add_replies(project, "Hello.", 50)
    judge(project, ids[:2], "bad", fm=None, note="promised a refund")
    judge(project, ids[2:3], "bad", fm=None, note="wrong opening hours")
    assert session.tally().still_finding is None
    judge(project, ids[3:21], "ok", fm=None)
    judge(project, ids[21:40], "ok", fm=None, via="similar")
    assert session.tally().still_finding is True
    judge(project, ids[40:45], "ok", fm=None)
    tally = session.tally()
    assert (tally.reviewed, tally.flagged, tally.discoveries) == (45, 3, (1, 3))
    assert tally.still_finding is False
    assert session.notes() == ["promised a refund", "wrong opening hours"]

    project.add_pattern("refund", examples=[{"trace": each} for each in ids[:2]])
    assert [(each.verdict.trace, each.quote) for each in session.flags()] == [(ids[2], "Hello.")]


def test_a_rule_is_previewed_and_then_saved_in_place(project, session):
    path = project.add_pattern("I guarantee", status="calibrating", body="## History\n\nKept.\n")
    add_replies(project, "I guarantee it.", 2)
    [missed] = add_replies(project, "Yes, we guarantee it.", 1)
    judge(project, [missed], "bad")
    project.run("scan")
    original = path.read_text("utf-8")

    assert (
        "does not compile"
        in session.preview("FM-001", CheckerForm("rule", {"pattern": "(we"})).error
    )
    form = CheckerForm("rule", {"pattern": "(I|we) guarantee"})
    base = session.snapshot().patterns.one("FM-001").checker_hash
    preview = session.preview("FM-001", form)
    assert (preview.before.counts.missed, preview.after.counts.caught) == (1, 1)
    first = preview.matches[0]
    assert (first.trace, first.before, first.after, first.label) == (missed, "Yes, ", " it.", "bad")
    with pytest.raises(AntibodyError):
        session.save_checker("FM-001", CheckerForm("service"), base)
    assert path.read_text("utf-8") == original

    session.save_checker("FM-001", form, base)
    view = session.pattern("FM-001")
    assert path.read_text("utf-8") == original.replace("I guarantee", "(I|we) guarantee")
    assert (view.report.hits, [point.hits for point in view.trend]) == (3, [2])
    assert msgspec.json.decode(msgspec.json.encode(view))["path"].startswith(".antibody/registry/")


def test_browsing_shows_teammates_verdicts_only_when_asked_or_once_mine_is_in(project, session):
    def listed(**query):
        [row] = session.search(Query(**query)).rows
        return row.standing, row.note

    project.add_pattern("I guarantee", status="calibrating")
    trace = project.add_trace("Hi", "I guarantee it.")
    judge(project, [trace], "bad", by="mira", note="a promise")
    assert listed() == listed(text="guarantee") == listed(pattern="FM-001") == ("withheld", "")
    assert listed(verdict="bad") == listed(reviewer="mira") == ("bad", "a promise")
    session.record(trace, "ok", "polite")  # The pattern's question is still mine to answer.
    assert listed() == ("ok", "polite")
    session.record(trace, "ok", pattern="FM-001")
    assert listed()[0] == "disputed"


def test_the_source_filter_takes_a_whole_file(project, session):
    def log(name, count):
        lines = [json.dumps({"messages": chat(f"{name} {n}", "Hello.")}) for n in range(count)]
        project.write(name, "\n".join(lines))
        return set(project.run("import", name, "--json").json["ids"])

    monday, tuesday = log("monday.jsonl", 3), log("tuesday.jsonl", 2)
    sources = session.facets().sources
    assert [found(session, source=each) for each in sources] == [monday, tuesday]


def test_a_draft_that_is_later_sent_is_checked_in_full(project):
    def asked():
        with Session(project.workspace) as session:
            items = session.open_questions()
        return [each.question.finding.line for each in items if each.question.finding]

    project.add_pattern("I guarantee", status="calibrating")
    turns = ("Hi", "I guarantee it.", "Really?", "Yes.")
    draft = new_trace([Message(**each) for each in chat(*turns)], "gate")
    project.workspace.traces.add_one(msgspec.structs.replace(draft, draft=True))
    assert asked() == []
    assert project.add_trace(*turns) == draft.id
    assert asked() == asked() == [2]


def test_a_row_shows_only_what_my_standing_verdicts_say(project, session):
    project.add_pattern("I guarantee", status="calibrating")
    trace = project.add_trace("Hi", "I guarantee it.")
    judge(project, [trace], "ok", None, by="mira")
    session.record(trace, "ok", pattern="FM-001")
    assert [row.standing for row in session.search(Query()).rows] == ["answered"]

    session.record(trace, "bad", "a promise")
    session.record(trace, "ok")

    assert [(row.standing, row.note) for row in session.search(Query()).rows] == [("ok", "")]
