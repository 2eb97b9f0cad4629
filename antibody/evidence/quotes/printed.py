"""A document's tokens, with the readings that print allows and the cuts that it forbids."""

import re
from collections import Counter

from antibody.evidence.quotes.layout import Aside, find_asides
from antibody.evidence.quotes.tokens import Tokens, is_word

_LINE_END_HYPHEN = re.compile(r"[-‐\xad](?=[ \t]*[\r\n\f])")
_FEET_OR_INCHES = re.compile(r"""['"’”](?<=[0-9].)""")
_HYPHENS = ("-", "‐", "‑", "\xad")
_NUMBER_LINKS = (*_HYPHENS, "–", "−", "/", "⁄", ":")
_SIGNS = ("-", "−", "–", ".")
# Joined to the next word, each of these would reverse it: "in *5 valid" is not "invalid".
_REVERSING = frozenset({"a", "an", "in", "no", "not"})


def read_printed(text: str, *, markdown: bool = False) -> Tokens:
    tokens = _with_measures(Tokens(text))
    asides = find_asides(text, markdown=markdown)
    for aside in asides:
        _allow_skipping(tokens, aside)
    # Backwards, so that a word that is broken twice finds its tail already mended.
    for match in reversed(list(_LINE_END_HYPHEN.finditer(text))):
        _mend_hyphenated(tokens, tokens.at(match.start()))
    if stars := [aside for aside in asides if aside.kind == "star page"]:
        counts = Counter(tokens.keys)
        for aside in stars:
            _mend_starred(tokens, aside, counts)
    return tokens


def read_quote(text: str) -> Tokens:
    """A quote may keep the line-end hyphens of the edition that it was copied from."""
    tokens = _with_measures(Tokens(text))
    for match in reversed(list(_LINE_END_HYPHEN.finditer(text))):
        _mend_hyphenated(tokens, tokens.at(match.start()))
    return tokens


def may_start(tokens: Tokens, index: int) -> bool:
    """Not inside "non-refundable", "10–15" or "-5", where the rest would say something else."""
    if index in tokens.no_start or _is_link(tokens, index - 1):
        return False
    signed = tokens.raw(index - 1) in _SIGNS and tokens.touches_previous(index)
    alone = not tokens.touches_previous(index - 1) or tokens.raw(index - 2) in ("(", "$")
    return not (signed and alone and tokens.keys[index].isascii() and _is_number(tokens, index))


def may_stop(tokens: Tokens, stop: int) -> bool:
    return not (stop in tokens.no_stop or _is_link(tokens, stop) or _is_link(tokens, stop - 1))


def _with_measures(tokens: Tokens) -> Tokens:
    """Single and double quotation marks may change places, but 6' is not 6"."""
    for match in _FEET_OR_INCHES.finditer(tokens.text):
        index = tokens.at(match.start())
        tokens.keys[index] = "′" if tokens.keys[index] == "'" else "″"
    return tokens


def _is_link(tokens: Tokens, index: int) -> bool:
    """Whether a token binds the two on either side of it into one word or number."""
    if not (tokens.touches_previous(index) and index + 1 < len(tokens)):
        return False
    if _is_number(tokens, index - 1) and _is_number(tokens, index + 1):
        spaced = not tokens.touches_previous(index + 1)
        return tokens.raw(index) in (_HYPHENS if spaced else _NUMBER_LINKS)
    return (
        tokens.raw(index) in _HYPHENS
        and tokens.touches_previous(index + 1)
        and is_word(tokens.keys[index - 1])
        and is_word(tokens.keys[index + 1])
    )


def _is_number(tokens: Tokens, index: int) -> bool:
    return tokens.keys[index][0].isdigit()


def _allow_skipping(tokens: Tokens, aside: Aside) -> None:
    first, stop = tokens.at(aside.start), tokens.at(aside.end)
    # An aside that ends inside a token would take some of the author's text with it.
    if first == stop or tokens.ends[stop - 1] > aside.end:
        return
    tokens.skips.setdefault(first, []).append(stop)
    tokens.origins.setdefault(stop, first)
    if aside.kind == "running head":
        # Else "sentenced to" at the foot of page 11 could be quoted as "sentenced to 12".
        tokens.no_stop.update(range(first + 1, stop + 1) if first else ())
        tokens.no_start.update(range(first, stop) if first else ())


def _mend_hyphenated(tokens: Tokens, hyphen: int) -> None:
    head = hyphen - 1
    if not (tokens.touches_previous(hyphen) and tokens.keys[head][-1].isalpha()):
        return
    tokens.no_stop.update((hyphen, hyphen + 1))
    tail = tokens.onward(hyphen + 1)
    if tail < len(tokens) and tokens.keys[tail][0].isalpha():
        _join(tokens, head, tail)


def _mend_starred(tokens: Tokens, star: Aside, counts: Counter[str]) -> None:
    """Some editions break a word at a star page and print no hyphen."""
    first, tail = tokens.at(star.start), tokens.at(star.end)
    head = first - 1
    if head < 0 or tail not in tokens.skips.get(first, ()) or tail == len(tokens):
        return
    before, after = tokens.keys[head], tokens.keys[tail]
    if not (before.isalpha() and after.isalpha() and after.islower()):
        return
    if tokens.touches_previous(first) and tokens.touches_previous(tail):
        _join(tokens, head, tail)
        tokens.no_stop.add(first)
    elif min(counts[before], counts[after]) == 1 and before.lower() not in _REVERSING:
        # A piece that the document uses nowhere else may not be a word. Both readings stand.
        tokens.joins.setdefault(head, []).append((before + after, tail + 1))


def _join(tokens: Tokens, head: int, tail: int) -> None:
    tokens.no_start.add(tail)
    # No word is broken more than twice, and a column of hyphens must not take quadratic time.
    tokens.joins.setdefault(head, []).extend(
        (tokens.keys[head] + rest, after) for rest, after in tokens.readings(tail)[:3]
    )
