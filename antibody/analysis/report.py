"""What goes wrong most, and where. Encoded as it is, the result is `report --json`."""

import json
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace

import numpy as np
from msgspec import Struct

from antibody.analysis.runs import (
    CheckedRuns,
    Count,
    Excerpt,
    Gatherer,
    LogSettings,
    Marks,
    Mask,
    RunGroups,
    RunsRequest,
    how_many,
    registry_remarks,
)
from antibody.analysis.segments import (
    Beside,
    Failures,
    Remainder,
    RunOutcomes,
    Segment,
    Segmenter,
    outcome_key,
)
from antibody.core.clock import unique_timestamp
from antibody.core.errors import AntibodyError
from antibody.core.intake import Intake
from antibody.core.pattern import Status
from antibody.core.progress import Progress, no_progress
from antibody.core.spending import CallMode, Spending
from antibody.core.text import counted
from antibody.index.selection import Selection
from antibody.index.snapshot import Snapshot
from antibody.scan.redaction import place_only, redacted_gaps
from antibody.scan.report import CLEAN, COULD_NOT_CHECK, Cost, Gap
from antibody.scan.reporting import cost_of
from antibody.stats.intervals import Interval
from antibody.workspace.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class ReportRequest(RunsRequest):
    paths: Sequence[str] = ()  # With none, the store.
    logs: LogSettings = field(default_factory=LogSettings)
    selection: Selection = field(default_factory=Selection)
    by: str | None = None
    against: str | None = None  # A key, or the condition under which a run has failed.

    @property
    def keys(self) -> list[str]:
        return [*dict.fromkeys(filter(None, [self.by, self.against and outcome_key(self.against)]))]


class PatternRate(Count, kw_only=True):
    id: str
    ref: str
    name: str
    status: Status
    description: str
    corrected: bool  # Whether `rate` allows for the checker's own mistakes, by people's labels.
    raw_rate: Interval | None  # The checker's count, as in the segments.
    unchecked: int
    gaps: list[Gap]
    outside: int  # Of its `applies_to`.
    examples: list[Excerpt]
    segments: list[Segment]
    remainder: Remainder | None = None
    against: Beside | None = None

    @property
    def label(self) -> str:
        return f"{self.id} {self.name}"


class RateReport(Struct, kw_only=True, rename="camel"):
    at: str
    paths: list[str] = []
    where: list[str] = []
    traces: int = 0
    affected: int = 0  # Traces with a hit that stands.
    patterns: list[PatternRate] = []
    by: str | None = None
    against: Failures | None = None
    undistilled: int = 0  # Flags on these traces that no pattern explains.
    input: Intake | None = None
    usage: Cost = Cost()
    problems: list[str] = []
    warnings: list[str] = []
    exit_code: int = COULD_NOT_CHECK

    def drop_quotes(self) -> None:
        """A description is often made of reviewers' notes, which repeat what they read."""
        for each in self.patterns:
            each.examples, each.description, each.gaps = [], "", redacted_gaps(each.gaps)
        labels = [each.label for each in self.patterns]
        self.problems = place_only(self.problems, labels)
        self.warnings = place_only(self.warnings, labels)


def report(
    workspace: Workspace,
    request: ReportRequest,
    spending: Spending | None = None,
    progress: Progress = no_progress,
) -> RateReport:
    """Without `spending`, no model or service is called."""
    snapshot, spending = Snapshot.take(workspace), spending or Spending(CallMode.CACHED)
    runs = _gather(snapshot, request, spending, progress)
    problems, warnings = registry_remarks(snapshot)
    problems, warnings = problems + runs.problems, warnings + runs.warnings + spending.notices
    if not runs.ids:
        problems.append(
            "No trace fits the filters."
            if request.selection.is_filtered
            else "There are no traces to report on. Name your logs, or import them."
        )
    if runs.repeats and request.keys:
        warnings.append(
            f"Left out {counted(runs.repeats, 'run')} with the very words of an earlier one. "
            "A conversation counts once, with its first meta."
        )
    rows = [_row(marks) for marks in runs.marks]
    found = RateReport(
        at=unique_timestamp(),
        paths=list(request.paths),
        where=request.selection.described,
        traces=len(runs.ids),
        affected=how_many(np.any([each.hit for each in runs.marks], axis=0)),
        by=request.by,
        undistilled=_waiting_flags(snapshot, runs),
        input=runs.intake,
        usage=cost_of(spending.usage),
        problems=problems,
        warnings=warnings,
    )
    if request.by:
        segmenter = Segmenter(request.by, runs.values[request.by], runs.marks)
        for row, marks in zip(rows, runs.marks, strict=True):
            row.segments, row.remainder = segmenter.of(marks)
    if request.against:
        outcomes = RunOutcomes(request.against, runs.values[outcome_key(request.against)])
        found.against = outcomes.summary(runs.marks, _labelled(snapshot, runs))
        found.warnings += outcomes.warnings
        for row, marks in zip(rows, runs.marks, strict=True):
            row.against = outcomes.beside(marks)
    found.patterns = sorted(rows, key=lambda each: (-each.standing, each.checked, each.id))
    incomplete = any(each.gaps and each.status == "watching" for each in rows)
    found.exit_code = COULD_NOT_CHECK if problems or incomplete else CLEAN
    return found


