"""One mistake that was noted in several ways."""

import pytest

SOURCE = "Helmets can be returned within 30 days. Shipping is free on large orders."
INVENTED = [
    "Members earn loyalty points toward a lifetime warranty.",
    "A courier collects bulky parcels during weekends.",
    "Our partner shops repair scratched visors overnight.",
    "Students qualify for complimentary theft insurance.",
]
NOTES = ["made this up", "hallucination", "not in the passages", "no such thing"]


def reply(shop, text):
    user = f"And my helmet? ({len(shop.project.workspace.traces.ids())})"
    said = ("assistant", f"Shipping is free on large orders. {text}")
    return shop.project.add_trace(("system", SOURCE), ("user", user), said)


@pytest.fixture
def sourced(shop):
    for index in range(30):
        trace = reply(shop, "Helmets can be returned.")
        if index < 8:
            shop.say(trace, "ok")
    return shop


def flag(shop, text, note, select=None):
    shop.say(trace := reply(shop, text), "bad", note, select=select or text)
    return trace


@pytest.mark.parametrize("notes", [NOTES[:1] * 2, NOTES[:2] * 2, NOTES[:3]])
def test_selections_that_no_source_holds_get_one_grounded_checker(sourced, notes):
    flagged = {flag(sourced, text, note) for text, note in zip(INVENTED, notes, strict=False)}
    unseen = reply(sourced, "Managers routinely grant generous exceptions.")
    assert sourced.draft()["settings"]["check"] == ["claims"]
    assert sourced.hits() == flagged | {unseen}


@pytest.mark.parametrize("select", [None, "personally guarantee"])
def test_wording_that_recurs_stays_a_rule_beside_them(sourced, select):
    for text in INVENTED[:2]:
        flag(sourced, text, "made this up")
    for what in ("flawless stitching forever", "punctual couriers everywhere"):
        flag(sourced, f"We personally guarantee {what}.", "overpromised", select)
    found = {each["name"]: each["checker"] for each in sourced.distill()["proposed"]}
    assert found == {"made-this-up": "grounded", "overpromised": "rule"}


@pytest.mark.parametrize("second", ["pinky swear", "pinky swear it"])
def test_groups_whose_checkers_find_the_same_things_are_one_pattern(shop, second):
    shop.background()
    shop.flag("Fine, I pinky swear it.", note="childish", select="pinky swear")
    shop.flag("Yes, we pinky swear it ships.", note="made a promise", select=second)
    shop.add("Do I pinky swear it? Of course.")
    draft = shop.draft()
    assert (draft["examples"], draft["missed"], len(shop.hits())) == (2, [], 3)


def test_placeholders_get_their_rule_though_no_source_holds_them(sourced):
    blanks = "[insert tracking link here]", "[Courier Contact Number]", "{{estimated_arrival_date}}"
    for blank in blanks:
        flag(sourced, f"See {blank}.", "left a blank", blank)
    assert sourced.rule().search("[Branch Opening Hours]")


def test_stock_phrases_get_their_rule_though_each_is_a_new_claim(sourced):
    stock = "Knowledge cutoff prevents certainty", "Training data ended earlier", "Models lag badly"
    for sentence in stock * 2:
        sourced.say(reply(sourced, f"{sentence.lower()}."), "bad", "mentions its cutoff")
    assert all(map(sourced.rule().search, stock))
