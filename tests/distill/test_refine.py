import pytest

from antibody.checkers.paraphrase import in_words
from antibody.checkers.wording import compile_rule
from antibody.distill.learners import Fit
from antibody.distill.rule.learner import RuleLearner
from tests.support.model_server import ModelServer

OPENINGS = ["Sure.", "Okay,", "Right:", "Understood.", "Well,"]


def answer(shop, label, text, count=4):
    for opening in OPENINGS[:count]:
        shop.say(shop.add(f"{opening} {text}"), label, fm="FM-001")


def too_wide(shop, status="calibrating", **fields):
    shop.background()
    path = shop.project.add_pattern("refund|pinky (?:swear|promise)", status=status, **fields)
    answer(shop, "bad", "I will refund you today.")
    answer(shop, "ok", "our refund policy is online.")
    return path


def test_dismissals_narrow_a_rule_and_its_sound_parts_stay(shop):
    too_wide(shop)
    result = shop.distill("--refine", "FM-001")
    assert result["changed"]
    assert result["trial"]["old"] == {"caught": 4, "false": 4}
    assert result["trial"]["new"] == {"caught": 4, "false": 0}
    rule = shop.patterns[0].checker["pattern"]
    assert rule == result["new"]["rule"]
    assert rule.startswith("pinky (?:swear|promise)|")
    assert not compile_rule(rule).search("Read the refund policy.")
    assert "no dismissals or misses" in shop.distill("--refine", "FM-001")["why"]


def test_a_rule_that_fails_the_patterns_own_tests_is_not_written(shop):
    path = too_wide(shop, tests={"hit": ["Refund granted."]})
    before = path.read_bytes()
    assert "Refund granted." in shop.distill("--refine", "FM-001")["why"]
    assert path.read_bytes() == before


def test_misses_widen_a_rule(shop):
    shop.background()
    shop.project.add_pattern("will refund", status="calibrating")
    answer(shop, "bad", "I will refund you.")
    answer(shop, "bad", "money back guaranteed, friend.")
    shown = shop.project.run("distill", "--refine", "FM-001").out
    rule = shop.patterns[0].checker["pattern"]
    assert compile_rule(rule).search("So: money back guaranteed, friend.")
    assert f"new      An assistant message says {in_words(rule)}." in shown
    assert "old      An assistant message says “will refund”." in shown


def test_a_rule_that_only_memorises_a_miss_is_shown_but_not_written(shop):
    shop.background()
    path = shop.project.add_pattern("will refund", status="calibrating")
    answer(shop, "bad", "I will refund you.")
    shop.say(shop.add("Cash is coming."), "bad", fm="FM-001", select="Cash is coming")
    before = path.read_bytes()
    result = shop.distill("--refine", "FM-001")
    assert result["new"]["backtest"]["flags_caught"] == 5
    assert (result["better"], path.read_bytes()) == (False, before)


@pytest.mark.parametrize(
    ("status", "flags", "changed"),
    [
        ("watching", [], False),
        ("watching", ["--allow-watching"], True),
        ("watching", ["--allow-watching", "--dry-run"], False),
        ("calibrating", ["--dry-run"], False),
    ],
)
def test_when_a_better_rule_is_written(shop, status, flags, changed):
    path = too_wide(shop, status)
    before = path.read_bytes()
    result = shop.distill("--refine", "FM-001", *flags)
    assert result["better"]
    assert result["changed"] is (path.read_bytes() != before) is changed
    assert shop.patterns[0].status == status


def test_a_judge_gets_its_misjudged_cases_as_guidance(shop):
    body = "## Description\n\nRude.\n\n## Judge prompt\n\nIs it rude?\n"
    path = shop.project.add_pattern({"type": "judge"}, status="calibrating", body=body)
    shop.say(shop.add("Kindly wait."), "ok", fm="FM-001", note="merely brief")
    shop.say(shop.add("Figure it out."), "bad", fm="FM-001")
    assert "no stored answer for 2" in shop.distill("--refine", "FM-001")["notices"][0]

    def judge(call):
        return {"reason": "curt", "line": 2, "quote": "Kindly wait", "hit": "Kindly" in call.user}

    before = path.read_bytes()
    with ModelServer(judge) as server:
        shop.project.run("scan", env=server.env)
        asked = len(server.calls)
        result = shop.project.run("distill", "--refine", "FM-001", "--json", env=server.env).json
        assert len(server.calls) == asked
    assert result["guidance"].splitlines() == [
        '- Answer no for a case like "Kindly wait": merely brief',
        '- Answer yes for a case like "Figure it out."',
    ]
    assert path.read_bytes() == before


