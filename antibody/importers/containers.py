"""Records that only hold other records: an API's page, an export's envelope, a map of ids."""

from typing import Any

from antibody.importers.base import Record
from antibody.importers.context import conversation_id_of
from antibody.importers.fields import Fields, as_list, decoded, fold, fold_key
from antibody.importers.formats import flat, otel
from antibody.importers.payloads import LIST_KEYS
from antibody.importers.roles import known_role, role_word
from antibody.importers.turns import is_turn, unwrapped

_WRAPPERS = frozenset(
    (
        *("data", "items", "results", "records", "rows", "row", "conversations", "chats"),
        *("threads", "sessions", "traces", "runs", "spans", "observations", "samples"),
        *("examples", "logs", "events", "simulations", "requests", "post", "patch", "trace"),
        *("payload", "record", "batch"),
    )
)
_GLANCE = 5


def contents(record: Record) -> list[Any]:
    if not isinstance(record.value, dict):
        inner = decoded(record.value)
        return as_list(inner) or ([inner] if isinstance(inner, dict) else [])
    if _is_one_conversation(as_list(record.fields.get("messages"))):
        return []  # The formats on offer have declined it already.
    found: list[Any] = []
    for key, held in record.value.items():
        is_wrapper = fold_key(key) in _WRAPPERS
        if isinstance(held, dict):
            found += [_with_owner(held, record.fields)] if is_wrapper or _is_promising(held) else []
        elif _is_one_conversation(items := as_list(held)) and (
            is_wrapper or any(map(_is_surely_a_turn, items[:_GLANCE]))
        ):
            rest = {name: each for name, each in record.value.items() if not isinstance(each, list)}
            found.append(rest | {"messages": list(filter(is_turn, items))})
        elif is_wrapper or any(map(_is_promising, items[:_GLANCE])):
            found += [each for each in items if isinstance(each, dict | list)]
    return found


def _with_owner(inner: dict[str, Any], outer: Fields) -> dict[str, Any]:
    """An envelope may name the conversation of the message inside it."""
    owner = conversation_id_of(outer)
    return {**inner, "conversation_id": owner} if owner and is_turn(inner) else inner


def _has_known_role(value: object) -> bool:
    return is_turn(value) and known_role(role_word(unwrapped(fold(value)))) is not None


def _is_surely_a_turn(value: object) -> bool:
    """Under a key of no known meaning, only the standard spelling counts."""
    return fold(value).keys() >= {"role", "content"} and _has_known_role(value)


def _is_one_conversation(items: list[Any]) -> bool:
    if not any(map(_has_known_role, items[:_GLANCE])):
        return False
    return len({conversation_id_of(fold(each)) for each in items} - {""}) < 2


def _is_promising(value: object) -> bool:
    fields = fold(value)
    if any(isinstance(fields.get(key), list) for key in LIST_KEYS):
        return True
    if _is_surely_a_turn(value):
        return True
    return flat.has_both_sides(fields) or otel.claims(fields) or "choices" in fields
