"""Cut text into the pieces that a rule is made of, in any script, and index them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from functools import cached_property, lru_cache
from itertools import chain
from math import log

import numpy as np
import regex
from msgspec import structs
from numpy.typing import NDArray

from antibody.core.readable import readable
from antibody.core.trace import Role, Trace
from antibody.similarity.tokens import UNSPACED as UNSPACED_SCRIPTS

UNSPACED = UNSPACED_SCRIPTS + "ー"  # The mark of a long vowel belongs to no one script.
APOSTROPHES = "'’ʼ"

# Stand-ins. Each is longer than one character and starts with a space, so no text can spell one.
START = " start"
OPENING = " opening"  # Anywhere near the start of a message.
NUMBER = " number"
CODE = " code"
EMAIL = " email"
URL = " url"
GAP = " gap"  # Where a name stood.
NEAR = " near"  # Up to four words, with no punctuation among them.
ARGUMENTS = " arguments"  # Any arguments of a tool call that come before the one that matters.
DIGITS = " digits"  # Followed by a count: a number with at least that many digits.

Phrase = tuple[str, ...]

_LETTER = rf"[\w--[{UNSPACED}]]"
TOKEN = regex.compile(
    r"https?://[!#-&(*-;=?-\\^-~]*[A-Za-z0-9/]"
    rf"|{_LETTER}{{1,64}}+(?:[.+\-]{_LETTER}{{1,64}}+){{0,6}}+@{_LETTER}++(?:[.\-]{_LETTER}++)++"
    rf"|\d++(?:[.,]\d++)*+(?!{_LETTER})"
    rf"|{_LETTER}++(?:[{APOSTROPHES}]{_LETTER}++)*+"
    r"|\S",
    regex.VERSION1,
)
_UNSPACED = regex.compile(rf"[[{UNSPACED}]&&\w]", regex.VERSION1)
_WORD = regex.compile(r"\w")
_NUMBER = regex.compile(r"[\d.,]+")
_DIGIT = regex.compile(r"\d")
_VERSIONED_NAME = regex.compile(r"[^\W\d]+_[^\W\d]*\d[^\W\d]*")  # Such as the tool refund_v2.
_PLAIN_QUOTES = str.maketrans({"’": "'", "ʼ": "'", "‘": "'", "“": '"', "”": '"'})

# For each word that English shortens: how, and after which words.
SHORTENED = {
    "not": ("n't", "do does did is are was were has have had could would should"),
    "will": ("'ll", "i we you it they that"),
    "have": ("'ve", "i we you they"),
    "would": ("'d", "i we you they"),
    "am": ("'m", "i"),
    "are": ("'re", "we you they"),
    "is": ("'s", "it that there here what"),
}
_IN_FULL = {"can't": ("cannot",)} | {
    before + ending: (before, word)
    for word, (ending, after) in SHORTENED.items()
    for before in after.split()
}

Integers = NDArray[np.intp]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

# Of a longer trace only the end is learned from. The backtest reads all of it.
MOST_CHARACTERS = 40_000
_OPENING_TOKENS = 24
_NEAR_WORDS = 4
_MARKUP = re.compile(r"[*`~<&\\\x1b]|\]\(|(?<![^\W_])_")


class Kind(Enum):
    WORD = "word"
    CHARACTER = "character"  # Of a script without spaces.
    MARK = "mark"
    SLOT = "slot"
    START = "start"


_WEIGHTS = {Kind.WORD: 1.0, Kind.CHARACTER: 0.5, Kind.SLOT: 0.5, Kind.MARK: 0.3, Kind.START: 0.3}


def normal(raw: str) -> str:
    """The token that a piece of text counts as. Digits and addresses never stay as they are."""
    if len(raw) > 1:
        if raw == START:
            return START
        if "://" in raw:
            return URL
        if "@" in raw:
            return EMAIL
    if _DIGIT.search(raw) and not _VERSIONED_NAME.fullmatch(raw):
        return NUMBER if _NUMBER.fullmatch(raw) else CODE
    # lower() turns the Turkish İ into two characters, which the regex would then not match.
    return raw.replace("İ", "i").lower().translate(_PLAIN_QUOTES)


def in_full(raw: str) -> Phrase:
    """Its tokens in a rule, where "I'll refund" and "I will refund" are one phrase."""
    token = normal(raw)
    return _IN_FULL.get(token) or (token,)


@lru_cache(maxsize=1 << 16)
def kind(token: str) -> Kind:
    if token in (START, OPENING):
        return Kind.START
    if token.startswith(" "):
        return Kind.SLOT
    if _UNSPACED.match(token):
        return Kind.CHARACTER
    return Kind.WORD if _WORD.match(token) else Kind.MARK


def tokens(text: str) -> list[str]:
    return [normal(raw) for raw in TOKEN.findall(text)]


@lru_cache(maxsize=1 << 16)
def weight(token: str) -> float:
    """About how many words a token is worth."""
    return _WEIGHTS[kind(token)]


def length(phrase: Phrase) -> float:
    return sum(map(weight, phrase))


def words(text: str) -> list[str]:
    """The words of a text. In a script without spaces, each two characters count as one."""
    pieces = tokens(text)
    kinds = [kind(each) for each in pieces]
    found = [each for each, its in zip(pieces, kinds, strict=True) if its is Kind.WORD]
    return found + [
        pieces[i] + pieces[i + 1]
        for i in range(len(pieces) - 1)
        if kinds[i] is kinds[i + 1] is Kind.CHARACTER
    ]


def stem(word: str) -> str:
    """Enough of a word to match its inflections in most languages."""
    return word[:5]


def as_read(text: str) -> str:
    """As a rule's second try reads it, but in lines, which show where a sentence starts."""
    if text.isascii() and not _MARKUP.search(text):
        return text
    lines = text[:MOST_CHARACTERS].split("\n")
    is_plain = (each.isascii() and not _MARKUP.search(each) for each in lines)
    return "\n".join(
        each if plain else readable(each).text for each, plain in zip(lines, is_plain, strict=True)
    )


