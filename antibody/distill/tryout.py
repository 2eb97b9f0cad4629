"""Decide whether a fitted rule has found the mistake, or only described these flags."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt

from antibody.core.text import counted
from antibody.distill.learner import Learner

FEW_FINE = 5

_LEAST_CAUGHT = 0.4
_MOST_FINE_HIT = 0.25
_SELECTIVE = 0.15
_COMMON = 0.38
_AMPLE_FINE = 20
# In standard errors. Failures with no wording of their own seldom reach these by luck.
_ABOVE_THE_STORE = 3.0
_FAR_ABOVE_THE_STORE = 4.0
_ABOVE_THE_FINE = 3.1
_ABOVE_SPOTLESS_FINE = 2.0
_WITH_THE_STORE_ALONE = 5.4


@dataclass(frozen=True)
class Tryout:
    """Each labelled trace, tried with a rule that was fitted without it."""

    flags: int
    caught: int
    fine: int
    false: int
    share: float  # Of the unlabelled traces, that the final rule hits.
    standing: float  # How far the held-out flags rank above an average trace.

    @property
    def convincing(self) -> bool:
        if self.caught < _LEAST_CAUGHT * self.flags:
            return False
        spotless = not self.false and self.caught > self.flags / 2
        if spotless and self._contrast >= _ABOVE_SPOTLESS_FINE:
            return True
        # Where the mistake is common the flags look average, and only fine traces can tell.
        if self.share >= _COMMON and self._contrast >= _ABOVE_THE_FINE:
            return True
        # Fine traces that were read for resembling the flags overstate the false alarms.
        if self.share <= _SELECTIVE and self.standing >= _FAR_ABOVE_THE_STORE:
            return True
        if self.fine < FEW_FINE and self.standing + self._lift >= _WITH_THE_STORE_ALONE:
            return True
        needed = _ABOVE_THE_STORE + _ABOVE_THE_FINE * sqrt(min(self.fine / _AMPLE_FINE, 1))
        return self.false <= _MOST_FINE_HIT * self.fine and self.standing + self._contrast >= needed

    @property
    def _contrast(self) -> float:
        pooled = (self.caught + self.false) / (self.flags + self.fine)
        if not self.fine or pooled == 1:
            return 0.0
        error = sqrt(pooled * (1 - pooled) * (1 / self.flags + 1 / self.fine))
        return (self.caught / self.flags - self.false / self.fine) / error

    @property
    def _lift(self) -> float:
        """The contrast with the store, for want of fine traces. It can only second `standing`."""
        error = sqrt(self.share * (1 - self.share) / self.flags)
        return min((self.caught / self.flags - self.share) / error, _ABOVE_THE_FINE)

    def __str__(self) -> str:
        cost = f" and hit {self.false} of {counted(self.fine, 'fine trace')}" if self.fine else ""
        caught = f"caught {self.caught} of {self.flags} flags"
        return f"Tried on labels left out of the fitting, a rule {caught}{cost}."


def try_out(learner: Learner, chosen: Sequence[int]) -> Tryout:
    hit, others = learner.held_out(~learner.others), int(learner.others.sum())
    ranks = learner.cover.resemblance.guess(learner.flagged, learner.fine).held_out
    # Were the flags like any other trace, their ranks would be uniform.
    error = sqrt((1 / len(ranks) + 1 / max(others, 1) / 4) / 12)
    return Tryout(
        flags=int(learner.flagged.sum()),
        caught=int((hit & learner.flagged).sum()),
        fine=int(learner.fine.sum()),
        false=int((hit & learner.fine).sum()),
        share=float((learner.cover.hits(chosen) & learner.others).sum() + 1) / (others + 2),
        standing=float(0.5 - ranks.mean()) / error,
    )
