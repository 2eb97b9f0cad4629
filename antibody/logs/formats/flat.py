"""Rows of a prompt and a response, under whatever names a spreadsheet or data set gave them."""

import re

from antibody.core.limits import Limits
from antibody.core.trace import Message
from antibody.logs.base import Conversation, Format, Found, Reader, Record, remark_at
from antibody.logs.blocks import read_content
from antibody.logs.columns import SAMPLES, columns
from antibody.logs.context import context_of
from antibody.logs.fields import Fields, as_list, decoded, first, fold, fold_key, listed, objects
from antibody.logs.history import continued
from antibody.logs.mapping import FieldMap
from antibody.logs.payloads import system_of
from antibody.logs.sides import alternatives, are_samples, read_side

EVENT_KEYS = frozenset({"event", "eventtype", "level", "severity", "type", "status", "statuscode"})
_SOURCES = ("context", "contexts", "retrievedcontexts", "retrievalcontext")
_REFERENCE = re.compile(r"expected.*|groundtruth.*|reference.*|ideal.*|gold.*|target.*|correct.*")


def claims(fields: Fields) -> bool:
    sides = columns(tuple(fields))
    # One side alone, in a line of an event log, is a health check or the like.
    return (
        all(sides)
        or sides[0] in ("question", "prompt")
        or (any(sides) and EVENT_KEYS.isdisjoint(fields))
    )


def has_both_sides(fields: Fields) -> bool:
    return all(columns(tuple(fields)))


class _FlatReader(Reader):
    def __init__(self, field_map: FieldMap, limits: Limits) -> None:
        self._warned = False

    def add(self, record: Record) -> list[Found] | None:
        fields = record.fields
        prompt, response = columns(tuple(fields))
        if response not in SAMPLES:
            return self._read(record, fields, is_turn=True)
        if len(replies := alternatives(fields)) > 1:
            if isinstance(decoded(fields.get(prompt or "")), list):
                return None  # These may be the turns of one conversation, or a batch.
            return [found for each in replies for found in self._read(record, each) or ()]
        is_one = response == "outputs" or are_samples(replies[0][response])
        return self._read(record, replies[0], is_turn=True) if is_one else None

    def _read(self, record: Record, fields: Fields, *, is_turn: bool = False) -> list[Found] | None:
        prompt, response = columns(tuple(fields))
        if not (prompt and response) and any(map(_are_conversations, fields.values())):
            return None  # An export that also lists its saved prompts.
        asked = read_side(fields.get(prompt or ""), "user")
        if prompt == "instruction" and isinstance(more := fields.get("input"), str):
            asked = read_content([fields[prompt], more if more.strip() else None], "user")
        answered = read_side(fields.get(response or ""), "assistant")
        if not any(each.is_tool_call for each in answered):
            calls = [
                {**each, "type": "tool_call"} for each in objects(decoded(fields.get("toolcalls")))
            ]
            answered = [*filter(_is_a_step, read_content(calls, "assistant")), *answered]
        if not asked and not answered:
            return None
        earlier = [
            message
            for pair in as_list(decoded(first(fields, "history", "chathistory")))
            if len(as_list(pair)) == 2
            for message in read_content(pair[0], "user") + read_content(pair[1], "assistant")
        ]
        # What the reply was meant to rest on, in retrieval data sets.
        sources = decoded(first(fields, *_SOURCES))
        given = read_content(sources, "system") if isinstance(sources, str | list) else []
        messages = continued(system_of(fields) + given + earlier + asked, answered)
        turn_of = (
            "" if is_turn and first(fields, "threadid", "conversationid") is not None else None
        )
        found: list[Found] = [Conversation(messages, record.place, context_of(fields), turn_of)]
        if not (prompt and response) and not self._warned:
            self._warned = True
            found.append(remark_at(record.place, _one_sided(record, prompt)))
        return found


def _is_a_step(message: Message) -> bool:
    return message.is_tool_call or message.role == "tool"


def _are_conversations(value: object) -> bool:
    return any(as_list(fold(each).get("messages")) for each in as_list(value)[:1])


def _one_sided(record: Record, prompt: str | None) -> str:
    missing, name = ("replies", "output") if prompt else ("prompts", "input")
    references = [key for key in record.value if _REFERENCE.fullmatch(fold_key(key))]
    aside = f" '{references[0]}' is a reference, not a reply." if references and prompt else ""
    return (
        f"found no {missing} among: {listed(filter(None, record.value))}.{aside} "
        f"If a field holds them, name it with --map {name}=FIELD."
    )


FORMAT = Format("flat", claims, _FlatReader, is_generic=True)
