"""A streamed reply, put together from its chunks."""

from typing import Any

from antibody.core.trace import Message
from antibody.logs.blocks import read_content
from antibody.logs.events import event_data
from antibody.logs.fields import (
    Fields,
    as_list,
    as_name,
    decoded,
    dig,
    first,
    fold,
    kind_of,
    objects,
)

_ANTHROPIC = frozenset({"messagestart", "contentblockstart", "contentblockdelta", "messagestop"})
_LAST_EVENTS = ("messagestop", "response.completed", "response.incomplete", "response.failed")


def is_chunk(fields: Fields) -> bool:
    """Of any provider but Gemini, whose chunks look like whole responses."""
    if "choices" in fields:
        return any(
            "delta" in each and "message" not in each for each in objects(fields["choices"])[:1]
        )
    if "type" not in fields:
        if len(fields) == 1 and not _ANTHROPIC.isdisjoint(fields):
            return True  # Bedrock names the same events by their one key.
        return fields.get("done") is False and "role" in fold(fields.get("message"))
    kind = kind_of(fields)
    return kind in _ANTHROPIC or ("sequencenumber" in fields and kind.startswith("response."))


def is_last(chunk: Fields) -> bool:
    return (
        bool(choice_of(chunk).get("finishreason"))
        or kind_of(chunk) in _LAST_EVENTS
        or "messagestop" in chunk
        or chunk.get("done") is True
    )


def choice_of(chunk: Fields) -> Fields:
    return next(iter(objects(first(chunk, "choices", "candidates"))), {})


def read_stream(value: object) -> list[Message] | None:
    """The reply in a list of chunks, or in the text of server-sent events. Else None."""
    if isinstance(value, str):
        value = list(map(decoded, event_data(value)))
    opening = objects(as_list(value)[:2])
    # Azure sends its filter's results first, with no choice in them.
    opening = opening[1:] if opening and opening[0].get("choices") == [] else opening[:1]
    if not any(is_chunk(each) or "candidates" in each for each in opening):
        return None
    reply = Reply()
    for chunk in objects(value):
        reply.add(chunk)
    return reply.messages()


class Reply:
    def __init__(self) -> None:
        self.blocks: dict[object, Fields] = {}

    def add(self, chunk: Fields) -> None:
        choice = choice_of(chunk)
        if choice.get("index"):
            return
        if "choices" in chunk:
            _openai(self, fold(choice.get("delta")))
        elif choice:
            _gemini(self, as_list(dig(choice, "content", "parts")))
        elif "done" in chunk:
            _ollama(self, fold(chunk.get("message")))
        elif "sequencenumber" in chunk:
            _responses(self, chunk)
        elif "type" in chunk:
            _anthropic(self, chunk)
        else:
            _bedrock(self, fold(first(chunk, "contentblockstart", "contentblockdelta")))

    def write(self, key: object, name: str, text: object, /, **start: object) -> None:
        block = self.blocks.setdefault(key, start)
        if text:
            block.setdefault("pieces", {}).setdefault(name, []).append(as_name(text))

    def put(self, key: object, block: Fields) -> None:
        self.blocks[key] = {name: each for name, each in block.items() if name != "pieces"}

    def messages(self) -> list[Message]:
        for block in self.blocks.values():
            block |= {name: "".join(each) for name, each in block.pop("pieces", {}).items()}
        return read_content(list(self.blocks.values()), "assistant")


def _openai(reply: Reply, delta: Fields) -> None:
    reply.write("text", "text", first(delta, "content", "refusal"), type="text")
    for call in objects(delta.get("toolcalls")):
        function = fold(call.get("function"))
        start = {"type": "tool_call", "name": function.get("name"), "id": call.get("id")}
        key = as_name(call.get("index", call.get("id")))
        reply.write(key, "arguments", function.get("arguments"), **start)


def _responses(reply: Reply, event: Fields) -> None:
    """Each item comes as deltas, and then whole."""
    kind, key = kind_of(event), as_name(event.get("outputindex"))
    if kind == "response.outputtext.delta":
        reply.write(key, "text", event.get("delta"), type="text")
    items = {key: fold(event.get("item"))} if kind == "response.outputitem.done" else {}
    if output := objects(dig(event.get("response"), "output")):
        reply.blocks.clear()
        items = {str(at): item for at, item in enumerate(output)}
    for at, item in items.items():
        reply.put(at, {"parts": item.get("content")} if kind_of(item) == "message" else item)


def _ollama(reply: Reply, message: Fields) -> None:
    reply.write("text", "text", message.get("content"), type="text")
    for call in objects(message.get("toolcalls")):
        reply.put(len(reply.blocks), {**call, "type": "tool_call"})


def _anthropic(reply: Reply, event: Fields) -> None:
    key, delta = as_name(event.get("index")), fold(event.get("delta"))
    if block := fold(event.get("contentblock")):
        reply.put(key, block)
    elif key in reply.blocks:
        reply.write(key, "text", delta.get("text"))
        reply.write(key, "arguments", delta.get("partialjson"))
        if "citation" in delta:
            reply.blocks[key]["citations"] = [delta["citation"]]


def _bedrock(reply: Reply, event: Fields) -> None:
    key, delta = as_name(event.get("contentblockindex")), fold(event.get("delta"))
    if call := fold(dig(event, "start", "tooluse")):
        reply.put(key, {**call, "type": "tool_use"})
    elif "text" in delta:
        reply.write(key, "text", delta["text"], type="text")
    elif key in reply.blocks:
        reply.write(key, "arguments", dig(delta, "tooluse", "input"))


def _gemini(reply: Reply, parts: list[Any]) -> None:
    for part in objects(parts):
        last = len(reply.blocks) - 1
        if "text" not in part:
            reply.put(last + 1, part)
        elif not part.get("thought"):
            goes_on = reply.blocks.get(last, {}).get("type") == "text"
            reply.write(last if goes_on else last + 1, "text", part["text"], type="text")
