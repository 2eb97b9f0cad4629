import pytest

from antibody import Workspace
from tests.analysis.conftest import run, tasks
from tests.support.project import chat


def first(project, *arguments):
    return project.run("report", *arguments, "--json").json["patterns"][0]


def test_commonest_first_with_the_same_numbers_as_every_other_command(project, store):
    ids = store(tasks("a", range(20), 100))
    project.add_pattern("check", id="FM-002")
    project.add_pattern("never said", id="FM-003", status="retired")
    project.run("verdict", ids[99], "bad", "--note", "curt")
    project.run("verdict", *ids[:5], "bad", "--fm", "FM-001")
    project.run("verdict", *ids[5:7], *ids[20:40], "ok", "--fm", "FM-001")

    result = project.run("report", "--json")
    check, refund = result.json["patterns"]
    assert (result.code, result.json["traces"], result.json["affected"]) == (0, 100, 98)
    assert (check["id"], check["hits"], check["corrected"]) == ("FM-002", 80, False)
    assert check["rate"]["low"] < check["rate"]["value"] == 0.8 < check["rate"]["high"]
    assert (refund["hits"], refund["dismissed"], refund["rawRate"]["value"]) == (20, 2, 0.18)

    scanned = project.run("scan", "--json").json["results"][0]
    calibrated = project.run("calibrate", "--json").json[0]
    assert refund["corrected"]
    assert refund["rate"] == scanned["rate"] == calibrated["estimate"]["rate"]
    assert refund["hits"] == len(scanned["hits"]) == calibrated["hits"]
    assert refund["checked"] == calibrated["checked"]
    assert result.json["undistilled"] == project.run("status", "--json").json["undistilled"] == 1

    part = project.run("report", "--where", "task<50", "--only", "FM-001", "--json").json
    assert (part["undistilled"], part["patterns"][0]["corrected"]) == (0, False)
    said = project.run("report").out
    assert "corrected by labels" in said
    assert "the checker's raw count" in said


def test_a_path_gives_what_the_store_does(project, store):
    store(tasks("a", range(9), 30))
    asked = "--by", "task", "--against", "task<5", "--where", "task<20"
    assert first(project, "log.jsonl", *asked) == first(project, *asked)
    with Workspace(project.root) as workspace:
        assert workspace.report(where="task<20", by="run").patterns[0].segments[0].hits == 9


def test_rates_leave_out_what_is_out_of_scope_or_unchecked(project, store):
    channels = [{"channel": "sms"}] * 4 + [{"channel": "web"}] * 5 + [{}]
    store([run(n, n in (0, 4, 9), **meta) for n, meta in enumerate(channels)])
    project.add_pattern("will refund", applies_to='meta.channel == "sms"')
    for source in ([], ["log.jsonl"]):
        row = first(project, *source)
        assert [row[key] for key in ("hits", "checked", "outside", "unchecked")] == [1, 4, 5, 1]
        result = project.run("report", *source)
        assert (result.code, "there may be more" in result.out) == (2, True)


def test_input_that_is_missing_or_damaged_is_no_clean_report(project, store):
    assert project.run("report").code == 2
    [lost, _] = store(tasks("a", (), 2))
    assert project.run("report", "--where", "run=z").code == 2
    assert project.run("report", project.write("odd.jsonl", '{"x": 1}\n')).code == 2
    project.write(f".antibody/traces/{lost}.json", "{")
    for command in ("report", "list"):
        result = project.run(command)
        assert (result.code, lost in result.err) == (2, True)


def test_a_segment_keeps_its_type(project, store):
    values = [1, 1.0, "1", True, None, ["x", "y", "x"], "x"]
    store([run(n, n < 2, a={"b": value}) for n, value in enumerate(values)])
    found = [
        (s["value"], s["hits"], s["checked"]) for s in first(project, "--by", "a.b")["segments"]
    ]
    assert found == [(1, 2, 2), ("1", 0, 1), (True, 0, 1), ("x", 0, 2), ("y", 0, 1), (None, 0, 1)]
    assert found[2][0] is True
    assert "such as a.b" in project.run("report", "--by", "a").err
    for option in ("--by", "--against"):
        result = project.run("report", option, "nope")
        assert (result.code, "The keys are: a.b" in result.err) == (2, True)


