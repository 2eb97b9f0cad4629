"""What the look of a phrase says about it, and how it is spelt as a regex."""

from collections.abc import Collection, Iterator
from itertools import pairwise
from math import inf, prod
from unicodedata import category

import regex

from antibody.checkers.paraphrase import FEW_WORDS, UNDENIED
from antibody.distill import tokens
from antibody.distill.tokens import (
    ARGUMENTS,
    EMAIL,
    NEAR,
    OPENING,
    SHORTENED,
    START,
    URL,
    Corpus,
    Kind,
    Phrase,
    kind,
    length,
    stem,
)
from antibody.similarity.tokens import FUNCTION_WORDS

USELESS = -inf
LOOSE_ENDS = frozenset(".,;!?-'。，、！？；")

_REFUSING = frozenset({"cannot", "won't"})
_STOCK_PHRASE = 4.5  # In words. This many, however common, can be a turn of phrase.

_ONE_WORD = -0.3
_IN_THE_NOTES = 0.15
_HARDER_TO_READ = -0.01

# A mistake of wording is mostly the assistant speaking of itself, to the reader, or against
# something. Other languages lose only these hints.
_DECLINING = frozenset({"no", "not", "never", "cannot", "won't", "unable", "sorry", "apologize"})
_HINTS = (({"i", "me", "my", "we", "our"}, 3), ({"you", "your"}, 2), (_DECLINING, 3))
# With one of these at its edge, a phrase is a scrap of a longer one: "or promote", "respect the".
_NEVER_FIRST = frozenset({"and", "or", "but", "of", "with", "that", "than", "their"})
_ARTICLES = frozenset({"a", "an", "the"})
_NEVER_LAST = _NEVER_FIRST | _ARTICLES | {"your", "my", "i", "is"}
_SELDOM_AT_AN_EDGE = frozenset({"to", "in", "on", "for", "as"})

MOST_ALTERNATIVES = 8

_LEADS = {"not": "(?:not|n['’]t)", "will": r"(?:\bwill|['’]ll)" + UNDENIED}
_STAND_INS = {
    "cannot": r"can(?:\s*not|['’]t)",
    "won't": r"(?:will\s+not|won['’]t)",
    tokens.START: "^",
    tokens.NUMBER: r"\d[\d.,]*",
    tokens.CODE: r"\w*\d\w*",
    tokens.EMAIL: r"\S+@\S+",
    tokens.URL: r"https?://\S+",
    tokens.GAP: r".{1,40}?",
    tokens.ARGUMENTS: r".*",
}
_SPELLINGS = {
    **{ord(each): "\\" + each for each in r"\.^$*+?{}[]|()"},
    ord("'"): "['’ʼ‘]",
    ord('"'): '["“”]',
}
_PIECE = regex.compile(r"\\.|\[\^?\]?(?:\\.|\[:\w+:\]|[^\]])*\]|.", regex.DOTALL)


def merit(phrase: Phrase, corpus: Corpus, noted: Collection[str]) -> float:
    """An addition to the phrase's precision, or USELESS."""
    if phrase[0] == OPENING:
        return merit(phrase[1:], corpus, noted) + _HARDER_TO_READ
    spoken = [token for token in phrase if kind(token) in (Kind.WORD, Kind.CHARACTER)]
    size = length(phrase)
    # An emoji or an address can be the mistake. A comma or a number cannot.
    striking = len(phrase) == 1 and (phrase[0] in (EMAIL, URL) or _is_symbol(phrase[0]))
    if not striking and (size < 0.85 or phrase[0] in LOOSE_ENDS or phrase[-1] in LOOSE_ENDS):
        return USELESS
    says_something = mentions(phrase, noted) or any(_is_telling(each, corpus) for each in phrase)
    if not says_something and size < _STOCK_PHRASE:
        return USELESS  # However well it fits, nobody would recognise `no` or `but I` as a mistake.
    if spoken and (spoken[0] in _NEVER_FIRST or phrase[-1] in _NEVER_LAST):
        return USELESS
    value = _ONE_WORD * (size < 1.25) + _IN_THE_NOTES * mentions(phrase, noted) * min(size / 2, 1)
    value += _ONE_WORD / 3 * (len(phrase) == 2 and phrase[0] in _ARTICLES)
    # The rest only breaks ties: rare words, about three of them, anywhere in a message.
    value += 0.02 * max((corpus.rarity(token) for token in spoken), default=0)
    value -= 0 if ARGUMENTS in phrase else 0.002 * abs(size - 2.8)
    value -= 0.01 * any(phrase.count(a) != phrase.count(b) for a, b in ("<>", "[]", "{}"))
    return value - 0.004 * (START in phrase)


