"""A record that holds one whole conversation: a list of messages, a request, a response, or both.

The providers' and frameworks' shapes nest one another, so one reader takes them all.
"""

from antibody.importers.base import Conversation, Found, Record, whole_records
from antibody.importers.context import context_of
from antibody.importers.fields import Fields
from antibody.importers.mapping import FieldMap
from antibody.importers.payloads import LIST_KEYS, REQUEST_KEYS, RESPONSE_KEYS, read_payload

_KEYS = frozenset(
    (*LIST_KEYS, *REQUEST_KEYS, *RESPONSE_KEYS, "choices", "candidates", "generations")
)


def claims(fields: Fields) -> bool:
    return not _KEYS.isdisjoint(fields)


def read(record: Record, field_map: FieldMap) -> list[Found] | None:
    messages = read_payload(record.value, field_map.roles)
    if messages is None:
        return None
    return [Conversation(messages, record.place, context_of(record.fields))]


FORMAT = whole_records("chat", claims, read)
