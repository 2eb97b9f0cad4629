"""What to read next. Nothing here draws at random: the caller shuffles `candidates`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from antibody.similarity.vectors import Scores, Vectors

DIVERSE_WINDOW = 150  # How many candidates `diverse` weighs against each other at a time.

_DIVERSE_RANDOM_EVERY = 4
_SIMILAR_RANDOM_EVERY = 8
_FRESH_WORDING_EVERY = 2
_SAME_WORDING = 0.14
_LEAST_NOVELTY = 0.1


@dataclass(frozen=True)
class Pick:
    row: int
    why: Literal["similar", "diverse", "random"]


def resemblance(vectors: Vectors, flagged: Sequence[int], fine: Sequence[int]) -> Scores:
    """For every row, how much more it is like the flags than like the fine traces."""
    # Ten copies of one flag count about as one, or they would drown every other wording.
    copies = (vectors.rough_cosines(flagged, flagged) ** 2).sum(axis=1).clip(min=1)
    return vectors.dot(vectors.centroid(flagged, 1 / copies) - vectors.centroid(fine))


def similar(
    vectors: Vectors,
    flagged: Sequence[int],
    fine: Sequence[int],
    candidates: Sequence[int],
    turn: int | None = None,
) -> Iterator[Pick]:
    """The candidates, most like the flags first. `turn` is how many traces have been read.

    Copies of one flag would make a rule that knows one wording, so every other pick marks down
    whatever is worded like a flag, and a few are random.
    """
    scores = resemblance(vectors, flagged, fine)[list(candidates)]
    nearest = vectors.rough_cosines(candidates, flagged).max(axis=1, initial=_SAME_WORDING)
    # A copy should rank below a rewording, but above a trace that has nothing to do with the flags.
    novelty = np.maximum((_SAME_WORDING / nearest) ** 1.5, _LEAST_NOVELTY)
    first = len(flagged) + len(fine) if turn is None else turn
    for number in range(first + 1, first + 1 + len(candidates)):
        at_random = number % _SIMILAR_RANDOM_EVERY == 0
        if at_random:
            best = int(np.argmax(np.isfinite(scores)))
        else:
            best = int(np.argmax(scores * novelty if number % _FRESH_WORDING_EVERY else scores))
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
        covered = vectors.rough_cosines(window, shown).max(axis=1, initial=0)
        for _ in window:
            number += 1
            at_random = number % _DIVERSE_RANDOM_EVERY == 0
            best = int(np.argmax(np.isfinite(covered)) if at_random else np.argmin(covered))
            covered = np.maximum(covered, vectors.rough_cosines([window[best]], window)[0])
            covered[best] = np.inf
            shown.append(window[best])
            yield Pick(window[best], "random" if at_random else "diverse")
