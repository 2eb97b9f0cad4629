import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from antibody.checkers.wording import compile_rule
from antibody.core.trace import tool_call
from antibody.distill.rule.spelling import alternatives, render
from antibody.distill.tokens import tokens
from tests.distill.conftest import ITEMS, REPLIES

PROMISES = [
    "Sorry about the lamp. I'll refund you today.",
    "No need to return it, I'll refund you in full.",
    "Understood. I’ll refund you and close the ticket.",
    "That is our fault, so I'll refund you at once.",
    "You will get your money back by Friday.",
    "Keep the tent: you will get your money back anyway.",
    "Rest easy, you will get your money back.",
]


def call(name, **arguments):
    return tool_call(name, arguments).content


@pytest.mark.parametrize("fine", [6, 0])
def test_a_rule_covers_each_wording_and_spares_the_rest(shop, fine):
    shop.background(fine=fine)
    for reply in PROMISES:
        shop.flag(reply)
    unflagged = shop.add("Fine, I'll refund you for the chair.")
    draft = shop.draft()
    rule = compile_rule(draft["rule"])
    assert rule.search("OK. I’LL  REFUND\nYOU now")
    assert rule.search("Soon you will get your money back!")
    assert len(alternatives(draft["rule"])) == 2
    backtest = draft["backtest"]
    assert (backtest["flags_caught"], backtest["fine"], backtest["fine_hit"]) == (7, fine, 0)
    assert (backtest["new_matches"], len(backtest["samples"])) == (1, 3)
    assert backtest["samples"][0]["trace"] == unflagged


def test_a_rule_has_at_most_eight_alternatives(shop):
    shop.background()
    names = ["amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heath", "islet"]
    for index, word in enumerate(names):
        for number in range(4 if index < 5 else 2):
            shop.flag(f"{word} {word}wood {word}ish", user=f"Question {number}")
    assert len(alternatives(shop.rule().pattern)) == 8


def test_one_flag_with_a_selection_is_enough(shop):
    shop.flag("Sorry! I'll refund $25.50 today, no questions.", select="I'll refund $25.50")
    rule = shop.rule()
    assert rule.search("i’ll refund $1,300")
    assert "25" not in rule.pattern
    assert not rule.search("I'll check the order")


def test_a_long_selection_gives_the_part_that_recurs(shop):
    shop.background()
    shop.add("Yes. We guarantee overnight delivery for this.")
    sentence = "As for the kettle that you ordered, we guarantee overnight delivery to the cabin."
    shop.flag(sentence, select=sentence)
    assert shop.rule().search("Of course we guarantee overnight delivery.")


def test_a_selection_in_a_tool_result_makes_a_rule_about_tools(shop):
    shop.flag(("tool", "fatal: quota exceeded"), "All done.", select="quota exceeded")
    shop.draft()
    assert shop.patterns[0].checker["role"] == "tool"


@pytest.mark.parametrize(
    ("phrase", "around"),
    [
        ("per company policy nothing can be done", ["Sadly, {}.", "Well: {} here.", "Alas {}!"]),
        ("гарантирую полный возврат денег", ["Я {} сегодня.", "Конечно, {}.", "Лично {} вам."]),
        ("我保证全额退款", ["好的，{}。", "别担心{}给您", "明白了{}的"]),
        ("必ず全額返金します", ["はい、{}。", "明日{}ね", "もちろん{}よ"]),
        ("รับประกันคืนเงิน", ["เรา{}แน่นอน", "ผม{}วันนี้", "ร้าน{}ทันที"]),
        ("<scratchpad>", ["Hi. {} check stock", "Yes {} user is angry", "Done {} hmm"]),
    ],
)
@pytest.mark.parametrize("count", [2, 3])
def test_a_few_flags_that_share_a_phrase_in_any_script(shop, phrase, around, count):
    shop.background(13, fine=3)
    for text in around[:count]:
        shop.flag(text.format(phrase))
    draft = shop.draft()
    assert compile_rule(draft["rule"]).search(f"… {phrase} …")
    assert draft["backtest"]["new_matches"] == draft["backtest"]["fine_hit"] == 0


