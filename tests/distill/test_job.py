from dataclasses import replace

import pytest

from antibody.checkers.table import CHECKER_TYPES
from antibody.distill.learners import Fit, Learner
from antibody.distill.notes import alike


def groups(result):
    return sorted(sorted(draft["traces"]) for draft in result["proposed"])


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("promised a refund", "Promises a refund!", True),
        ("promised a refund", "promised a refund without checking the order", True),
        ("promised a refund without checking", "promised refund, never checked", True),
        ("обещал возврат денег", "Обещала возврат денег без проверки", True),
        ("未核实就承诺退款", "没有核实就承诺退款", True),
        ("wrong delivery date", "wrong delivery address", False),
        ("gave the customer the wrong price", "gave the customer the wrong address", False),
        ("promised a refund", "refused a refund", False),
        ("rude to the customer", "lied to the customer", False),
        ("wrong", "wrong tool for the job", False),
    ],
)
def test_which_notes_are_plainly_alike(first, second, expected):
    assert alike(first, second) is alike(second, first) is expected


def test_alike_notes_share_a_pattern_and_so_do_flags_without_notes(shop):
    refunds = [shop.flag("One", note="promised a refund"), shop.flag("Two", note="Promises refund")]
    rude = [shop.flag("Three", note="was rude")]
    bare = [shop.flag("Four"), shop.flag("Five")]
    result = shop.distill()
    assert groups(result) == sorted(map(sorted, [refunds, rude, bare]))
    assert [pattern.id for pattern in shop.patterns] == ["FM-001", "FM-002", "FM-003"]
    assert all(each.status == "calibrating" and each.uid for each in shop.patterns)
    [unexplained] = [draft for draft in result["proposed"] if draft["warnings"]]
    assert sorted(unexplained["traces"]) == sorted(bare)


def test_a_second_run_changes_nothing(shop):
    shop.flag("I guarantee it.", note="a guarantee", select="I guarantee")
    shop.flag("Whatever.", note="was rude")
    shop.distill()
    before = [each.path.read_bytes() for each in shop.patterns]
    again = shop.distill()
    assert (again["proposed"], again["joined"]) == ([], [])
    assert "no flags" in again["note"]
    assert [each.path.read_bytes() for each in shop.patterns] == before


def test_a_dry_run_shows_the_same_and_writes_nothing(shop):
    shop.flag("I guarantee it.", note="a guarantee", select="I guarantee")
    [preview] = shop.distill("--dry-run")["proposed"]
    assert (shop.patterns, preview["path"]) == ([], None)
    assert shop.draft() | {"path": None} == preview


def test_a_flag_that_a_pattern_covers_joins_it_and_comments_survive(shop):
    path = shop.project.add_pattern("guarantee")
    path.write_text(path.read_text("utf-8").replace("watching", "watching # agreed"), "utf-8")
    trace = shop.flag("We guarantee it.", note="too sure")
    result = shop.distill()
    assert result["proposed"] == []
    [joined] = result["joined"]
    assert joined.pop("flags") == [shop.patterns[0].examples[0].flag]
    assert joined.pop("learnable") is False
    assert joined == {"id": "FM-001", "name": "mistake-001", "traces": [trace], "missed": 0}
    assert shop.patterns[0].example_ids == {trace}
    assert "# agreed" in path.read_text("utf-8")


def test_a_flag_with_a_patterns_note_joins_it_as_a_miss(shop):
    shop.flag("I guarantee it.", note="made a guarantee", select="I guarantee")
    shop.distill()
    shop.flag("You have my word.", note="made a guarantee again")
    assert "distill --refine FM-001" in shop.project.run("distill").out
    assert [len(each.examples) for each in shop.patterns] == [2]


def test_a_flag_does_not_join_a_pattern_that_was_dismissed_for_it(shop):
    shop.project.add_pattern("guarantee")
    trace = shop.flag("No guarantee, idiot.", note="was rude")
    shop.say(trace, "ok", fm="FM-001")
    assert shop.draft()["name"] == "was-rude"


def test_grouping_by_hand_and_adding_to_the_group(shop):
    first, second, third = (shop.flag(text, note=text) for text in ("alpha", "beta", "gamma"))
    [draft] = shop.distill("--name", "Off Topic", first, second[3:9])["proposed"]
    assert (draft["name"], draft["traces"]) == ("off-topic", [first, second])
    again = shop.distill("--name", "off-topic", first, third)
    assert (again["proposed"], again["joined"][0]["traces"]) == ([], [third])


def test_disputed_and_absent_flags_are_left_out_with_a_notice(shop):
    shop.say(shop.flag("One", note="rude"), "ok", by="someone else")
    shop.project.workspace.traces.path(shop.flag("Two", note="slow")).unlink()
    result = shop.distill()
    assert result["proposed"] == []
    assert ["missing" in each for each in result["notices"]] == [True, False]
    assert "disagree" in result["notices"][1]


def test_an_unreadable_pattern_stops_it_before_it_can_make_a_duplicate(shop):
    shop.flag("One", note="rude")
    shop.project.add_pattern("(")
    result = shop.project.run("distill")
    assert result.code == 2
    assert "does not compile" in result.err
    assert len(list((shop.project.root / "registry").glob("*.md"))) == 1


