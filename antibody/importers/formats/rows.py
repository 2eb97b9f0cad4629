"""One message a record. Records are grouped by their conversation id, or else by file."""

from collections.abc import Iterator
from typing import Any

from antibody.importers.base import Conversation, Format, Found, Record, Skipped
from antibody.importers.context import TIME_KEYS, context_of, conversation_id_of, epoch_seconds
from antibody.importers.fields import Fields, as_name, decoded, first, fold
from antibody.importers.formats import flat
from antibody.importers.groups import Group, Groups, pack, unpack
from antibody.importers.mapping import FieldMap
from antibody.importers.payloads import LIST_KEYS
from antibody.importers.turns import has_turn_fields, instructions_of, read_turns

_POSITION_KEYS = ("messageindex", "seq", "sequence", "position", "turnindex", "turnnumber", "turn")
_RESPONSE_MARKS = frozenset({"stopreason", "donereason"})


def claims(fields: Fields) -> bool:
    if any(isinstance(decoded(fields[key]), list) for key in LIST_KEYS if key in fields):
        return False
    return has_turn_fields(fields) and ("content" in fields or not flat.has_both_sides(fields))


class RowReader:
    def __init__(self, field_map: FieldMap) -> None:
        self._roles = field_map.roles
        self._groups = Groups()
        self._instructions: dict[str, int] = {}

    def add(self, record: Record) -> list[Found]:
        fields = record.fields
        owner = conversation_id_of(fields) or conversation_id_of(fold(fields.get("metadata")))
        return self.add_turn(record, record.value, owner or as_name(fields.get("traceid")))

    def add_turn(self, record: Record, turn: object, owner: str) -> list[Found]:
        fields = record.fields
        messages = read_turns([turn], self._roles)
        if instructions_of(turn) and messages:
            if self._instructions.get(owner) == (given := hash(messages[0].content)):
                del messages[0]
            self._instructions[owner] = given
        if not messages:
            return [Skipped()]
        meta = context_of(fields, is_whole=False) | ({"conversation_id": owner} if owner else {})
        order = (_position(fields), epoch_seconds(first(fields, *TIME_KEYS)))
        is_response = not _RESPONSE_MARKS.isdisjoint(fields)
        self._groups.add(owner, record.place, (pack(messages), meta, order, is_response))
        return []

    def finish(self) -> Iterator[Found]:
        for rows in self._groups.drain():
            if "conversation_id" in rows[0][1][1]:
                yield _conversation(_in_order(rows))
            elif all(row[3] for _, row in rows):
                # A file of responses, each to a request that is not in it.
                yield from (_conversation([row]) for row in rows)
            else:
                yield _conversation(rows)


def _position(fields: Fields) -> int | None:
    text = as_name(first(fields, *_POSITION_KEYS))
    return int(text) if text.isdecimal() and len(text) < 20 else None


def _in_order(rows: Group) -> Group:
    """A database export need not be in the order of the conversation."""
    usable = [way for way in (0, 1) if all(row[2][way] is not None for _, row in rows)]
    return sorted(rows, key=lambda each: [each[1][2][way] for way in usable])


def _conversation(rows: Group) -> Conversation:
    meta: dict[str, Any] = {}
    for _, row in rows:
        meta = row[1] | meta
    return Conversation([each for _, row in rows for each in unpack(row[0])], rows[0][0], meta)


FORMAT = Format("rows", claims, RowReader)
