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
from antibody.engine.engine import Engine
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
    parallel: bool = False,
    dask: str | None = None,
    progress: Progress = no_progress,
) -> Sweep:
    """Check stored traces (by default all), keeping each pattern's first finding in each.

    `parallel` starts worker processes for a large store. That needs a main module that is safe
    to import, so it is for the command line. `dask` is a scheduler's address.
    """
    ids = workspace.traces.ids() if ids is None else ids
    with Engine(workspace, patterns, spending) as engine:
        found = Sweep([PatternResult(pattern) for pattern in patterns])
        superseded: set[str] = set()
        passes = _local_passes(engine, ids, parallel, dask)
        total, done = len(ids) * (len(passes) + bool(engine.remote)), 0
        for indexes, chunks in passes:
            for checked in chunks:
                superseded |= _absorb(workspace, found, indexes, checked)
                progress(done := done + checked.count, total)
        found.ids = [each for each in ids if each not in superseded]
        if engine.remote:
            for subject, notable in engine.run(_readable(workspace, found), remote_only=True):
                for index, outcome in notable.items():
                    found.results[index].add(subject.trace.ref, outcome)
                progress(done := done + 1, total)
        _look_past_rulings(engine, found)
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
    found = Sweep([PatternResult(pattern) for pattern in patterns])
    subjects = (each if isinstance(each, Subject) else Subject(each) for each in traces)
    ids: dict[str, None] = {}
    with Engine(workspace, patterns, spending) as engine:
        for subject, notable in engine.run(subjects):
            ids[subject.trace.id] = None
            for index, outcome in notable.items():
                found.results[index].add(subject.trace.ref, outcome)
            progress(len(ids), None)
        found.ids = list(ids)
        _look_past_rulings(engine, found)
    return found


def _local_passes(
    engine: Engine, ids: Sequence[str], parallel: bool, dask: str | None
) -> list[tuple[Sequence[int], Iterator[Checked]]]:
    """Each pass over the store: the positions of its patterns, and its results."""
    workspace = engine.workspace

    def within(*reaches: Reach) -> tuple[list[int], Plan]:
        indexes = [index for index, reach in enumerate(engine.reaches) if reach in reaches]
        return indexes, Plan(
            workspace.root, workspace.config, [engine.patterns[i] for i in indexes]
        )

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
        return [(indexes, in_processes(plan, chunks_of(ids)))]
    return [(range(len(engine.patterns)), (check_chunk(engine, chunk) for chunk in chunks_of(ids)))]


def _absorb(
    workspace: Workspace, found: Sweep, indexes: Sequence[int], checked: Checked
) -> set[str]:
    """Add one chunk's results, and return the ids in it that are superseded."""
    superseded = {old for old, new in checked.superseded_by.items() if new in workspace.traces}
    found.drafts.update(checked.drafts)
    for identifier, cause in checked.damaged.items():
        _mark_damaged(found, identifier, cause)
    for trace, notable in checked.notable:
        if trace.id not in superseded:
            for position, outcome in notable.items():
                found.results[indexes[position]].add(trace, outcome)
    return superseded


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


def _look_past_rulings(engine: Engine, found: Sweep) -> None:
    """A ruling on a log's earlier self must not hide the same mistake in what was added since."""
    grown = [
        (index, hit)
        for index, result in enumerate(found.results)
        for hit in result.hits.values()
        if hit.trace.supersedes
    ]
    if not grown:
        return
    judgments = engine.workspace.verdicts.judgments()
    for index, hit in grown:
        result = found.results[index]
        while reviewed := judgments.carried_over(hit.trace, result.pattern, hit.finding.line):
            rest = Subject(engine.workspace.traces.get(hit.trace.id), first_line=reviewed + 1)
            outcome = engine.check_one(index, rest)
            if outcome.unchecked:
                result.unchecked[hit.trace.id] = outcome.unchecked
            if not outcome.findings or foremost(outcome).line <= reviewed:
                break
            hit = result.hits[hit.trace.id] = Hit(hit.trace, (hit.findings[0], foremost(outcome)))
