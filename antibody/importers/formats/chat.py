"""A record that holds one whole conversation: a list of messages, a request, a response, or both.

The providers' and frameworks' shapes nest one another, so one reader takes them all.
"""

from typing import Any

from antibody.importers.base import Conversation, Found, Record, whole_records
from antibody.importers.context import context_of
from antibody.importers.fields import Fields, fold_key, objects
from antibody.importers.mapping import FieldMap
from antibody.importers.payloads import LIST_KEYS, REQUEST_KEYS, RESPONSE_KEYS, read_payload

_KEYS = frozenset(
    (*LIST_KEYS, *REQUEST_KEYS, *RESPONSE_KEYS, "choices", "candidates", "generations")
)


def claims(fields: Fields) -> bool:
    return not _KEYS.isdisjoint(fields)


def read(record: Record, field_map: FieldMap) -> list[Found] | None:
    found: list[Found] = []
    for value in _alternatives(record.value):
        if (messages := read_payload(value, field_map.roles)) is None:
            return None
        found.append(Conversation(messages, record.place, context_of(record.fields)))
    return found


def _alternatives(value: Any) -> list[Any]:
    """The record once for each reply, where several were asked for."""
    for key, held in value.items() if isinstance(value, dict) else ():
        name = fold_key(key)
        if name in ("choices", "candidates") and len(objects(held)) > 1:
            return [{**value, key: [each]} for each in held]
        if name in ("response", "body") and len(inner := _alternatives(held)) > 1:
            return [{**value, key: each} for each in inner]
    return [value]


FORMAT = whole_records("chat", claims, read)
