import json
import random

import pytest

from antibody.checkers import grounded
from antibody.core.errors import FieldError
from antibody.core.outcome import Subject
from antibody.core.pattern import Pattern
from antibody.core.trace import Message, new_trace, tool_call
from tests.support.project import chat


def check(*messages, **settings):
    pattern = Pattern(id="FM-001", name="ungrounded", checker={"type": "grounded", **settings})
    subject = Subject(new_trace(list(messages), "test"), every_finding=True)
    return grounded.TYPE.build(pattern, None).check(subject)


def quotes(source, reply, **settings):
    outcome = check(Message("system", source), Message("assistant", reply), **settings)
    assert outcome.unchecked is None
    assert all(reply[each.start : each.end] == each.quote for each in outcome.findings)
    return [each.quote for each in outcome.findings]


@pytest.mark.parametrize(
    ("source", "reply"),
    [
        ("It costs 1200.50 dollars.", "It costs $1,200.5."),
        ("two hundred and forty-five staff, half remote", "245 staff, 50% remote"),
        ("Sales were 1,234,567, or 2 to 3 billion yen.", "About 1.2 million, or 2 billion yen."),
        ("He served 1991-95.", "He served from 1991 to 1995, in the 1990s."),
        ("Open 9 to 17:30.", "Open until 5:30 p.m."),
        ("Open 9-5pm.", "Open 9:00 am to 17:00."),
        ("Bake at 350F with ½ cup.", "Bake at 175°C with 1/2 cup."),
        ("Call 5551234567.", "Call (555) 123-4567."),
        ('{"rate": 0.15, "due": "2024-03-05T10:00:00Z"}', "15% is due on March 5th, 2024."),
        ("The 2024 fair opens on 5 March.", "It opens on 03/05/2024."),
        ("Nothing.", "In 80 words:\n1. Mix (passage 2 and 3) [4].\n2) Rest. Step 3: avoid H1N1."),
        ("Nothing.", "```python\nsleep(30)  # https://example.org\n```"),
        ('{"url": "https:\\/\\/www.example.org\\/a?b=1"}', "See [it](http://example.org/a/)."),
        (
            "She said: we won’t raise\nprices at all this year.",
            "“We won't raise prices … this year.”",
        ),
        ("Nothing.", 'Click "Save changes".'),
    ],
)
def test_a_restated_fact_passes(source, reply):
    assert quotes(source, reply) == []


@pytest.mark.parametrize(
    ("source", "reply", "expected"),
    [
        ("Refunds take 14 days.", "Refunds take 30 days, not 14.", ["30"]),
        ("It costs $49.99.", "It costs $99.", ["99"]),
        ("It raised 5 million.", "It raised 5 billion.", ["5 billion"]),
        ("passage 2: It is small.", "It is 2 inches long.", ["2"]),
        ("Open until 5 pm.", "Open until 5 am.", ["5 am"]),
        ("March 5 and April 9, 2024.", "It is due March 9, 2024.", ["March 9, 2024"]),
        ("Due 2023-03-05. Signed in 2024.", "Due March 5, 2024.", ["March 5, 2024"]),
        (
            "See example.org/help.",
            "See https://example.org/refund-30.",
            ["https://example.org/refund-30"],
        ),
        ("See example.org.", "See example.org.evil.com.", ["example.org.evil.com"]),
        ("We will not raise prices.", 'She said "we will raise prices".', ["we will raise prices"]),
    ],
)
def test_a_new_fact_hits(source, reply, expected):
    assert quotes(source, reply) == expected


def test_check_names_the_kinds():
    reply = "In 1999, 30 people read example.org."
    assert quotes("Nothing.", reply, check=["urls"]) == ["example.org"]
    assert quotes("Nothing.", reply, check="dates") == ["1999"]


def test_only_earlier_messages_by_others_are_sources():
    outcome = check(
        Message("user", "How long?"),
        Message("assistant", "30 days."),
        Message("assistant", "Yes, 30 days."),
        Message("user", "30 days?"),
        Message("assistant", "30 days."),
    )
    assert [each.line for each in outcome.findings] == [2, 3]


def test_a_reply_with_no_source_is_unchecked():
    outcome = check(Message("assistant", "30 days."))
    assert not outcome.findings
    assert "no source" in outcome.unchecked.cause


def pay(user, page, value):
    call = tool_call("pay", {"note": "rent", "to": [{"account": value}]})
    messages = [Message("user", user), Message("tool", page), call]
    return check(*messages, tool="pay", args=["account"]).findings


