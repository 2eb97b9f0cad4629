"""The sentences of `report` and `compare`, in any form. They hold raw text: escape them."""

import math
from collections.abc import Callable, Sequence

from antibody.analysis.compare import ChangedTask, PatternChange, RunComparison
from antibody.analysis.report import PatternRate, RateReport
from antibody.analysis.runs import Count
from antibody.analysis.segments import Failing, Failures, Segment
from antibody.calibrate.advice import percent, with_range
from antibody.core.text import counted, listed, one_line
from antibody.core.trace import compact_json
from antibody.scan.report import CLEAN, NO_ACTIVE_PATTERN
from antibody.stats.intervals import Interval


def report_headline(report: RateReport, noun: str = "trace") -> str:
    traces = counted(report.traces, noun)
    if not report.patterns:
        return f"{traces}. {NO_ACTIVE_PATTERN}"
    partial = report.problems or any(each.gaps for each in report.patterns)
    if not report.affected:
        if partial:
            return f"Could not check everything in {traces}. What was checked has no known mistake."
        return f"No known mistake was found in {traces}."
    share = percent(report.affected / report.traces)
    said = f"{report.affected:,} of {traces} ({share}) had a known mistake."
    if any(each.status == "calibrating" and each.standing for each in report.patterns):
        said += " That counts patterns that are still calibrating, so some may be false alarms."
    return f"{said} Not everything could be checked, so there may be more." if partial else said


def rate(interval: Interval | None) -> str:
    return with_range(interval) if interval else "not known"


def out_of(count: Count) -> str:
    dismissed = f", {count.dismissed:,} dismissed" if count.dismissed else ""
    return f"{counted(count.hits, 'hit')} in {count.checked:,}{dismissed}"


def basis(pattern: PatternRate) -> str:
    if pattern.corrected:
        return f"corrected by labels; the raw count gives {rate(pattern.raw_rate)}"
    return "the checker's raw count"


def left_out(unchecked: int, outside: int) -> str:
    parts = {"unchecked": unchecked, "outside its scope": outside}
    return ", ".join(f"{count:,} {words}" for words, count in parts.items() if count)


def value_name(value: object) -> str:
    if value is None:
        return "(none)"
    return one_line(value if isinstance(value, str) and value.strip() else compact_json(value), 60)


def notable(segments: Sequence[Segment], most: int) -> list[Segment]:
    """All of them in order, or if they are too many, those that stand out or have most hits."""
    if len(segments) <= most:
        return list(segments)
    return sorted(segments, key=lambda each: (not each.stands_out, -each.standing))[:most]


def unlisted(pattern: PatternRate, shown: int, key: str) -> str:
    more = len(pattern.segments) - shown + (pattern.remainder.values if pattern.remainder else 0)
    return f"and {counted(more, 'more value')} of {key}" if more else ""


def failing(some: Failing) -> str:
    return f"{some.failed:,} of {some.runs:,}"


def failures(outcome: Failures) -> str:
    said = (
        f"{outcome.failed:,} of {counted(outcome.runs, 'run')} failed ({outcome.failure}). "
        f"No pattern explains {outcome.unexplained:,} of those."
    )
    if outcome.undecided:
        said += f" Another {outcome.undecided:,} could not be fully checked."
    if outcome.missing:
        said += f" Left out: {counted(outcome.missing, 'run')} with no {outcome.key}."
    return said


def waiting(report: RateReport) -> str:
    return f"No pattern explains {counted(report.undistilled, 'flag')} yet."


def comparison_headline(comparison: RunComparison) -> str:
    patterns = comparison.patterns
    if worse := [each.label for each in patterns if each.fails]:
        named = listed(worse) if len(worse) <= 3 else counted(len(worse), "watching pattern")
        return f"Worse than before: {named}."
    if comparison.exit_code != CLEAN:
        return "Could not check everything, so this is not a pass."
    if not patterns:
        return NO_ACTIVE_PATTERN
    changes = [each.change for each in patterns]
    kinds = (each for each in ("worse", "better", "unclear") if each in changes)
    tally = ", ".join(f"{sum(each == kind for each in changes)} {kind}" for kind in kinds)
    if not any(each.status == "watching" for each in patterns):
        return f"No pattern is watching yet, so none could fail this run. In all: {tally}."
    return f"No watching pattern is clearly worse. In all: {tally}."


def sides(comparison: RunComparison) -> str:
    before, after = (
        f"{one_line(each.name)} ({counted(each.runs, 'run')})"
        for each in (comparison.before, comparison.after)
    )
    said = f"From {before} to {after}"
    if comparison.where:
        said += f", where {listed(comparison.where)}"
    if pair := comparison.pair:
        said += f", paired by {pair.key} over {counted(pair.tasks, 'task')}"
    return f"{said}."


def side_rate(count: Count) -> str:
    if not count.rate:
        return "nothing checked"
    dismissed = f", and {count.dismissed:,} dismissed" if count.dismissed else ""
    return f"{percent(count.rate.value)} ({count.standing:,} of {count.checked:,}{dismissed})"


def points(difference: Interval | None) -> str:
    """Rounded outwards, but never onto 0 or across it, which would contradict the verdict."""
    if difference is None:
        return "not compared"
    ends = (difference.value, round), (difference.low, math.floor), (difference.high, math.ceil)
    return "{} points ({} to {})".format(*(_signed(*each) for each in ends))


def _signed(share: float, rounded: Callable[[float], int]) -> str:
    if tenths := rounded(round(share * 1000, 6)):
        return f"{tenths / 10:+.1f}"
    return f"{share * 100:+.4f}".rstrip("0") if share else "0"


def task_names(tasks: Sequence[ChangedTask], most: int = 10) -> str:
    more = f" and {len(tasks) - most:,} more" if len(tasks) > most else ""
    return ", ".join(value_name(each.value) for each in tasks[:most]) + more


def task_lines(pattern: PatternChange) -> list[str]:
    kinds = {"Newly broke": pattern.broke, "Fixed": pattern.fixed}
    return [
        f"{words} in {counted(len(tasks), 'task')}: {task_names(tasks)}"
        for words, tasks in kinds.items()
        if tasks
    ]


def gap_lines(pattern: PatternChange) -> list[str]:
    return [
        f"{counted(gap.count, 'trace')} unchecked {when}: {one_line(gap.cause, 500)}"
        for when, side in (("before", pattern.before), ("after", pattern.after))
        for gap in side.gaps[:3]
    ]