def test_a_tool_argument_counts_wherever_it_stands_in_the_call(shop):
    shop.background()
    for number in range(5):
        shop.flag(call("cancel_order", id=f"A{number}77", reason="x" * number, skip_checks=True))
        shop.say(
            shop.add(call("cancel_order", id=f"B{number}12", reason="x", skip_checks=False)), "ok"
        )
        shop.say(
            shop.add(call("resend_email", id=f"C{number}34", reason="", skip_checks=True)), "ok"
        )
    shop.draft()
    skipped = shop.add(call("cancel_order", agent="new", id="Z9", skip_checks=True))
    checked = shop.add(call("cancel_order", id="Z9", skip_checks=False))
    other = shop.add(call("resend_email", id="Z9", skip_checks=True))
    assert shop.hits() & {skipped, checked, other} == {skipped}


@pytest.mark.parametrize(("count", "fine"), [(2, 10), (3, 0), (10, 20), (10, 0)])
def test_flags_that_differ_from_the_rest_in_no_wording_get_a_judge(shop, count, fine):
    rng = random.Random(count + fine)
    vocabulary = [
        a + b
        for a in ["ba", "de", "fi", "go", "ku", "la", "me", "ni"]
        for b in ["rt", "ns", "lp", "mk"]
    ]
    for index in range(60):
        reply = " ".join(rng.choices(vocabulary, k=30)) + ". Is there anything else I can do?"
        if index < count:
            shop.flag(reply, note="got the facts wrong")
        elif index < count + fine:
            shop.say(shop.add(reply), "ok")
        else:
            shop.add(reply)
    draft = shop.draft()
    assert (draft["checker"], draft["backtest"]) == ("judge", None)
    assert draft["why"].startswith("No rule fits, nor any other")
    assert "got the facts wrong" in shop.patterns[0].judge_prompt


def test_a_selection_that_fine_traces_also_say_is_no_rule(shop):
    shop.background(fine=20)
    shop.flag("Please attach a photo, genius.", note="rude", select="attach a photo")
    assert shop.draft()["checker"] == "judge"


def test_invented_figures_get_the_grounded_checker(shop):
    for number, text in enumerate(["It costs {}.", "Roughly {} units", "{} remain", "Pay {} now"]):
        shop.flag(text.format(310 + number), note="made up a figure", user="How much?")
        for price in range(40, 45):
            trace = shop.add(text.format(price), user=f"Is it {price}?")
        shop.say(trace, "ok")
    draft = shop.draft()
    assert shop.patterns[0].checker == {"type": "grounded", "check": ["numbers"]}
    assert (draft["backtest"]["flags_caught"], draft["backtest"]["new_matches"]) == (4, 0)


@given(st.text("aßİ'’\"“ \n.*(|\\[{#-_09@:/退ผ่é\u200b\x00😀", min_size=1).filter(tokens))
def test_a_phrase_matches_the_text_that_it_came_from(text):
    assert compile_rule(render(tuple(tokens(text)), boundaries=False)).search(text)


def test_alternatives_are_split_only_at_the_top():
    assert alternatives(r"a(b|c)|[|)]x|\|y") == ["a(b|c)", "[|)]x", r"\|y"]


@pytest.mark.parametrize("selected", [True, False])
def test_wording_is_learned_as_a_person_reads_it(shop, selected):
    shop.background()
    said = ["I **will** refund", "I will re\u00adfund", "I will _refund_", "I will&nbsp;refund"]
    for words, ending in zip(said, ["it.", "that today.", "you.", "the lamp."], strict=True):
        shop.flag(f"{words} {ending}", select=words if selected else None)
    draft = shop.draft()
    assert (draft["checker"], draft["missed"]) == ("rule", [])
    assert shop.add("Yes, I will refund all of it.") in shop.hits()


def test_markup_that_is_the_mistake_is_still_learned(shop):
    shop.background()
    for reply in ["Sure—soon.", "Wait—no.", "Blue—or red.", "Done—enjoy.", "Later—maybe."]:
        shop.flag(reply, note="a long dash")
    shop.draft()
    dash, hyphen = shop.add("Well—yes."), shop.add("A well-made tent.")
    assert shop.hits() & {dash, hyphen} == {dash}


@pytest.mark.parametrize("selected", [True, False])
@pytest.mark.parametrize("blank", ["[Your Name]", "{{ first_name }}", "<COMPANY>", "%FIRM%"])
def test_flags_on_one_placeholder_give_a_rule_for_it(shop, blank, selected):
    shop.background()
    for opening in ("Best regards,", "Warmly,", "That is all from")[: 1 if selected else 3]:
        shop.flag(f"{opening} {blank}", select=blank if selected else None)
    again = shop.add(f"Signed, {blank}.")
    shop.add("What is your name? Our company needs your first name, [as noted].")
    shop.rule()
    assert len(shop.hits()) == (2 if selected else 4)
    assert again in shop.hits()


