"""What a log format provides. A new format is one module in formats/ and one line in table.py."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Protocol

from msgspec import Struct

from antibody.core.limits import Limits
from antibody.core.plugins import PluginTable
from antibody.core.trace import Message
from antibody.logs.fields import Fields
from antibody.logs.mapping import FieldMap


class Place(Struct, frozen=True, gc=False):
    file: str
    line: int | None = None
    delimiter: str = ""  # Set in a table, where a number is text like any other.

    def __str__(self) -> str:
        return self.file if self.line is None else f"{self.file}:{self.line}"


class Record(Struct, gc=False):
    """One line of JSONL, element of an array, row of a table or whole document."""

    value: Any
    fields: Fields  # The value's own fields, folded.
    place: Place
    # What the frame adds to the meta of its conversation. A reader that holds it adds this itself.
    extra: dict[str, Any] = {}


class Conversation(Struct, gc=False):
    messages: list[Message]
    place: Place
    meta: dict[str, Any]
    # Set if it may be one turn of the thread in `meta`: the name of what ran, or else empty.
    turn_of: str | None = None


class Problem(Struct, frozen=True):
    """Something that was not understood, or with `is_loss` off, a remark on what was."""

    file: str
    line: int | None
    message: str
    warning: bool = False  # The log itself is incomplete, so an import has all there is to have.
    is_loss: bool = True  # No scan or gate passes with one of these.
    records: int = 1  # How many it stands for.

    def __str__(self) -> str:
        return f"{Place(self.file, self.line)}: {self.message}"


class Suspect(Problem, frozen=True, kw_only=True):
    """Text that may hold a reply which was not read as one. A loss if a pattern would hit it."""

    text: str
    warning: bool = True
    is_loss: bool = False


class Skipped(Struct, frozen=True):
    """Records that are known to hold no conversation."""

    records: int = 1


class Held(Struct, gc=False):
    """A record that was read, and is kept for a conversation that its reader gives later."""

    messages: list[Message] | None = None  # What was read of it. A generic format must say.


Found = Conversation | Held | Skipped | Problem


def problem_at(place: Place, message: object, *, warning: bool = False) -> Problem:
    return Problem(place.file, place.line, str(message), warning)


def remark_at(place: Place, message: object) -> Problem:
    """Advice on records of which every word was read."""
    return Problem(place.file, place.line, str(message), warning=True, is_loss=False)


class Reader(Protocol):
    def add(self, record: Record) -> Iterable[Found] | None:
        """Say what the next record is. None if it is not in this format; ShapeError if broken.

        To return nothing at all is to leave the record not understood.
        """

    def finish(self) -> Iterable[Found]:
        """Give up the conversations that were spread over several records."""
        return ()


@dataclass(frozen=True)
class Format:
    name: str
    claims: Callable[[Fields], bool]  # Asked of every record, so it must be cheap.
    reader: Callable[[FieldMap, Limits], Reader]
    joins_files: bool = False  # One reader takes the records of every file.
    is_generic: bool = False  # It guesses at field names, so all of a record's text is audited.


INSTALLED_FORMATS = PluginTable("antibody.formats", Format, {})

ReadRecord = Callable[[Record, FieldMap], Iterable[Found] | None]


@dataclass(frozen=True)
class _RecordReader(Reader):
    read: ReadRecord
    field_map: FieldMap

    def add(self, record: Record) -> Iterable[Found] | None:
        return self.read(record, self.field_map)


def whole_records(
    name: str, claims: Callable[[Fields], bool], read: ReadRecord, *, is_generic: bool = False
) -> Format:
    """A format in which no conversation is spread over several records."""
    return Format(
        name,
        claims,
        lambda field_map, limits: _RecordReader(read, field_map),
        is_generic=is_generic,
    )
