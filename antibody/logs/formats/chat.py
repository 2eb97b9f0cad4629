"""A record that holds one whole conversation: a list of messages, a request, a response, or both.

The providers' and frameworks' shapes nest one another, so one reader takes them all.
"""

import re
from typing import Any

from antibody.core.limits import Limits
from antibody.logs.base import Conversation, Format, Found, Reader, Record, remark_at
from antibody.logs.context import context_of, conversation_id_of
from antibody.logs.fields import Fields, as_list, as_text, fold, fold_key, listed
from antibody.logs.mapping import FieldMap
from antibody.logs.payloads import LIST_KEYS, REQUEST_KEYS, RESPONSE_KEYS, read_payload
from antibody.logs.sides import alternatives

_KEYS = frozenset(
    (*LIST_KEYS, *REQUEST_KEYS, *RESPONSE_KEYS, "choices", "candidates", "generations")
)

# The first mark found in the record's JSON decides. Quotes inside its strings are escaped.
_MARKS = {
    "langchain": r'"lc":1|"(additional_kwargs|channel_values)":|"type":"(human|ai)"',
    "pydantic-ai": r'"part_kind":',
    "tau-bench": r'"traj":\[',
    "sharegpt": r'"from":"(human|gpt)"',
    "vercel-ai": r'"toolCallId":|"type":"step-start"|"parts":\[\{"type":',
    "gemini": r'"(contents|candidates|parts)":\[',
    "bedrock-converse": r'"(modelId|toolUse|toolResult|stopReason)":'
    r'|"content":\[\{"text":"[^"]*"\}',
    "openai-responses": r'"(object":"response|type":"(function_call|input_text|output_text))"',
    "anthropic": r'"type":"(tool_use|tool_result|thinking)"|"(stop_reason|anthropic_version)":'
    r'|"model":"claude',
    "openai-chat": r'"(tool_calls|function_call|choices|model)":',
}
DIALECTS = tuple(_MARKS)


def claims(fields: Fields) -> bool:
    return not _KEYS.isdisjoint(fields)


class _ChatReader(Reader):
    def __init__(self, field_map: FieldMap, limits: Limits) -> None:
        self._roles = field_map.roles
        self._warned = False

    def add(self, record: Record) -> list[Found] | None:
        if _mixes_conversations(as_list(record.fields.get("messages"))):
            return None  # Its messages are read as rows.
        found: list[Found] = []
        for value in alternatives(record.value):
            if (messages := read_payload(value, self._roles)) is None:
                return None
            found.append(Conversation(messages, record.place, context_of(record.fields)))
            is_open = bool(messages) and messages[-1].role == "user"
            if is_open and not self._warned and (advice := _unread_response(value)):
                self._warned = True
                found.append(remark_at(record.place, advice))
        return found


def _mixes_conversations(turns: list[Any]) -> bool:
    if not (turns and conversation_id_of(fold(turns[0]))):
        return False
    owners = {conversation_id_of(fold(each)) for each in turns}
    return "" not in owners and 1 < len(owners) <= len(turns) / 2


def _unread_response(value: Any) -> str | None:
    for key, held in value.items() if isinstance(value, dict) else ():
        if fold_key(key) in RESPONSE_KEYS and fold(held) and not fold(held).get("error"):
            return (
                f"found no reply in '{key}', which has: {listed(held)}. "
                f"If a field holds it, name it with --map output={key}.FIELD."
            )
    return None


FORMAT = Format("chat", claims, _ChatReader, is_generic=True)


def dialect(value: object) -> str | None:
    text = as_text(value)[:200_000]
    return next((name for name, mark in _MARKS.items() if re.search(mark, text)), None)
