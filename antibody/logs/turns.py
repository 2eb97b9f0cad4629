"""One logged message, in any provider's or framework's shape, as the messages of a trace."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Literal

from msgspec import Struct, ValidationError, convert

from antibody.core.trace import Message, Role
from antibody.logs import blocks
from antibody.logs.fields import (
    Fields,
    ShapeError,
    as_list,
    as_name,
    as_text,
    decoded,
    dig,
    first,
    fold,
    fold_key,
    kind_of,
    listed,
    objects,
)
from antibody.logs.roles import ROLE_KEYS, known_role, read_role, role_word

CONTENT_KEYS = (
    *("content", "parts", "text", "value", "message", "contents", "blocks"),
    *("body", "msg", "utterance", "messagetext"),
)
_CALL_KEYS = ("toolcalls", "functioncall", "toolinvocations", "invalidtoolcalls")
_SAYS_SOMETHING = frozenset((*CONTENT_KEYS, *_CALL_KEYS, "refusal", "audio"))
_BOOKKEEPING = re.compile(
    r"role|name|type|model|status|phase|ts|.*(id|edat|time|timestamp|reason)|.*(reasoning|thinking).*"
)
_PYDANTIC_ROLES: dict[str, Role] = {"systemprompt": "system", "userprompt": "user"}

_WIDEST_BATCH = 100

RoleNames = Mapping[str, Role] | None


class _PlainTurn(Struct, forbid_unknown_fields=True, gc=False):
    role: Literal["system", "user", "assistant"]
    content: str


class _PlainTurns(Struct, array_like=True, gc=False):
    """msgspec keeps its analysis of a struct, but would repeat that of a bare list every time."""

    turns: list[_PlainTurn]


def read_plain_turns(values: object) -> list[Message] | None:
    """A shortcut for the commonest log of all, which has nothing but roles and text."""
    try:
        turns = convert((values,), _PlainTurns).turns
    except (ValidationError, UnicodeError):
        return None
    return [
        Message(each.role, text) for each in turns if (text := each.content) and not text.isspace()
    ]


def read_turns(values: Iterable[object], roles: RoleNames = None) -> list[Message]:
    messages: list[Message] = []
    instructions = None
    for value in values:
        if not roles and (plain := read_plain_turns([value])) is not None:
            messages += plain
            continue
        if is_partial(fold(value)):
            continue
        # Pydantic AI repeats its instructions on every request.
        if (given := instructions_of(value)) and given != instructions:
            messages += blocks.read_content(given, "system")
            instructions = given
        messages += read_turn(_as_result(value, messages), roles)
    return messages


def latest_first(record: object) -> Iterator[tuple[Message, bool]]:
    """The end of each turn anywhere in a record, and whether an empty reply was logged after it."""
    pending = [record]
    empty: list[Role | None] = []  # The roles of the turns after this one that hold nothing.
    while pending:
        value = decoded(pending.pop())
        if not is_turn(value):
            pending += value.values() if isinstance(value, dict) else as_list(value)
            continue
        with suppress(ShapeError):  # Whoever read the record has reported it.
            if said := read_turn(value):
                # Straight after a call, with not even an empty result, no reply is due yet.
                is_due = not said[-1].is_tool_call or set(empty) != {"assistant"}
                yield said[-1], is_due and empty[:1] == ["assistant"]
                empty.clear()
            else:
                empty.append(known_role(role_word(unwrapped(fold(value)))))


def _as_result(value: object, earlier: list[Message]) -> object:
    """Some tracers give a result the tool's own name for a role."""
    if not isinstance(value, dict) or known_role(word := value.get("role")) or word is None:
        return value
    was_called = any(each.is_tool_call and each.tool == word for each in earlier[-_WIDEST_BATCH:])
    return {**value, "role": "tool", "name": word} if was_called else value


def is_partial(fields: Fields) -> bool:
    """Whether this is a piece of a streamed ADK event, which is logged again when it is whole."""
    return fields.get("partial") is True and "author" in fields


def instructions_of(value: object) -> object:
    fields = fold(value)
    return fields.get("instructions") if fields.get("kind") == "request" else None


def is_turn(value: object, roles: RoleNames = None) -> bool:
    if isinstance(value, list):
        return len(value) == 2 and isinstance(value[0], str) and bool(known_role(value[0], roles))
    return has_turn_fields(fold(value))


