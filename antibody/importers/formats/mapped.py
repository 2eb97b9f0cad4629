"""Any other log, read by the user's own names for its fields."""

from collections.abc import Iterable
from typing import Any

from antibody.core.limits import Limits
from antibody.core.trace import CONVERSATION_ID, Message
from antibody.importers.base import Conversation, Format, Found, Record
from antibody.importers.blocks import read_content
from antibody.importers.columns import columns
from antibody.importers.context import context_of, conversation_id_of
from antibody.importers.fields import ShapeError, as_name, decoded, fold
from antibody.importers.formats.rows import RowReader
from antibody.importers.history import continued
from antibody.importers.mapping import FieldMap, follow
from antibody.importers.payloads import LIST_KEYS, system_of
from antibody.importers.roles import role_word
from antibody.importers.sides import read_side
from antibody.importers.turns import CONTENT_KEYS, has_turn_fields, read_turns


class _Reader:
    def __init__(self, field_map: FieldMap, limits: Limits) -> None:
        self._map = field_map
        self._rows = RowReader(field_map, limits)

    def add(self, record: Record) -> list[Found] | None:
        named = self._map
        owner = as_name(follow(record.value, named.conversation_id))
        messages = self._listed(record)
        if messages is None:
            messages = self._sides(record)
        elif named.output:
            messages = continued(
                messages, read_side(follow(record.value, named.output), "assistant")
            )
        if messages is None:
            if named.messages or not (self._fits(record.value) or self._is_row(record, owner)):
                return None
            owner = owner or conversation_id_of(record.fields)
            return self._rows.add_turn(record, self._renamed(record.value), owner)
        system = read_content(follow(record.value, named.system), "system")
        meta = context_of(record.fields) | ({CONVERSATION_ID: owner} if owner else {})
        return [
            Conversation(
                continued(system or system_of(record.fields), messages), record.place, meta
            )
        ]

    def finish(self) -> Iterable[Found]:
        return self._rows.finish()

    def _listed(self, record: Record) -> list[Message] | None:
        if self._map.messages:
            turns = decoded(follow(record.value, self._map.messages))
            if turns is not None and not isinstance(turns, list):
                raise ShapeError(f"'{self._map.messages}' is not a list of messages.")
        else:
            lists = [record.value, *(decoded(record.fields.get(key)) for key in LIST_KEYS)]
            fitting = (
                each for each in lists if isinstance(each, list) and any(map(self._fits, each))
            )
            turns = next(fitting, None)
        return None if turns is None else read_turns(map(self._renamed, turns), self._map.roles)

    def _sides(self, record: Record) -> list[Message] | None:
        named = self._map
        if all(follow(record.value, path) is None for path in (named.input, named.output)):
            return None
        prompt, response = columns(tuple(record.fields))
        for side, path in (("input", named.input), ("output", named.output)):
            if path and follow(record.value, path) is None:
                raise ShapeError(f"there is no '{path}' here, which the map names as the {side}.")
        asked = read_side(follow(record.value, named.input or prompt), "user")
        return continued(
            asked, read_side(follow(record.value, named.output or response), "assistant")
        )

    def _fits(self, turn: object) -> bool:
        return any(follow(turn, path) is not None for path in (self._map.role, self._map.content))

    def _is_row(self, record: Record, owner: str) -> bool:
        return bool(owner) and has_turn_fields(record.fields)

    def _renamed(self, turn: Any) -> object:
        if not isinstance(turn, dict) or not self._fits(turn):
            return turn
        fields = fold(turn)
        fields["role"] = follow(turn, self._map.role) if self._map.role else role_word(fields)
        if not self._map.content:
            return fields
        content = follow(turn, self._map.content)
        kept = {key: each for key, each in fields.items() if key not in CONTENT_KEYS}
        # Without the named field, the message is left to be reported or read as it is.
        return fields if content is None else kept | {"content": content}


FORMAT = Format("mapped", lambda fields: True, _Reader)