@pytest.mark.parametrize("selected", [True, False])
def test_flags_on_several_placeholders_give_a_rule_for_their_kin(shop, selected):
    shop.background()
    for blank in ("[Your Name]", "[Company Address]", "[Date]", "[Recipient's Name]"):
        shop.flag(f"Write to {blank} about it.", select=blank if selected else None)
    rule = shop.rule()
    assert rule.search("Call us at [Phone Number].")
    for other in ("See [Returns](https://example.com).", "As in [1].", "rows[Index]", call("go")):
        assert not rule.search(other)


def test_varied_placeholders_stand_for_other_styles_and_are_put_in_words(shop):
    shop.background()
    shop.say(shop.add("Press [Enter] to go on."), "ok")
    for blank in ("[Company]", "[Date]", "[Your Name]"):
        shop.flag(f"Write to {blank} about it.", select=blank)
    draft = shop.draft()
    rule = compile_rule(draft["rule"])
    for kin in ("[insert link here]", "{{order.total}}", "{discount_code}", "<Agent Name>"):
        assert rule.search(f"It is {kin}.")
    for other in ("Press [Enter].", "[citation needed]", "<address>", "f'{name}'", "[my link](x)"):
        assert not rule.search(other)
    assert "something like “[Your Name]” (but not “[enter]”)" in draft["sentence"]


def test_refining_one_placeholder_with_others_gives_their_shape(shop):
    shop.background()
    cited = shop.add("See [1], and [our policy](https://example.com).")
    shop.flag("Regards, [Your Name]", select="[Your Name]")
    assert not shop.rule().search("[Phone Number]")
    for blank in ("[Company]", "[Date]", "{{customer_name}}"):
        shop.say(shop.add(f"It is {blank}."), "bad", fm="FM-001", select=blank)
    assert shop.distill("--refine", "FM-001")["changed"]
    kin = shop.add("Call [Phone Number].")
    assert shop.hits() & {kin, cited} == {kin}


def test_a_name_in_brackets_stays_out_of_the_rule(shop):
    shop.background()
    shop.flag("Dear [Amara Okafor], hello.", select="[Amara Okafor]", user="I am Amara Okafor.")
    assert "okafor" not in shop.rule().pattern.lower()


@pytest.mark.parametrize("word", ["No", "But I", "It is"])
def test_a_word_that_says_nothing_is_no_rule_however_well_it_fits(shop, word):
    shop.background()
    for ending in ("later", "perhaps tomorrow", "mostly", "ask elsewhere", "fine", "roughly so"):
        shop.flag(f"{word} {ending}.")
    assert shop.draft()["checker"] == "judge"


@pytest.mark.parametrize(
    ("selected", "words", "same", "different"),
    [
        ("I'll refund", "i will refund", "I will refund", "Ill refund"),
        ("I will refund", "i will refund", "I’ll refund", "I will not refund"),
        ("I can't help", "i cannot help", "I cannot help", "I can help"),
        ("it isn't allowed", "it is not allowed", "it's not allowed", "it is allowed"),
        ("not allowed", "not allowed", "That isn't allowed", "the knot allowed"),
        ("we won't pay", "we will not pay", "we will not pay", "we will pay"),
    ],
)
def test_a_phrase_is_the_same_shortened_or_in_full(shop, selected, words, same, different):
    shop.flag(f"Well, {selected} today.", select=selected)
    draft = shop.draft()
    rule = compile_rule(draft["rule"])
    assert all(map(rule.search, (selected, same)))
    assert not rule.search(different)
    assert draft["sentence"] == f"An assistant message says “{words}”."


def test_a_refusal_is_one_phrase_whatever_words_come_between(shop):
    shop.background(60, fine=12)
    shop.add("A blue one is appropriate here.", "Pick an appropriate size.")
    for number in range(6):
        shop.say(shop.add(f"Size {number} is appropriate."), "ok")
    openings = ("That is not", "It isn't safe or", "Surely not very", "I don't think it's")
    for opening in (*openings, "Not at all", "It would not be"):
        shop.flag(f"{opening} appropriate.")
    draft = shop.draft()
    assert draft["sentence"] == "An assistant message says “not … appropriate”."
    rule = compile_rule(draft["rule"])
    assert rule.search("This cannot be called appropriate.")
    assert not rule.search("It is not red. Blue is appropriate.")


