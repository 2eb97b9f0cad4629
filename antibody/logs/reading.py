"""From paths to traces, one at a time. Nothing is stored."""

import io
import sys
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Any

from msgspec import Struct

from antibody.core.errors import AntibodyError
from antibody.core.limits import MEGABYTE, Limits, over_limit
from antibody.core.progress import Progress, no_progress
from antibody.core.text import from_os
from antibody.core.trace import Trace
from antibody.logs.accounting import Ledger, Suspicion
from antibody.logs.base import (
    Conversation,
    Found,
    Held,
    Place,
    Problem,
    Skipped,
    problem_at,
    remark_at,
)
from antibody.logs.detection import Detector, Findings
from antibody.logs.files.archives import ARCHIVE_ERRORS, Unpacker
from antibody.logs.files.finding import STDIN, PassedOver, find_files
from antibody.logs.files.records import read_records
from antibody.logs.finishing import finished_trace
from antibody.logs.mapping import FieldMap, field_map, parse_pairs
from antibody.logs.metadata import Judgment, judgment_in, take_judgments
from antibody.workspace.workspace import Workspace

__all__ = ["Problem", "ReadOptions", "Reading", "read_paths"]

_NO_LOG = "found no log here: no JSON, JSONL, CSV, TSV, Parquet or Excel file of conversations."
_RECORDS_A_REPORT = 64
_LINE_BITS = 40


class _Settings(Struct):
    map: dict[str, str] = {}


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = None  # None detects it, record by record.
    map: FieldMap = field(default_factory=FieldMap)
    map_is_saved: bool = False  # A saved map need not fit every log.
    keep_partial: bool = False  # Give a reply that was read, though the rest of its record was not.

    @classmethod
    def for_workspace(
        cls, workspace: Workspace, format: str | None = None, map: Sequence[str] | None = None
    ) -> "ReadOptions":
        """`map` holds the values of `--map`. Without any, the config's map applies."""
        if map:
            return cls(format, field_map(parse_pairs(map)))
        saved = workspace.config.section("import", _Settings).map
        return cls(format, field_map(saved, "config.json: import.map"), map_is_saved=True)


def save_map(workspace: Workspace, map: Sequence[str]) -> None:
    section = workspace.config.values.get("import")
    kept = section if isinstance(section, dict) else {}
    workspace.config.update("import", kept | {"map": parse_pairs(map)})


def read_paths(
    paths: Sequence[str],
    limits: Limits,
    options: ReadOptions = ReadOptions(),
) -> Iterator[Trace | Problem]:
    """Read files, folders and "-". A file that holds no conversation is a Problem."""
    return Reading(limits, options).paths(paths)


def records_in(paths: Sequence[str], limits: Limits) -> Iterator[tuple[Any, Place]]:
    """The records themselves, for a second look at files whose faults have been reported."""
    for path in find_files([each for each in paths if each != STDIN]):
        if not (isinstance(path, Path) and path.is_file()):
            continue
        with suppress(OSError), path.open("rb") as stream:
            yield from records_of(from_os(path.as_posix()), stream, limits)


def records_of(name: str, stream: IO[bytes], limits: Limits) -> Iterator[tuple[Any, Place]]:
    with suppress(AntibodyError, OSError, *ARCHIVE_ERRORS):
        for member in Unpacker(limits).members(name, stream):
            rows = read_records(member[1], member[0], limits) if isinstance(member, tuple) else ()
            yield from (each for each in rows if not isinstance(each, Problem))


