import random
import sys
from unicodedata import normalize

import pytest
import regex

from antibody.checkers.folding import fold, folds_matching
from antibody.checkers.literals import required_counts, required_strings
from antibody.core.errors import FieldError
from antibody.core.outcome import Subject
from antibody.core.pattern import Pattern
from antibody.core.trace import Message, new_trace
from antibody.engine.engine import Engine
from antibody.engine.patterns import validate_checker

# Characters whose case, digit or space rules differ between libraries, among ordinary ones.
LETTERS = "aabbksiAKSI01 -KſİıßẞσςΣяЯǅǆéÉ٣\u00a0\u2003\n\x1c中ƛ\ua7dc"
ATOMS = [
    *(r"\d", r"\s", r"\w", r"\W", r"\S", r"\b", r"\B", ".", "^", "$", r"\n", r"\x41", r"\u017f"),
    *(
        "[ab]",
        "[^a]",
        "[a-c]",
        "[k-]",
        r"[\d ]",
        r"[\sK]",
        "[]a]",
        "[^]a]",
        "[[:alpha:]]",
        r"[\w-]",
    ),
    *(r"\p{Lu}", r"\1", r"\K", r"\-", "(?i)", "(?f)", "(?x)", "(?#a)", "(*SKIP)", "[σя]", "{", "]"),
]
MARKUP = [
    *((mark, mark) for mark in ("**", "*", "`", "~~", "\u00ad", "\u200b", "\x00")),
    *[("[", "](a)"), ("[", "][a]"), ("<b>", "</b>"), ("&shy;", ""), ("\x1b[1m", ""), ("\n> ", "")],
]
GROUPS = ["(", "(?:", "(?:", "(?>", "(?=", "(?!", "(?<=", "(?<!", "(?i:", "(?-i:", "(?<n>", "(?|"]
QUANTIFIERS = ["?", "*", "+", "{2}", "{0}", "{1,3}", "{2,}", "{,2}", "+?", "??", "{9}", "{e<=1}"]


def random_rule(rng, depth=0):
    """A regex, and a text that is likely to match it."""
    source = text = ""
    for _ in range(rng.randint(1, 5)):
        kind = rng.random()
        if kind < 0.6:
            piece = sample = "".join(rng.choices(LETTERS, k=rng.randint(1, 3)))
        elif kind < 0.8 or depth > 1:
            piece, sample = rng.choice(ATOMS), rng.choice(["", rng.choice(LETTERS)])
        else:
            branches = [random_rule(rng, depth + 1) for _ in range(rng.randint(1, 3))]
            piece = f"{rng.choice(GROUPS)}{'|'.join(each for each, _ in branches)})"
            sample = rng.choice(branches)[1]
        if rng.random() < 0.2:
            piece += rng.choice(QUANTIFIERS)
            sample += sample[-1:] * rng.choice([0, 1, 8])
        source, text = source + piece, text + sample
        if rng.random() < 0.1:  # Said twice, in places that may be far apart or may touch.
            source += rng.choice([".*", ".*?", r"\w{0,3}"]) + piece
            text += rng.choice(["", "b"]) + sample
    return source, text


def recased(rng, text):
    def variant(character):
        same = regex.findall(regex.escape(character), LETTERS, regex.IGNORECASE)
        return rng.choice([character, character.upper(), *same])

    return "".join(map(variant, text))


def dressed(rng, text):
    """The same words to a reader, in other characters."""
    cut = rng.randint(0, len(text))
    opening, closing = rng.choice(MARKUP)
    text = f"{text[:cut]}{opening}{text[cut : cut + 2]}{closing}{text[cut + 2 :]}"
    return text.replace(" ", rng.choice([" ", " \n", "\u00a0"])).replace("-", rng.choice("-–"))


