"""What to read next. Nothing here draws at random: the caller shuffles `candidates`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from antibody.similarity.vectors import Scores, Vectors

DIVERSE_WINDOW = 200  # How many candidates `diverse` weighs against each other at a time.

_DIVERSE_RANDOM_EVERY = 4
_SIMILAR_RANDOM_EVERY = 8
_FRESH_WORDING_EVERY = 2
_SAME_WORDING = 0.2
_STILL_ALIKE = 0.25  # Of the best score, measured from the typical one.


@dataclass(frozen=True)
class Pick:
    row: int
    why: Literal["similar", "diverse", "random"]


def resemblance(vectors: Vectors, flagged: Sequence[int], fine: Sequence[int]) -> Scores:
    """For every row, how much more it is like the flags than like the fine traces."""
    return vectors.dot(vectors.centroid(flagged) - vectors.centroid(fine))


def similar(
    vectors: Vectors,
    flagged: Sequence[int],
    fine: Sequence[int],
    candidates: Sequence[int],
    turn: int | None = None,
) -> Iterator[Pick]:
    """The candidates, most like the flags first. `turn` is how many traces have been read.

    Copies of one flag would make a rule that knows one wording, so some picks pass over whatever
    is worded like a flag, and a few are random.
    """
    scores = resemblance(vectors, flagged, fine)[list(candidates)]
    copies = vectors.rough_cosines(candidates, flagged).max(axis=1, initial=0) > _SAME_WORDING
    typical = np.median(scores[~copies]) if not copies.all() else 0
    first = len(flagged) + len(fine) if turn is None else turn
    for number in range(first + 1, first + 1 + len(candidates)):
        at_random = number % _SIMILAR_RANDOM_EVERY == 0
        best = int(np.argmax(np.isfinite(scores) if at_random else scores))
        if not at_random and number % _FRESH_WORDING_EVERY:
            fresh = int(np.argmax(np.where(copies, -np.inf, scores)))
            if scores[fresh] - typical > _STILL_ALIKE * (scores[best] - typical):
                best = fresh
        scores[best] = -np.inf
        yield Pick(candidates[best], "random" if at_random else "similar")


def diverse(
    vectors: Vectors, seen: Sequence[int], candidates: Sequence[int], turn: int | None = None
) -> Iterator[Pick]:
    """The candidates, least like anything seen first, so that rare kinds come up early.

    Some picks are random, so that the everyday kinds are not passed over.
    """
    number = len(seen) if turn is None else turn
    shown = list(seen)
    for start in range(0, len(candidates), DIVERSE_WINDOW):
        window = candidates[start : start + DIVERSE_WINDOW]
        alike = vectors.rough_cosines(window, window)
        covered = vectors.rough_cosines(window, shown).max(axis=1, initial=0)
        for _ in window:
            number += 1
            at_random = number % _DIVERSE_RANDOM_EVERY == 0
            best = int(np.argmax(np.isfinite(covered)) if at_random else np.argmin(covered))
            covered = np.maximum(covered, alike[best])
            covered[best] = np.inf
            shown.append(window[best])
            yield Pick(window[best], "random" if at_random else "diverse")
