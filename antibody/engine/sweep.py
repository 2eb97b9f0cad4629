"""Running patterns over many traces, stored or fresh."""

from collections.abc import Iterable, Iterator, Sequence

from antibody.checkers.base import Reach
from antibody.core.errors import AntibodyError
from antibody.core.outcome import Subject, Unchecked
from antibody.core.pattern import Pattern
from antibody.core.progress import Progress, no_progress
from antibody.core.spending import Spending
from antibody.core.trace import Trace
from antibody.engine.chunks import Checked, Plan, check_chunk, chunks_of, in_processes
from antibody.engine.engine import Engine, Notable
from antibody.engine.results import Hit, PatternResult, Sweep, foremost
from antibody.workspace.processes import usable_cores
from antibody.workspace.workspace import Workspace

_FEWEST_FOR_WORKERS = 10_000  # Below this, starting them takes longer than it saves.


def sweep(
    workspace: Workspace,
    patterns: Sequence[Pattern],
    ids: Sequence[str] | None = None,
    *,
    spending: Spending | None = None,
    progress: Progress = no_progress,
) -> Sweep:
    """Check stored traces (by default all), keeping each pattern's first finding in each."""
    ids = workspace.traces.ids() if ids is None else ids
    found = sweep_files(workspace, patterns, ids, spending, progress)
    look_past_rulings(workspace, found, spending)
    return found


def sweep_files(
    workspace: Workspace,
    patterns: Sequence[Pattern],
    ids: Sequence[str],
    spending: Spending | None,
    progress: Progress,
    parallel: bool = False,
    dask: str | None = None,
) -> Sweep:
    """The part of `sweep` that no verdict can change.

    `parallel` starts worker processes for a large store. That needs a main module that is safe
    to import, so it is for the command line. `dask` is a scheduler's address.
    """
    outside: list[list[str]] = [[] for _ in patterns]
    found = _empty(patterns, outside)
    with Engine(workspace, patterns, spending) as engine:
        passes = _local_passes(engine, ids, parallel, dask)
        total, done = len(ids) * (len(passes) + bool(engine.remote)), 0
        for indexes, chunks in passes:
            for checked in chunks:
                _absorb(found, indexes, checked)
                for position, names in checked.outside.items():
                    outside[indexes[position]] += names
                if done < len(ids):
                    found.stamps += checked.stamps
                progress(done := done + checked.count, total)
        following = found.superseded_by
        found.superseded = {old for old, new in following.items() if new in workspace.traces}
        found.ids = [each for each in ids if each not in found.superseded]
        if engine.remote:
            for subject, notable in engine.run(_readable(workspace, found), remote_only=True):
                _add(found, outside, subject, notable)
                progress(done := done + 1, total)
    if found.superseded:
        found.drop(found.superseded)
    return found


def sweep_fresh(
    workspace: Workspace,
    patterns: Sequence[Pattern],
    traces: Iterable[Trace | Subject],
    *,
    spending: Spending | None = None,
    progress: Progress = no_progress,
) -> Sweep:
    """Check traces as they are given, whatever the store holds."""
    outside: list[list[str]] = [[] for _ in patterns]
    found = _empty(patterns, outside)
    subjects = (each if isinstance(each, Subject) else Subject(each) for each in traces)
    ids: dict[str, None] = {}
    with Engine(workspace, patterns, spending) as engine:
        for subject, notable in engine.run(subjects):
            ids[subject.trace.id] = None
            _add(found, outside, subject, notable)
            progress(len(ids), None)
    found.ids = list(ids)
    for result in found.results:
        # A trace may be given twice, and with other meta.
        inside = result.hits.keys() | result.unchecked.keys()
        result.outside = [each for each in dict.fromkeys(result.outside) if each not in inside]
    look_past_rulings(workspace, found, spending)
    return found


