"""A streamed response, saved a chunk at a time: OpenAI chat, Anthropic or Gemini."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from antibody.core.limits import Limits
from antibody.importers.base import Conversation, Format, Found, Place, Record
from antibody.importers.blocks import read_content
from antibody.importers.context import context_of
from antibody.importers.fields import Fields, as_list, as_name, dig, first, fold, kind_of, objects
from antibody.importers.mapping import FieldMap

_ANTHROPIC = frozenset({"messagestart", "contentblockstart", "contentblockdelta", "messagestop"})


def claims(fields: Fields) -> bool:
    if "choices" in fields:
        return any(
            "delta" in each and "message" not in each for each in objects(fields["choices"])[:1]
        )
    return "candidates" in fields or ("type" in fields and kind_of(fields) in _ANTHROPIC)


@dataclass
class _Reply:
    place: Place
    meta: dict[str, Any]
    blocks: dict[object, Fields] = field(default_factory=dict)

    def write(self, key: object, name: str, text: object, /, **start: object) -> None:
        block = self.blocks.setdefault(key, start)
        if text:
            block.setdefault("pieces", {}).setdefault(name, []).append(as_name(text))

    def finished(self) -> Conversation:
        for block in self.blocks.values():
            block |= {name: "".join(each) for name, each in block.pop("pieces", {}).items()}
        return Conversation(
            read_content(list(self.blocks.values()), "assistant"), self.place, self.meta
        )


class _Reader:
    def __init__(self, field_map: FieldMap, limits: Limits) -> None:
        self._open: dict[str, _Reply] = {}

    def add(self, record: Record) -> list[Found] | None:
        fields = record.fields
        name = as_name(first(fields, "id", "responseid"))
        choice = next(iter(objects(first(fields, "choices", "candidates"))), {})
        if "candidates" in fields:
            is_chunk = "content" in choice and not choice.get("finishreason") and bool(name)
            if not is_chunk and name not in self._open:
                return None
        if choice.get("index"):
            return []
        meta = context_of(fold(fields.get("message")) or fields, is_whole=False)
        reply = self._open.setdefault(name, _Reply(record.place, meta))
        if "choices" in fields:
            _openai(reply, fold(choice.get("delta")))
        elif choice:
            _gemini(reply, as_list(dig(choice, "content", "parts")))
        else:
            _anthropic(reply, fields)
        is_last = choice.get("finishreason") or kind_of(fields) == "messagestop"
        return [self._open.pop(name).finished()] if is_last else []

    def finish(self) -> Iterator[Found]:
        return (each.finished() for each in self._open.values())


def _openai(reply: _Reply, delta: Fields) -> None:
    reply.write("text", "text", first(delta, "content", "refusal"), type="text")
    for call in objects(delta.get("toolcalls")):
        function = fold(call.get("function"))
        start = {"type": "tool_call", "name": function.get("name"), "id": call.get("id")}
        reply.write(
            as_name(call.get("index", call.get("id"))),
            "arguments",
            function.get("arguments"),
            **start,
        )


def _anthropic(reply: _Reply, event: Fields) -> None:
    key, delta = as_name(event.get("index")), fold(event.get("delta"))
    if block := fold(event.get("contentblock")):
        reply.blocks[key] = {name: each for name, each in block.items() if name != "pieces"}
    elif key in reply.blocks:
        reply.write(key, "text", delta.get("text"))
        reply.write(key, "arguments", delta.get("partialjson"))


def _gemini(reply: _Reply, parts: list[Any]) -> None:
    for part in objects(parts):
        last = len(reply.blocks) - 1
        if "text" not in part:
            reply.blocks[last + 1] = {name: each for name, each in part.items() if name != "pieces"}
        elif not part.get("thought"):
            goes_on = reply.blocks.get(last, {}).get("type") == "text"
            reply.write(last if goes_on else last + 1, "text", part["text"], type="text")


FORMAT = Format("stream", claims, _Reader)
