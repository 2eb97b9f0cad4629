"""What one role says in a set of traces, as an array of tokens that is quick to search."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from antibody.core.trace import Role, Trace
from antibody.distill.tokens import START, TOKEN, Kind, kind, normal, weight

Integers = NDArray[np.intp]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

# Of a longer trace only the end is learned from. The backtest reads all of it.
MOST_CHARACTERS = 40_000
_OPENING_TOKENS = 24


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
            each: self._id_of.setdefault(normal(each), len(self._id_of)) for each in self.spellings
        }
        self.vocabulary = list(self._id_of)
        self.ids: Integers = np.fromiter(map(ids.__getitem__, raw), np.intp, len(raw))
        self.starts: Integers = np.array(starts, np.intp)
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
                yield position, line, match.start(), match.end()
                position += 1

    def holding(self, phrase: Sequence[str]) -> Integers:
        """The rows of the traces that hold these tokens, one after another."""
        wanted = [self._id_of.get(token, -1) for token in phrase]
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

    @cached_property
    def rarities(self) -> Floats:
        """For each token, from 0 if every trace holds it to nearly 1 if only one does."""
        pairs = np.unique(self.rows * len(self.vocabulary) + self.ids)
        counts = np.bincount(pairs % len(self.vocabulary), minlength=len(self.vocabulary))
        total = len(self.traces) + 1
        return np.asarray(np.log(total / (counts + 1)) / np.log(total + 1))

    def rarity(self, token: str) -> float:
        return float(self.rarities[self._id_of[token]]) if token in self._id_of else 1.0

    def is_spaced(self, rows: Mask) -> bool:
        """Whether these traces are, a stray character aside, in scripts that part their words."""
        counts = np.bincount(self.ids[rows[self.rows]])
        used = np.flatnonzero(counts).tolist()
        unspaced = sum(counts[i] for i in used if kind(self.vocabulary[i]) is Kind.CHARACTER)
        return bool(unspaced <= 0.01 * counts.sum())