def _local_passes(
    engine: Engine, ids: Sequence[str], parallel: bool, dask: str | None
) -> list[tuple[Sequence[int], Iterator[Checked]]]:
    """Each pass over the store: the positions of its patterns, and its results."""
    workspace = engine.workspace

    def within(*reaches: Reach) -> tuple[list[int], Plan]:
        indexes = [index for index, reach in enumerate(engine.reaches) if reach in reaches]
        return indexes, Plan.of(workspace, [engine.patterns[i] for i in indexes])

    if dask:
        from antibody.engine.cluster import on_cluster

        indexes, plan = within(Reach.TRACE)
        passes: list[tuple[Sequence[int], Iterator[Checked]]] = [
            (indexes, on_cluster(dask, plan, workspace.traces, ids))
        ]
        indexes, plan = within(Reach.WORKSPACE)
        return [*passes, (indexes, in_processes(plan, chunks_of(ids)))] if indexes else passes
    if parallel and len(ids) >= _FEWEST_FOR_WORKERS and usable_cores() > 1:
        indexes, plan = within(Reach.TRACE, Reach.WORKSPACE)
        may_fork = Reach.WORKSPACE not in engine.reaches
        return [(indexes, in_processes(plan, chunks_of(ids), may_fork=may_fork))]
    return [(range(len(engine.patterns)), (check_chunk(engine, chunk) for chunk in chunks_of(ids)))]


def _empty(patterns: Sequence[Pattern], outside: list[list[str]]) -> Sweep:
    pairs = zip(patterns, outside, strict=True)
    return Sweep([PatternResult(pattern, outside=names) for pattern, names in pairs])


def _add(found: Sweep, outside: list[list[str]], subject: Subject, notable: Notable) -> None:
    for index, outcome in notable.items():
        if not outcome.applies:
            outside[index].append(subject.trace.id)
        elif not outcome.passed:
            found.results[index].add(subject.trace.ref, outcome)


def _absorb(found: Sweep, indexes: Sequence[int], checked: Checked) -> None:
    found.superseded_by |= checked.superseded_by
    found.drafts.update(checked.drafts)
    found.unanswered.update(checked.unanswered)
    for identifier, cause in checked.damaged.items():
        _mark_damaged(found, identifier, cause)
    for trace, notable in checked.notable:
        for position, outcome in notable.items():
            found.results[indexes[position]].add(trace, outcome)


def _mark_damaged(found: Sweep, identifier: str, cause: str) -> None:
    found.damaged[identifier] = cause
    for result in found.results:
        result.unchecked[identifier] = Unchecked(cause)


def _readable(workspace: Workspace, found: Sweep) -> Iterator[Subject]:
    for identifier in found.ids:
        try:
            yield Subject.stored(workspace.traces.get(identifier))
        except AntibodyError as error:
            _mark_damaged(found, identifier, str(error))


def look_past_rulings(workspace: Workspace, found: Sweep, spending: Spending | None) -> None:
    """A ruling on a log's earlier self must not hide the same mistake in what was added since."""
    grown = [(r, hit) for r in found.results for hit in r.hits.values() if hit.trace.supersedes]
    if not grown:
        return
    judgments = workspace.verdicts.judgments()
    if not any(judgments.carried_over(h.trace, r.pattern, h.finding.line) for r, h in grown):
        return
    positions = {id(result): index for index, result in enumerate(found.results)}
    with Engine(workspace, [result.pattern for result in found.results], spending) as engine:
        for result, hit in grown:
            while reviewed := judgments.carried_over(hit.trace, result.pattern, hit.finding.line):
                rest = Subject(workspace.traces.get(hit.trace.id), first_line=reviewed + 1)
                outcome = engine.check_one(positions[id(result)], rest)
                if outcome.unchecked:
                    result.unchecked[hit.trace.id] = outcome.unchecked
                if not outcome.findings or foremost(outcome).line <= reviewed:
                    break
                findings = hit.findings[0], foremost(outcome)
                hit = result.hits[hit.trace.id] = Hit(hit.trace, findings)
