import shutil

import pytest

from tests.support.model_server import ModelServer
from tests.support.reviewing import add_replies, judge


@pytest.fixture
def store(project):
    """40 hits and 60 passes of a calibrating rule."""
    project.add_pattern("I guarantee", status="calibrating")
    return add_replies(project, "I guarantee it.", 40), add_replies(project, "Let me check.", 60)


def row(project, *arguments, **keywords):
    [only] = project.run("calibrate", "--json", *arguments, **keywords).json
    return only


def test_without_labels_nothing_is_known(project, store):
    found = row(project)
    assert found["calibration"] is None
    assert found["estimate"] == dict.fromkeys(("precision", "tpr", "tnr", "rate"))
    assert found["suggestion"]["status"] == "calibrating"
    assert "10 more answers on its hits" in found["needs"][0]
    assert "5 more spot checks" in found["needs"][1]


def test_answers_on_hits_give_precision_but_no_recall(project, store):
    hits, _ = store
    judge(project, hits[:9], "bad")
    judge(project, hits[9:10], "ok")
    found = row(project)
    assert found["estimate"]["precision"]["value"] == 0.9
    assert found["estimate"]["tpr"] is found["estimate"]["rate"] is None
    assert found["suggestion"]["status"] == "calibrating"
    text = project.run("calibrate").out
    assert "Of 10 hits, about 9 are real" in text
    assert text.index("Precision") < text.index("Recall (TPR)  not known yet")


def test_spot_checks_give_the_rest_and_mistakes_are_listed(project, store):
    hits, passes = store
    judge(project, hits[:15], "bad", via="question")
    judge(project, hits[15:20], "ok", via="question", note="that is the warranty")
    judge(project, passes[:1], "bad", via="spot-check")
    judge(project, passes[1:6], "ok", via="spot-check")
    found = row(project)
    values = {name: each["value"] for name, each in found["estimate"].items()}
    assert values == pytest.approx({"precision": 0.75, "tpr": 0.75, "tnr": 5 / 6, "rate": 0.4})
    assert found["calibration"]["tpr"] == 15 / 16
    assert {each["trace"] for each in found["false_alarms"]} == set(hits[15:20])
    text = project.run("calibrate").out
    assert f'{hits[15]}  message 2: "I guarantee"  that is the warranty' in text
    assert f'{passes[0]}  message 2: "Let me check."' in text
    assert project.run("scan", "--json").json["results"][0]["rate"] == found["estimate"]["rate"]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        *(({"via": via}, "picked") for via in ("similar", "diverse", "suggestion", "unheard-of")),
        ({"checker": "0123456789ab", "via": "spot-check"}, "earlier_checker"),
    ],
)
def test_labels_that_were_not_drawn_fairly_are_only_counted(project, store, fields, reason):
    judge(project, store[0][:12], "bad", **fields)
    found = row(project)
    assert found["calibration"]["n_labels"] == 12
    assert found["estimate"]["precision"] is None
    assert found["left_out"] == {reason: 12}


def test_answers_drawn_for_an_earlier_checker_count_where_they_still_apply(project, store):
    judge(project, store[0][:12], "bad", checker="0123456789ab", via="question")
    found = row(project)
    assert (found["hit_labels"], found["left_out"]) == (12, {})


def test_a_checker_that_is_newer_than_most_of_its_answers_draws_a_warning(project, store):
    judge(project, store[0][:9], "bad", checker="0123456789ab", via="question")
    judge(project, store[0][9:12], "bad", via="question")
    assert "changed since 9 of the 12 answers" in project.run("calibrate").err
    judge(project, store[0][12:18], "bad", via="question")
    assert "changed since" not in project.run("calibrate").err


def test_overall_verdicts_do_not_stand_in_for_spot_checks(project, store):
    hits, passes = store
    judge(project, hits[:10], "bad")
    judge(project, passes[:30], "ok", fm=None)
    found = row(project)
    assert found["calibration"]["n_labels"] == 40
    assert found["estimate"]["tpr"] is None


def test_examples_count_once_and_do_not_flatter_recall(project, store):
    hits, passes = store
    project.add_pattern("I guarantee", examples=[{"trace": each} for each in hits[:30]])
    judge(project, hits[:30], "bad", fm=None)
    judge(project, hits, "bad")
    judge(project, passes[:1], "bad")
    judge(project, passes[1:6], "ok")
    found = row(project)
    assert found["calibration"]["n_labels"] == 46
    assert found["hit_labels"] == 10
    assert found["estimate"]["tpr"]["value"] == 0.5
    assert found["summary"] == "Every hit is labelled: 40 of 40 are real."