@pytest.mark.parametrize("seed", range(12))
def test_results_are_identical_with_and_without_the_prefilter(project, seed, monkeypatch):
    if seed % 4 == 0:
        monkeypatch.setitem(sys.modules, "ahocorasick_rs", None)  # As where it has no wheel.
    rng = random.Random(seed)
    patterns, texts = [], []
    while len(patterns) < 40:
        source, text = random_rule(rng)
        checker = {
            "type": "rule",
            "pattern": source,
            "flags": rng.choice(["i", "i", "", "ims", "x"]),
            "role": rng.choice(["assistant", "assistant", None]),
        }
        pattern = Pattern(id=f"FM-{len(patterns)}", name="random", checker=checker)
        try:
            validate_checker(pattern)
        except FieldError:
            continue
        patterns.append(pattern)
        texts += [
            text,
            dressed(rng, recased(rng, text)),
            "plain " * 30 + normalize("NFD", recased(rng, text)),
        ]
    filtered = Engine(project.workspace, patterns)
    plain = Engine(project.workspace, patterns, prefilter=False)

    filtered_hits = 0
    has_literals = [
        bool(required_strings(p.checker["pattern"], p.checker["flags"])) for p in patterns
    ]
    subjects = []
    for text in texts:
        before, after = (Message("assistant", each) for each in rng.sample(texts, 2))
        messages = [before, Message("user", "ab"), Message("assistant", text), after]
        subject = Subject(
            new_trace(messages, "test"), rng.choice([1, 2]), every_finding=rng.random() < 0.1
        )
        subjects.append(subject)
        expected = plain.check(subject)
        for index, outcome in enumerate(filtered.check(subject)):
            if not expected[index].unchecked:
                assert outcome == expected[index], (patterns[index].checker, text)
            filtered_hits += outcome.hit and has_literals[index]
    assert filtered_hits > 15  # Or the comparison would prove little.
    together = filtered.check_many(subjects)
    for position, subject in enumerate(subjects):
        assert together.get(position, {}) == filtered.check_locally(subject)


def test_every_case_variant_of_every_letter_folds_to_something_that_is_searched_for():
    everything = "".join(map(chr, range(0x110000)))
    cased = "".join(regex.findall(r"[\p{Cased}\p{Changes_When_Casemapped}]+", everything))
    for letter in cased:
        variants = regex.findall(regex.escape(letter), cased, regex.IGNORECASE)
        assert {fold(each) for each in variants} <= folds_matching(letter), letter
    assert set(fold("".join(regex.findall(r"\d", everything)))) == set(b"0")
    assert set(fold("".join(regex.findall(r"\s", everything)))) == set()


@pytest.mark.parametrize(
    ("source", "strings"),
    [
        (r"\bI(?: will|'ll) Refund", {b"iwillrefund", b"i'llrefund"}),
        (r"\d{3}-\d{2}", {b"000-00"}),
        (r"(?<!not )legal\s+advice", {b"legaladvice"}),
        ("Возврат", {"возврат".encode()}),
    ],
)
def test_the_most_telling_strings_come_first(source, strings):
    assert required_strings(source, "i")[0] == strings


@pytest.mark.parametrize(
    ("source", "times"),
    [
        (r"sorry.*sorry", 2),
        (r"(sorry.{0,9}){3}", 3),
        (r"(sorry)+", 1),
        (r"(sorry.*)+", 1),
        (r"sorry.*(sorry)?", 1),
        (r"(?=sorry).*sorry", 1),
        (r"sorry.*sorry|sorry", 1),
    ],
)
def test_a_phrase_is_needed_twice_only_where_every_match_has_it_twice(source, times):
    assert required_counts(source, "i") == {frozenset({b"sorry"}): times}


@pytest.mark.parametrize("padding", [0, 70_000, 1_100_000])
def test_a_long_phrase_is_found_in_its_own_message_at_any_size(project, padding):
    opening = "as a large language model trained by them, I "
    project.add_pattern({"type": "rule", "pattern": f"{opening}(?:cannot|won't) browse"})
    project.add_trace("Hi", f"{opening}can browse", "Go on", "z " * padding + "Sure.")
    hit = project.add_trace("Hi", "z " * padding + opening, "Go on", f"{opening}won't browse")
    [result] = project.run("scan", "--json").json["results"]
    assert [(each["trace"], each["line"]) for each in result["hits"]] == [(hit, 4)]