def appeal(phrase: Phrase, count: int, corpus: Corpus, noted: Collection[str]) -> float:
    """How many times likelier than another it is that a phrase in `count` traces is a mistake."""
    said = _spoken(phrase)
    kinds = set(map(kind, said))
    # In a set phrase, the rarest word is seldom seen without the others.
    rarest = min(corpus.count(token) or count for token in said)
    factors = (
        *((factor, not hinting.isdisjoint(said)) for hinting, factor in _HINTS),
        (20, mentions(phrase, noted)),
        (0.25, length(said) < 1.25),
        (0.3, kind(phrase[0]) is Kind.START),
        (0.5, Kind.MARK in kinds and ARGUMENTS not in phrase),
        (0.3, "," in said),
        (0.2, Kind.SLOT in kinds and ARGUMENTS not in phrase),
        (0.6, said[0] in _SELDOM_AT_AN_EDGE),
        (0.6, said[-1] in _SELDOM_AT_AN_EDGE),
    )
    return float(min(count / rarest, 1) ** 1.5 * prod(each for each, holds in factors if holds))


def spoken_length(phrase: Phrase) -> float:
    return length(_spoken(phrase))


def _spoken(phrase: Phrase) -> Phrase:
    return tuple(token for token in phrase if kind(token) is not Kind.START and token != NEAR)


def is_refusal(phrase: Phrase) -> bool:
    return not _DECLINING.isdisjoint(phrase)


def is_personal(phrase: Phrase) -> bool:
    """Whether it speaks of the assistant, to the reader, or against something."""
    return any(not hinting.isdisjoint(phrase) for hinting, _ in _HINTS)


def mentions(phrase: Phrase, noted: Collection[str]) -> bool:
    """Whether a phrase holds one of the telling words of the notes, given as stems."""
    if not noted:
        return False
    stems = (stem(part) for token in phrase for part in token.split("_"))
    return any(each in noted for each in (*stems, *map("".join, pairwise(phrase))))


def _is_telling(token: str, corpus: Corpus) -> bool:
    """More than grammar. In any language, that is what the shortest words are, unless like AI."""
    if kind(token) is not Kind.WORD:
        return kind(token) is not Kind.START and token not in LOOSE_ENDS and token != NEAR
    is_long = len(token.encode()) > 2 or corpus.is_acronym(token)
    return token in _REFUSING or (is_long and token not in FUNCTION_WORDS)


def _is_symbol(token: str) -> bool:
    return len(token) == 1 and (category(token) == "So" or token in "—【】")


def render(phrase: Phrase, *, boundaries: bool = True) -> str:
    """Without `boundaries` for text that has no spaces, where `\\b` falls in the wrong places."""
    if phrase[0] == tokens.OPENING:
        return r"^[\s\S]{0,120}?" + render(phrase[1:], boundaries=boundaries)
    if NEAR in phrase:
        return _LEADS[phrase[0]] + FEW_WORDS + render(phrase[2:]).removeprefix(r"\b")
    in_call = tokens.ARGUMENTS in phrase
    edge = r"\b" if boundaries else ""
    text = _word_after(edge * (kind(phrase[0]) is Kind.WORD), None, phrase[0], in_call)
    for before, token in pairwise(phrase):
        gap = "" if in_call and not _both_words(before, token) else _between(before, token)
        text += _word_after(gap, before, token, in_call)
    return text + edge * (kind(phrase[-1]) is Kind.WORD)


def _word_after(gap: str, before: str | None, token: str, in_call: bool) -> str:
    """In full or shortened, if English shortens it here."""
    ending, after = SHORTENED.get(token, ("", ""))
    if ending and not in_call and (before is None or before in after.split()):
        return f"(?:{gap}{token}|" + ending.replace("'", "['’]") + ")"
    return gap + _spell(token, in_call)


def alternatives(rule: str) -> list[str]:
    """The branches of a regex's outermost `|`."""
    return list(_branches(rule))


def _branches(rule: str) -> Iterator[str]:
    depth, branch = 0, ""
    for piece in _PIECE.findall(rule):
        depth += (piece == "(") - (piece == ")")
        if piece == "|" and depth == 0:
            yield branch
            branch = ""
        else:
            branch += piece
    yield branch


def _spell(token: str, in_call: bool) -> str:
    if token.startswith(tokens.DIGITS):
        return rf"\d{{{token.removeprefix(tokens.DIGITS)},}}"
    if token in _STAND_INS:
        return _STAND_INS[token]
    if token == '"' and in_call:
        return token
    if not token.isprintable():
        return "".join(
            each if each.isprintable() else rf"\U{ord(each):08x}" for each in token.lower()
        )
    return token.translate(_SPELLINGS)


def _both_words(before: str, after: str) -> bool:
    return {kind(before), kind(after)} <= {Kind.WORD, Kind.SLOT} and tokens.ARGUMENTS not in (
        before,
        after,
    )


def _between(before: str, after: str) -> str:
    if tokens.GAP in (before, after) or kind(before) is kind(after) is Kind.CHARACTER:
        return ""
    return r"\s+" if _both_words(before, after) else r"\s*"
