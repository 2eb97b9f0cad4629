"""Adding traces: recognising those seen before, merging their meta, and linking grown logs."""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import chain, islice, takewhile
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import msgpack, structs

from antibody.core.errors import AntibodyError
from antibody.core.trace import Earlier, Trace, shared_messages, trace_key
from antibody.workspace.catalog import Entries, thread_of
from antibody.workspace.files import FileStamp, file_stamp, locked, write_atomic
from antibody.workspace.folders import Folders
from antibody.workspace.new_files import create_files
from antibody.workspace.processes import in_a_second_process
from antibody.workspace.trace_files import GrowingFile, decode_fields, decode_trace, encode_trace

if TYPE_CHECKING:
    from antibody.workspace.traces import TraceStore
from antibody.workspace.verdicts import VerdictLog

_MOST_TURNS_REMEMBERED = 64
_BATCH_TRACES = 1000
_BATCH_BYTES = 1536 * 1024  # `scan PATH` holds the traces of several batches while they are stored.
_BATCHES_BEFORE_A_SECOND_PROCESS = 2

# By the file's stamp, so that an edit is noticed, and so that every Workspace can share it.
_last_turns: OrderedDict[FileStamp, tuple[Trace, GrowingFile]] = OrderedDict()


class Stored(msgspec.Struct, frozen=True, array_like=True, gc=False):
    id: str  # For a re-export, the id under which it was first stored.
    added: bool
    superseded: int = 0  # How many shorter versions this one has just replaced.
    problem: str | None = None  # Set if the trace could not be stored.


class _Incoming(msgspec.Struct, array_like=True, gc=False):
    id: str
    key: str
    thread: str | None
    body: memoryview  # In the worker, of the memory that it shares.
    source: str


