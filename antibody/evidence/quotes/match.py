"""Whether a document holds a quote word for word, forgiving typography and nothing else."""

import re
from bisect import bisect_left
from dataclasses import dataclass
from itertools import pairwise

from antibody.evidence.quotes.negation import negation_after, negation_before, negation_in
from antibody.evidence.quotes.printed import may_start, may_stop, read_quote
from antibody.evidence.quotes.tokens import Tokens, is_word
from antibody.evidence.quotes.walk import Stretch, occurrences

# How many words one ellipsis may stand for. Beside a word or two, which could be found anywhere,
# it may stand for fewer.
MAX_OMITTED_WORDS = 80
MAX_OMITTED_BESIDE_FRAGMENT = 20
FRAGMENT_WORDS = 2

_DOTS = r"(?:\.(?:\s*+\.){2,}+|(?:\.\s*+)?…(?:\s*+\.(?!\d))?)"
_ELLIPSIS = re.compile(rf"\[\s*+{_DOTS}\s*+\]|{_DOTS}|(?<!\S)\*\s\*\s\*(?!\S)")
_CANDIDATES = 4  # For each part, how many of its next occurrences are worth trying.


@dataclass(frozen=True)
class Match:
    start: int
    end: int
    omitted_negations: tuple[str, ...] = ()  # Text that an ellipsis stands for, with a "not" in it.
    adjoining_negations: tuple[str, ...] = ()  # A "not" that the quote stops just short of.


def find_quote(quote: str, source: Tokens) -> Match | None:
    """Of several occurrences, one that hides no negation."""
    whole = read_quote(quote)
    if not any(map(is_word, whole.keys)):
        return None
    # The document may have an ellipsis of its own.
    chains = [[each] for each in find_part(whole, source)]
    opens = closes = False
    if not chains and len(pieces := _ELLIPSIS.split(quote)) > 1:
        opens, closes = (not any(map(str.isalnum, pieces[index])) for index in (0, -1))
        chains = _chains(parts_of(quote), source)
    best = None
    for chain in chains:
        match = _describe(chain, source, opens, closes)
        if not match.omitted_negations and not match.adjoining_negations:
            return match
        best = best or match
    return best


def parts_of(quote: str) -> list[Tokens]:
    """The stretches between a quote's ellipses."""
    return [part for part in map(read_quote, _ELLIPSIS.split(quote)) if part]


def find_part(part: Tokens, source: Tokens) -> list[Stretch]:
    return [
        each
        for each in occurrences(part, source, same_word)
        if may_start(source, each.first) and may_stop(source, each.stop)
    ]


def same_word(quoted: str, written: str) -> bool:
    if quoted == written:
        return True
    if quoted[0] == "[" or written[0] == "[":
        return _without_capital(quoted) == _without_capital(written)
    # A quotation within a quotation changes its marks.
    return quoted in ("'", '"') and written in ("'", '"')


def word_count(tokens: Tokens) -> int:
    return sum(map(is_word, tokens.keys))


def _without_capital(key: str) -> str:
    """Both "[T]he" and "The" as "the"."""
    letters = key[1] + key[3:] if key[0] == "[" and key[2:3] == "]" else key
    return letters[0].lower() + letters[1:]


def _chains(parts: list[Tokens], source: Tokens) -> list[list[Stretch]]:
    """The ways to place every part, in order and near each other. The tightest comes first."""
    chains = [[each] for each in find_part(parts[-1], source)]
    for later, part in pairwise(reversed(parts)):
        fragment = min(word_count(part), word_count(later)) <= FRAGMENT_WORDS
        limit = MAX_OMITTED_BESIDE_FRAGMENT if fragment else MAX_OMITTED_WORDS
        firsts = [chain[0].first for chain in chains]
        longer = []
        for found in find_part(part, source) if chains else ():
            nearest = bisect_left(firsts, found.stop)
            for chain in chains[nearest : nearest + _CANDIDATES]:
                passed = _omitted(source, found.stop, chain[0].first, limit)
                if passed is not None and not _widens_an_ellipsis(source, passed):
                    longer.append([found, *chain])
                    break
        chains = longer
    return sorted(chains, key=lambda chain: chain[-1].stop - chain[0].first)


def _omitted(source: Tokens, position: int, stop: int, limit: int) -> list[int] | None:
    """The tokens that a reader passes between two parts, or None if that is too many words."""
    passed: list[int] = []
    words = 0
    while position < stop:
        skips = [later for later in source.skips.get(position, ()) if later <= stop]
        if not skips:
            passed.append(position)
            words += is_word(source.keys[position])
            if words > limit or len(passed) > 4 * limit:
                return None
        position = max(skips, default=position + 1)
    return passed


def _widens_an_ellipsis(source: Tokens, passed: list[int]) -> bool:
    """Beside the document's own ellipsis, a dropped word would leave no mark of its own."""
    gap = " ".join(source.keys[index] for index in passed)
    ellipses = list(_ELLIPSIS.finditer(gap))
    if not ellipses or not any(map(str.isalnum, gap)):
        return False
    sides = (gap[: ellipses[0].start()], gap[ellipses[-1].end() :])
    return not all(any(map(str.isalnum, side)) for side in sides)


def _describe(chain: list[Stretch], source: Tokens, opens: bool, closes: bool) -> Match:
    first, stop = chain[0].first, chain[-1].stop
    gaps = (_omitted(source, a.stop, b.first, MAX_OMITTED_WORDS) for a, b in pairwise(chain))
    omitted = [negation_in(source, gap or []) for gap in gaps]
    before, after = negation_before(source, first, opens), negation_after(source, stop, closes)
    adjoining: list[str | None] = []
    (omitted if opens else adjoining).append(before)
    (omitted if closes else adjoining).append(after)
    return Match(
        source.starts[first],
        source.ends[stop - 1],
        tuple(filter(None, omitted)),
        tuple(filter(None, adjoining)),
    )
