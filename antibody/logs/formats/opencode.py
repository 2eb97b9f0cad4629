"""OpenCode: `opencode export`, the messages of its API, and `opencode run --format json`."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import takewhile

from antibody.core.limits import Limits
from antibody.core.trace import Message, Role
from antibody.logs.base import Conversation, Format, Found, Place, Record
from antibody.logs.blocks import read_content
from antibody.logs.context import context
from antibody.logs.fields import Fields, as_name, dig, first, fold, objects
from antibody.logs.mapping import FieldMap
from antibody.logs.products import HeldRecords, Strangers, attached, tool_use

_SILENT_PARTS = (
    *("reasoning", "step-start", "step-finish", "snapshot", "patch", "agent", "retry"),
    "compaction",
)


def claims(fields: Fields) -> bool:
    if "part" in fields:
        return "sessionid" in fields and "messageid" in fold(fields["part"])
    if "info" not in fields:
        return False
    opening = objects(fields.get("messages"))[:1]
    is_export = "messages" in fields and as_name(dig(fields, "info", "id")).startswith("ses_")
    return is_export or any(
        "parts" in each and "role" in fold(each.get("info")) for each in (fields, *opening)
    )


class _OpenCodeReader:
    def __init__(self, field_map: FieldMap, limits: Limits) -> None:
        self._held = HeldRecords(limits, "conversation_mb")

    def add(self, record: Record) -> Iterable[Found]:
        fields = record.fields
        if "messages" in fields and "part" not in fields:
            return _conversation(fold(fields["info"]), objects(fields["messages"]), record.place)
        if "part" in fields:  # A run prints the assistant's side alone.
            info = {"role": "assistant", "sessionid": fields["sessionid"]}
            fields = {"info": info, "parts": [fields["part"]]}
        return [self._held.add(as_name(dig(fields, "info", "sessionid")), record, fields)]

    def finish(self) -> Iterator[Found]:
        return self._held.drain(partial(_conversation, {}))


def _conversation(session: Fields, turns: list[Fields], place: Place) -> Iterator[Found]:
    undone = dig(session, "revert", "messageid")
    turns = list(takewhile(lambda each: not undone or dig(each, "info", "id") != undone, turns))
    infos = [fold(each.get("info")) for each in turns]
    strangers = Strangers("OpenCode")
    meta = context(
        session.get("id") or (infos and infos[0].get("sessionid")),
        next(filter(None, (each.get("modelid") for each in infos)), None),
        dig(session or next(iter(infos), {}), "time", "created"),
        title=session.get("title"),
        subagent="subagent" if session.get("parentid") else None,
    )
    yield Conversation(
        [each for turn in turns for each in _read_turn(turn, strangers)], place, meta
    )
    yield from strangers.report(place)


def _read_turn(turn: Fields, strangers: Strangers) -> list[Message]:
    info = fold(turn.get("info"))
    role: Role = "user" if info.get("role") == "user" else "assistant"
    if info.get("summary") is True:
        role = "system"  # A compaction's summary.
    messages: list[Message] = []
    texts: list[object] = []
    for part in objects(turn.get("parts")):
        kind, apart = part.get("type"), []
        if kind == "tool":
            state = fold(part.get("state"))
            failed = state.get("status") == "error" or bool(dig(state, "metadata", "exit"))
            output = first(state, "output", "error")
            apart = tool_use(
                part.get("tool"), state.get("input"), part.get("callid"), output, failed=failed
            )
        elif kind == "text" and part.get("synthetic"):
            apart = read_content(part.get("text"), "system")
        elif kind in ("text", "subtask"):
            texts.append(first(part, "text", "prompt"))
        elif kind == "file":
            texts += attached([part])
        elif kind not in _SILENT_PARTS:
            strangers.meet(kind, part)
        if apart:
            messages += read_content(texts, role) + apart
            texts = []
    return messages + read_content(texts, role)


FORMAT = Format("opencode", claims, _OpenCodeReader)
