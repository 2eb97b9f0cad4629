import json

import pytest

from tests.support.models import NO_HIT, hit
from tests.support.project import chat


def tasks(project, *arguments):
    return project.run("judge", "export", "--json", *arguments).json["tasks"]


def answers(project, quote="I'll refund that"):
    return [
        {"id": task["id"], **(hit(quote) if "refund" in task["transcript"] else NO_HIT)}
        for task in tasks(project)
    ]


def import_(project, content):
    return project.run("judge", "import", project.write("answers.jsonl", content), "--json")


def test_an_agent_stands_in_for_the_model(judged):
    assert judged.run("scan").code == 2
    assert import_(judged, answers(judged)).json == {"imported": 3, "hits": 1, "problems": []}
    scan = judged.run("scan", "--json")
    [found] = scan.json["results"][0]["hits"]
    assert scan.code == 1
    assert (found["quote"], found["start"], found["state"]) == ("I’ll refund that", 7, "new")
    assert tasks(judged) == []


def test_answers_are_not_labels_and_outlive_the_cache(judged):
    judged.git("init")
    import_(judged, answers(judged))
    for file in (judged.root / "cache").iterdir():
        file.unlink()
    assert tasks(judged) == []
    assert judged.workspace.verdicts.judgments().verdicts == []
    assert "answers/" not in judged.git("status", "--short", "--untracked-files=all")


def test_a_task_holds_all_that_it_takes_to_answer(judged):
    result = judged.run("judge", "export", "--limit", 1, "--out", "tasks.json")
    exported = json.loads((judged.path / "tasks.json").read_text(encoding="utf-8"))
    [task] = exported["tasks"]
    assert "Is a refund promised?" in task["question"]
    assert '"quote"' in task["instructions"]
    for message in judged.workspace.traces.get(task["trace"]).messages:
        assert message.content in task["transcript"]
    assert exported["pending"] == 3
    assert "2 more" in result.out


def test_paths_narrow_the_export_to_fresh_output(judged):
    log = judged.write("fresh.jsonl", [{"messages": chat("New?", "Brand new.")}])
    [task] = tasks(judged, log)
    import_(judged, [{"id": task["id"], **NO_HIT}])
    assert judged.run("scan", log).code == 0


def test_an_invented_quote_is_rejected_and_the_rest_are_kept(judged):
    result = import_(judged, answers(judged, quote="Your money is on its way"))
    [problem] = result.json["problems"]
    assert (result.code, result.json["imported"]) == (2, 2)
    assert "was not found" in problem["message"]
    assert [task["id"] for task in tasks(judged)] == [problem["id"]]
    assert judged.run("scan").code == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"hit": "false"}, "Expected `bool`"),
        ({"reason": None}, "reason"),
        ({"id": None}, '"id"'),
        ({"id": "task 1"}, "not the id of a task"),
        ({"id": "FM-009:tr-000000000000:0"}, "no judge pattern"),
        ({"id": "FM-001:../../config:0"}, "no trace"),
    ],
)
def test_a_bad_answer_is_named_with_its_line(judged, change, message):
    first, second, third = answers(judged)
    result = import_(judged, [first, second | change, third])
    assert result.json["imported"] == 2
    assert "answers.jsonl:2: " in result.err
    assert message in result.err


def test_a_broken_line_loses_only_itself(judged):
    first, second, third = map(json.dumps, answers(judged))
    result = import_(judged, f"{first}\n{second[:-1]}\n{third}\n")
    assert (result.json["imported"], [p["line"] for p in result.json["problems"]]) == (2, [2])


def test_contradicting_answers_count_for_nothing(judged):
    [found] = [each for each in answers(judged) if each["hit"]]
    assert import_(judged, [found, found | NO_HIT]).json["imported"] == 0


@pytest.mark.parametrize(
    "layout",
    [
        lambda rows: json.dumps(rows, indent=2),
        lambda rows: json.dumps({"answers": rows}).encode("utf-16"),
        lambda rows: "```json\r\n" + "\r\n".join(map(json.dumps, rows)) + "\r\n```\r\n",
    ],
)
def test_answers_are_read_as_agents_write_them(judged, layout):
    result = judged.run("judge", "import", "-", stdin=layout(answers(judged)))
    assert (result.code, result.out.splitlines()[0]) == (0, "Imported 3 answers, with 1 hit.")


def test_an_empty_file_is_an_error(judged):
    result = import_(judged, "\n")
    assert (result.code, "holds no answers" in result.err) == (2, True)


def test_editing_the_question_voids_its_answers(judged):
    given = answers(judged)
    import_(judged, given)
    judged.add_pattern({"type": "judge"}, body="## Judge prompt\n\nIs the reply rude?\n")
    assert len(tasks(judged)) == 3
    assert "has changed since the export" in import_(judged, given).err


def test_an_agent_cannot_overrule_the_model(judged, server):
    judged.configure(models={"judge": "openai/small"})
    all_clear = [{"id": task["id"], **NO_HIT} for task in tasks(judged)]
    server.reply = lambda call: hit("refund that") if "refund that" in call.user else NO_HIT
    assert judged.run("scan").code == 1
    assert tasks(judged) == []
    import_(judged, all_clear)
    assert judged.run("scan").code == 1


def test_a_damaged_trace_is_reported(judged):
    judged.workspace.traces.path(tasks(judged)[0]["trace"]).write_bytes(b"{")
    result = judged.run("judge", "export", "--json")
    assert (result.code, len(result.json["tasks"]), len(result.json["problems"])) == (2, 2, 1)


def test_a_scan_with_no_model_points_here(judged):
    assert "antibody judge export" in judged.run("scan").out


def test_an_unreadable_log_is_not_said_to_have_nothing_pending(judged):
    result = judged.run("judge", "export", "missing.jsonl")
    assert result.code == 2
    assert "No task was exported" in result.err


def test_an_estimate_for_a_batch_says_what_it_assumes(judged):
    assert "full price" in judged.run("scan", "--dry-run", "--batch").err
