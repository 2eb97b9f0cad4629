"""Checking stored traces a chunk at a time: here, in worker processes, or on a Dask cluster."""

import os
import pickle
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from itertools import repeat
from typing import Self

from antibody.core.errors import AntibodyError
from antibody.core.outcome import Subject
from antibody.core.pattern import Pattern
from antibody.core.trace import Trace, TraceRef
from antibody.engine.engine import Engine, Notable
from antibody.workspace.processes import process_pool, usable_cores
from antibody.workspace.trace_files import decode_trace
from antibody.workspace.trace_reads import UNSTAMPED
from antibody.workspace.traces import TraceStore
from antibody.workspace.workspace import Workspace

CHUNK_TRACES = 500
_BATCH_BYTES = 32 * 1024  # Little enough to stay in the processor's cache.
_CHUNKS_WHILE_WORKERS_START = 20


@dataclass(frozen=True)
class Chunk:
    ids: Sequence[str]
    files: Sequence[bytes] | None = None  # For a worker that cannot read the store.


@dataclass(frozen=True)
class Plan:
    """All that a worker needs to build the same engine. It goes with every chunk, so is packed."""

    packed: bytes
    token: str = field(default_factory=lambda: os.urandom(8).hex())

    @classmethod
    def of(cls, workspace: Workspace, patterns: list[Pattern]) -> Self:
        return cls(pickle.dumps((workspace.root, workspace.config, patterns)))

    def engine(self) -> Engine:
        root, config, patterns = pickle.loads(self.packed)
        return Engine(Workspace(root, config), patterns)


@dataclass
class Checked:
    count: int
    stamps: list[int] = field(default_factory=list)
    outside: dict[int, list[str]] = field(default_factory=dict)  # Of each pattern's `applies_to`.
    notable: list[tuple[TraceRef, Notable]] = field(default_factory=list)
    damaged: dict[str, str] = field(default_factory=dict)
    superseded_by: dict[str, str] = field(default_factory=dict)
    drafts: list[str] = field(default_factory=list)
    unanswered: list[str] = field(default_factory=list)


def check_chunk(engine: Engine, chunk: Chunk) -> Checked:
    checked = Checked(len(chunk.ids))
    for traces in _read_in_batches(engine.workspace.traces, chunk, checked):
        checked.superseded_by |= {t.id: t.superseded_by for t in traces if t.superseded_by}
        checked.drafts += [each.id for each in traces if each.draft]
        checked.unanswered += [each.id for each in traces if not each.has_reply]
        for position, notable in engine.check_many(list(map(Subject.stored, traces))).items():
            trace = traces[position]
            for index, outcome in notable.items():
                if not outcome.applies:
                    checked.outside.setdefault(index, []).append(trace.id)
            if notable := {index: each for index, each in notable.items() if not each.passed}:
                checked.notable.append((trace.ref, notable))
    return checked


def _read_in_batches(store: TraceStore, chunk: Chunk, checked: Checked) -> Iterator[list[Trace]]:
    """Notes each file's stamp, and the damaged ones, in `checked`."""
    files = zip(repeat(UNSTAMPED), chunk.files) if chunk.files else store.read_many(chunk.ids)
    batch: list[Trace] = []
    size = 0
    for identifier, (stamp, data) in zip(chunk.ids, files, strict=True):
        try:
            data = store.read_bytes(identifier) if data is None else data
            batch.append(decode_trace(identifier, data))
        except AntibodyError as error:
            checked.damaged[identifier] = str(error)
            checked.stamps.append(UNSTAMPED)  # So that it is tried again next time.
            continue
        checked.stamps.append(stamp)
        if (size := size + len(data)) >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch


def chunks_of(ids: Sequence[str]) -> Iterator[Chunk]:
    for start in range(0, len(ids), CHUNK_TRACES):
        yield Chunk(ids[start : start + CHUNK_TRACES])


def in_processes(
    plan: Plan, chunks: Iterable[Chunk], *, may_fork: bool = False
) -> Iterator[Checked]:
    """This process is one of them: it takes a chunk whenever the others have enough to do."""
    workers = max(1, usable_cores() - 1)
    sent: list[Future[Checked]] = []

    def share_out(chunk: Chunk) -> Future[Checked]:
        sent[:] = [each for each in sent if not each.done()]
        if len(sent) < 3 * workers:
            sent.append(pool.submit(work, plan, chunk))
            return sent[-1]
        here: Future[Checked] = Future()
        here.set_result(work(plan, chunk))
        return here

    with process_pool(workers, may_fork=may_fork) as pool:
        yield from in_order(share_out, chunks, 3 * workers + _CHUNKS_WHILE_WORKERS_START)


def in_order(
    submit: Callable[[Chunk], Future[Checked]], chunks: Iterable[Chunk], ahead: int
) -> Iterator[Checked]:
    """Keep only so many chunks under way, so that memory does not grow with the store."""
    pending: deque[Future[Checked]] = deque()
    for chunk in chunks:
        pending.append(submit(chunk))
        if len(pending) >= ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


_engines: dict[str, Engine] = {}
_engines_lock = threading.Lock()


def work(plan: Plan, chunk: Chunk) -> Checked:
    """What a worker runs. It builds the plan's engine once."""
    with _engines_lock:
        if plan.token not in _engines:
            _engines.clear()  # A cluster's workers outlive the scan.
            _engines[plan.token] = plan.engine()
        engine = _engines[plan.token]
    return check_chunk(engine, chunk)
