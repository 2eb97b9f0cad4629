import json
import threading

import pytest

from antibody.review.recording import record


def names(project):
    return sorted(path.name for path in project.workspace.verdicts.files())


def test_a_torn_last_line_costs_only_itself(project):
    trace = project.add_trace("Hi", "Hello")
    project.run("verdict", trace, "bad", "--note", "première")
    [path] = project.workspace.verdicts.files()
    path.write_bytes(path.read_bytes() + '{"trace":"tr-1","note":"é'.encode()[:-1])

    assert project.run("verdict", trace, "bad", "--note", "seconde").code == 0

    shown = project.run("show", trace, "--json").json
    assert [each["note"] for each in shown["verdicts"]] == ["première", "seconde"]
    assert "tester.jsonl:2: not complete JSON" in project.run("status").err


def test_reviewers_in_any_script_get_a_file_each_under_any_locale(project):
    trace = project.add_trace("Hi", "Hello")
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    for name in ("李明", "Ольга"):
        env = {**ascii_locale, "ANTIBODY_REVIEWER": name}
        result = project.spawn("verdict", trace, "bad", "--note", "плохо", env=env)
        assert result.code == 0, result.err
    assert names(project) == ["ольга.jsonl", "李明.jsonl"]
    records = project.workspace.verdicts.load().records
    assert {(each.by, each.note) for each in records} == {("李明", "плохо"), ("Ольга", "плохо")}


@pytest.mark.parametrize("name", ["../../escape", "🙂", "CON", "x" * 400])
def test_an_awkward_name_stays_inside_the_folder(project, name):
    trace = project.add_trace("Hi", "Hello")
    assert project.run("verdict", trace, "ok", env={"ANTIBODY_REVIEWER": name}).code == 0
    [file] = names(project)
    assert file.split(".")[0] not in ("", "con")


def test_a_side_branch_has_its_own_file(project):
    trace = project.add_trace("Hi", "Hello")
    project.git("init", "--initial-branch", "main")
    project.run("verdict", trace, "ok")
    project.git("switch", "--create", "Fix/Refunds")
    project.run("verdict", trace, "bad")
    assert names(project) == ["tester.fix-refunds.jsonl", "tester.jsonl"]
    assert project.run("status", "--json").json["flagged"] == 1


def test_a_name_that_the_npm_tool_slugged_is_the_same_reviewer(project):
    trace = project.add_trace("Hi", "Hello")
    old = {"trace": trace, "verdict": "ok", "by": "tomas-berg", "at": "2026-01-01T00:00:00Z"}
    project.write(".antibody/verdicts/tomas-berg.jsonl", json.dumps(old).encode("utf-16"))
    project.run("verdict", trace, "bad", env={"ANTIBODY_REVIEWER": "Tomas Berg"})
    counts = project.run("status", "--json").json
    assert (counts["flagged"], counts["disputed"], counts["warnings"]) == (1, 0, [])


def test_threads_lose_no_verdict(project):
    trace = project.add_trace("Hi", "Hello")

    def flag(thread):
        for number in range(10):
            record(project.workspace, trace, "bad", note=f"{thread} {number}")

    threads = [threading.Thread(target=flag, args=(number,)) for number in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len({each.note for each in project.workspace.verdicts.load().records}) == 40
