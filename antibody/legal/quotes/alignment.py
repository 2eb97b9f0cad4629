"""The passage of a document that comes closest to a quote, and how the two differ."""

from collections import Counter, defaultdict
from difflib import Match, SequenceMatcher
from typing import Literal, NamedTuple

from msgspec import Struct

from antibody.core.locate import TokenRow, is_word
from antibody.legal.quotes.match import (
    parts_of,
    same_word,
)

_TOKENS_AT_ONCE = 300  # Aligning takes quadratic time, so a longer quote is compared in stretches.
_MOST_STRETCHES = 50
_SLACK = 12
_PAGE_TOKENS = 600


class Difference(Struct, frozen=True):
    """The quote has `quoted` where the document has `written`. Either may be empty."""

    quoted: str
    written: str
    start: int
    end: int


class Piece(Struct, frozen=True):
    text: str
    mark: Literal["same", "quoted", "written"]


class Alignment(NamedTuple):
    start: int
    end: int
    likeness: float  # The share of the quote's words that the passage has, in order.
    differences: list[Difference]
    marked: list[Piece]


class _Word(NamedTuple):
    key: str
    shown: str  # With a space in front, if the text has one.
    start: int
    end: int


_GAP = _Word("…", " …", 0, 0)


def closest_passage(quote: str, source: TokenRow) -> Alignment | None:
    """None when the document shares too few words with the quote for any passage to be near."""
    parts = [_reading(part, 0, len(part), set()) for part in parts_of(quote)]
    quoted = [word for part in parts for word in (_GAP, *part)][1:]
    # One phrase over and over aligns in so many ways that the time is cubic.
    size = min(_TOKENS_AT_ONCE, 8 * len(set(_keys(quoted))) + 1)
    closest = None
    for first in range(0, len(quoted), size)[:_MOST_STRETCHES]:
        closest = _compare(quoted[max(0, min(first, len(quoted) - size)) :][:size], source)
        if closest is None or closest.differences:
            break
    return closest


def _compare(quoted: list[_Word], source: TokenRow) -> Alignment | None:
    first = _likeliest_start(_keys(quoted), source.keys)
    if first is None:
        return None
    wanted = {word.key for word in quoted}
    reach = _SLACK + len(quoted) // 4 + 40 * (_GAP in quoted)
    # From far back, a reader passes over any page break in the passage. From close by, a reader
    # stays inside a footnote.
    comparisons = []
    for lead in (_PAGE_TOKENS, _SLACK, 0):
        written = _reading(source, max(0, first - lead), len(quoted) + reach + lead, wanted)
        start = _likeliest_start(_keys(quoted), _keys(written)) or 0
        if found := _align(quoted, written[max(0, start - reach) : start + len(quoted) + reach]):
            comparisons.append(found)
            if len(found.differences) == 1 and found.likeness > 0.8:
                break
    return max(comparisons, key=lambda each: each.likeness, default=None)


def _likeliest_start(keys: list[str], source: list[str]) -> int | None:
    """Each pair of tokens that the two share votes for a start. Rare pairs count for more."""
    for width in (2, 1):
        wanted = defaultdict(list)
        for index, gram in enumerate(zip(*(keys[n:] for n in range(width)), strict=False)):
            if any(map(is_word, gram)):
                wanted[gram].append(index)
        grams = enumerate(zip(*(source[n:] for n in range(width)), strict=False))
        shared = [(index, gram) for index, gram in grams if gram in wanted]
        frequency = Counter(gram for _, gram in shared)
        votes: dict[int, float] = defaultdict(float)
        for index, gram in shared:
            for offset in wanted[gram][:3]:
                votes[index - offset] += frequency[gram] ** -0.5
        if votes:
            near = {
                start: votes[start] + sum(votes.get(start + shift, 0) for shift in range(-2, 3))
                for start in votes
            }
            return max(0, max(near, key=near.__getitem__))
    return None


def _reading(tokens: TokenRow, position: int, count: int, wanted: set[str]) -> list[_Word]:
    """Tokens as a person reads them: past running heads and footnotes, with words made whole."""
    words: list[_Word] = []
    total = len(tokens)
    while len(words) < count and (first := tokens.onward(position)) < total:
        key, after = tokens.keys[first], first + 1
        if first in tokens.joins:
            fitting = (each for each in tokens.readings(first)[::-1] if each[0] in wanted)
            key, after = next(fitting, (key, after))
        start, end = tokens.starts[first], tokens.ends[after - 1]
        shown = tokens.text[start:end] if after == first + 1 else key
        touching = tokens.touches_previous(position) and tokens.touches_previous(first)
        words.append(_Word(key, shown if touching else " " + shown, start, end))
        position = after
    return words


def _align(quoted: list[_Word], written: list[_Word]) -> Alignment | None:
    matcher = SequenceMatcher(None, _keys(quoted), _keys(written), autojunk=False)
    blocks = [block for block in matcher.get_matching_blocks() if block.size]
    runs = [block for block in blocks if block.size > 1]
    solid = [each for each in blocks if each.size > 1 or _adjoins(each, runs)] or blocks
    if not solid:
        return None
    # Keep as much of the document around the shared words as the quote has around them.
    first = max(0, solid[0].b - solid[0].a)
    written = written[first : solid[-1].b + len(quoted) - solid[-1].a]
    matcher.set_seq2(_keys(written))
    differences: list[Difference] = []
    marked: list[Piece] = []
    shared = 0
    for action, left, right, low, high in matcher.get_opcodes():
        ours, theirs = quoted[left:right], written[low:high]
        if action == "equal" or ours == [_GAP] or _alike(ours, theirs):
            shared += sum(is_word(word.key) for word in ours)
            marked.append(Piece(_shown(theirs), "same"))
            continue
        start = theirs[0].start if theirs else written[max(0, low - 1)].end
        end = theirs[-1].end if theirs else start
        differences.append(Difference(_shown(ours).strip(), _shown(theirs).strip(), start, end))
        marked += [Piece(_shown(ours), "quoted"), Piece(_shown(theirs), "written")]
    likeness = shared / max(1, sum(is_word(word.key) for word in quoted))
    pieces = [piece for piece in marked if piece.text]
    return Alignment(written[0].start, written[-1].end, likeness, differences, pieces)


def _adjoins(word: Match, runs: list[Match]) -> bool:
    """Whether a lone shared word is parted from a run only by a mark that the quote left out."""
    return any(
        (word.a + 1 == run.a and run.b - word.b <= 3)
        or (run.a + run.size == word.a and word.b - run.b - run.size <= 2)
        for run in runs
    )


def _keys(words: list[_Word]) -> list[str]:
    return [word.key for word in words]


def _alike(ours: list[_Word], theirs: list[_Word]) -> bool:
    return len(ours) == len(theirs) and all(map(same_word, _keys(ours), _keys(theirs)))


def _shown(words: list[_Word]) -> str:
    return "".join(word.shown for word in words)