def has_turn_fields(fields: Fields) -> bool:
    fields = unwrapped(fields)
    if role_word(fields) is not None:
        if not _SAYS_SOMETHING.isdisjoint(fields):
            return True
        if known_role(fields.get("role")):
            return True
    if isinstance(fields.get("parts"), list):
        return True
    return blocks.is_tool_block(fields) or kind_of(fields) in ("reasoning", "itemreference")


def unwrapped(fields: Fields) -> Fields:
    """The message inside the envelope that a framework serialised it in."""
    if "lc" in fields and "kwargs" in fields:
        return {"type": (as_list(fields.get("id")) or [None])[-1], **fold(fields["kwargs"])}
    if "role" not in fields:
        if "content" in (data := fold(fields.get("data"))) and "type" in fields:
            return {"type": fields["type"], **data}
        for key in ("message", "content", "rawitem"):
            if "role" in (inner := fold(fields.get(key))):
                return inner
    return fields


def read_turn(value: object, roles: RoleNames = None) -> list[Message]:
    if isinstance(value, list) and is_turn(value, roles):
        value = {"role": value[0], "content": value[1]}
    if not isinstance(value, dict):
        raise ShapeError(
            f"expected a message with a role and content, not {as_text(value)[:40]!r}."
        )
    fields = unwrapped(fold(value))
    if kind_of(fields, "kind") in ("request", "response") and "parts" in fields:
        return _pydantic_parts(fields)
    if "role" not in fields:
        says_nothing_else = "content" not in fields or not known_role(fields.get("type"))
        if blocks.is_hidden_block(fields) or (blocks.is_tool_block(fields) and says_nothing_else):
            return blocks.read_content(value, "assistant")
        # An item of a kind that says nothing, such as LangGraph's note to remove a message.
        is_silent = fields.keys().isdisjoint((*_SAYS_SOMETHING, *ROLE_KEYS))
        if kind_of(fields) == "remove" or (
            is_silent and "type" in fields and "id" in fields and not known_role(fields["type"])
        ):
            return []
    if fields.get("type") == "ToolCallRequestEvent":  # AutoGen names the agent, whoever speaks.
        return _written_calls(fields.get("content"))
    if fields.get("type") == "ToolCallExecutionEvent":
        return _listed_results(fields.get("content"), [])
    word = role_word(fields)
    if (
        isinstance(fields.get("toolcallid"), str)
        and fields["toolcallid"]
        and known_role(word, roles) in (None, "user")
        and isinstance(fields.get("content"), str)
    ):
        word = "tool"  # Some tracers log a result under the user's role, or the tool's own name.
    # Gemini lets a single turn leave its role out.
    role = "user" if word is None and "parts" in fields else read_role(word, roles)
    # Where there are both, `content` is a flattened copy of the parts, and ShareGPT's `text`
    # is its value as HTML.
    content = first(fields, "value" if "from" in fields else "parts", *CONTENT_KEYS)
    if content is fields.get("message") and "content" in fold(content) and role != "tool":
        # The provider's own message, inside the log's.
        return read_turn(fields | {"message": None, **fold(content), "role": role}, roles)
    if role == "tool":
        return _results(fields, content)
    if isinstance(word, str) and fold_key(word) in ("functioncall", "toolcall") and content:
        return _written_calls(content)
    if role == "assistant" and not content and "name" in fields and "arguments" in fields:
        return [blocks.read_call(fields)]
    if attached := objects(fields.get("experimentalattachments")):
        content = [
            content,
            *({"type": "file", "mediatype": each.get("contenttype")} for each in attached),
        ]
    if images := as_list(fields.get("images")):  # Ollama's place for them.
        content = [content, *["[image]"] * len(images)]
    messages = blocks.read_content(content, role)
    if not messages:
        _require_content_field(fields)
        spoken = first(fields, "refusal") or dig(fields.get("audio"), "transcript")
        messages = blocks.read_content(spoken, role)
    if role == "assistant":
        if fields.get("channel") == "analysis":  # The Harmony format's hidden reasoning.
            messages = [each for each in messages if each.tool]
        messages += _calls_beside(fields, messages)
        if "toolresults" in fields:
            messages += _listed_results(fields["toolresults"], messages)
        if "usedtools" in fields:
            messages[:0] = _used_tools(fields["usedtools"])
    return messages


