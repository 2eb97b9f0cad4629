"""What to read next. Nothing here draws at random: the caller shuffles `candidates`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from antibody.similarity.vectors import Scores, Vectors

_RANDOM_EVERY = 5


@dataclass(frozen=True)
class Pick:
    row: int
    why: Literal["similar", "diverse", "random"]


def resemblance(vectors: Vectors, flagged: Sequence[int], fine: Sequence[int]) -> Scores:
    """For every row, how much more it is like the flags than like the fine traces."""
    return vectors.dot(vectors.centroid(flagged) - vectors.centroid(fine))


def similar(
    vectors: Vectors, flagged: Sequence[int], fine: Sequence[int], candidates: Sequence[int]
) -> Iterator[Pick]:
    """The candidates, most like the flags first, with a share of random picks."""
    rows = np.array(candidates, np.intp)
    scores = resemblance(vectors, flagged, fine)[rows]
    for turn in range(len(flagged) + len(fine), len(flagged) + len(fine) + len(rows)):
        at_random = turn % _RANDOM_EVERY == _RANDOM_EVERY - 1
        best = int(np.argmax(np.isfinite(scores) if at_random else scores))
        scores[best] = -np.inf
        yield Pick(int(rows[best]), "random" if at_random else "similar")


def diverse(vectors: Vectors, seen: Sequence[int], candidates: Sequence[int]) -> Iterator[Pick]:
    """The candidates, least like what has been seen first, with a share of random picks."""
    rows = np.array(candidates, np.intp)
    covered = vectors.dot(vectors.centroid(seen))[rows] * len(seen)
    for turn in range(len(seen), len(seen) + len(rows)):
        at_random = turn % _RANDOM_EVERY == _RANDOM_EVERY - 1
        best = int(np.argmax(np.isfinite(covered)) if at_random else np.argmin(covered))
        covered += vectors.cosines(int(rows[best]))[rows]
        covered[best] = np.inf
        yield Pick(int(rows[best]), "random" if at_random else "diverse")
