"""What tracers wrap around a span's messages, arguments and results."""

import ast
import re
import warnings
from typing import Any

from antibody.core.trace import Message, Role
from antibody.logs.blocks import CALL_IDS, are_blocks, result_text
from antibody.logs.fields import Fields, as_list, decoded, first, fold, objects, unquoted
from antibody.logs.sides import read_encoded_side
from antibody.logs.tracing.logged import opened

_SPEAKER = re.compile(r"^(system|developer|user|assistant|tool): ", re.MULTILINE)
_CHOICE_KEYS = frozenset({"message", "finishreason", "tool.result"})
_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_MESSAGE = re.compile(
    r"(?:(?P<name>\w+)\()?(?:role=(?:<[\w.]+: )?'(?P<role>[\w-]+)'>?,? )?"
    rf"content=(?P<content>{_STRING}|None)"
)
_CALL_ID = re.compile(r" tool_call_id='([\w-]+)'")


def read_span_side(value: object, role: Role, *, is_model: bool) -> list[Message]:
    value = _only_argument(decoded(value))
    value = _printed_messages(value) or value
    fields = fold(value)
    if isinstance(value, str) and is_model and role == "user":
        value = _dialogue(unquoted(value)) or value
    elif isinstance(fields.get("message"), str) and fields.keys() <= _CHOICE_KEYS:
        value = [{"role": role, "content": fields["message"]}]
    if isinstance(value, list):
        value = [opened(each) if "role" in fold(each) else each for each in value]
    messages = read_encoded_side(value, role)
    pair_lone_results(messages)
    for each in messages:
        if each.role == "tool" and each.content.startswith("{"):
            each.content = result_text(bare_result(each.content, each))
    return messages


def _only_argument(value: Any) -> Any:
    """What a decorated function was given, if it was given one thing."""
    fields = fold(value)
    arguments = fields.get("args")
    others = (each for key, each in fields.items() if key != "args")
    if isinstance(arguments, list) and len(arguments) == 1 and not any(others):
        return arguments[0]
    return value


def _dialogue(text: str) -> list[dict[str, str]]:
    """A history that was written as one text, with the role before each message."""
    before, *parts = _SPEAKER.split(text)
    turns = [] if before else zip(parts[::2], map(str.strip, parts[1::2]), strict=True)
    # A message that held only tool calls is written as "None".
    return [
        {"role": role, "content": said}
        for role, said in turns
        if (role, said) != ("assistant", "None")
    ]


def pair_lone_results(messages: list[Message]) -> None:
    """A result without an id answers the call before it, if that was the only one."""
    calls: list[Message] = []
    for each in messages:
        if each.role == "tool" and len(calls) == 1 and not (each.call_id or each.tool):
            each.call_id = calls[0].call_id
        calls = [*calls[-1:], each] if each.is_tool_call else []


def bare_arguments(logged: object) -> object:
    arguments = decoded(logged)
    fields = fold(arguments)
    if fields.keys() == {"input"} and isinstance(inner := decoded(fields["input"]), dict):
        return inner
    if "kwargs" in fields:
        return _only_argument(arguments) if fields.get("args") else fields["kwargs"]
    turns = objects(arguments)
    if len(turns) == 1 and turns[0].get("role") == "tool":
        return turns[0].get("content")
    return arguments


def bare_result(logged: object, call: Message) -> object:
    """A tool's result, out of an envelope that is known by the id of the call."""
    fields = fold(decoded(logged))
    if not call.call_id or first(fields, *CALL_IDS) != call.call_id:
        return logged
    held = first(fields, "result", "content", "response", "output", "message")
    if held is None or first(fields, "error", "exception"):
        return logged
    return decoded(held) if are_blocks(decoded(held)) else held


def _printed_messages(value: object) -> list[Fields]:
    """The messages in a list of reprs, if each has a role and plain text."""
    turns: list[Fields] = []
    for each in as_list(fold(value).get("messages", value)):
        found = _MESSAGE.match(each) if isinstance(each, str) else None
        if not (found and (role := found["role"] or found["name"])):
            return []
        try:
            with warnings.catch_warnings(action="ignore"):
                content = ast.literal_eval(found["content"])
        except (ValueError, SyntaxError):
            return []
        call_id = _CALL_ID.search(each, found.end())
        turns.append({"role": role, "content": content, "toolcallid": call_id and call_id[1]})
    return turns
