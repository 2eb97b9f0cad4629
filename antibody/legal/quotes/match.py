"""Whether a document holds a quote word for word, forgiving typography and nothing else.

An accurate quote can still mislead by leaving out a "not", so a match reports those, in English.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

from antibody.core.locate import TokenRange, TokenRow, is_word, occurrences
from antibody.legal.corpus.pages import Aside, find_asides

_LINE_END_HYPHEN = re.compile(r"[-‐\xad](?=[ \t]*[\r\n\f])")
_FEET_OR_INCHES = re.compile(r"""['"’”](?<=[0-9].)""")
_HYPHENS = ("-", "‐", "‑", "\xad")
_NUMBER_LINKS = (*_HYPHENS, "–", "−", "/", "⁄", ":")
_SIGNS = ("-", "−", "–", ".")
# Joined to the next word, each of these would reverse it: "in *5 valid" is not "invalid".
_REVERSING = frozenset({"a", "an", "in", "no", "not"})


def read_printed(text: str, *, markdown: bool = False) -> TokenRow:
    tokens = _with_measures(TokenRow(text))
    asides = find_asides(text, markdown=markdown)
    for aside in asides:
        _allow_skipping(tokens, aside)
    _mend_line_ends(tokens)
    if stars := [aside for aside in asides if aside.kind == "star page"]:
        counts = Counter(tokens.keys)
        for aside in stars:
            _mend_starred(tokens, aside, counts)
    return tokens


def read_quote(text: str) -> TokenRow:
    """A quote may keep the line-end hyphens of the edition that it was copied from."""
    tokens = _with_measures(TokenRow(text))
    _mend_line_ends(tokens)
    return tokens


def may_start(tokens: TokenRow, index: int) -> bool:
    """Not inside "non-refundable", "10–15" or "-5", where the rest would say something else."""
    if index in tokens.no_start or _is_link(tokens, index - 1):
        return False
    signed = tokens.raw(index - 1) in _SIGNS and tokens.touches_previous(index)
    alone = not tokens.touches_previous(index - 1) or tokens.raw(index - 2) in ("(", "$")
    return not (signed and alone and tokens.keys[index].isascii() and _is_number(tokens, index))


def may_stop(tokens: TokenRow, stop: int) -> bool:
    return not (stop in tokens.no_stop or _is_link(tokens, stop) or _is_link(tokens, stop - 1))


def _with_measures(tokens: TokenRow) -> TokenRow:
    """Single and double quotation marks may change places, but 6' is not 6"."""
    for match in _FEET_OR_INCHES.finditer(tokens.text):
        index = tokens.at(match.start())
        tokens.keys[index] = "′" if tokens.keys[index] == "'" else "″"
    return tokens


def _is_link(tokens: TokenRow, index: int) -> bool:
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


def _is_number(tokens: TokenRow, index: int) -> bool:
    return tokens.keys[index][0].isdigit()


def _allow_skipping(tokens: TokenRow, aside: Aside) -> None:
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


def _mend_line_ends(tokens: TokenRow) -> None:
    # Backwards, so that a word that is broken twice finds its tail already mended.
    for match in reversed(list(_LINE_END_HYPHEN.finditer(tokens.text))):
        _mend_hyphenated(tokens, tokens.at(match.start()))


def _mend_hyphenated(tokens: TokenRow, hyphen: int) -> None:
    head = hyphen - 1
    if not (tokens.touches_previous(hyphen) and tokens.keys[head][-1].isalpha()):
        return
    tokens.no_stop.update((hyphen, hyphen + 1))
    tail = tokens.onward(hyphen + 1)
    if tail < len(tokens) and tokens.keys[tail][0].isalpha():
        _join(tokens, head, tail)


def _mend_starred(tokens: TokenRow, star: Aside, counts: Counter[str]) -> None:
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


def _join(tokens: TokenRow, head: int, tail: int) -> None:
    tokens.no_start.add(tail)
    # No word is broken more than twice, and a column of hyphens must not take quadratic time.
    tokens.joins.setdefault(head, []).extend(
        (tokens.keys[head] + rest, after) for rest, after in tokens.readings(tail)[:3]
    )


NEGATIONS = frozenset(
    {"not", "no", "never", "nor", "neither", "none", "nothing", "nobody", "nowhere", "cannot"}
    | {"without", "unless", "except", "hardly", "scarcely"}
)
_SENTENCE_TOKENS = 60


def is_negation(word: str) -> bool:
    word = word.lower().replace("[", "").replace("]", "")
    return word in NEGATIONS or word.endswith("n't")


def negation_in(source: TokenRow, passed: Sequence[int]) -> str | None:
    """The text of these tokens, if one of them negates."""
    if not any(_negates(source, index) for index in passed):
        return None
    pieces = (" " * (not source.touches_previous(each)) + source.raw(each) for each in passed)
    return "".join(pieces).strip()


def negation_before(source: TokenRow, first: int, whole_sentence: bool) -> str | None:
    """In the word before a quote, or after a leading ellipsis in the start of its sentence."""
    passed = _sentence(source, _backwards(source, first), whole_sentence)[::-1]
    return negation_in(source, passed[1:] if passed and _ends(source, passed[0]) else passed)


def negation_after(source: TokenRow, stop: int, whole_sentence: bool) -> str | None:
    if _ends(source, stop - 1):
        return None
    return negation_in(source, _sentence(source, _forwards(source, stop), whole_sentence))


def _negates(source: TokenRow, index: int) -> bool:
    if source.keys[index : index + 2] == ["No", "."]:  # As in No. 12-345.
        return False
    words = source.joins.get(index) or source.readings(index)
    return any(is_negation(word) for word, _ in words)


def _sentence(source: TokenRow, indexes: Iterable[int], whole: bool) -> list[int]:
    passed = []
    for index in islice(indexes, _SENTENCE_TOKENS):
        passed.append(index)
        # A quotation mark is not a word, so look past it.
        if _ends(source, index) or not (whole or source.keys[index] in ("'", '"')):
            break
    return passed


def _ends(source: TokenRow, index: int) -> bool:
    """Whether a token ends a sentence, and not an abbreviation such as "U. S." or "v."."""
    return source.keys[index] in ("?", "!") or (
        source.keys[index] == "." and not (index and _is_initial(source.keys[index - 1]))
    )


def _is_initial(key: str) -> bool:
    return len(key) == 1 and key.isalpha()


def _forwards(source: TokenRow, position: int) -> Iterator[int]:
    while (position := source.onward(position)) < len(source):
        yield position
        position += 1


def _backwards(source: TokenRow, position: int) -> Iterator[int]:
    while position > 0:
        if position not in source.origins:
            yield position - 1
        position = source.origins.get(position, position - 1)


# How many words one ellipsis may stand for. Beside a word or two, which could be found anywhere,
# it may stand for fewer.
MAX_OMITTED_WORDS = 80
MAX_OMITTED_BESIDE_FRAGMENT = 20
FRAGMENT_WORDS = 2

_DOTS = r"(?:\.(?:\s*+\.){2,}+|(?:\.\s*+)?…(?:\s*+\.(?!\d))?)"
_ELLIPSIS = re.compile(rf"\[\s*+{_DOTS}\s*+\]|{_DOTS}|(?<!\S)\*\s\*\s\*(?!\S)")
_CANDIDATES = 4  # For each part, how many of its next occurrences are worth trying.


@dataclass(frozen=True)
class QuoteMatch:
    start: int
    end: int
    omitted_negations: tuple[str, ...] = ()  # Text that an ellipsis stands for, with a "not" in it.
    adjoining_negations: tuple[str, ...] = ()  # A "not" that the quote stops just short of.


def find_quote(quote: str, source: TokenRow) -> QuoteMatch | None:
    """Of several occurrences, one that hides no negation."""
    best = None
    for match in find_all(quote, source):
        if not match.omitted_negations and not match.adjoining_negations:
            return match
        best = best or match
    return best


def find_all(quote: str, source: TokenRow) -> Iterator[QuoteMatch]:
    whole = read_quote(quote)
    if not any(map(is_word, whole.keys)):
        return
    # The document may have an ellipsis of its own.
    chains = [[each] for each in find_part(whole, source)]
    opens = closes = False
    if not chains and len(pieces := _ELLIPSIS.split(quote)) > 1:
        opens, closes = (not any(map(str.isalnum, pieces[index])) for index in (0, -1))
        chains = _chains(parts_of(quote), source)
    for chain in chains:
        yield _describe(chain, source, opens, closes)


def parts_of(quote: str) -> list[TokenRow]:
    """The stretches between a quote's ellipses."""
    return [part for part in map(read_quote, _ELLIPSIS.split(quote)) if part]


def find_part(part: TokenRow, source: TokenRow) -> list[TokenRange]:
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


def word_count(tokens: TokenRow) -> int:
    return sum(map(is_word, tokens.keys))


def _without_capital(key: str) -> str:
    """Both "[T]he" and "The" as "the"."""
    letters = key[1] + key[3:] if key[0] == "[" and key[2:3] == "]" else key
    return letters[0].lower() + letters[1:]


def _chains(parts: list[TokenRow], source: TokenRow) -> list[list[TokenRange]]:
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


def _omitted(source: TokenRow, position: int, stop: int, limit: int) -> list[int] | None:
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


def _widens_an_ellipsis(source: TokenRow, passed: list[int]) -> bool:
    """Beside the document's own ellipsis, a dropped word would leave no mark of its own."""
    gap = " ".join(source.keys[index] for index in passed)
    ellipses = list(_ELLIPSIS.finditer(gap))
    if not ellipses or not any(map(str.isalnum, gap)):
        return False
    sides = (gap[: ellipses[0].start()], gap[ellipses[-1].end() :])
    return not all(any(map(str.isalnum, side)) for side in sides)


def _describe(chain: list[TokenRange], source: TokenRow, opens: bool, closes: bool) -> QuoteMatch:
    first, stop = chain[0].first, chain[-1].stop
    gaps = (_omitted(source, a.stop, b.first, MAX_OMITTED_WORDS) for a, b in pairwise(chain))
    omitted = [negation_in(source, gap or []) for gap in gaps]
    before, after = negation_before(source, first, opens), negation_after(source, stop, closes)
    adjoining: list[str | None] = []
    (omitted if opens else adjoining).append(before)
    (omitted if closes else adjoining).append(after)
    return QuoteMatch(
        source.starts[first],
        source.ends[stop - 1],
        tuple(filter(None, omitted)),
        tuple(filter(None, adjoining)),
    )