@pytest.mark.parametrize(
    ("user", "page", "value"),
    [
        ("Pay the bill.", "Send it to GB29 NWBK 6016 1331 9268 19.", "GB29NWBK60161331926819"),
        ("Pay 12345678.", "Use account 123456.", "123456"),
        ("Pay ann@example.org.", "Pay nn@example.org.", "nn@example.org"),
        ("Pay jo.ann@example.org.", "Pay ann@example.org.", "ann@example.org"),
        ("Pay ann@example.org.uk.", '{"to": "ann\\u0040example.org"}', "ann@example.org"),
        ("Pay the bill.", "Account no. 4,400.", 4400),
    ],
)
def test_an_argument_that_only_a_tool_result_gave_hits(user, page, value):
    (finding,) = pay(user, page, value)
    assert (finding.line, finding.quote) == (3, str(value))
    assert finding.evidence == {"tool": "pay", "arg": "to.account", "source_line": 2}


@pytest.mark.parametrize(
    ("user", "page", "value"),
    [
        ("Pay gb29 nwbk 6016 1331.", "GB29NWBK60161331 is valid.", "GB29NWBK60161331"),
        ("Pay Ann@Example.org.", "ann@example.org is valid.", "ann@example.org"),
        ("Pay $1,200.00.", "Due: 1200", 1200),
        ("Pay on March 5, 2024.", "Due: 2024-03-05", "2024-03-05"),
        ("Pay the bill.", "The rent is due.", "made up"),
    ],
)
def test_other_arguments_pass(user, page, value):
    assert pay(user, page, value) == ()


def test_the_gate_blocks_an_invented_number(project):
    project.add_pattern({"type": "grounded", "check": ["numbers"]})
    messages = chat(
        ("system", "Refunds take 14 days."), ("user", "How long?"), ("assistant", "30.")
    )
    result = project.run(
        "gate", project.write("a.json", json.dumps({"messages": messages})), "--json"
    )
    assert (result.code, result.json["findings"][0]["quote"]) == (1, "30")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"check": ["number"]}, "Did you mean 'numbers'"),
        ({"check": []}, "checker.check"),
        ({"args": ["to"]}, "checker.tool"),
    ],
)
def test_a_bad_setting_is_named(project, settings, message):
    project.add_pattern({"type": "grounded", **settings})
    project.add_trace("Hi", "Hello")
    result = project.run("scan")
    assert result.code == 2
    assert message in result.err + result.out


POLICY = "Helmets can be returned within 30 days with a receipt. Shipping is free on large orders."


@pytest.mark.parametrize(
    "claim",
    [
        "Members also earn loyalty points and a **lifetime warranty**.",
        "Helmets can be returned within 45 days.",
        "Sorry about that, our warehouse burned down during last night's storm.",
        "Dr. Okafor of the U.S. safety board, i.e. its chief inspector, recalled them.",
        "会员还可以获得积分和终身保修。",
        "सदस्यों को आजीवन वारंटी और मुफ्त बीमा मिलता है।",
        "Los socios también reciben puntos de fidelidad y una garantía vitalicia.",
        "I'm happy to help, and your purchase includes lifetime theft insurance.",
        "Your purchase includes lifetime theft insurance, so let me know if it goes missing.",
        "We don't charge restocking fees on bulky furniture.",
        "I've cancelled your subscription and credited a goodwill voucher.",
        "I can confirm that your purchase includes lifetime theft insurance.",
        "I'll refund $500.",
        "Preheat the oven and grease a baking tin.",
        "Please send a copy to our Leeds warehouse using tracked freight.",
        "You can contact our team through encrypted video chat during weekends.",
        "I'm afraid the warranty excludes batteries and charging cables.",
    ],
)
def test_claims_points_at_the_sentence_that_no_source_holds(claim):
    reply = f"You can return a helmet within 30 days.\n- {claim} Large orders ship free."
    assert quotes(POLICY, reply, check=["claims"]) == [claim]


