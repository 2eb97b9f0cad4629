"""traces/: one file for each conversation."""

import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from antibody.core.errors import AntibodyError
from antibody.core.trace import TRACE_ID, Trace
from antibody.workspace.earlier import Stubs
from antibody.workspace.files import locked, write_atomic
from antibody.workspace.folders import Folders
from antibody.workspace.trace_files import DamagedTraceError, decode_trace, encode_trace
from antibody.workspace.trace_reads import read_stamped, stamps

if TYPE_CHECKING:
    from antibody.workspace.catalog import Catalog
    from antibody.workspace.trace_writer import Stored

_SOURCE_NAME = re.compile(rb'"source": ?"(?:[^"]*/)?([^"/]*?)(?::\d+)?"')


class UnknownTraceError(AntibodyError):
    """No stored trace has that id."""


class AmbiguousTraceError(UnknownTraceError):
    """Several begin with those digits."""


class TraceStore:
    def __init__(self, folders: Folders) -> None:
        self.folders = folders
        self.folder = folders.root / "traces"
        self.stubs = Stubs(self.folder)
        self._prefix = f"{self.folder}{os.sep}"  # pathlib costs more than reading a small file.

    def ids(self) -> list[str]:
        """Every trace with a file of its own, superseded ones and drafts too, in order."""
        names = self.file_names()
        return sorted([name[:-5] for name in names if name[:3] == "tr-" and name[-5:] == ".json"])

    def file_names(self) -> list[str]:
        try:
            return os.listdir(self.folder)  # noqa: PTH208
        except FileNotFoundError:
            return []

    def stamp(self) -> int:
        """Changes when a trace is added, replaced or removed."""
        try:
            return self.folder.stat().st_mtime_ns
        except FileNotFoundError:
            return 0

    def path(self, identifier: str) -> Path:
        return self.folder / f"{identifier}.json"

    def __contains__(self, identifier: str) -> bool:
        name = f"{self._prefix}{identifier}.json"
        if not TRACE_ID.fullmatch(identifier):
            return False
        return os.access(name, os.F_OK) or self.stubs.holder(identifier) is not None

    def read_bytes(self, identifier: str) -> bytes:
        """The file of an id that came from `ids`. For any other id use `get`."""
        try:
            with open(f"{self._prefix}{identifier}.json", "rb", buffering=0) as file:  # noqa: PTH123
                return file.read()
        except FileNotFoundError:
            stub, holder = self.stubs.read(identifier), self.stubs.holder(identifier)
            if stub and holder and (trace := stub.filled(self.get(holder))):
                return encode_trace(trace)
            raise _unknown(identifier) from None
        except OSError as error:
            raise DamagedTraceError(identifier, error.strerror) from None

    def read_many(self, ids: Iterable[str]) -> Iterator[tuple[int, bytes | None]]:
        """The stamps and files of ids that came from `ids`. For None, use `read_bytes`."""
        return read_stamped(str(self.folder), [f"{identifier}.json" for identifier in ids])

    def stamps(self, ids: Iterable[str]) -> list[int]:
        """For each trace, a number that changes when its file does, even if edited in place."""
        return stamps(str(self.folder), [f"{identifier}.json" for identifier in ids])

    def get(self, identifier: str) -> Trace:
        """Raises UnknownTraceError or DamagedTraceError."""
        if not TRACE_ID.fullmatch(identifier):
            raise _unknown(identifier)
        return decode_trace(identifier, self.read_bytes(identifier))

    def resolve(self, typed: str) -> str:
        """The id that a person means: whole, or its first digits, with or without `tr-`."""
        start = "tr-" + typed.strip().lower().removeprefix("tr-")
        if start in self:
            return start
        known = {*self.ids(), *self.stubs.ids()} if start[6:] else ()
        matches = [each for each in known if each.startswith(start) and each in self]
        if len(matches) > 1:
            raise AmbiguousTraceError(
                f"{len(matches)} traces begin with {start}. Give more digits."
            )
        if not matches:
            raise _unknown(typed)
        return matches[0]

    def locate(self, identifier: str, key: str | None) -> str | None:
        """The stored id for a verdict's trace, which a teammate may have from another export."""
        if identifier in self:
            return identifier
        return self.catalog.find(key) if key else None

    def is_superseded(self, trace: Trace) -> bool:
        return trace.superseded_by is not None and trace.superseded_by in self

    def latest_version(self, identifier: str, key: str | None = None) -> Trace | None:
        """None when the trace is not on this machine, or cannot be read."""
        visited: set[str] = set()
        following = self.locate(identifier, key)
        with suppress(AntibodyError):
            while following and following not in visited:
                visited.add(following)
                trace = self.get(following)
                if not self.is_superseded(trace):
                    return trace
                following = self._with_a_file(trace.superseded_by or "")
        return None

    def current(self, ids: Iterable[str] | None = None) -> Iterator[Trace]:
        """The readable traces that nothing supersedes. Not for checks: it skips damaged ones."""
        for identifier in self.ids() if ids is None else ids:
            with suppress(UnknownTraceError, DamagedTraceError):
                trace = self.get(identifier)
                if not self.is_superseded(trace):
                    yield trace

    def from_files(self, ids: Sequence[str], names: Collection[str]) -> Iterator[Trace]:
        """Of these, the current traces that were read from a file with one of these names."""
        wanted = {json.dumps(each, ensure_ascii=False)[1:-1].encode() for each in names}
        found = (
            identifier
            for identifier, (_, data) in zip(ids, self.read_many(ids), strict=True)
            if data is None or ((source := _SOURCE_NAME.search(data)) and source[1] in wanted)
        )
        return (each for each in self.current(found) if not each.draft)

    def supersede(self, old: str, new: str) -> bool:
        """Put a better reading of a conversation in another's place. Both stay stored."""
        from antibody.workspace.trace_writer import replace_reading

        return replace_reading(self, old, new)

    def add(self, traces: Iterable[Trace], *, parallel: bool = False) -> Iterator["Stored"]:
        """Store traces as they stream in, and yield what became of each, in order.

        With `parallel`, a long stream is written by a second process. That needs a main module
        that is safe to import, so it is for the command line.
        """
        from antibody.workspace.trace_writer import write_stream

        return write_stream(self, traces, parallel)

    def add_one(self, trace: Trace) -> "Stored":
        [stored] = self.add([trace])
        if stored.problem:
            raise AntibodyError(stored.problem)
        return stored

    def add_turn(self, trace: Trace) -> "Stored":
        """As `add_one`, but the version that it continues gives up its copy of the text."""
        from antibody.workspace.trace_writer import write_turn

        return write_turn(self, trace) or self.add_one(trace)

    def keep_whole(self, identifier: str) -> None:
        """Give an earlier version a file of its own again, so that it outlasts the later ones."""
        if self.stubs.path(identifier).exists():
            with locked(self.folders.lock_file("traces")):
                if not self.path(identifier).exists():
                    write_atomic(self.path(identifier), self.read_bytes(identifier))

    def occupies(self, identifier: str) -> bool:
        """Whether any file is named for it, readable or not."""
        return self.path(identifier).exists() or self.stubs.path(identifier).exists()

    def _with_a_file(self, identifier: str) -> str | None:
        return identifier if self.path(identifier).exists() else self.stubs.holder(identifier)

    def remove(self, ids: Iterable[str]) -> None:
        """In this order. The caller holds the lock on traces."""
        for identifier in ids:
            self.stubs.path(identifier).unlink(missing_ok=True)
            self.path(identifier).unlink(missing_ok=True)

    @cached_property
    def catalog(self) -> "Catalog":
        from antibody.workspace.catalog import Catalog

        return Catalog(self)


def _unknown(identifier: str) -> UnknownTraceError:
    return UnknownTraceError(
        f"There is no trace {identifier[:40]!r} in this workspace. "
        "Import its log first, or list some with `antibody queue`."
    )
