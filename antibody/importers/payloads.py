"""Requests, responses and message lists, which every container format nests."""

from collections.abc import Iterator
from typing import Any

from antibody.core.trace import Message
from antibody.importers.blocks import read_content
from antibody.importers.chunks import read_stream
from antibody.importers.columns import columns
from antibody.importers.context import epoch_seconds, time_of
from antibody.importers.fields import Fields, as_list, decoded, first, fold, objects
from antibody.importers.history import continued, runs_backwards
from antibody.importers.roles import known_role, role_word
from antibody.importers.turns import (
    RoleNames,
    has_turn_fields,
    is_turn,
    read_plain_turns,
    read_turn,
    read_turns,
)

LIST_KEYS = (
    *("messages", "conversation", "conversations", "turns", "transcript", "history", "contents"),
    *("chat", "dialog", "dialogue", "chathistory", "messagehistory", "conversationhistory"),
    *("chatmessages", "utterances", "traj", "allmessages"),
)
REQUEST_KEYS = (
    *("request", "requestbody", "input", "inputs", "prompt", "query", "body", "params", "kwargs"),
    *(
        "modelinput",
        "inputbodyjson",
        "inputmessages",
        "values",
        "channelvalues",
        "checkpoint",
        "newmessage",
    ),
)
RESPONSE_KEYS = (
    *("response", "responsebody", "output", "outputs", "completion", "result", "modeloutput"),
    *("outputbodyjson", "outputmessages", "reply", "answer", "preferredoutput", "chosen"),
)
_SYSTEM_KEYS = ("system", "systeminstruction", "systeminstructions", "systemprompt", "instructions")


def read_payload(value: object, roles: RoleNames = None) -> list[Message] | None:
    """The messages in a value, or None if it is not shaped like any part of a conversation."""
    value = decoded(value)
    if isinstance(value, list):
        return _read_list(value, roles)
    fields = fold(value)
    if not fields:
        return None
    asked = read_request(fields, roles)
    is_open = asked is not None and not any(each.role == "assistant" for each in asked[-1:])
    answered = read_response(fields, roles)
    if answered is None and is_open:
        answered = _typed_reply(fields)
    if asked is None and answered is None:
        return read_turn(value, roles) if has_turn_fields(fields) else None
    if asked is None:
        asked = system_of(fields) + _typed_input(fields)
    return continued(asked, answered) if answered else asked


def read_request(fields: Fields, roles: RoleNames = None) -> list[Message] | None:
    for key in LIST_KEYS:
        if key in fields and (messages := _read_held(key, decoded(fields[key]), roles)) is not None:
            if "history" in key and not any(each.role == "user" for each in messages[-1:]):
                messages += _typed_input(fields)
            return _with_system(fields, messages)
    for key in REQUEST_KEYS:
        if key in fields and (messages := _read_request_body(fields[key], roles)) is not None:
            return _with_system(fields, messages)
    return None


def read_response(fields: Fields, roles: RoleNames = None) -> list[Message] | None:
    if choices := objects(fields.get("choices")):
        if reply := first(choices[0], "message", "delta"):
            return read_turn({"role": "assistant", **_present(reply)}, roles)
        if "text" in choices[0]:
            return read_content(choices[0]["text"], "assistant")
    candidates = objects(fields.get("candidates"))
    if candidates and not candidates[0].keys().isdisjoint(("content", "finishreason")):
        return read_content(fold(candidates[0].get("content")).get("parts"), "assistant")
    if generations := as_list(fields.get("generations")):
        best = fold((as_list(generations[0]) or generations)[0])
        best = fold(best.get("kwargs")) or best
        return read_payload(best.get("message")) or read_content(best.get("text"), "assistant")
    if isinstance(fields.get("message"), dict) and is_turn(fields["message"]):
        return read_turn(fields["message"], roles)
    for key in RESPONSE_KEYS:
        if key in fields and (reply := _read_response_body(fields[key], roles)) is not None:
            return reply
    return None


