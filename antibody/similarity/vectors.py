"""Sparse TF-IDF over words and word pairs.

Terms are hashed, so that a text's terms can be stored without a vocabulary.
"""

from collections.abc import Sequence
from functools import cached_property
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from antibody.core.trace import Trace
from antibody.similarity.tokens import words

Terms = NDArray[np.uint32]
Scores = NDArray[np.float32]

_BUCKETS = 1 << 19
_MAX_CHARACTERS = 4000
_OPENING_WORDS = 16
_SKETCH_WIDTH = 1024


def reply_text(trace: Trace) -> str:
    """What the assistant said and did, which is where its mistakes are."""
    replies = [each.content for each in trace.messages if each.role == "assistant"]
    return "\n".join(replies or [each.content for each in trace.messages])


def terms(text: str) -> Terms:
    """The distinct terms of a text. A long text is known by its two ends."""
    if len(text) > _MAX_CHARACTERS:
        text = f"{text[: _MAX_CHARACTERS // 2]}\n{text[-_MAX_CHARACTERS // 2 :]}"
    single = np.array([crc32(word.encode()) for word in words(text)], np.uint32)
    pairs = single[:-1] * np.uint32(0x9E3779B1) + (single[1:] >> np.uint32(7))
    # How a text opens says most about its stance, so those terms count a second time.
    opening = ~np.concatenate([single[:_OPENING_WORDS], pairs[: _OPENING_WORDS - 1]])
    hashed = np.concatenate([single, pairs, opening]) % np.uint32(_BUCKETS)
    hashed.sort()
    found: Terms = np.concatenate([hashed[:1], hashed[1:][hashed[1:] != hashed[:-1]]])
    return found


class Vectors:
    """One row of unit length for each text."""

    def __init__(self, rows: Sequence[Terms]) -> None:
        lengths = np.array([len(row) for row in rows], np.intp)
        self._starts = np.concatenate([[0], np.cumsum(lengths)])
        self._filled = np.flatnonzero(lengths)
        hashed = np.concatenate([*rows, np.empty(0, np.uint32)]).astype(np.intp)
        frequency = np.bincount(hashed, minlength=_BUCKETS)
        used = np.flatnonzero(frequency > 0)
        numbering = np.zeros(_BUCKETS, np.int32)
        numbering[used] = np.arange(len(used))
        self._columns = numbering[hashed]
        self._width = len(used)
        # The root keeps rare words, which mostly name the topic, from drowning the phrasing.
        rarity = np.sqrt(np.log((1 + len(rows)) / (1 + frequency[used])) + 1).astype(np.float32)
        weights = rarity[self._columns]
        self._weights = weights / np.repeat(np.sqrt(self._row_sums(weights**2)), lengths)

    def __len__(self) -> int:
        return len(self._starts) - 1

    def centroid(self, rows: Sequence[int], shares: Scores | None = None) -> Scores:
        """The mean of some rows, as a dense vector. Zero if there are none."""
        total = np.zeros(self._width, np.float32)
        shares = np.ones(len(rows), np.float32) if shares is None else shares
        for row, share in zip(rows, shares / shares.sum(), strict=True):
            held = slice(self._starts[row], self._starts[row + 1])
            total[self._columns[held]] += share * self._weights[held]
        return total

    def dot(self, dense: Scores) -> Scores:
        """Every row's product with a dense vector."""
        return self._row_sums(self._weights * dense[self._columns])

    def rough_cosines(self, rows: Sequence[int], others: Sequence[int]) -> Scores:
        """A whole table of cosines at once, each within about 0.06."""
        return self._sketch[list(rows)] @ self._sketch[list(others)].T

    @cached_property
    def _sketch(self) -> Scores:
        """The rows folded into a few dense columns, with signs so that collisions cancel."""
        rows = np.repeat(np.arange(len(self)), np.diff(self._starts))
        signed = np.where(self._columns & _SKETCH_WIDTH, self._weights, -self._weights)
        sketch = np.zeros(len(self) * _SKETCH_WIDTH, np.float32)
        np.add.at(sketch, rows * _SKETCH_WIDTH + (self._columns & (_SKETCH_WIDTH - 1)), signed)
        return sketch.reshape(len(self), _SKETCH_WIDTH)

    def _row_sums(self, values: Scores) -> Scores:
        sums = np.zeros(len(self), np.float32)
        sums[self._filled] = np.add.reduceat(values, self._starts[self._filled])
        return sums
