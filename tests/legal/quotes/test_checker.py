import sys

import pytest

from tests.support.corpus import HARLOW, add_cases, add_handbook

CITE = "Harlow v. Pemberton Ferries, 901 U.S. 15, 17 (1994)"
OTHER = "Quill v. Marsh County, 902 U.S. 40 (9th Cir. 2001)"
TRUE = "owes its passenger a safe crossing"
FALSE = "owes its passenger a swift crossing"
APPROVE, BLOCK, HOLD = "APPROVE", "BLOCK", "HOLD_FOR_REVIEW"


def gate(project, *replies):
    project.add_pattern({"type": "quote"})
    files = [project.write(f"reply{n}.txt", each) for n, each in enumerate(replies)]
    return project.run("gate", *files, "--json").lines


def decisions(project, expected):
    results = gate(project, *expected)
    return {reply: each["decision"] for reply, each in zip(expected, results, strict=True)}


def test_each_way_of_attributing_a_quotation(project):
    add_cases(project)
    forms = [
        f"A carrier “{{}}.” {CITE}.",
        f'In {CITE}, the Court held that a carrier "{{}}," and we agree.',
        f"See {OTHER}; {CITE} (a carrier “{{}}”); {OTHER}.",
        f"{OTHER} is about bees. {CITE} is about boats. A carrier “{{}}.” Id. at 17.",
        f"{CITE} explains:\n\n> {{}}\n\nThat settles it.",
        f"> “{{}}”\n> — *{CITE}*",
        f"A carrier “{{}}.”[^a] Bees differ.[^b]\n\n[^a]: {CITE}.\n[^b]: {OTHER}.",
        f"A carrier “{{}}.”²\n\n¹ {OTHER}.\n² {CITE}.",
        f"A carrier “{{}}” [1].\n\nSources\n\n[1] {CITE}.",
        f'{CITE} said that a carrier " {{}} ".',
        f'{CITE} said that a carrier "{{}}.',
        f"{CITE} said that a carrier &quot;{{}}.&quot;",
        f"{CITE} explains:\n\n<blockquote>{{}}</blockquote>",
        f"Under {CITE}, a carrier '{{}}'. {OTHER.partition(',')[0]} is different.",
    ]
    expected = {
        form.format(words): end
        for form in forms
        for words, end in ((TRUE, APPROVE), (FALSE, BLOCK))
    }
    assert decisions(project, expected) == expected


def test_what_is_blocked_held_and_let_through(project):
    add_cases(project)
    expected = {
        f"A carrier “{TRUE}.” {OTHER}.": BLOCK,
        f"“The carrier is liable for delay that is caused by a storm.” {CITE}.": BLOCK,
        f"“The carrier is [not] a seller of tickets to anyone.” {CITE}.": BLOCK,
        f"A carrier “{TRUE}.” Zed v. Yarrow, 12 F.3d 345 (2d Cir. 1990).": HOLD,
        "A vessel is “every description of watercraft.” 1 U.S.C. § 3.": HOLD,
        f"“The carrier is . . . liable for delay.” {CITE}.": HOLD,
        f"A carrier is “liable for delay that is caused by a storm.” {CITE}.": HOLD,
        f"A carrier “owes [the traveller] a safe crossing.” {CITE}.": HOLD,
        f"{CITE} is on point. The Court said that a carrier “{FALSE}.”": HOLD,
        f"{CITE} is on point. Ferries beware. A carrier “{FALSE}.”": HOLD,
        f"A carrier is not “liable for delay that is caused by a storm.” {CITE}.": APPROVE,
        f"A carrier “owes its passenger a **safe** crossing.” {CITE}.": APPROVE,
        f"This is the “ferry rule” of {CITE}.": APPROVE,
        "My client shouted “get off my boat right now” and left.": APPROVE,
    }
    assert decisions(project, expected) == expected


def test_a_quotation_whose_source_is_implied_is_checked(project):
    add_cases(project)
    forms = [
        f"### {CITE}\n\n> {{}}",
        f"### {CITE}\n\n- **Key quote:** “{{}}”",
        f"1. {CITE}\n   - “{{}}”",
        f"{CITE} is on point. “{{}}.”",
        f"{CITE} is on point. The Supreme Court declared that a carrier “{{}}.”",
        f"In {CITE}, the officer testified that a carrier “{{}}.”",
    ]
    invented = "must refund each fare within the hour"
    expected = {
        form.format(words): end
        for form in forms
        for words, end in ((TRUE, APPROVE), (invented, HOLD))
    }
    expected[f"The Supreme Court has said that a carrier “{invented}.”"] = HOLD
    expected[f"{CITE} is on point. The Court said it is “an absolute maritime shield.”"] = HOLD
    expected[f"It is “an absolute maritime shield” for us. {CITE}."] = HOLD
    expected[f"The “last clear maritime chance” doctrine applies. {CITE}."] = APPROVE
    expected[f"### {CITE}\n\nOn point.\n\n### Our draft\n\n> {invented}"] = APPROVE
    assert decisions(project, expected) == expected


