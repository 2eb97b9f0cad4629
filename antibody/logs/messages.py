"""One conversation that is held in memory, in any supported shape."""

import dataclasses
import re
from collections import UserString, deque
from collections.abc import AsyncIterable, Awaitable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from enum import Enum
from io import IOBase
from typing import Any

from msgspec import Struct, structs

from antibody.core.errors import AntibodyError
from antibody.core.limits import Limits, over_limit
from antibody.core.text import well_formed
from antibody.core.trace import CONVERSATION_ID, Message, Trace, new_trace
from antibody.logs.audit import Doubt, TextAudit, Unread
from antibody.logs.base import Conversation, Place, Problem
from antibody.logs.fields import as_list, as_name, decoded, fold
from antibody.logs.finishing import name_results
from antibody.logs.formats import claude_code
from antibody.logs.mapping import FieldMap
from antibody.logs.payloads import read_payload
from antibody.logs.turns import is_turn, latest_first
from antibody.workspace.decoding import decode_text

# Stands for an object that has no text to give. It matters only if it ends up in a message.
_OPAQUE = "\U0010fffd"
_OPAQUE_NAME = re.compile(f"{_OPAQUE}(\\w+){_OPAQUE}")
_NOT_YET_TEXT = (Awaitable, Iterator, AsyncIterable, Future, IOBase)
_TEXT_KEYS = frozenset({"content", "text"})


def read_messages(value: object, *, is_context: bool = False) -> list[Message]:
    """Read a list of messages, a request or a response: plain data, or an SDK's own objects.

    Text that was left unread is an error, except beside messages that only lead up to a reply.
    """
    plain = _plain(value, Limits().json_depth)
    items = as_list(plain)
    if any(map(is_turn, items)) and not any(claude_code.is_line(fold(each)) for each in items):
        messages = read_payload(plain)
        unread = TextAudit(messages or []).unread(plain)
    else:
        messages, unread = _only_conversation(plain)
    for text in [each.content for each in messages] if messages else [as_name(plain)]:
        if _OPAQUE in text and (opaque := _OPAQUE_NAME.search(text)):
            raise AntibodyError(
                f"A {opaque[1]} object is not text, so it cannot be checked. "
                "Await it or collect it first, and give its text."
            )
    if not (is_context and messages):
        _refuse_speech(unread)
    if not messages:
        raise AntibodyError(
            'Found no messages. Give a list such as [{"role": "user", "content": "…"}], '
            "or a provider's request or response."
        )
    name_results(messages)
    return messages


def ends_in_an_empty_turn(value: object) -> bool:
    """Whether the assistant's turn comes last, with nothing in it."""
    return next(
        (is_empty for _, is_empty in latest_first(_plain(value, Limits().json_depth))), False
    )


def refuse_unread(fields: object, messages: list[Message]) -> None:
    """Raise if the fields that came with these messages hold what may be another reply."""
    _refuse_speech(TextAudit(messages, is_part=True).unread(_plain(fields, Limits().json_depth)))


def _refuse_speech(unread: list[Unread]) -> None:
    if spoken := [each.path for each in unread if each.doubt is Doubt.SPEECH]:
        raise AntibodyError(
            f"The text in '{spoken[0]}' was not read. If it is a reply, give it as the `content` "
            "of an assistant message. If not, leave it out, or move it under `meta`."
        )


def _only_conversation(value: object) -> tuple[list[Message] | None, list[Unread]]:
    """Read a value as `import` would read a file of it."""
    from antibody.logs.detection import Detector, Misfit  # With every format, it is slow to load.

    records = as_list(value := decoded(value)) or [value]
    if not any(isinstance(each, dict | list) for each in records):
        return None, []
    detector = Detector(None, FieldMap(), Limits(), keep_partial=True)
    found = [each for record in records for each in detector.read(record, Place("value"))]
    unread: list[Unread] = []
    for each in (found := [*found, *detector.end()]):
        if isinstance(each, Misfit) and each.is_loss and each.unread:
            unread += each.unread
        elif isinstance(each, Problem) and each.is_loss:
            raise AntibodyError(each.message)
    read = [each.messages for each in found if isinstance(each, Conversation) and each.messages]
    if len(read) > 1:
        raise AntibodyError(f"Found {len(read)} conversations. Give one at a time.")
    return read[0] if read else None, unread