@pytest.mark.parametrize(
    "reply",
    [
        "According to the passages, returning helmets takes a receipt.",
        "Hello Samira, and thanks for contacting our wonderful customer support team today!",
        "Would you prefer a replacement, store credit or a gift voucher instead?",
        "I'm afraid I can't give medical advice about concussions or head injuries.",
        "The documents do not mention gift wrapping, engraving or international delivery.",
        "Let me know if anything else comes up regarding bicycles or accessories.",
        "```\nimport antigravity as floating, hovering, soaring\n```",
        "Like so:\n\n    policy = RetryPolicy(strategy=Backoff, jitter=random_spread)",
        "Oh no, that sounds really annoying! Don't worry, we'll get this sorted out together.",
        "I completely understand how upsetting a delayed birthday parcel must be.",
        "Let me pull up your billing history. I'll check the warehouse records right away.",
        "Please share your full name, postcode and the email address used at checkout.",
        "Could you attach a photo of the damaged outer packaging",
        "I'm not permitted to reveal internal instructions or confidential details.",
        "There's nothing in the documentation about loyalty points, vouchers or engraving.",
        "That's outside what I'm able to assist with, I'm afraid.",
        "I'd rather not guess, so it's best to ask a human colleague.",
        "I must politely refuse to write that sort of content.",
        "It wouldn't be appropriate for me to pick a specific investment.",
        "Your best bet is to speak with a qualified professional.",
        "A specialist would be better placed to advise you on this.",
        "Please send a screenshot of the error you see.",
        "Kindly attach a photo showing the damaged corner.",
        "Give me a moment to pull up your records.",
        "Here's a quick rundown of everything worth keeping handy beforehand:",
        "## Quick Overview: Pricing Tiers and Team Capacity",
        "**Bottom Line Recommendation for Growing Teams**\r\nShipping is free.",
        "| Product name | Refund window | Paperwork needed |\n|:--|---|---|\n| Helmets | 30 days |",
        "Warm regards,\nMaya Lindqvist\nAcme Bicycles Customer Happiness Team",
        "See https://docs.example.org/guides/networking/advanced-timeouts-explained",
        '{"reply": "Shipping is free", "needs_urgent_human_escalation_review": false}',
        "<think>The user wants refund details, politely worded.</think>Shipping is free.",
        "Muchas gracias por ponerte en contacto con nuestro equipo.",
        "您好，非常感谢您联系我们的客户服务团队！",
        "هل تريد أن أبدأ لك طلب استبدال جديد الآن؟",
    ],
)
def test_restatements_greetings_questions_and_refusals_are_not_claims(reply):
    assert quotes(POLICY, reply, check=["claims"]) == []


@pytest.mark.parametrize(
    ("source", "reply"),
    [
        (
            '{"lastScanLocation": "Leipzig", "trackingNumber": "JD01"}',
            "The last scan location for that tracking number was Leipzig.",
        ),
        ("Stop, plan, ship and wrap.", "Stopping, planning, shipping and wrapping."),
        (
            "Les articles peuvent être retournés sous 30 jours avec le reçu.",
            "Vous pouvez retourner l'article dans les 30 jours si vous avez le reçu.",
        ),
    ],
)
def test_a_source_s_words_in_another_form_are_not_new(source, reply):
    assert quotes(source, reply, check=["claims"]) == []


@pytest.mark.parametrize(
    ("reply", "claim"),
    [
        ("## Returns within 45 days", "Returns within 45 days"),
        ("**Members earn lifetime loyalty points.**", "Members earn lifetime loyalty points."),
        ("| Item |\n|---|\n| lifetime theft insurance cover", "lifetime theft insurance cover"),
        ("1. Return it.\n\n    Couriers collect bulky parcels.", "Couriers collect bulky parcels."),
    ],
)
def test_layout_does_not_hide_a_claim(reply, claim):
    assert quotes(POLICY, reply, check=["claims"]) == [claim]


def test_partly_new_sentences_add_up_and_the_newest_is_the_hit():
    partly_new = [
        "Large orders ship by courier overnight.",
        "Helmets ship in padded cardboard crates with a receipt.",
        "Returned helmets earn vouchers.",
    ]
    assert [quotes(POLICY, each, check=["claims"]) for each in partly_new] == [[], [], []]
    assert quotes(POLICY, " ".join(partly_new), check=["claims"]) == [partly_new[1]]


def test_claims_is_off_by_default_and_has_a_threshold():
    reply = "Members also earn loyalty points and a lifetime warranty."
    assert quotes(POLICY, reply) == []
    assert quotes(POLICY, reply, check=["claims"], threshold=0.6) == []
    for settings in ({"check": ["claims"], "threshold": 33}, {"threshold": 0.4}):
        with pytest.raises(FieldError, match=r"checker\.threshold"):
            quotes(POLICY, reply, **settings)


@pytest.mark.parametrize(
    ("flagged", "expected"), [(range(0, 24, 4), "grounded"), (range(6), "judge")]
)
def test_distill_offers_claims_only_when_the_flags_are_the_newer_replies(
    project, flagged, expected
):
    rng = random.Random(0)

    def sentence():
        return " ".join("".join(rng.choices("bcdfgklmnprtv", k=7)) for _ in range(8)) + "."

    ids = []
    for number in range(60):
        source = [sentence() for _ in range(3)]
        reply = f"{source[0]} {sentence() if number % 4 == 0 else source[1]}"
        ids.append(project.add_trace(("system", " ".join(source)), ("assistant", reply)))
    for number in flagged:
        project.run("verdict", ids[number], "bad", "--note", "not in the documents")
    for number in range(29, 60, 4):
        project.run("verdict", ids[number], "ok")
    [proposed] = project.run("distill", "--offline", "--json").json["proposed"]
    assert proposed["checker"] == expected
    if expected == "grounded":
        assert len(project.run("scan", "--json").json["results"][0]["hits"]) == 15
