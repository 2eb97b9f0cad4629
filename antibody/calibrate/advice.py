"""The figures in plain words: what they mean, what to label next, and whether to promote."""

import math
from collections.abc import Callable
from typing import Annotated

from msgspec import Meta, Struct

from antibody.calibrate.measure import Measurement
from antibody.calibrate.report import StatusAdvice
from antibody.core.text import counted
from antibody.stats.intervals import Interval, proportion
from antibody.workspace.workspace import Workspace

_MOST_WORTH_ASKING = 100


class Bar(Struct, frozen=True):
    """What a pattern must show to be suggested for `watching`: `calibrate` in config.json."""

    min_hit_labels: Annotated[int, Meta(ge=1)] = 10
    min_precision: Annotated[float, Meta(ge=0, le=1)] = 0.7  # For the interval's lower bound.

    @classmethod
    def of(cls, workspace: Workspace) -> "Bar":
        return workspace.config.section("calibrate", cls)

    def shortfall(self, hit_labels: int, precision: Interval | None) -> str | None:
        """Why these figures do not clear the bar. None when they do."""
        if precision is None or hit_labels < self.min_hit_labels:
            needed = max(self.min_hit_labels, hit_labels + 1)
            return f"{counted(hit_labels, 'answer')} on its hits, and it needs at least {needed}"
        if precision.low < self.min_precision:
            return (
                f"its precision could be as low as {percent(precision.low, math.floor)}, "
                f"and the bar is {percent(self.min_precision)}"
            )
        return None


def percent(share: float, rounded: Callable[[float], int] = lambda x: math.floor(x + 0.5)) -> str:
    """Never 0% or 100% unless it is exactly that. The page's words.js mirrors it."""
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    places = 1 if 0 < share < 0.01 or 0.99 < share < 1 else 0
    steps = round(share * 100 * 10**places, 6)  # 0.29 * 100 is a hair under 29.
    return f"{rounded(steps) / 10**places:.{places}f}%"


def with_range(interval: Interval) -> str:
    """Rounded outwards, so that an interval never looks narrower than it is."""
    low, high = percent(interval.low, math.floor), percent(interval.high, math.ceil)
    return f"{percent(interval.value)} ({low} to {high})"


def summary(measured: Measurement) -> str:
    missed = measured.counts.missed
    if missed and measured.passes.labels and not measured.passes.bad:
        known = (
            f"It is known to miss {counted(missed, 'trace')}, though no spot check found a miss."
        )
        return f"{_about_hits(measured)} {known}"
    return _about_hits(measured)


def _about_hits(measured: Measurement) -> str:
    answers, precision = measured.answers, measured.estimate.precision
    if not answers.hits + answers.passes:
        return "It has not checked any trace here."
    if not answers.hits:
        return f"It hits none of {counted(answers.passes, 'trace')}."
    if measured.every_hit_labelled:
        caught, judged = measured.counts.caught, measured.counts.false_alarms
        verb = "is" if caught == 1 else "are"
        return f"Every hit is labelled: {caught} of {caught + judged} {verb} real."
    if precision is None:
        return "How many of its hits are real is not known yet."
    about = round(precision.value * 10)
    low, high = math.floor(precision.low * 10), math.ceil(precision.high * 10)
    verb = "is" if about == 1 else "are"
    return f"Of 10 hits, about {about} {verb} real (between {low} and {high})."


def suggestion(measured: Measurement, bar: Bar) -> StatusAdvice:
    precision, labels = measured.estimate.precision, measured.hits.labels
    shortfall = bar.shortfall(labels, precision)
    if shortfall or precision is None:
        return StatusAdvice("calibrating", shortfall or "")
    why = f"its precision is at least {percent(precision.low, math.floor)}, from {labels} answers"
    return StatusAdvice("watching", why)


def flattery(measured: Measurement, bar: Bar) -> list[str]:
    """A warning, if it clears the bar mostly on answers that it may have been fitted to."""
    older, labels = measured.older_hit_labels, measured.hits.labels
    if 2 * older <= labels or bar.shortfall(labels, measured.estimate.precision):
        return []
    return [
        f"{measured.pattern.label} has changed since {older} of the {labels} answers on its hits. "
        "If it was fitted to them, its precision is flattered. Answer more in `antibody review`."
    ]


def needs(measured: Measurement, bar: Bar) -> tuple[str, ...]:
    """What to label next, for the figures that are missing and for promotion."""
    if not measured.answers.hits + measured.answers.passes:
        return ()
    if measured.only_labelled_checked:
        return (
            "It has checked only labelled traces. Run `antibody scan`, so that it sees others.",
        )
    on_hits = why_refine(measured, bar) or _on_hits(measured, bar)
    return tuple(filter(None, (on_hits, _on_passes(measured))))


def why_refine(measured: Measurement, bar: Bar) -> str | None:
    """Advice to change the checker, where that will do more than further answers."""
    hits, precision = measured.hits, measured.estimate.precision
    refine = f"`antibody distill --refine {measured.pattern.id}`"
    won, lost = measured.tiebreaks
    if measured.pattern.rival and lost > won:
        return (
            f"Its runner-up was right in {lost} of the {counted(won + lost, 'answer')} on which "
            f"the two differ. Learn from those with {refine}."
        )
    is_short = precision and bar.shortfall(hits.labels, precision)
    if is_short and _answers_to_clear(hits.bad, hits.labels, bar) is None:
        return (
            "Too many of its hits are false alarms for more answers to help. "
            f"Refine the checker by hand, or with {refine}."
        )
    return None


def _on_hits(measured: Measurement, bar: Bar) -> str | None:
    hits, precision = measured.hits, measured.estimate.precision
    if not bar.shortfall(hits.labels, precision):
        return None
    more = _answers_to_clear(hits.bad, hits.labels, bar) if precision else None
    more = max(more or 0, bar.min_hit_labels - hits.labels, hits.labels_needed)
    wanted = f"{'about ' if hits.ok else ''}{counted(more, 'more answer')} on its hits"
    if more > measured.open_hits:
        left = counted(measured.open_hits, "hit") if measured.open_hits else "no hit"
        return f"It needs {wanted}, with {left} left to ask about. Import more traces."
    goal = "to meet the bar" if measured.pattern.watching else "before it can be promoted"
    return f"It needs {wanted} {goal}."


def _answers_to_clear(real: int, labels: int, bar: Bar) -> int | None:
    """How many more answers would clear the bar, if they came out like those so far."""
    # Leaning a little to the checker's side, so that one early false alarm does not condemn it.
    share = (real + 1) / (labels + 1)
    if share <= bar.min_precision:
        return None
    for more in range(1, _MOST_WORTH_ASKING):
        if proportion(real + round(more * share), labels + more).low >= bar.min_precision:
            return more
    return None


def _on_passes(measured: Measurement) -> str | None:
    more = measured.passes.labels_needed
    if not more:
        return None
    wanted = f"{counted(more, 'more spot check')} of traces that it passed, to tell what it misses"
    return f"It needs {wanted}." + (" Import more traces." if more > measured.open_passes else "")