def _plain(value: Any, depth: int, is_text: bool = False) -> Any:
    """`is_text` says that this is where a message's words should be."""
    if depth < 0:
        raise over_limit("The conversation's nesting", "json_depth", Limits().json_depth)
    if isinstance(value, Enum):
        value = value.value
    if isinstance(value, str):
        return well_formed(str(value))
    if value is None or isinstance(value, bool | int | float):
        return value
    if isinstance(value, bytes | bytearray | memoryview):
        text = decode_text(bytes(value)) if is_text else "\0"
        return "[file]" if "\0" in text else text
    if isinstance(value, list | tuple | deque) and not hasattr(value, "_asdict"):
        return [_plain(each, depth - 1, is_text) for each in value]
    fields = None if isinstance(value, (*_NOT_YET_TEXT, UserString)) else _fields_of(value, is_text)
    if isinstance(fields, Mapping):
        return {
            well_formed(str(key)): _plain(each, depth - 1, key in _TEXT_KEYS)
            for key, each in fields.items()
        }
    if fields is not None:
        return _plain(fields, depth - 1)
    is_printable = any(
        "__str__" in vars(each) for each in type(value).__mro__[:-1]
    ) and not isinstance(value, _NOT_YET_TEXT)
    return str(value) if is_printable else f"{_OPAQUE}{type(value).__name__}{_OPAQUE}"


def _fields_of(value: Any, is_text: bool) -> object:
    if isinstance(value, Mapping):
        return value
    if isinstance(value, Struct):
        return structs.asdict(value)
    # The result of a Pydantic AI run, that of an Agents SDK run, and a named tuple.
    for method in ("all_messages", "to_input_list", "_asdict"):
        if callable(getattr(value, method, None)):
            return getattr(value, method)()
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    for method in ("model_dump", "to_dict"):
        if callable(getattr(value, method, None)):
            return getattr(value, method)()
    public = {key: each for key, each in getattr(value, "__dict__", {}).items() if key[:1] != "_"}
    # Of an object that is no content block, the words may be in a field that is private.
    is_block = not public.keys().isdisjoint(("type", *_TEXT_KEYS))
    return public if public and (is_block or not is_text) else None


def trace_of(
    parts: Sequence[object],
    source: str,
    limits: Limits,
    meta: Mapping[str, object] | None = None,
    conversation_id: str | None = None,
) -> Trace:
    """Join `parts`, such as a request and its response. Plain text is the assistant's reply."""
    messages = [message for part in parts for message in _messages(part, part is not parts[-1])]
    limits.enforce(
        "conversation_mb", sum(len(each.content) for each in messages), "This conversation"
    )
    meta = meta_of(parts[0], meta)
    named = {} if conversation_id is None else {CONVERSATION_ID: well_formed(conversation_id)}
    return new_trace(messages, well_formed(source), {**meta, **named})


def meta_of(conversation: object, given: Mapping[str, object] | None = None) -> dict[str, Any]:
    """The conversation's own `meta`, with `given` laid over it, as plain data."""
    fields = conversation if isinstance(conversation, Mapping) else {}
    metadata = fields.get("metadata")  # A provider's name for it, which `import` reads too.
    own = fields.get("meta") or (metadata if isinstance(metadata, Mapping) else None)
    if not isinstance(own, Mapping | None) or not isinstance(given, Mapping | None):
        raise AntibodyError('`meta` must be an object, such as {"channel": "sms"}.')
    merged: dict[str, Any] = _plain({**(own or {}), **(given or {})}, Limits().json_depth)
    return merged


def _messages(part: object, is_context: bool) -> list[Message]:
    if not isinstance(part, str):
        return read_messages(part, is_context=is_context)
    if not part.strip():
        raise AntibodyError("The reply is empty, so there is nothing to check.")
    return [Message("assistant", part)]
