"""LibreChat: an exported conversation, flat or nested, and the messages of its API or database."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from antibody.core.limits import Limits
from antibody.core.trace import Message, Role
from antibody.logs.base import Conversation, Format, Found, Place, Record, Skipped
from antibody.logs.blocks import read_content
from antibody.logs.branches import last_branch
from antibody.logs.context import context, epoch_seconds
from antibody.logs.fields import Fields, as_name, as_text, decoded, dig, first, fold, objects
from antibody.logs.mapping import FieldMap
from antibody.logs.metadata import typed
from antibody.logs.products import HeldRecords, Strangers, attached, scores, tool_use

_NO_PARENT = "00000000-0000-0000-0000-000000000000"
_LISTS = ("messages", "messagestree")
_SILENT_PARTS = ("think", "agent_update", "activity_label")
_MEDIA = {
    **dict.fromkeys(("image_file", "image_url"), "[image]"),
    "video_url": "[video]",
    "input_audio": "[audio]",
}
_THINKING = re.compile(r"\A\s*:::thinking\b.*?:::\s*", re.DOTALL)
_TOOL_FAILED = re.compile(r"Error(: | processing tool)")


def claims(fields: Fields) -> bool:
    if "iscreatedbyuser" in fields:
        return "text" in fields or "content" in fields
    if "conversationid" not in fields and "messagestree" not in fields:
        return False
    opening = objects(first(fields, *_LISTS))[:1]
    return any("iscreatedbyuser" in each for each in opening) or fields.keys() >= {
        "exportat",
        "endpoint",
    }


class _LibreChatReader:
    def __init__(self, field_map: FieldMap, limits: Limits) -> None:
        self._held = HeldRecords(limits, "conversation_mb")

    def add(self, record: Record) -> Iterable[Found]:
        fields = record.fields
        if "iscreatedbyuser" not in fields:
            return _conversation(fields, first(fields, *_LISTS), record.place)
        return [self._held.add(as_name(fields.get("conversationid")), record, fields)]

    def finish(self) -> Iterator[Found]:
        return self._held.drain(partial(_conversation, {}))


def _conversation(export: Fields, listed: object, place: Place) -> Iterator[Found]:
    turns = _flattened(listed)
    if all(map(_time, turns)):
        turns.sort(key=_time)
    links = [(as_name(each.get("messageid")), _parent(each)) for each in turns]
    inner = {parent for _, parent in links}
    # A reply can be saved in the same millisecond as its prompt, and be listed before it.
    leaf = next((own for own, _ in reversed(links) if own not in inner), "")
    kept = [turns[at] for at in last_branch(links, leaf)]
    strangers = Strangers("LibreChat")
    said = [each for turn in kept for each in _read_turn(turn, strangers)]
    options = fold(export.get("options"))
    system = read_content(first(options, "promptprefix", "instructions"), "system")
    latest: dict[str, Any] = {key: each for turn in kept for key, each in turn.items() if each}
    meta = context(
        export.get("conversationid") or latest.get("conversationid"),
        latest.get("model") or options.get("model"),
        _time(kept[0]) or None if kept else None,
        title=export.get("title"),
        tags=options.get("tags"),
        scores=scores({"rating": dig(latest, "feedback", "rating")}),
    )
    yield Conversation(system + said if said else [], place, meta)
    yield Skipped(len(turns) - len(kept))
    yield from strangers.report(place)


def _flattened(listed: object) -> list[Fields]:
    turns: dict[object, Fields] = {}
    pending = objects(listed)[::-1]
    while pending:
        turn = pending.pop()
        turns[as_name(turn.get("messageid")) or len(turns)] = turn
        above = {"parentmessageid": turn.get("messageid")}
        pending += [above | each for each in reversed(objects(turn.get("children")))]
    return list(turns.values())


def _parent(turn: Fields) -> str | None:
    parent = as_name(turn.get("parentmessageid"))
    return "" if parent == _NO_PARENT else parent or None


def _time(turn: Fields) -> float:
    time = turn.get("createdat")
    return epoch_seconds(dig(time, "$date") or time) or 0  # As MongoDB exports it.


def _read_turn(turn: Fields, strangers: Strangers) -> list[Message]:
    """`sender` is a model's label or a person's name, and so tells no role."""
    role: Role = "user" if typed("iscreatedbyuser", turn.get("iscreatedbyuser")) else "assistant"
    if role == "assistant" and typed("error", turn.get("error")) is True:
        role = "system"  # The provider's refusal to answer, saved as a reply.
    messages: list[Message] = []
    texts: list[object] = [*attached(turn.get("files"))]
    parts = objects(decoded(turn.get("content")))
    for part in parts:
        kind = as_name(part.get("type"))
        if kind == "text":
            texts.append(dig(part, "text", "value") or part.get("text"))
        elif kind in _MEDIA:
            texts.append(_MEDIA[kind])
        elif apart := _read_part(kind, part, strangers):
            messages += read_content(texts, role) + apart
            texts = []
    # Where there are parts, `text` is empty or a copy of them.
    if not any(each.get("type") == "text" for each in parts):
        texts.append(
            _THINKING.sub(
                "", as_text(turn.get("text") or (None if parts else turn.get("content") or None))
            )
        )
    return messages + read_content(texts, role)


def _read_part(kind: str, part: Fields, strangers: Strangers) -> list[Message]:
    if kind == "tool_call":
        outer = fold(part.get("toolcall"))
        # The Assistants endpoint nests a call under its type.
        call = outer | fold(first(outer, "function", "codeinterpreter", "filesearch"))
        output = first(call, "output", "outputs", "results")
        return tool_use(
            first(call, "name", "type"),
            first(call, "args", "arguments", "input"),
            call.get("id"),
            output,
            failed=bool(_TOOL_FAILED.match(as_name(output))),
        )
    if kind == "steer":  # Typed while the reply was being written.
        return read_content(part.get("steer"), "user")
    if kind in ("error", "summary"):
        return read_content(first(part, "error", "text", "content"), "system")
    if kind not in _SILENT_PARTS:
        strangers.meet(kind, part)
    return []


FORMAT = Format("librechat", claims, _LibreChatReader)