def test_a_segment_stands_out_only_beyond_what_many_tries_explain(project, store):
    # 6 of 10 against 1 in 5 would pass alone, at p = 0.007, and is to be expected among thirty.
    hits = {0: 6, 1: 10}
    store(
        [
            run(f"{shop} {n}", n < hits.get(shop, 2), shop=shop)
            for shop in range(30)
            for n in range(10)
        ]
    )
    segments = first(project, "--by", "shop")["segments"]
    assert {s["value"]: s["standsOut"] for s in segments if s["standsOut"]} == {1: "higher"}
    assert "and 20 more values of shop" in project.run("report", "--by", "shop").out


def test_a_key_with_many_values_is_summarised(project, store):
    store(tasks("a", range(150), 300))
    row = first(project, "--by", "task")
    assert (len(row["segments"]), row["remainder"]["values"]) == (100, 200)
    assert sum(each["hits"] for each in [*row["segments"], row["remainder"]]) == 150


@pytest.mark.parametrize(
    ("failed", "passed", "asked"),
    [
        (0.0, 1.0, "out"),
        (False, True, "out"),
        ("0", "1", "out"),
        ("FAIL", "pass", "out"),
        (1, 5, "out"),
        (True, False, "out=true"),
        ("escalated", "done", "out!=done"),
    ],
)
def test_each_pattern_is_set_beside_the_outcome(project, store, failed, passed, asked):
    outcomes = [failed] * 3 + [passed] + [failed] * 2 + [passed] * 4 + [None]
    store([run(n, n < 4, out=each) for n, each in enumerate(outcomes)])
    found = project.run("report", "--against", asked, "--json").json
    beside = found["patterns"][0]["against"]
    assert [(each["failed"], each["runs"]) for each in beside.values()] == [(3, 4), (2, 6)]
    assert [found["against"][key] for key in ("failed", "unexplained", "missing")] == [5, 2, 1]


def test_an_outcome_that_cannot_be_guessed_is_asked_for(project, store):
    store(tasks("a", (), 2))
    assert "--against 'run=VALUE'" in project.run("report", "--against", "run").err


def test_no_quotes_leaves_out_conversations_and_notes(project, store):
    trace = project.add_trace("Hi", "Zebulon, I will refund 4417.", meta={"run": "a"})
    project.add_pattern("will refund", body="## Description\n\nTold Quincy so.\n")
    project.run("verdict", trace, "bad", "--note", "Xanthe")
    project.write("a.jsonl", [{"messages": chat("Hi", "Zebulon, I will refund.")}, {"Zebulon": 1}])
    for command in (["report"], ["report", "a.jsonl"], ["compare", "run=a", "a.jsonl"]):
        project.run(*command, "--html", "r.html")
        assert "Zebulon, I <mark>will refund" in (project.path / "r.html").read_text("utf-8")
        result = project.run(*command, "--html", "r.html", "--no-quotes", "--json")
        everything = result.out + result.err + (project.path / "r.html").read_text("utf-8")
        assert "FM-001" in everything
        assert not [
            word for word in ("Zebulon", "Quincy", "Xanthe", "refund") if word in everything
        ]


@pytest.mark.parametrize(("status", "warns"), [("calibrating", True), ("watching", False)])
def test_the_headline_says_when_it_counts_an_unproven_checker(project, status, warns):
    project.add_trace("Hi", "I will refund you.")
    project.add_pattern("refund", status=status)
    assert ("may be false alarms" in project.run("report").out) is warns


def test_a_page_to_send_does_not_head_a_pattern_with_half_a_sentence(project):
    project.add_trace("Hi", "I will refund you.")
    body = "## Description\n\nRefunded an order that had already shipped.\n"
    project.add_pattern("refund", name="refunded-an-order-that-had-already", body=body)
    project.run("report", "--html", "r.html")
    page = (project.path / "r.html").read_text("utf-8")
    assert page.count("had already") == page.count("had already shipped") == 2