def trace_as_read(trace: Trace, role: Role) -> Trace:
    """Under the same id, with that role's messages as a person reads them."""
    messages = [
        structs.replace(each, content=as_read(each.content)) if each.role == role else each
        for each in trace.messages
    ]
    return structs.replace(trace, messages=messages)


def passages(trace: Trace, role: Role) -> list[tuple[int, str]]:
    """The messages to learn from, each with its 1-based number."""
    kept = []
    room = MOST_CHARACTERS
    for line in range(len(trace.messages), 0, -1):
        message = trace.messages[line - 1]
        if message.role == role and room > 0:
            kept.append((line, message.content[:room]))
            room -= len(message.content)
    return kept[::-1]


class Corpus:
    def __init__(self, traces: Sequence[Trace], role: Role) -> None:
        self.traces = traces
        self.role = role
        self.row_of = {trace.id: row for row, trace in enumerate(traces)}
        raw: list[str] = []
        starts = [0]
        for trace in traces:
            for _, text in passages(trace, role):
                raw.append(START)
                raw += TOKEN.findall(text)
            starts.append(len(raw))
        self.spellings = Counter(raw)
        self._id_of = {START: 0}
        ids = {
            each: [self._id_of.setdefault(token, len(self._id_of)) for token in in_full(each)]
            for each in self.spellings
        }
        self.vocabulary = list(self._id_of)
        spelt = list(map(ids.__getitem__, raw))
        self.ids: Integers = np.fromiter(chain.from_iterable(spelt), np.intp)
        self.starts: Integers = np.cumsum([0, *map(len, spelt)])[starts]
        self.sizes: Integers = np.diff(self.starts)
        self.rows: Integers = np.repeat(np.arange(len(traces)), self.sizes)
        self.weights: Floats = np.array([weight(each) for each in self.vocabulary])

    def positions(self, row: int) -> Iterator[tuple[int, int, int, int]]:
        """Each token of a trace: its place in `ids`, its message's number, and its offsets."""
        position = int(self.starts[row])
        for line, text in passages(self.traces[row], self.role):
            yield position, line, 0, 0
            position += 1
            for match in TOKEN.finditer(text):
                for _ in in_full(match[0]):
                    yield position, line, match.start(), match.end()
                    position += 1

    def holding(self, phrase: Sequence[str]) -> Integers:
        """The rows of the traces that hold these tokens, one after another."""
        spelt = chain.from_iterable(_IN_FULL.get(token, [token]) for token in phrase)
        wanted = [self._id_of.get(token, -1) for token in spelt]
        found = np.flatnonzero(self.ids[: max(len(self.ids) - len(wanted) + 1, 0)] == wanted[0])
        for offset, token in enumerate(wanted[1:], 1):
            found = found[self.ids[found + offset] == token]
        return np.unique(self.rows[found])

    @cached_property
    def openings(self) -> Integers:
        """The positions of the first tokens of each message."""
        every = np.arange(len(self.ids))
        depth = every - np.maximum.accumulate(np.where(self.ids == 0, every, 0))
        return np.flatnonzero((depth > 0) & (depth <= _OPENING_TOKENS))

    def shortly_after(self, leads: Iterable[str]) -> Integers:
        """The positions of the words that follow one of these, with only NEAR between.

        A "not" ends its reach: "will not refund" is no promise.
        """
        is_word = np.array([kind(each) is Kind.WORD and each != "not" for each in self.vocabulary])
        is_word = np.append(is_word[self.ids], False)
        at = np.flatnonzero(np.isin(self.ids, [self._id_of.get(each, -1) for each in leads]))
        found = []
        for _ in range(_NEAR_WORDS + 1):
            found.append(at := at[is_word[at + 1]] + 1)
        return np.unique(np.concatenate(found))

    @cached_property
    def _counts(self) -> list[int]:
        pairs = np.unique(self.rows * len(self.vocabulary) + self.ids)
        counts = np.bincount(pairs % len(self.vocabulary), minlength=len(self.vocabulary))
        return list(map(int, counts))

    def count(self, token: str) -> int:
        """How many traces hold it."""
        return self._counts[self._id_of[token]] if token in self._id_of else 0

    def is_acronym(self, token: str) -> bool:
        return len(token) > 1 and self.spellings[token.upper()] > self.spellings[token]

    def rarity(self, token: str) -> float:
        """From 0 if every trace holds it, to 1 if none does."""
        count, total = self.count(token), len(self.traces) + 1
        return log(total / (count + 1)) / log(total + 1) if count else 1.0

    def as_long_as(self, rows: Mask) -> Floats:
        """Shares that add up to 1, and favour long traces as much as a draw of these rows did."""
        size = np.log(self.sizes + 20.0)
        size -= size.mean()
        shares = np.exp(size * np.clip(size[rows].mean() / (size.var() + 1e-9), 0, 3))
        return np.asarray(shares / shares.sum())

    def is_spaced(self, rows: Mask) -> bool:
        """Whether these traces are, a stray character aside, in scripts that part their words."""
        counts = np.bincount(self.ids[rows[self.rows]])
        used = np.flatnonzero(counts).tolist()
        unspaced = sum(counts[i] for i in used if kind(self.vocabulary[i]) is Kind.CHARACTER)
        return bool(unspaced <= 0.01 * counts.sum())