def test_disputes_are_listed_and_left_out(project, store):
    hits, _ = store
    judge(project, hits[:6], "bad", by="Ольга")
    judge(project, hits[:5], "bad", by="李明")
    judge(project, hits[5:6], "ok", by="李明")
    found = row(project)
    assert found["calibration"]["n_labels"] == found["hit_labels"] == 5
    assert [each["trace"] for each in found["disputes"]] == [hits[5]]
    assert "agree on 5 of 6 shared traces" in project.run("calibrate").out


def test_the_bar_for_watching_can_be_set(project, store):
    judge(project, store[0][:9], "bad")
    assert row(project)["suggestion"]["status"] == "calibrating"
    judge(project, store[0][9:10], "bad")
    assert row(project, "--write")["suggestion"]["status"] == "watching"
    assert row(project)["status"] == "calibrating"
    project.configure(calibrate={"min_precision": 0.9})
    assert "the bar is 90%" in row(project)["suggestion"]["why"]
    project.configure(calibrate={"min_precision": 70})
    refused = project.run("calibrate")
    assert refused.code == 2
    assert "calibrate.min_precision" in refused.err


def test_warnings_about_a_watching_pattern(project, store):
    path = project.add_pattern("I guarantee")
    judge(project, store[0][:10], "bad")
    assert "never calibrated" in project.run("calibrate").err
    assert project.run("calibrate", "--write").err == ""
    judge(project, store[0][10:15], "ok")
    assert "below the bar" in project.run("calibrate", "--write").err

    shutil.rmtree(project.root / "traces")
    assert "below the bar" in project.run("calibrate").err
    path.write_text(path.read_text("utf-8").replace("I guarantee", "guarantee"), "utf-8")
    assert "checker has changed" in project.run("calibrate").err


def test_write_keeps_the_rest_of_the_file_and_better_founded_scores(project, store):
    hits, passes = store
    path = project.add_pattern("I guarantee", body="## History\n\nBy hand.\n")
    path.write_text(path.read_text("utf-8").replace("watching", "watching # agreed"), "utf-8")
    judge(project, hits[:10], "bad")
    judge(project, passes[:5], "ok")
    assert row(project, "--write")["written"]
    saved = path.read_text("utf-8")
    assert all(text in saved for text in ("watching # agreed", "By hand.", "n_labels: 15"))

    for gone in (passes[:5], hits[:10]):
        for each in gone:
            project.workspace.traces.path(each).unlink()
        found = row(project, "--write")
        assert not found["written"]
        assert "Import the logs" in found["note"]
        assert path.read_text("utf-8") == saved


def test_a_grown_log_counts_once_and_keeps_its_ruling(project):
    project.add_pattern("I guarantee")
    opening, meta = ("Hi", "I guarantee it."), {"conversation_id": "c1"}
    judge(project, [project.add_trace(*opening, meta=meta)], "ok")
    grown = project.add_trace(*opening, "Thanks", "Bye.", meta=meta)
    found = row(project)
    assert (found["checked"], found["calibration"]["n_labels"]) == (1, 1)
    assert found["false_alarms"][0]["trace"] == grown


def test_a_judge_is_asked_about_labelled_traces_only(project, store):
    hits, passes = store
    project.add_pattern({"type": "judge", "model": "openai/x"}, body="## Judge prompt\n\nPromise?")
    judge(project, hits[:5], "bad")
    judge(project, passes[:5], "ok")
    unjudged = row(project)
    assert unjudged["calibration"] is None
    assert "could not be checked" in unjudged["note"]

    def reply(call):
        return {"reason": "r", "line": 2, "quote": "I guarantee", "hit": "guarantee" in call.user}

    with ModelServer(reply) as server:
        found = row(project, env=server.env)
        assert len(server.calls) == 10
    assert found["calibration"]["agreement"] == found["estimate"]["precision"]["value"] == 1
    # Half of the labelled traces are hits, which says nothing about the store.
    assert found["estimate"]["rate"] is None


def test_an_unknown_or_invalid_pattern_is_an_error(project, store):
    assert project.run("calibrate", "--fm", "FM-404").code == 2
    project.add_pattern("(", id="FM-002")
    refused = project.run("calibrate")
    assert refused.code == 2
    assert "checker.pattern" in refused.err