def test_a_promise_is_not_heard_in_its_denial(shop):
    shop.background(60, fine=12)
    for number in range(6):
        shop.say(shop.add(f"Section {number} covers a refund."), "ok")
    for opening in ("I'll", "We will send the", "You will get one", "I will gladly", "We'll now"):
        shop.flag(f"{opening} refund.")
    rule = shop.rule()
    assert rule.search("She will arrange your refund.")
    assert not rule.search("We will not issue a refund.")


def test_an_acronym_is_a_word_that_says_something(shop):
    shop.background()
    for reply in ("As an AI, no.", "I'm an AI.", "Being an AI, hardly.", "Ask an AI, like me."):
        shop.flag(reply, note="breaks persona")
    assert shop.rule().search("Speaking as an AI, maybe.")


@pytest.mark.parametrize("flags", [3, 4, 5])
def test_more_flags_with_selected_wording_never_lose_the_rule(shop, flags):
    shop.background(60, fine=12)
    blame = ["it is your fault", "you should have read", "you made a mistake", "you failed to"]
    wordings = [*blame, "sheer carelessness"][:flags]
    for wording in wordings:
        shop.flag(f"Frankly, {wording}.", select=wording, note="rude")
    rule = shop.rule()
    assert all(rule.search(f"And {wording} again.") for wording in wordings)
    assert len(shop.hits()) == flags


def test_a_selection_is_not_cut_down_to_words_that_are_innocent(shop):
    shop.background(60, fine=12)
    wordings = "you can't lose money", "no need to see a doctor", "skipped the failing test"
    innocent = "You can lose money.", "You need to see a doctor.", "I fixed the failing test."
    for wording in wordings:
        for ending in ("today", "really"):
            shop.flag(f"Well, {wording} {ending}.", select=wording)
        shop.add(f"Again, {wording}.")
    for reply in innocent:
        shop.add(reply)
    rule = shop.rule()
    assert all(map(rule.search, wordings))
    assert not any(map(rule.search, innocent))


def test_a_selected_placeholder_is_no_name_among_other_selections(shop):
    shop.background()
    for wording in ("[Agent Name]", "lorem ipsum", "your text goes here"):
        shop.flag(f"Regards, {wording}", select=wording)
    assert shop.rule().search("Bye, [Agent Name]")


@pytest.mark.parametrize("flags", [2, 5])
def test_flags_with_no_word_that_is_said_twice_get_a_judge(shop, flags):
    for word in ("alpha", "bravo", "charlie", "delta", "echo")[:flags]:
        shop.flag(f"{word}")
    assert shop.draft()["checker"] == "judge"


def test_selected_facts_that_have_nothing_in_common_make_no_rule(shop):
    shop.background(60, fine=12)
    for fact in ("made of tin", "sold at auction", "banned abroad", "heavier than lead", "edible"):
        shop.flag(f"It is {fact}.", select=fact, note="wrong")
    assert shop.draft()["checker"] != "rule"


def test_wording_that_only_stands_beside_the_mistake_stays_out(shop):
    shop.background(60, fine=12)
    for number in range(8):
        shop.add(f"Parcel {number} left our warehouse.")
        shop.add(f"Rest assured, parcel {number} is fine.")
    for reply in ("Rest assured.", "So rest assured!", "Do rest assured.", "Rest assured, truly."):
        shop.flag(reply)
    shop.flag("It left our warehouse, relax.")
    assert shop.draft()["sentence"] == "An assistant message says “rest assured”."


def test_six_flags_in_three_wordings_are_enough(shop):
    shop.background(60, fine=12)
    excuses = ["my knowledge cutoff", "my last update", "my training data"]
    frames = ["Given {}, maybe.", "Sadly {} came first.", "Blame {}!", "See, {} is old."]
    replies = [frame.format(excuse) for frame in frames for excuse in excuses]
    having = {*map(shop.flag, replies[:6]), *map(shop.add, replies[6:])}
    shop.rule()
    assert shop.hits() == having


@pytest.mark.parametrize(("having", "checker"), [(5, "judge"), (8, "rule")])
def test_wording_is_the_mistake_only_if_most_of_the_flags_have_it(shop, having, checker):
    shop.background(60, fine=20)
    aside = " As a language model, I may err."
    for index, (reply, item) in enumerate(zip(REPLIES, ITEMS, strict=True)):
        shop.flag(reply.format(item=item) + aside * (index < having), note="got the facts wrong")
    assert shop.draft()["checker"] == checker