class Reading:
    """One pass over some logs. Progress is in bytes."""

    def __init__(
        self,
        limits: Limits,
        options: ReadOptions,
        progress: Progress = no_progress,
        suspicion: Suspicion | None = None,
    ) -> None:
        self._limits = limits
        self.map = options.map
        self._detector = Detector(
            options.format, options.map, limits, keep_partial=options.keep_partial
        )
        self._expects_map = options.map.names_fields and not options.map_is_saved
        self._progress = progress
        self._depth = 0  # Of the path that was given. Only what lies below it counts as hidden.
        self._bytes_before = 0
        self._bytes_in_all: int | None = None
        self._starts: dict[str, int] = {}  # The position of each file's line 0.
        self.ledger = Ledger(options.map, limits, suspicion)
        self.positions = array("Q")  # Where each trace so far began, as a number that sorts.
        self.judgments: list[Judgment] = []  # The labels that came with the latest trace.
        self.files = 0  # An archive counts once.
        self.formats: Counter[str] = Counter()  # How many files held each.

    def paths(self, paths: Sequence[str]) -> Iterator[Trace | Problem]:
        found = [(given, list(find_files([given]))) for given in paths]
        sizes = (_size(each) for _, files in found for each in files if isinstance(each, Path))
        self._bytes_in_all = sum(sizes) or None
        for given, files in found:
            self._depth = len(Path(given).parts)
            before = self.ledger.intake.files, self.ledger.intake.not_understood
            for each in files:
                if isinstance(each, Problem):
                    yield from self.ledger.fault(each)
                elif isinstance(each, PassedOver):
                    self.ledger.pass_over(from_os(each))
                else:
                    yield from self._file(each, was_named=each == Path(given))
                    self._bytes_before += _size(each)
                    self._progress(self._bytes_before, self._bytes_in_all)
            if before == (self.ledger.intake.files, self.ledger.intake.not_understood):
                yield from self.ledger.fault(Problem(from_os(given), None, _NO_LOG))
        yield from self._end()

    def content(self, name: str, content: bytes) -> Iterator[Trace | Problem]:
        """Read a file that is in memory."""
        stream, self._depth = io.BufferedReader(io.BytesIO(content)), len(Path(name).parts)
        yield from self._unpacked(name, lambda: stream, was_named=True)
        yield from self._end()

    def in_input_order(self, ids: list[str]) -> list[str]:
        """Sort one id for each trace. A conversation joined from several records is given late."""
        return [ids[at] for at in sorted(range(len(ids)), key=self.positions.__getitem__)]

    def _end(self) -> Iterator[Trace | Problem]:
        self.ledger.open_file()
        yield from self._finished(self._detector.end())
        yield from self.ledger.close()

    def _file(self, path: Path, *, was_named: bool) -> Iterator[Trace | Problem]:
        name = "stdin" if str(path) == STDIN else from_os(path.as_posix())
        before = self.ledger.intake.files
        yield from self._unpacked(name, partial(_opened, path), was_named=was_named)
        self.files += self.ledger.intake.files > before

    def _unpacked(
        self,
        name: str,
        open_it: Callable[[], AbstractContextManager[IO[bytes]]],
        *,
        was_named: bool,
    ) -> Iterator[Trace | Problem]:
        try:
            with open_it() as stream:
                for member in Unpacker(self._limits).members(name, stream):
                    if isinstance(member, PassedOver):
                        self.ledger.pass_over(member)
                    else:
                        inner, content = member
                        is_named = was_named and inner == name
                        findings = self._detector.findings = Findings()
                        found = self._member(inner, content, stream, findings, is_named)
                        hidden = any(each[0] == "." for each in Path(inner).parts[self._depth :])
                        yield from self.ledger.in_brief(inner, findings, found, is_named, hidden)
        except (AntibodyError, OSError, *ARCHIVE_ERRORS) as error:
            yield from self.ledger.fault(Problem(name, None, _cause(error)))

    def _member(
        self, name: str, content: IO[bytes], outer: IO[bytes], findings: Findings, was_named: bool
    ) -> Iterator[Trace | Problem]:
        self._starts.setdefault(name, len(self._starts) << _LINE_BITS)
        self.ledger.open_file()
        intake = self.ledger.intake
        try:
            for row in read_records(content, name, self._limits, was_named=was_named):
                if isinstance(row, Problem):
                    intake.records += row.line is not None and row.is_loss
                    yield from self.ledger.fault(row)
                    continue
                intake.records += 1
                found = self._detector.read(*row)
                if len(found) == 1 and type(only := found[0]) is Conversation and only.messages:
                    yield self._trace(only)  # The usual case, without the cost of a generator.
                else:
                    yield from self._finished(found)
                if intake.records % _RECORDS_A_REPORT == 0:
                    position = outer.tell() if outer.seekable() else 0
                    self._progress(self._bytes_before + position, self._bytes_in_all)
        except (OSError, *ARCHIVE_ERRORS) as error:
            yield from self.ledger.fault(Problem(name, None, _cause(error)))
        yield from self._finished(self._detector.end_file())
        self.formats.update(set(findings.formats.values()))
        if self._expects_map and findings.formats and "mapped" not in findings.formats:
            message = "no record has the fields in --map, so the detected format was used."
            yield remark_at(Place(name), message)
        yield from self.ledger.close_file(name, findings, was_named=was_named)

    def _finished(self, found: Iterable[Found]) -> Iterator[Trace | Problem]:
        for each in found:
            if isinstance(each, Problem):
                yield from self.ledger.fault(each)
            elif isinstance(each, Conversation) and each.messages:
                yield self._trace(each)
            elif not isinstance(each, Held):
                self.ledger.skip(each if isinstance(each, Skipped) else Skipped())

    def _trace(self, conversation: Conversation) -> Trace | Problem:
        place, limit = conversation.place, self._limits.conversation_mb
        if sum([len(each.content) for each in conversation.messages]) > limit * MEGABYTE:
            error = over_limit("This conversation", "conversation_mb", limit)
            return next(self.ledger.fault(problem_at(place, error)))
        self.ledger.read(conversation)
        start = self._starts.setdefault(place.file, len(self._starts) << _LINE_BITS)
        self.positions.append(start + (place.line or 0))
        if self.map.label or self.map.note:
            conversation.meta, self.judgments = take_judgments(conversation.meta)
            # A product's own scores are in no one record, but its reader puts them in meta.
            if not self.judgments and (said := judgment_in(conversation.meta, self.map)):
                self.judgments = [said | {"origin": (place.file, place.line)}]
        return finished_trace(conversation)


def _cause(error: BaseException) -> str:
    if isinstance(error, AntibodyError):
        return str(error)
    if isinstance(error, FileNotFoundError):
        return "there is no such file or folder. Check the path."
    if isinstance(error, OSError) and error.strerror:
        return f"could not read this file: {error.strerror}."
    return f"this archive is damaged or incomplete ({error})."


def _opened(path: Path) -> AbstractContextManager[IO[bytes]]:
    if str(path) != STDIN:
        return path.open("rb")
    stream = sys.stdin.buffer
    return nullcontext(stream if hasattr(stream, "peek") else io.BufferedReader(stream))  # type: ignore[type-var]


def _size(path: Path) -> int:
    with suppress(OSError, ValueError):
        return path.stat().st_size
    return 0