def _require_content_field(fields: Fields) -> None:
    """An empty message is dropped, but one whose text is under an unknown name is not empty."""
    if not _SAYS_SOMETHING.isdisjoint(fields):
        return
    others = [
        key
        for key, each in fields.items()
        if each
        and isinstance(each, str)
        and not _BOOKKEEPING.fullmatch(key)
        and not known_role(each)
    ]
    if others:
        likeliest = max(others, key=lambda key: len(fields[key]))
        raise ShapeError(
            f"a message has no content field (it has {listed(fields)}). "
            f"Name it with --map content={likeliest}."
        )


def _results(fields: Fields, content: object) -> list[Message]:
    if fold(decoded(content)).keys() == {"type", "function"} and "toolcallid" not in fields:
        return []  # Langfuse lists the tools on offer as if they were messages.
    parts = objects(content)
    if any(
        blocks.is_tool_block(part) or first(part, "functionresponse", "toolresult")
        for part in parts
    ):
        results = blocks.read_content(content, "tool")
        for each in results:
            each.call_id = each.call_id or as_name(fields.get("toolcallid")) or None
            each.error = each.error or (each.role == "tool" and blocks.is_marked_failed(fields))
        return results
    failure = as_name(dig(fields.get("error"), "message"))
    if content is None:
        content = first(fields, "output", "result", "response")
    if "parts" in fields and content is fields["parts"]:
        content = "\n".join(each.content for each in blocks.read_content(content, "tool"))
    name = first(fields, "name", "toolname", "function", "tool")
    call_id = (
        first(fields, "toolcallid", "callid") or (as_list(fields.get("toolcallids")) or [""])[0]
    )
    result = blocks.tool_result(content, name, call_id, error=blocks.is_marked_failed(fields))
    if failure not in result.content:
        result.content = f"{result.content}\n{failure}".lstrip()
    return [result] if result.content.strip() or result.error else []


def _used_tools(logged: object) -> list[Message]:
    """Flowise lists each call with its result, beside the reply that came after them."""
    return [
        step
        for each in objects(decoded(logged))
        for step in (blocks.read_call(each), *_results(each, each.get("tooloutput")))
    ]


def _listed_results(results: object, in_content: list[Message]) -> list[Message]:
    known = {each.call_id for each in in_content if each.role == "tool"}
    return [
        result
        for each in objects(results)
        for result in _results(
            {"callid": each.get("requestid"), **each}, first(each, "content", "resultvalue")
        )
        if result.call_id not in known
    ]


def _written_calls(content: object) -> list[Message]:
    calls = decoded(content)
    if isinstance(calls, dict | list):
        return [blocks.read_call(each) for each in as_list(calls) or [calls]]
    return blocks.read_content(content, "assistant")


def _calls_beside(fields: Fields, in_content: list[Message]) -> list[Message]:
    """Calls listed next to the content. LangChain can list one call in three places."""
    found: list[Message] = []
    for holder in (fields, fold(fields.get("additionalkwargs"))):
        for key in _CALL_KEYS:
            calls = decoded(holder.get(key))
            for call in [calls] if isinstance(calls, dict) and calls else as_list(calls):
                if key == "toolinvocations":
                    found += blocks.read_content(
                        {"type": "tool-invocation", "toolInvocation": call}, "assistant"
                    )
                elif fold(decoded(call)):
                    found.append(blocks.read_call(call))
        if found:
            break
    known = {each.call_id or each.content for each in in_content if each.tool}
    return [each for each in found if (each.call_id or each.content) not in known]


def _pydantic_parts(fields: Fields) -> list[Message]:
    if kind_of(fields, "kind") == "response":
        return blocks.read_content(fields["parts"], "assistant")
    messages: list[Message] = []
    for part in objects(fields["parts"]):
        kind = kind_of(part, "partkind")
        if kind in _PYDANTIC_ROLES or not part.get("toolname"):
            messages += blocks.read_content(part.get("content"), _PYDANTIC_ROLES.get(kind, "user"))
        else:
            messages += _results({**part, "name": part["toolname"]}, part.get("content"))
    return messages