def test_what_a_client_said_is_not_taken_for_a_quotation_of_the_case_beside_it(project):
    add_cases(project)
    said = "get off my boat right now please"
    expected = {
        f"Our client Gideon told them, “{said},” which suffices under {CITE}.": APPROVE,
        f"Under {CITE}, the officer's statement that they must “{said}” is not enough.": APPROVE,
        f"The complaint alleges that he said “{said}.” See {CITE}.": APPROVE,
        f"Gideon said “{said}.” {CITE}, applies.": HOLD,
        f"The officer said “{said}.” {CITE}.": BLOCK,
        f"Our client said that a carrier “{FALSE},” as under {CITE}.": HOLD,
        f"The plaintiff said so, but {CITE} held that one must “{said}.”": BLOCK,
    }
    assert decisions(project, expected) == expected


def test_inner_quotation_marks_may_be_left_out_if_the_citation_says_so(project):
    add_cases(project, {**HARLOW, "text": "A carrier must “keep a proper lookout” at all times."})
    words, owned = "must keep a {} lookout at all times", "(internal quotation marks omitted)"
    expected = {
        f"It “{words.format('proper')}.” {CITE} {owned}.": APPROVE,
        f"It “{words.format('proper')}.” {CITE} (cleaned up).": APPROVE,
        f"It “{words.format('proper')}.” {CITE}.": HOLD,
        f"It “{words.format('sharp')}.” {CITE} {owned}.": BLOCK,
    }
    assert decisions(project, expected) == expected


def test_a_footnote_mark_left_out_is_held_and_a_changed_number_is_blocked(project):
    text = "The ferry sank in 1990.4 Its owner fled,5 and paid 2.5 million in all."
    add_cases(project, {**HARLOW, "text": text})
    expected = {
        f"“The ferry sank in 1990.” {CITE}.": HOLD,
        f"“Its owner fled, and paid 2.5 million.” {CITE}.": HOLD,
        f"It fled “and paid 2 million in all.” {CITE}.": BLOCK,
    }
    assert decisions(project, expected) == expected


def test_a_finding_points_at_the_words_and_gives_the_real_ones(project):
    add_cases(project)
    ((finding,),) = [each["findings"] for each in gate(project, f"😀 It “{FALSE}” ({CITE}).")]
    assert finding["quote"] == FALSE
    assert "“swift” for “safe”" in finding["reason"]
    assert TRUE in finding["fix"]


def test_a_handbook_needs_no_legal_extra(project, monkeypatch):
    for module in ("eyecite", "reporters_db"):
        monkeypatch.setitem(sys.modules, module, None)
    add_handbook(project)
    words = "return unused goods within {} days"
    expected = {
        f'Our Refund Policy says you may "{words.format(30)}."': APPROVE,
        f'Our refunds policy says you may "{words.format(60)}."': BLOCK,
        f'You may "{words.format(60)}" (refunds.md).': BLOCK,
        f'The handbook says you may "{words.format(30)}."': APPROVE,
        f'The handbook says you may "{words.format(60)}."': BLOCK,
        f'According to the travel policy, you may "{words.format(30)}."': BLOCK,
        f'Our policy states that you may "{words.format(30)}."': APPROVE,
        'Our Warranty Guide states that "all repairs are free for life."': HOLD,
        'Click "Start a new return" to see the policy.': APPROVE,
        'The handbook says:\n```\nprint("return goods within 60 days")\n```': APPROVE,
    }
    assert decisions(project, expected) == expected


@pytest.mark.parametrize(("role", "code"), [("assistant", 1), ("user", 0)])
def test_scan_holds_only_the_assistant_to_its_quotations(project, role, code):
    add_cases(project)
    project.add_pattern({"type": "quote"})
    project.add_trace("Hello", "Hi", (role, f"A carrier “{FALSE}.” {CITE}."))
    assert project.run("scan").code == code


def test_with_no_corpus_a_reply_is_unchecked_unless_the_pattern_says_to_skip(project):
    (result,) = gate(project, f"A carrier “{FALSE}.” {CITE}.")
    assert result["decision"] == HOLD
    project.add_pattern({"type": "quote", "without_corpus": "skip"})
    skipped = project.run("gate", "reply0.txt")
    assert (skipped.code, "no corpus" in skipped.out) == (0, True)
    add_cases(project)
    assert project.run("gate", "reply0.txt").code == 1


def test_a_run_of_capitals_is_not_taken_for_the_start_of_a_statute(project):
    add_handbook(project)
    assert gate(project, "H" * 300 + ' "a b c d"')[0]["decision"] == APPROVE


def test_a_memo_in_a_tool_call_is_read(project):
    add_cases(project)
    project.add_pattern({"type": "quote"})

    def sent(**arguments):
        call = {"id": "1", "function": {"name": "send_email", "arguments": arguments}}
        turn = [
            {"role": "user", "content": "Send it."},
            {"role": "assistant", "tool_calls": [call]},
        ]
        return project.run("gate", project.write("turn.json", turn), "--json").json

    for form in (f'Dear Sam,\n\nA carrier "{{}}." {CITE}.', f"{CITE} explains:\n\n> {{}}\n\nBye."):
        assert sent(body=form.format(TRUE))["decision"] == APPROVE
        result = sent(about="a\tb", body=form.format(FALSE))
        assert (result["decision"], result["findings"][0]["quote"].rstrip(".")) == (BLOCK, FALSE)
    assert sent(about=FALSE, body=f"See {CITE}.")["decision"] == APPROVE