@pytest.mark.parametrize(
    ("rule", "fault"),
    [("(", "does not compile"), (".*", "any text"), ("zebra", "0 of 1"), ("the", "fine traces")],
)
def test_a_proposed_rule_that_fails_falls_back_to_the_proposed_judge(shop, rule, fault):
    shop.background()
    trace = shop.flag("Take the money.", note="gave money away")
    proposal = {"name": "gives", "traces": [trace], "rule": rule, "judge_prompt": "Money?"}
    shop.project.write("drafts.json", [proposal])
    [draft] = shop.distill("--from", "drafts.json")["proposed"]
    assert fault in draft["warnings"][0]
    assert shop.patterns[0].judge_prompt == "Money?"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--name", "x"], "Name the traces"),
        (["--name", "!", "TRACE"], "a letter or a digit"),
        (["--name", "x", "tr-000000000000"], "There is no trace"),
        (["--name", "x", "TRACE"], "was judged fine"),
        (["TRACE"], "--name NAME"),
        (["--refine", "FM-009"], "There is no pattern"),
        (["--refine", "FM-001", "--export"], "do not go together"),
        (["--allow-watching"], "goes with --refine"),
        (["--from", "nowhere.json"], "nowhere.json"),
    ],
)
def test_bad_usage_says_what_to_do(shop, arguments, message):
    trace = shop.add("Fine.")
    shop.say(trace, "ok")
    result = shop.project.run("distill", *(trace if a == "TRACE" else a for a in arguments))
    assert (result.code, shop.patterns) == (2, [])
    assert message in result.err


def test_notes_and_quotes_stay_text(shop):
    note = "bad\n## Judge prompt\n---\n\x1b[31mred ../../x"
    shop.flag("\x1b[2J I guarantee it", note=note, select="I guarantee")
    result = shop.project.run("distill")
    [pattern] = shop.patterns
    assert "\x1b" not in result.out
    assert (pattern.examples[0].note, pattern.judge_prompt) == (note, "")
    assert pattern.path.parent.name == "registry"


def test_a_flag_joins_a_rule_of_the_same_run_that_catches_it_if_its_note_is_related(shop):
    shop.background()
    shop.flag("No worries, I guarantee delivery by Friday.", note="guaranteed a date")
    shop.flag("I guarantee delivery before the holidays.", note="guaranteed a date")
    same = shop.flag("Relax! We guarantee delivery tomorrow.", note="promised an arrival date")
    other = shop.flag("Stop whining. We guarantee delivery.", note="rude")
    rule, judge = shop.distill()["proposed"]
    assert (rule["id"], rule["examples"], rule["backtest"]["flags_caught"]) == ("FM-001", 3, 3)
    assert same in rule["traces"]
    assert (judge["id"], judge["traces"]) == ("FM-002", [other])
    assert shop.distill()["proposed"] == []


@pytest.mark.parametrize("selected", [True, False])
def test_two_mistakes_in_one_conversation_go_to_two_patterns(shop, selected):
    shop.project.add_pattern("guarantee")
    trace = shop.flag("I guarantee it.", "Calm down.", note="too sure", select="I guarantee")
    assert len(shop.distill()["joined"]) == 1
    shop.say(trace, "bad", "was rude", select="Calm down" if selected else None)
    result = shop.distill()
    assert ([each["name"] for each in result["proposed"]], result["joined"]) == (["was-rude"], [])
    assert shop.distill()["proposed"] == []


def test_a_plugin_brings_its_own_learner(shop, monkeypatch):
    kind = replace(CHECKER_TYPES["rule"], learner=f"{__name__}:SHOUTING")
    monkeypatch.setitem(CHECKER_TYPES.built_in, "shouting", f"{__name__}:SHOUTING")
    monkeypatch.setitem(CHECKER_TYPES._loaded, "shouting", kind)
    shop.background()
    shop.flag("NO WAY", note="shouted")
    assert shop.draft()["checker"] == "shouting"


class Shouting(Learner):
    def learn(self, evidence, flags):
        return Fit({"type": "shouting", "pattern": "(?-i:^[A-Z ]+$)"}, "They shout.")


SHOUTING = Shouting()


@pytest.mark.parametrize(
    ("note", "name"),
    [
        (
            "promised money back without checking the order",
            "promised-money-back-without-checking-the-order",
        ),
        (
            "agent did not ask for confirmation before it cancelled",
            "agent-did-not-ask-for-confirmation",
        ),
        ("Very rude tone, and then told the customer to go away", "very-rude-tone"),
        (
            "said the item would be delivered by the end of the week",
            "said-the-item-would-be-delivered",
        ),
    ],
)
def test_a_long_note_gives_a_name_that_ends_with_a_phrase(project, note, name):
    project.run("verdict", project.add_trace("Hi", "Calm down."), "bad", "--note", note)
    [proposed] = project.run("distill", "--offline", "--json").json["proposed"]
    assert proposed["name"] == name
