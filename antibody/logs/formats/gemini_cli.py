"""Gemini CLI: sessions as JSON or JSONL, saved chats, and `--output-format stream-json`."""

import re
from collections.abc import Iterator
from typing import Any

from antibody.core.limits import Limits
from antibody.core.trace import Message
from antibody.logs.base import Conversation, Format, Found, Held, Place, Record, Skipped
from antibody.logs.blocks import read_call, read_content
from antibody.logs.context import context
from antibody.logs.fields import Fields, as_list, as_name, as_text, dig, first, fold, objects
from antibody.logs.history import is_spoken, likeness
from antibody.logs.mapping import FieldMap
from antibody.logs.products import Harness, Strangers, tool_output

_SETUP = r"This is the (?:Gemini CLI|Qwen Code)\. We are setting up"
_OPENING = re.compile(rf"\s*(<session_context>|{_SETUP})")
_HARNESS = Harness(
    re.compile(
        r"\s*<(session_context|hook_context|state_snapshot)>.*?(</\1>\s*|\Z)"
        r"|\s*--- Content from referenced files ---.*?(--- End of content ---\s*|\Z)"
        rf"|\A\s*({_SETUP}|System: |Here is (the user's editor context|a summary of changes in the)"
        r"|I ran the following shell command:).*",
        re.DOTALL,
    )
)
_CANNED = re.compile(r"Got it\. Thanks for the (additional )?context!")
_MARKS = frozenset({"projecthash", "$set", "$patch", "$rewindto", "parts", "history"})
_NOTICES = ("info", "warning", "error")
_STREAMED = ("message", "tool_use", "tool_result", "result")
_FAILED = ("error", "cancelled")


def claims(fields: Fields) -> bool:
    """The reader looks closer: most lines are known only by the header before them."""
    if "type" in fields:
        return "timestamp" in fields
    return not _MARKS.isdisjoint(fields)


def _opens_a_saved_chat(turn: Fields) -> bool:
    return any(_OPENING.match(as_name(each.get("text"))) for each in objects(turn.get("parts"))[:1])