def system_of(fields: Fields) -> list[Message]:
    value = first(fields, *_SYSTEM_KEYS) or fold(fields.get("config")).get("systeminstruction")
    if isinstance(value, list) and any(map(is_turn, value)):
        return read_turns(value)
    return read_content(fold(value).get("parts", value), "system")


def _present(value: object) -> dict[str, Any]:
    return {key: each for key, each in fold(value).items() if each is not None}


def _with_system(fields: Fields, messages: list[Message]) -> list[Message]:
    system = system_of(fields)
    said = {each.content for each in messages[:3]} if system else set()
    return [each for each in system if each.content not in said] + messages


def _typed_input(fields: Fields) -> list[Message]:
    """A prompt that is plain text, beside a history or a response that is not."""
    text = first(fields, columns(tuple(fields))[0] or "", "contents", "message")
    if body := fold(decoded(first(fields, *REQUEST_KEYS))) if not isinstance(text, str) else {}:
        return system_of(body) + _typed_input(body)
    return [] if isinstance(text, dict) else read_content(text, "user")


def _typed_reply(fields: Fields) -> list[Message]:
    reply = fields.get(columns(tuple(fields))[1] or "chosen")
    if inner := fold(reply):
        if "error" in inner:
            return []
        return _typed_reply(inner) or read_content(first(inner, "content", "text"), "assistant")
    return read_content(reply, "assistant")


def _exchanges(values: list[Any]) -> list[Message] | None:
    """Turns written a pair at a time, as in [{"user": "…", "assistant": "…"}]."""
    messages: list[Message] = []
    for fields in map(fold, values):
        prompt, response = columns(tuple(fields))
        if not (prompt and response):
            return None
        messages += read_content(fields[prompt], "user") + read_content(
            fields[response], "assistant"
        )
    return messages or None


def _read_list(values: list[Any], roles: RoleNames) -> list[Message] | None:
    if not roles and (plain := read_plain_turns(values)):
        return plain
    if len(values) == 1 and isinstance(values[0], list) and not is_turn(values[0], roles):
        return _read_list(values[0], roles)  # LangChain logs a batch of one.
    if (streamed := read_stream(values)) is not None:
        return streamed
    if any(is_turn(each, roles) for each in values):
        first_role, last_role = (known_role(role_word(fold(values[at])), roles) for at in (0, -1))
        times = (epoch_seconds(time_of(fold(each))) for each in values)
        values = values[::-1] if runs_backwards(first_role, last_role, times) else values
        return read_turns(_with_replies_opened(values), roles)
    return None


def _with_replies_opened(values: list[Any]) -> Iterator[Any]:
    """A history to which whole responses were appended."""
    for value in values:
        if type(value) is not dict or "role" in value:
            yield value
        elif choices := objects(first(fold(value), "choices", "candidates")):
            yield first(choices[0], "message", "content") or value
        else:
            yield from (
                as_list(value.get("output")) if value.get("object") == "response" else [value]
            )


def _read_held(key: str, held: object, roles: RoleNames) -> list[Message] | None:
    if isinstance(held, list):
        messages = _read_list(held, roles)
        return _exchanges(held) if messages is None and key != "conversations" else messages
    if isinstance(held, dict):
        return read_payload(held, roles)
    return None


def _read_request_body(value: object, roles: RoleNames) -> list[Message] | None:
    value = decoded(value)
    if isinstance(value, list):
        return _read_list(value, roles)
    fields = fold(value)
    if "model" in fields and isinstance(first(fields, "input", "prompt", "contents"), str):
        return system_of(fields) + _typed_input(fields)
    return read_payload(value, roles) if fields else None


def _read_response_body(value: object, roles: RoleNames) -> list[Message] | None:
    value = decoded(value)
    if isinstance(value, list):
        return _read_list(value, roles)
    fields = fold(value)
    if not fields:
        return read_stream(value)
    if "body" in fields and not has_turn_fields(fields):
        return _read_response_body(fields["body"], roles)
    return read_payload(value, roles)