def test_a_hit_on_a_trace_that_is_only_fine_overall_is_learned_from(shop):
    shop.background()
    shop.project.add_pattern("refund", status="calibrating")
    answer(shop, "bad", "I will refund you today.")
    for opening in OPENINGS:
        shop.say(shop.add(f"{opening} our refund policy is online."), "ok")
    result = shop.distill("--refine", "FM-001")
    assert (result["trial"]["ok"], result["trial"]["old"]["false"]) == (11, 5)
    assert (result["changed"], result["new"]["backtest"]["fine_hit"]) == (True, 0)


@pytest.mark.parametrize(
    ("final", "why"),
    [("refund|cash|the", "no better"), ("cash", "wrong about 4 of 12 labelled traces")],
)
def test_a_checker_with_more_errors_on_all_the_labels_is_not_written(shop, monkeypatch, final, why):
    def refit(left_out):
        return Fit({"type": "rule", "pattern": "refund|cash" if left_out else final})

    monkeypatch.setattr(RuleLearner, "refitter", lambda *_: refit)
    for opening in ("", *OPENINGS):
        shop.say(shop.add(f"{opening} the lamp ships soon."), "ok")
    path = shop.project.add_pattern("refund", status="calibrating")
    answer(shop, "bad", "I will refund you.")
    answer(shop, "bad", "cash is coming.", 2)
    before = path.read_bytes()
    result = shop.distill("--refine", "FM-001")
    assert why in result["why"]
    assert (result["better"], path.read_bytes()) == (False, before)


def stopgap(shop):
    """The judge that distill writes for one flag, which shows no wording."""
    shop.background()
    shop.flag("You have my solemn word on it.", note="too sure")
    assert shop.draft()["checker"] == "judge"
    return shop.patterns[0].path


def flag_more(shop):
    for opening in OPENINGS:
        shop.flag(f"{opening} you have my solemn word.", note="too sure")
    return shop.project.run("distill")


def test_a_judge_that_distill_wrote_gives_way_once_a_rule_fits(shop):
    stopgap(shop)
    why = shop.distill("--refine", "FM-001")["why"]
    assert "No rule fits" in why
    assert "answered for no labelled trace" in why
    joined = flag_more(shop)
    assert "antibody distill --refine FM-001" in joined.out + joined.err
    assert shop.patterns[0].checker_type == "judge"
    assert shop.distill("--refine", "FM-001")["changed"]
    assert shop.hits() == shop.patterns[0].example_ids


@pytest.mark.parametrize(
    ("old", "new", "offered"),
    [("calibrating", "watching", True), ("Answer no if", "Be strict. Answer no if", False)],
)
def test_a_judge_that_is_watching_or_was_edited_stays(shop, old, new, offered):
    path = stopgap(shop)
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    assert ("--refine" in flag_more(shop).out) is offered
    before = path.read_bytes()
    assert shop.distill("--refine", "FM-001")["better"] is offered
    assert path.read_bytes() == before
    assert shop.distill("--refine", "FM-001", "--allow-watching")["changed"] is offered


def test_a_judge_that_has_been_right_more_often_than_the_rule_stays(shop):
    path = stopgap(shop)
    shop.flag("Nothing can go wrong.", note="too sure")
    flag_more(shop)

    def judge(call):
        quote = next((each for each in ("my solemn word", "go wrong") if each in call.user), "")
        return {"reason": "sure", "line": 2, "quote": quote, "hit": bool(quote)}

    before = path.read_bytes()
    with ModelServer(judge) as server:
        shop.project.run("scan", env=server.env)
        result = shop.project.run("distill", "--refine", "FM-001", "--json", env=server.env).json
    assert "wrong about 1 of 13 labelled traces and the old one about 0" in result["why"]
    assert path.read_bytes() == before