class _GeminiReader:
    def __init__(self, field_map: FieldMap, limits: Limits) -> None:
        self._place: Place | None = None
        self._meta: dict[str, Any] = {}
        # By id, since a message is written again whenever it gains a call or a token count.
        self._turns: dict[object, Fields] = {}
        self._strangers = Strangers("Gemini CLI")

    def add(self, record: Record) -> list[Found] | None:
        fields, kind = record.fields, record.fields.get("type")
        history = objects(fields.get("history"))
        if ("projecthash" in fields or kind == "init") and "sessionid" in fields:
            return self._start(fields, objects(fields.get("messages")), record)
        if _opens_a_saved_chat(opening := history[0] if history else fields):
            return self._start({}, history or [opening], record)
        if self._place is None:
            return None
        if "$rewindto" in fields:
            ids = list(self._turns)
            for each in ids[ids.index(fields["$rewindto"]) :] if fields["$rewindto"] in ids else ():
                del self._turns[each]
        elif "$set" in fields:
            # A snapshot is what the model still sees, after compression. What it said stays said.
            for turn in objects(dig(fields["$set"], "messages")):
                self._turns.setdefault(self._key(turn), {**turn, "issnapshot": True})
        elif "$patch" in fields:
            patch = fold(fields["$patch"])
            for update in (patch, *objects(patch.get("updates"))):
                _complete(self._turns.get(as_name(update.get("id")), {}), update)
        elif kind in _STREAMED and fields.get("role") in (None, "user", "assistant"):
            self._add_streamed(fields)
        elif "parts" in fields or "id" in fields or kind in _NOTICES:
            self._turns[self._key(fields)] = fields
        else:
            return None
        self._meta |= record.extra
        return [Held()]

    def _key(self, turn: Fields) -> object:
        return as_name(turn.get("id")) or object()

    def _start(self, header: Fields, turns: list[Fields], record: Record) -> list[Found]:
        session = as_name(header.get("sessionid"))
        is_resumed = session and session == self._meta.get("conversation_id") and not turns
        found = [] if is_resumed else list(self.finish())
        self._place = self._place or record.place
        self._meta = context(
            session,
            header.get("model"),
            first(header, "starttime", "timestamp"),
            subagent="subagent" if header.get("kind") == "subagent" else None,
        )
        self._meta |= record.extra
        self._turns |= {self._key(each): each for each in turns}
        return [*found, Held()]

    def _add_streamed(self, event: Fields) -> None:
        kind, last = event["type"], next(reversed(self._turns.values()), {})
        if kind == "message" and event.get("delta") and last.get("delta"):
            last["content"] = as_text(last.get("content")) + as_text(event.get("content"))
        elif kind == "message":
            self._turns[object()] = {
                **event,
                "type": "user" if event.get("role") == "user" else "gemini",
            }
        elif kind == "tool_use":
            call = {**event, "id": event.get("toolid")}
            self._turns[as_name(call["id"])] = {"type": "gemini", "toolcalls": [call]}
        elif kind == "tool_result":
            output = event.get("output") or dig(event, "error", "message")
            turn = self._turns.get(as_name(event.get("toolid")), {})
            for call in as_list(turn.get("toolcalls")):
                call.update(result=output, status=event.get("status"))

    def finish(self) -> Iterator[Found]:
        place, turns, self._place, self._turns = self._place, self._turns, None, {}
        if place is None:
            return
        messages = self._messages(list(turns.values()))
        model = next(filter(None, (each.get("model") for each in turns.values())), None)
        meta = context(model=model) | self._meta
        yield Conversation(messages, place, meta) if is_spoken(messages) else Skipped()
        yield from self._strangers.report(place)

    def _messages(self, turns: list[Fields]) -> list[Message]:
        """A result can be in its call's record, in those of the calls beside it, and in a turn."""
        messages: list[Message] = []
        ever: set[object] = set()
        lately: set[object] = set()
        for turn in turns:
            if turn.get("type") == "gemini" or turn.get("role") == "model":
                lately = set()
            for each in self._read_turn(turn):
                mark = (each.role, each.call_id) if each.call_id else likeness(each)
                is_copy = (
                    mark in ever if turn.get("issnapshot") else each.call_id and mark in lately
                )
                if not is_copy:
                    messages.append(each)
                    ever |= {mark, likeness(each)}
                    lately.add(mark)
        return messages

    def _read_turn(self, turn: Fields) -> list[Message]:
        kind, content = first(turn, "type", "role"), first(turn, "content", "parts")
        if kind == "user":
            return _HARNESS.read(_with_text_joined(content))
        if kind not in ("gemini", "model"):
            if kind not in _NOTICES:
                self._strangers.meet(kind, turn)
            return []
        said = read_content(_with_text_joined(content, ""), "assistant")
        if len(said) == 1 and _CANNED.fullmatch(said[0].content):
            return []  # Written by the CLI, so that the turns alternate.
        records = objects(turn.get("toolcalls"))
        calls = list(map(read_call, records))
        recorded = {each.content for each in calls}
        messages = [each for each in said if each.content not in recorded] + calls
        for record, call in zip(records, calls, strict=True):
            messages += _result(record, call)
        return messages


def _complete(turn: Fields, update: Fields) -> None:
    """A patch also masks and drops what the model is no longer sent, so it only fills gaps."""
    turn["content"] = turn.get("content") or update.get("content")
    results = {
        as_name(each.get("id")): each.get("result") for each in objects(update.get("toolcalls"))
    }
    turn["toolcalls"] = [
        call | {"result": call.get("result") or results.get(as_name(call.get("id")))}
        for call in objects(turn.get("toolcalls"))
    ]


def _result(record: Fields, call: Message) -> list[Message]:
    parts = read_content(record.get("result"), "tool")
    results = [each for each in parts if each.tool]
    own = [each for each in results if each.call_id == call.call_id] or results[:1]
    # A file that a tool read follows its response as a part of its own.
    text = "\n".join(each.content for each in own + [each for each in parts if not each.tool])
    failed = record.get("status") in _FAILED or any(each.error for each in own)
    output = text or as_name(record.get("resultdisplay"))
    return tool_output(output, call.tool, call.call_id, failed=failed)


def _with_text_joined(content: object, between: str = "\n") -> list[object]:
    """A reply is stored in the pieces in which it was streamed, and a file's text in several."""
    parts: list[Any] = []
    for part in as_list(content) or [content]:
        fields = fold(part)
        text = fields.get("text") if "text" in fields and not fields.get("thought") else part
        if isinstance(text, str) and parts and isinstance(parts[-1], str):
            parts[-1] += between + text
        else:
            parts.append(text)
    return parts


FORMAT = Format("gemini-cli", claims, _GeminiReader)