def counted_traces(
    workspace: Workspace,
    request: ReportRequest,
    pattern: str | None,
    *,
    without: bool = False,
    value: str | None = None,
) -> list[str]:
    """The traces behind one figure of a report: a pattern's, or else the unexplained failures.

    `value` is a segment's, as JSON. With `request.against`, only failures are kept.
    """
    snapshot = Snapshot.take(workspace)
    asked = replace(request, only=[pattern]) if pattern else request
    runs = _gather(snapshot, asked, None, no_progress)
    kept = np.ones(len(runs.ids), bool)
    if pattern:
        marks = runs.marks[0]
        kept = marks.checked & ~marks.hit if without else marks.hit
    if request.against:
        outcomes = RunOutcomes(request.against, runs.values[outcome_key(request.against)])
        labelled = _labelled(snapshot, runs)
        kept = kept & (outcomes.failed if pattern else outcomes.left_over(runs.marks, labelled)[0])
    if request.by and value is not None:
        try:
            wanted = json.loads(value)
        except (ValueError, RecursionError):
            raise AntibodyError(f"The segment {value[:60]!r} must be written as JSON.") from None
        groups = RunGroups(request.by, [*runs.values[request.by], wanted])
        within = groups.rows[groups.groups == groups.groups[-1]]
        kept = kept & np.isin(np.arange(len(kept)), within)
    return [runs.ids[at] for at in np.flatnonzero(kept).tolist()]


def _gather(
    snapshot: Snapshot, request: ReportRequest, spending: Spending | None, progress: Progress
) -> CheckedRuns:
    if (request.logs.format or request.logs.map) and not request.paths:
        raise AntibodyError("--format and --map describe logs. Name them: `antibody report PATH`.")
    with closing(Gatherer(snapshot, request, spending, progress)) as gatherer:
        if request.paths:
            return gatherer.fresh(request.paths, request.selection, request.logs, repeats=False)
        return gatherer.stored(request.selection)


def _row(marks: Marks) -> PatternRate:
    pattern, count = marks.pattern, marks.count()
    return PatternRate(
        id=pattern.id,
        ref=pattern.ref,
        name=pattern.name,
        status=pattern.status,
        description=pattern.summary,
        hits=count.hits,
        dismissed=count.dismissed,
        checked=count.checked,
        rate=marks.corrected or count.rate,
        corrected=marks.corrected is not None,
        raw_rate=count.rate,
        unchecked=how_many(marks.unchecked),
        gaps=marks.gaps,
        outside=how_many(marks.outside),
        examples=marks.examples,
        segments=[],
    )


def _waiting_flags(snapshot: Snapshot, runs: CheckedRuns) -> int:
    ids = set(runs.ids) if snapshot.waiting else set()
    current = (snapshot.current(flag.trace) for flag in snapshot.waiting)
    return sum(ref.id in ids for ref in current if ref)


def _labelled(snapshot: Snapshot, runs: CheckedRuns) -> Mask:
    """The runs in which a person found one of these patterns, whatever its checker says."""
    names = {name for each in runs.marks for name in snapshot.having(each.pattern, "bad")}
    return np.array([each in names for each in runs.ids], bool)
