"""What a checker type provides so that distill can learn one. Its `learner` names the object."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Protocol

from antibody.checkers.table import CHECKER_TYPES
from antibody.core.pattern import Pattern
from antibody.core.plugins import PluginError
from antibody.core.trace import Trace
from antibody.distill.evidence import CheckerFields, Evidence, FlaggedTrace


@dataclass(frozen=True)
class Fit:
    """A learner's best checker for some flags, or its reason for having none."""

    checker: CheckerFields | None
    why: str = ""
    # In nats: the logarithm of how many checkers as simple as this one it was picked from.
    cost: float = 0.0
    runner_up: CheckerFields | None = None  # It fits as well, and differs on some unread trace.
    narrowing: CheckerFields | None = None  # With no checker: a `when` that every flag meets.
    # It explains why just these words were selected. A rule of them would only memorise the flags.
    rules_out_wording: bool = False


# Fits a checker to all the labels but those of the traces with these ids.
Refitter = Callable[[Collection[str]], Fit]


class Learner(Protocol):
    """Subclass it and write `learn`. Distill runs what it returns before it believes any of it."""

    folds: int = 10  # Into how many parts `--refine` cuts the labels, to fit without each.

    def learn(self, evidence: Evidence, flags: Sequence[FlaggedTrace]) -> Fit:
        """Return no checker unless the fit is more than luck. Checkers are committed to git."""

    def screened(
        self, evidence: Evidence, flags: Sequence[FlaggedTrace], checker: CheckerFields
    ) -> CheckerFields:
        """A checker that a model drafted, with nothing personal in it. Or raise FieldError."""
        return checker

    def refitter(
        self,
        evidence: Evidence,
        pattern: Pattern,
        flags: Sequence[FlaggedTrace],
        fine: Sequence[Trace],
    ) -> Refitter | None:
        """For `--refine`. None if this kind of checker has nothing to rework."""
        return None


def learner_for(type_name: str) -> Learner | None:
    """Raises PluginError if the type's plugin, or its learner, cannot be loaded."""
    target = CHECKER_TYPES[type_name].learner
    try:
        return resolve_name(target) if target else None
    except Exception as error:
        raise PluginError(
            f"The learner of {type_name!r} checkers failed to load "
            f"({type(error).__name__}: {error}). Upgrade or reinstall its plugin."
        ) from error


def learners() -> list[Learner]:
    return [each for each in map(learner_for, CHECKER_TYPES.names()) if each]
