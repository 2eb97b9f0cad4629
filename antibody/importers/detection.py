"""Offer each record to the formats in turn, so that one file may mix them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from antibody.core.limits import Limits
from antibody.importers.base import (
    Conversation,
    Format,
    Found,
    Place,
    Reader,
    Record,
    Skipped,
    problem_at,
)
from antibody.importers.containers import contents
from antibody.importers.context import context_of
from antibody.importers.dialects import dialect
from antibody.importers.fields import ShapeError, as_text, fold
from antibody.importers.formats import chat, flat, mapped, rows, streams, updates
from antibody.importers.mapping import FieldMap
from antibody.importers.pairing import Pairing
from antibody.importers.payloads import read_payload
from antibody.importers.table import formats_named
from antibody.importers.turns import is_turn, read_plain_turns

# The formats in which a record can be a request alone, or a response alone.
_PAIRED = (chat.FORMAT, flat.FORMAT, streams.FORMAT, updates.FORMAT)


@dataclass
class Findings:
    """What one file turned out to hold."""

    formats: dict[str, str] = field(default_factory=dict)  # Each format's name, as it is shown.
    stranger: Any = None  # The first record that no format took.
    deferred: bool = False  # Its conversations wait for the other files.


class Detector:
    def __init__(self, format_name: str | None, field_map: FieldMap, limits: Limits) -> None:
        self._limits = limits
        self._map = field_map
        self._formats = formats_named(format_name)
        if field_map.names_fields or field_map.conversation_id or field_map.system:
            self._formats = (mapped.FORMAT, *self._formats)
        self._is_unmapped = chat.FORMAT in self._formats and field_map == FieldMap()
        self._readers: dict[Format, Reader] = {}
        self._pairing = Pairing()
        self.findings = Findings()

    def read(self, value: object, place: Place) -> list[Found]:
        if (
            self._is_unmapped
            and type(value) is dict
            and len(value) == 1
            and (messages := read_plain_turns(value.get("messages")))
        ):
            self.findings.formats.setdefault("chat", "chat")
            plain: list[Found] = [Conversation(messages, place, {})]
            if messages[-1].role == "assistant" and not self._pairing.waiting:
                return plain
            return self._pairing.take(Record(value, value, place), plain)
        try:
            found = self._read(Record(value, fold(value), place))
        except ShapeError as error:
            return [problem_at(place, error)]
        except RecursionError:
            return [problem_at(place, "this record is nested too deeply to read.")]
        if found is not None:
            return found
        if self.findings.stranger is None:
            self.findings.stranger = value
        if self._pairing.waiting and fold(value).get("error"):
            return [*self._pairing.failed(fold(value)), Skipped()]
        return [Skipped()]

    def end_file(self) -> Iterator[Found]:
        yield from self._pairing.end_file()
        for each in [each for each in self._readers if not each.joins_files]:
            yield from self._readers.pop(each).finish()

    def end(self) -> Iterator[Found]:
        yield from self._pairing.end_file()
        for each in list(self._readers):
            yield from self._readers.pop(each).finish()

    def _read(self, record: Record) -> list[Found] | None:
        value = record.value
        is_conversation = isinstance(value, list) and any(map(is_turn, value))
        for each in self._formats:
            if not (each.claims(record.fields) or (is_conversation and each is chat.FORMAT)):
                continue
            if each is rows.FORMAT and self._pairing.waiting and rows.is_response(record.fields):
                reply = read_payload(value, self._map.roles) or []
                meta = context_of(record.fields, is_whole=False)
                return self._pairing.take(record, [Conversation(reply, record.place, meta)])
            if (reader := self._readers.get(each)) is None:
                reader = self._readers[each] = each.reader(self._map, self._limits)
            if (found := reader.add(record)) is not None:
                if each.name not in self.findings.formats:
                    shared = each in (chat.FORMAT, rows.FORMAT)
                    self.findings.formats[each.name] = (shared and dialect(value)) or each.name
                self.findings.deferred |= each.joins_files
                return self._pairing.take(record, list(found)) if each in _PAIRED else list(found)
        if inner := contents(record):
            return [found for each in inner for found in self.read(each, record.place)]
        _refuse_broken(record)
        return None


def _refuse_broken(record: Record) -> None:
    """Tell a conversation that is damaged from a record that never was one."""
    if not isinstance(record.value, dict | list):
        raise ShapeError(
            f"expected an object or a list, not {as_text(record.value)[:40] or 'null'!r}."
        )
    held = record.fields.get("messages", [])
    if held not in ([], "") and (
        isinstance(held, str | list | dict) or flat.EVENT_KEYS.isdisjoint(record.fields)
    ):
        raise ShapeError(
            f"'messages' is not a list of messages with a role and content: {as_text(held)[:80]}. "
            "If they have other names, give them with --map role=FIELD,content=FIELD."
        )
