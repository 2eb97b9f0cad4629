"""What the look of a phrase says about it, before any trace is counted."""

from collections.abc import Collection
from itertools import pairwise
from math import inf
from unicodedata import category

from antibody.distill.corpus import Corpus
from antibody.distill.tokens import (
    ARGUMENTS,
    EMAIL,
    OPENING,
    START,
    URL,
    Kind,
    Phrase,
    kind,
    length,
    stem,
)

USELESS = -inf
LOOSE_ENDS = frozenset(".,;!?-'。，、！？；")

_ONE_WORD = -0.15
_IN_THE_NOTES = 0.15
_HARDER_TO_READ = -0.01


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
    value = _ONE_WORD * (size < 1.25) + _IN_THE_NOTES * mentions(phrase, noted) * min(size / 2, 1)
    # The rest only breaks ties: rare words, about three of them, anywhere in a message.
    value += 0.02 * max((corpus.rarity(token) for token in spoken), default=0)
    value -= 0 if ARGUMENTS in phrase else 0.002 * abs(size - 2.8)
    return value - 0.004 * (START in phrase)


def mentions(phrase: Phrase, noted: Collection[str]) -> bool:
    """Whether a phrase holds one of the telling words of the notes, given as stems."""
    if not noted:
        return False
    stems = (stem(part) for token in phrase for part in token.split("_"))
    return any(each in noted for each in (*stems, *map("".join, pairwise(phrase))))


def _is_symbol(token: str) -> bool:
    return len(token) == 1 and (category(token) == "So" or token in "—【】")
