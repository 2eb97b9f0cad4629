"""One message a record. Records are grouped by their conversation id, or else by file."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from antibody.core.limits import Limits
from antibody.core.trace import CONVERSATION_ID, Message
from antibody.importers.base import Conversation, Format, Found, Place, Record, Skipped, problem_at
from antibody.importers.context import context_of, conversation_id_of, epoch_seconds, time_of
from antibody.importers.fields import Fields, as_name, decoded, first, fold
from antibody.importers.formats import flat
from antibody.importers.groups import Group, Groups, pack, unpack
from antibody.importers.mapping import FieldMap
from antibody.importers.payloads import LIST_KEYS
from antibody.importers.turns import has_turn_fields, instructions_of, read_turns

_POSITION_KEYS = ("messageindex", "seq", "sequence", "position", "turnindex", "turnnumber", "turn")
_RESPONSE_MARKS = frozenset({"stopreason", "donereason"})


class _Row(NamedTuple):
    messages: list[Any]
    meta: dict[str, Any]
    order: tuple[int | None, float | None]
    is_response: bool
    ids: dict[str, str]  # Fields that might be a conversation's id under another name.


def claims(fields: Fields) -> bool:
    if any(isinstance(decoded(fields[key]), list) for key in LIST_KEYS if key in fields):
        return False
    return has_turn_fields(fields) and ("content" in fields or not flat.has_both_sides(fields))


class RowReader:
    def __init__(self, field_map: FieldMap, limits: Limits) -> None:
        self._roles = field_map.roles
        self._groups = Groups(limits, "conversation_mb")
        self._instructions: dict[str, int] = {}

    def add(self, record: Record) -> list[Found]:
        fields = record.fields
        owner = conversation_id_of(fields) or conversation_id_of(fold(fields.get("metadata")))
        return self.add_turn(record, record.value, owner or as_name(fields.get("traceid")))

    def add_turn(self, record: Record, turn: object, owner: str) -> list[Found]:
        messages = read_turns([turn], self._roles)
        if instructions_of(turn) and messages:
            if self._instructions.get(owner) == (given := hash(messages[0].content)):
                del messages[0]
            self._instructions[owner] = given
        return self.add_messages(record, messages, owner)

    def add_messages(self, record: Record, messages: list[Message], owner: str) -> list[Found]:
        if not messages:
            return [Skipped()]
        fields = record.fields
        meta = context_of(fields, is_whole=False) | ({CONVERSATION_ID: owner} if owner else {})
        ids = {} if owner else {key: as_name(fields[key]) for key in fields if key.endswith("id")}
        row = _Row(
            pack(messages), meta, _order(fields), not _RESPONSE_MARKS.isdisjoint(fields), ids
        )
        self._groups.add(owner, record.place, tuple(row))
        return []

    def finish(self) -> Iterator[Found]:
        return self._groups.drain(_read_group)


def _order(fields: Fields) -> tuple[int | None, float | None]:
    if "kind" in fields:
        return None, None  # Pydantic AI times a response by the provider's clock.
    position = as_name(first(fields, *_POSITION_KEYS))
    return int(position) if position.isdecimal() and len(position) < 20 else None, epoch_seconds(
        time_of(fields)
    )


def _read_group(group: Group) -> Iterator[Found]:
    place, rows = group[0][0], [_Row(*row) for _, row in group]
    if all(message[0] == "system" for row in rows for message in row.messages):
        yield Skipped(len(rows))  # A logger's own notices.
    elif CONVERSATION_ID in rows[0].meta:
        # A database export need not be in the order of the conversation.
        usable = [way for way in (0, 1) if all(row.order[way] is not None for row in rows)]
        yield _conversation(
            sorted(rows, key=lambda row: [row.order[way] or 0 for way in usable]), place
        )
    elif all(row.is_response for row in rows):
        # A file of responses, each to a request that is not in it.
        yield from (_conversation([_Row(*row)], at) for at, row in group)
    else:
        yield _conversation(rows, place)
        if key := next(filter(partial(_tells_apart, rows), rows[0].ids), None):
            message = (
                f"these rows were read as one conversation. If '{key}' tells conversations apart, "
                f"add --map conversation_id={key}."
            )
            yield problem_at(place, message, warning=True)


def _tells_apart(rows: list[_Row], key: str) -> bool:
    values = [row.ids.get(key) for row in rows]
    return all(values) and 1 < len(set(values)) <= len(values) / 2


def _conversation(rows: list[_Row], place: Place) -> Conversation:
    meta: dict[str, Any] = {}
    for row in rows:
        meta |= {key: value for key, value in row.meta.items() if key not in meta}
    return Conversation([each for row in rows for each in unpack(row.messages)], place, meta)


FORMAT = Format("rows", claims, RowReader)
