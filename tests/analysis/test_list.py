import pytest

from antibody import Workspace
from tests.analysis.conftest import tasks


@pytest.fixture
def ids(store):
    return store(tasks("a", range(3), 8))


def test_it_selects_by_meta_text_and_pattern(project, ids):
    def listed(*filters):
        return project.run("list", *filters).out.splitlines()

    assert listed() == sorted(ids)
    assert listed("--pattern", "FM-001", "--where", "task>0") == sorted(ids[1:3])
    assert listed("--unexplained", "--grep", "question a [0-4]") == sorted(ids[3:5])
    assert listed("--limit", "2") == sorted(ids)[:2]
    assert listed("--where", "task=99") == []
    items = project.run("list", "--where", "task=7", "--json").json["items"]
    assert items == [{"trace": ids[7], "meta": {"run": "a", "task": 7, "trial": 0}}]
    with Workspace(project.root) as workspace:
        assert [each.trace for each in workspace.list(pattern="FM-001")] == sorted(ids[:3])


@pytest.mark.parametrize("by_xargs", [True, False])
def test_its_ids_pipe_into_other_commands(project, ids, by_xargs):
    piped = project.run("list", "--where", "task>5").out

    def given(*command):
        last = piped.split() if by_xargs else ["-"]
        result = project.run(*command, "--json", *last, stdin="" if by_xargs else piped)
        assert result.code == 0, result.err
        return result

    assert [each["id"] for each in given("show").lines] == sorted(ids[6:])
    assert given("scan").json["traces"] == given("report").json["traces"] == 2
    assert [each["trace"] for each in given("verdict", "bad").lines] == sorted(ids[6:])
    assert len(given("verdict", "--undo").lines) == 2
    given("verdict", "bad", "--note", "only checks")
    assert given("distill", "--name", "stalls", "--dry-run").json["proposed"][0]["name"] == "stalls"
    given("patterns", "move", "--to", "FM-001")
    assert project.run("list", "--pattern", "FM-001").out.split() == sorted(ids[:3] + ids[6:])
    given("forget", "--yes")
    assert project.run("list").out.split() == sorted(ids[:6])


def test_an_empty_pipe_or_one_wrong_id_records_nothing(project, ids):
    assert project.run("verdict", "-", "bad").code == 2
    assert project.run("verdict", ids[0], "tr-000000000000", "bad").code == 2
    assert project.run("verdict", ids[0], ids[7], "bad", "--quote", "refund").code == 2
    assert project.workspace.verdicts.judgments().verdicts == []


def test_a_filter_that_cannot_decide_names_the_cause_and_the_fix(project, ids):
    project.add_pattern({"type": "judge"}, id="FM-002", body="## Judge prompt\n\nIs it rude?\n")
    said = project.run("list", "--pattern", "FM-002").err
    assert "Kept 8 traces that a filter could not check. FM-002: it has no stored answer" in said
    assert "antibody scan --only FM-002" in said
