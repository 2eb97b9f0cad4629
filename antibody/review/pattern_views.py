"""A pattern as the page shows it."""

from collections.abc import Iterable

from msgspec import Struct

from antibody.calibrate.assess import assess
from antibody.calibrate.measure import Measurement
from antibody.calibrate.report import Report
from antibody.checkers.table import checker_type, describe
from antibody.core.outcome import Finding
from antibody.core.pattern import Pattern
from antibody.core.spending import CallMode, Spending
from antibody.core.verdict import Label
from antibody.engine.engine import Engine
from antibody.index.snapshot import Snapshot
from antibody.review.views import PatternTag
from antibody.workspace.scans import ScanSummary

_CONTEXT = 80


class TrendPoint(Struct, frozen=True):
    at: str
    hits: int
    checked: int


class PatternView(Struct, frozen=True):
    pattern: PatternTag
    type: str
    sentence: str  # When its checker hits.
    runner_up: str | None  # The same for another that fitted its flags as well.
    path: str  # From the folder that holds the workspace.
    report: Report
    trend: tuple[TrendPoint, ...]  # Oldest first.
    complete: bool  # False while the checker has yet to see some traces.
    hindrance: str | None  # Why it cannot run on this machine.
    remote: bool  # It may ask a model or a service, which review never does.
    uses_prompt: bool
    refinable: bool


class Match(Struct, frozen=True):
    """A hit in a list. A rule's match is often two words, which say nothing by themselves."""

    trace: str
    finding: Finding
    before: str  # A little of the message on each side of the quote.
    after: str
    reason: str  # Empty where it would only repeat the checker.
    label: Label | None


def pattern_view(
    snapshot: Snapshot, measured: Measurement, scans: Iterable[ScanSummary], complete: bool
) -> PatternView:
    pattern, workspace = measured.pattern, snapshot.workspace
    trend = (
        TrendPoint(scan.at, result.count, checked)
        for scan in scans
        if (result := scan.of(pattern))
        and (checked := scan.traces - result.errors - result.outside) > 0
    )
    path = pattern.path or workspace.registry.path_for(pattern)
    kind, hindrance = checker_type(pattern), None
    if measured.answers.unchecked or not measured.answers.hits + measured.answers.passes:
        with Engine(workspace, [pattern], Spending(mode=CallMode.CACHED)) as engine:
            hindrance = engine.hindrance(0)
    return PatternView(
        pattern=PatternTag.of(pattern),
        type=pattern.checker_type,
        sentence=describe(pattern),
        runner_up=describe(pattern.rival) if pattern.rival else None,
        path=path.relative_to(workspace.root.parent).as_posix(),
        report=assess(workspace, measured, snapshot.judgments),
        trend=tuple(sorted(trend, key=lambda point: point.at)),
        complete=complete,
        hindrance=hindrance,
        remote=not kind.runs_here,
        uses_prompt=kind.uses_prompt,
        refinable=kind.learner is not None and not kind.uses_prompt,
    )


def in_context(
    snapshot: Snapshot, pattern: Pattern, trace_id: str, found: Finding, label: Label | None
) -> Match:
    trace = snapshot.readable(trace_id)
    text = trace.messages[found.line - 1].content if trace else ""
    return Match(
        trace=trace_id,
        finding=found,
        before=text[max(0, found.start - _CONTEXT) : found.start],
        after=text[found.end : found.end + _CONTEXT],
        reason=found.reason if checker_type(pattern).explains_hits else "",
        label=label,
    )
