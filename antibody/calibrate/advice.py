"""The figures in plain words: what they mean, what to label next, and whether to promote."""

import math
from typing import Annotated

from msgspec import Meta, Struct

from antibody.calibrate.measure import Measurement
from antibody.calibrate.report import Suggestion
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
                f"its precision could be as low as {math.floor(precision.low * 100)}%, "
                f"and the bar is {percent(self.min_precision)}"
            )
        return None


def percent(share: float) -> str:
    """Never 0% or 100% unless it is exactly that."""
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{share:.1%}" if 0 < share < 0.0095 or 0.99 < share < 1 else f"{share:.0%}"


def with_range(interval: Interval) -> str:
    return f"{percent(interval.value)} ({percent(interval.low)} to {percent(interval.high)})"


def summary(measured: Measurement) -> str:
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


def suggestion(measured: Measurement, bar: Bar) -> Suggestion:
    precision, labels = measured.estimate.precision, measured.hits.labels
    shortfall = bar.shortfall(labels, precision)
    if shortfall or precision is None:
        return Suggestion("calibrating", shortfall or "")
    why = f"its precision is at least {math.floor(precision.low * 100)}%, from {labels} answers"
    return Suggestion("watching", why)


def needs(measured: Measurement, bar: Bar) -> tuple[str, ...]:
    """What to label next, for the figures that are missing and for promotion."""
    if not measured.answers.hits + measured.answers.passes:
        return ()
    if measured.only_labelled_checked:
        return (
            "It has checked only labelled traces. Run `antibody scan`, so that it sees others.",
        )
    return tuple(filter(None, (_on_hits(measured, bar), _on_passes(measured))))


def _on_hits(measured: Measurement, bar: Bar) -> str | None:
    hits, precision = measured.hits, measured.estimate.precision
    if not bar.shortfall(hits.labels, precision):
        return None
    more = _answers_to_clear(hits.bad, hits.labels, bar) if precision else None
    if precision and more is None:
        return "Too many of its hits are false alarms for more answers to help. Refine the checker."
    more = max(more or 0, bar.min_hit_labels - hits.labels, hits.labels_needed)
    wanted = f"{'about ' if hits.ok else ''}{counted(more, 'more answer')} on its hits"
    if more > measured.open_hits:
        left = counted(measured.open_hits, "hit") if measured.open_hits else "no hit"
        return f"It needs {wanted}, with {left} left to ask about. Import more traces."
    return f"It needs {wanted} before it can be promoted."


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
