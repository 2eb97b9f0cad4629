"""Running a scan."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from antibody.calibrate import scores
from antibody.calibrate.advice import Bar
from antibody.core.errors import AntibodyError
from antibody.core.intake import Intake
from antibody.core.pattern import Pattern
from antibody.core.progress import Progress, no_progress
from antibody.core.spending import CallMode, Spending
from antibody.core.text import counted
from antibody.core.trace import Trace
from antibody.engine.results import Sweep
from antibody.engine.sweep import sweep_fresh
from antibody.index.selection import Selection, Selector
from antibody.index.snapshot import Snapshot
from antibody.scan.report import NO_ACTIVE_PATTERN, Cost, ScanReport
from antibody.scan.reporting import build_report, without_replies
from antibody.workspace.scans import PatternCount, ScanSummary, recent_scans, save_scan
from antibody.workspace.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class ScanRequest:
    paths: Sequence[str] = ()  # With neither these nor `traces`, the store is scanned.
    traces: Iterable[Trace] | None = None
    format: str | None = None
    map: Sequence[str] = ()
    skip_bad: bool = False  # Records and files that cannot be read do not fail the scan.
    only: Sequence[str] = ()
    include_known: bool = False
    selection: Selection = field(default_factory=Selection)
    dask: str | None = None
    parallel: bool = False
    remember: bool = True  # Import what is fresh, and save the counts for the next scan.

    @property
    def is_fresh(self) -> bool:
        return bool(self.paths) or self.traces is not None


def scan(
    workspace: Workspace,
    request: ScanRequest,
    spending: Spending | None = None,
    progress: Progress = no_progress,
) -> ScanReport:
    if (request.format or request.map) and not request.paths:
        raise AntibodyError("--format and --map describe logs. Name them: `antibody scan PATH`.")
    spending = spending or Spending()
    dry_run = spending.mode is CallMode.ESTIMATE
    snapshot = Snapshot.take(workspace)
    registry = snapshot.patterns
    patterns = registry.chosen(request.only)
    selection = request.selection
    selector = Selector(selection, snapshot)
    problems, warnings = list(registry.problems), list(registry.warnings)

    intake = None
    if request.is_fresh:
        found, intake = _fresh(
            workspace, request, patterns, selector, spending, progress, problems, warnings
        )
    else:
        found = _stored(workspace, request, patterns, selector, spending, progress)
        # A small shard may by chance hold only those who hung up.
        is_all = len(found.unanswered) >= selector.population
        problems += _without_replies(found) if is_all or not selection.shard else []
    if not patterns:
        problems += workspace.hidden_patterns()
    elif selector.offered and selection.is_filtered and not selector.population:
        problems.append(f"None of {counted(selector.offered, 'trace')} fits the filters.")
    elif not selector.population:
        problems.append(
            "There are no traces to check. Name your logs (`antibody scan PATH`), or import them."
        )

    report = build_report(
        found,
        snapshot.judgments,
        spending,
        known_gates=request.is_fresh or request.include_known,
        problems=problems,
        warnings=[*warnings, *selector.warnings, *map(str, snapshot.bad_lines)],
    )
    report.input = intake
    report.shard, report.sample = selector.shard, selection.sample
    if not patterns:
        report.traces, report.empty = 0, NO_ACTIVE_PATTERN
    elif dry_run:
        _keep_estimate_only(report)
    else:
        a_part = selection.is_filtered or selection.shard
        whole_store = not (request.is_fresh or selection.sample or a_part)
        _add_standing(snapshot, report, found, whole_store)
        if request.remember and not a_part:  # A part's counts would only distort the trend.
            _compare_and_save(workspace, report, patterns)
    return report


def _stored(
    workspace: Workspace,
    request: ScanRequest,
    patterns: list[Pattern],
    selector: Selector,
    spending: Spending,
    progress: Progress,
) -> Sweep:
    if not patterns:
        return Sweep([])
    from antibody.index.store import Index

    with Index(workspace, progress, parallel=request.parallel, dask=request.dask) as index:
        found = index.sweep(patterns, selector.stored(index), spending)
        found.damaged |= index.listing.misnamed
    return found


def _without_replies(found: Sweep) -> list[str]:
    sent = set(found.ids) - found.drafts if found.unanswered else set()
    patterns = [each.pattern for each in found.results]
    return without_replies(patterns, len(sent & found.unanswered), len(sent))


def _fresh(
    workspace: Workspace,
    request: ScanRequest,
    patterns: list[Pattern],
    selector: Selector,
    spending: Spending,
    progress: Progress,
    problems: list[str],
    warnings: list[str],
) -> tuple[Sweep, Intake | None]:
    from antibody.logs.reading import ReadOptions
    from antibody.scan.fresh import FreshLogs

    if request.dask:
        raise AntibodyError("--dask scans the store. Import the logs first, and name no path.")
    store = request.remember and spending.mode is not CallMode.ESTIMATE
    logs = FreshLogs(workspace, store=store, skip_bad=request.skip_bad)
    options = ReadOptions.for_workspace(workspace, request.format, request.map)
    given = (
        logs.read(request.paths, options, patterns) if request.traces is None else request.traces
    )
    traces = logs.imported(selector.fresh(given), parallel=request.parallel)
    found = sweep_fresh(workspace, patterns, traces, spending=spending, progress=progress)
    logs.drop_superseded(found)
    problems += logs.problems
    warnings += logs.warnings
    return found, logs.intake


def _keep_estimate_only(report: ScanReport) -> None:
    report.estimate, report.usage = report.usage, Cost()
    report.results, report.skipped, report.skipped_results, report.suggested = [], [], [], 0
    report.settle()


def _add_standing(snapshot: Snapshot, report: ScanReport, found: Sweep, whole_store: bool) -> None:
    """How far each checker can be trusted. Only the whole store can give a corrected rate."""
    if not whole_store:
        bar = Bar.of(snapshot.workspace)
        report.warnings += [
            line for each in found.results for line in scores.warnings(each.pattern, bar)
        ]
        return
    by_ref = scores.standings(snapshot, found)
    reports = {(each.id, each.uid): each for each in report.patterns}
    for pattern in (result.pattern for result in found.results):
        reports[pattern.id, pattern.uid].rate = by_ref[pattern.ref].rate
        report.warnings += by_ref[pattern.ref].warnings


def _compare_and_save(workspace: Workspace, report: ScanReport, patterns: list[Pattern]) -> None:
    if not report.traces:
        return
    earlier = list(recent_scans(workspace))
    by_identity = {(pattern.id, pattern.uid): pattern for pattern in patterns}
    counts = []
    for result in report.results:
        pattern = by_identity[result.id, result.uid]
        for summary in earlier:
            # A scan that left traces unchecked counted too few, and would show a false rise.
            if (previous := summary.of(pattern)) and not previous.errors:
                result.previous_hits = previous.count
                result.previous_traces = summary.traces - previous.outside
                break
        counts.append(
            PatternCount(
                id=result.id,
                uid=result.uid,
                hits=result.traces_hit,
                errors=result.errors,
                outside=result.outside,
            )
        )
    try:
        save_scan(workspace, ScanSummary(report.at, report.traces, counts))
    except OSError as error:
        report.warnings.append(f"This scan's counts were not saved ({error.strerror}).")