def write_stream(store: "TraceStore", traces: Iterable[Trace], parallel: bool) -> Iterator[Stored]:
    batches = _batches(traces)
    for batch in islice(batches, _BATCHES_BEFORE_A_SECOND_PROCESS if parallel else None):
        yield from _write_batch(store, batch)
    if (first := next(batches, None)) is None:
        return
    write = partial(_write_in_worker, type(store), store.folders)
    store.catalog.close()
    parcels = map(msgpack.encode, chain([first], batches))
    for results in in_a_second_process(write, parcels, _BATCH_BYTES + _BATCH_BYTES // 8):
        yield from _decode_results(results)


def write_turn(store: "TraceStore", trace: Trace) -> Stored | None:
    """None unless it is new, and opens with exactly its conversation's last trace."""
    if (thread := thread_of(trace)) is None:
        return None

    def replace_last(entries: Entries) -> Stored | None:
        entries.expect(1)
        endings = [_as_written(store, each) for each in entries.endings(thread)]
        opened = [(each, file) for each, file in endings if each and _opens(each, trace)]
        if len(opened) != 1 or entries.find([trace.key]) or store.occupies(trace.id):
            return None
        [(last, file)] = opened
        if any(e and len(e.messages) > len(trace.messages) for e, _ in endings):
            return None  # Out of order: a longer version may be there already.
        earlier = (*last.supersedes, Earlier(last.id, last.ref.key, len(last.messages)))
        # The longer one first: killed in between, both are still scanned.
        longer = structs.replace(trace, supersedes=earlier)
        write_atomic(path := store.path(trace.id), file.pieces(longer), sync=False)
        _last_turns[file_stamp(path)] = longer, file
        if len(_last_turns) > _MOST_TURNS_REMEMBERED:
            _last_turns.popitem(last=False)
        if VerdictLog(store.folders).mentions(last.id, last.ref.key):
            _amend(store, last.id, superseded_by=trace.id)
        else:
            store.stubs.write(last, trace.id)
            store.path(last.id).unlink()
        entries.add([(trace.key, trace.id)])
        entries.add_sources([trace.source])
        entries.drop_ending(thread, last.id)
        entries.add_ending(thread, trace.id)
        return Stored(trace.id, added=True, superseded=1)

    store.folders.traces()
    with locked(store.folders.lock_file("traces")):
        return store.catalog.run(replace_last, writes_traces=True)


def _as_written(store: "TraceStore", identifier: str) -> tuple[Trace | None, GrowingFile]:
    remembered = _last_turns.pop(file_stamp(store.path(identifier)), None)
    return remembered or (_readable(store, identifier), GrowingFile())


def _opens(shorter: Trace, longer: Trace) -> bool:
    size = len(shorter.messages)
    return size < len(longer.messages) and longer.messages[:size] == shorter.messages


def _batches(traces: Iterable[Trace]) -> Iterator[list[_Incoming]]:
    batch: list[_Incoming] = []
    size = 0
    for trace in traces:
        body = memoryview(encode_trace(trace))
        batch.append(
            _Incoming(trace.id, trace.key or trace.ref.key, thread_of(trace), body, trace.source)
        )
        size += len(body)
        if len(batch) >= _BATCH_TRACES or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


@cache
def _worker_store(kind: "Callable[[Folders], TraceStore]", folders: Folders) -> "TraceStore":
    return kind(folders)


_decode_batch = msgpack.Decoder(list[_Incoming]).decode
_decode_results = msgpack.Decoder(list[Stored]).decode


def _write_in_worker(
    kind: "Callable[[Folders], TraceStore]", folders: Folders, batch: memoryview
) -> bytes:
    return msgpack.encode(_write_batch(_worker_store(kind, folders), _decode_batch(batch)))


def _write_batch(store: "TraceStore", batch: list[_Incoming]) -> list[Stored]:
    def write_all(entries: Entries) -> list[Stored]:
        # The catalog is far quicker before and after the system calls than between them.
        entries.expect(len(batch))
        ids_by_key = entries.find(each.key for each in batch)
        created = create_files(folder, _new_files(batch, set(ids_by_key)))
        written = [_write(store, entries, created, ids_by_key, each) for each in batch]
        entries.add(ids_by_key.items())
        entries.add_sources(each.source for each in batch)
        return written

    folder = store.folders.traces()
    with locked(store.folders.lock_file("traces")):
        return store.catalog.run(write_all, writes_traces=True)


def _new_files(batch: list[_Incoming], keys: set[str]) -> list[tuple[str, memoryview]]:
    """Of the first trace with each key that is not among these, and with each id."""
    files: dict[str, memoryview] = {}
    for each in batch:
        if each.key not in keys:
            keys.add(each.key)
            files.setdefault(f"{each.id}.json", each.body)
    return list(files.items())


def _write(
    store: "TraceStore",
    entries: Entries,
    created: set[str],
    ids_by_key: dict[str, str],
    incoming: _Incoming,
) -> Stored:
    """`created` names the batch's new files whose turn has yet to come."""
    twin, stored = ids_by_key.get(incoming.key), None
    if (name := f"{incoming.id}.json") in created and not twin:
        created.remove(name)
    else:
        stored = _readable(store, incoming.id)
        if stored and stored.ref.key != incoming.key:
            return Stored(incoming.id, added=False, problem=_collision(stored))
        if stored := stored or (_readable(store, twin) if twin else None):
            _merge(store, stored, decode_trace(incoming.id, bytes(incoming.body)))
        else:
            write_atomic(store.path(incoming.id), bytes(incoming.body), sync=False)
    identifier = ids_by_key[incoming.key] = stored.id if stored else incoming.id
    superseded = 0
    if incoming.thread and (
        not (stored and store.is_superseded(stored)) or f"{stored.superseded_by}.json" in created
    ):
        superseded = _link_versions(store, entries, incoming.thread, identifier)
    return Stored(identifier, added=not stored, superseded=superseded)


def _collision(stored: Trace) -> str:
    return (
        f"Two different conversations have the id {stored.id}. The stored one, from "
        f"{stored.source}, was kept. To import this one too, change any character of it."
    )


def _readable(store: "TraceStore", identifier: str) -> Trace | None:
    try:
        return store.get(identifier) if identifier in store else None
    except AntibodyError:  # Damaged, and about to be replaced.
        return None


def _merge(store: "TraceStore", stored: Trace, again: Trace) -> None:
    meta = _merged(stored.meta, again.meta)
    draft = stored.draft and again.draft  # A draft that turns up in a log was sent after all.
    contested = tuple(dict.fromkeys([*stored.contested, *_overruled(stored.meta, again.meta)]))
    if (meta, draft, contested) != (stored.meta, stored.draft, stored.contested):
        _amend(store, stored.id, meta=meta, draft=draft, contested=contested)
    # An earlier import, or another export of the same conversation, may have lacked error marks.
    pairs = zip(stored.messages, again.messages, strict=True)
    if marked := [index for index, (old, new) in enumerate(pairs) if new.error and not old.error]:
        messages = decode_fields(store.read_bytes(stored.id))["messages"]
        for index in marked:
            messages[index]["error"] = True
        _amend(store, stored.id, messages=messages)


def _merged(old: Any, new: Any) -> Any:
    """Add what is new. Nothing that was stored is replaced or removed."""
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {name: _merged(old.get(name), value) for name, value in new.items()}
    if isinstance(old, list) and isinstance(new, list):
        return old + [item for item in new if item not in old]
    return new if old is None else old


def _overruled(old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    """The dotted keys whose new value a merge does not keep."""
    for name, value in new.items():
        kept = old.get(name)
        if isinstance(kept, dict) and isinstance(value, dict):
            yield from (f"{name}.{inner}" for inner in _overruled(kept, value))
        elif None not in (kept, value) and kept != value and not isinstance(kept, list):
            yield name


def _amend(store: "TraceStore", identifier: str, **changes: object) -> None:
    fields = decode_fields(store.read_bytes(identifier)) | msgspec.to_builtins(changes)
    kept = {name: value for name, value in fields.items() if value or name not in changes}
    write_atomic(store.path(identifier), encode_trace(kept), sync=False)


def _link_versions(store: "TraceStore", entries: Entries, thread: str, identifier: str) -> int:
    """Let the longer of each two versions supersede the shorter, whichever came first."""
    superseded = 0
    for other_id in entries.endings(thread):
        if other_id == identifier or not (other := _readable(store, other_id)):
            continue
        trace = store.get(identifier)
        if _supersede(store, shorter=other, longer=trace):
            entries.drop_ending(thread, other_id)
            superseded += 1
        elif _supersede(store, shorter=trace, longer=other):
            entries.drop_ending(thread, identifier)
            return superseded
    entries.add_ending(thread, identifier)
    return superseded


def _supersede(store: "TraceStore", shorter: Trace, longer: Trace) -> bool:
    shared = shared_messages(shorter.messages, longer.messages)
    if shared is not None:
        _link(store, shorter, longer, shared)
    return shared is not None


def replace_reading(store: "TraceStore", old: str, new: str) -> bool:
    """Rulings carry over for as many messages as the two readings open with alike."""
    with locked(store.folders.lock_file("traces")):
        wrong, right = store.get(old), store.get(new)
        if store.is_superseded(right):  # It may be by `old`, and then neither would be checked.
            return False
        pairs = zip(wrong.messages, right.messages, strict=False)
        alike = takewhile(lambda pair: trace_key(pair[:1]) == trace_key(pair[1:]), pairs)
        shared = len(list(alike))
        kept = [structs.replace(e, messages=min(e.messages, shared)) for e in wrong.supersedes]
        _link(store, structs.replace(wrong, supersedes=tuple(kept)), right, shared)
    return True


def _link(store: "TraceStore", shorter: Trace, longer: Trace, shared: int) -> None:
    earlier = [
        *longer.supersedes,
        *shorter.supersedes,
        Earlier(shorter.id, shorter.ref.key, shared),
    ]
    # The longer one first: killed between the two writes, both are still scanned.
    _amend(store, longer.id, supersedes=list(dict.fromkeys(earlier)))
    _amend(store, shorter.id, superseded_by=longer.id)
