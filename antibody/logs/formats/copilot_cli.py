"""The `events.jsonl` of a Copilot CLI session. A subagent is its own conversation."""

import re
from collections.abc import Iterator
from typing import Any

from antibody.core.limits import Limits
from antibody.core.trace import Message, parse_tool_call
from antibody.logs.base import Conversation, Format, Found, Held, Place, Record, Skipped
from antibody.logs.blocks import read_call, read_content
from antibody.logs.context import context
from antibody.logs.fields import Fields, as_name, dig, first, fold, objects
from antibody.logs.history import is_spoken
from antibody.logs.mapping import FieldMap
from antibody.logs.products import Harness, Strangers, attached, tool_output

_HARNESS = Harness(
    re.compile(
        r"\s*<(reminder|system_notification|skill-context|current_datetime)\b.*?</\1>\s*", re.DOTALL
    )
)
_OPENERS = ("session.start", "session.resume", "user.message", "assistant.message")
_BOOKKEEPING = re.compile(
    r"(session|hook|subagent|permission|model|external_tool|user_input)\..*|abort"
    r"|assistant\.(turn_.*|reasoning.*|.*delta|message_start|intent|usage|idle)"
    r"|tool\.(execution_(progress|partial_result)|user_requested)"
)


def claims(fields: Fields) -> bool:
    return "data" in fields and isinstance(fields.get("type"), str)


class _CopilotReader:
    def __init__(self, field_map: FieldMap, limits: Limits) -> None:
        self._place: Place | None = None
        self._meta: dict[str, Any] = {}
        self._said: dict[str, list[Message]] = {}  # By subagent.
        self._starting: list[str] = []  # The calls whose subagents have had no prompt yet.

    def add(self, record: Record) -> list[Found] | None:
        kind, data = record.fields["type"], fold(record.fields["data"])
        is_opener = kind in _OPENERS and ("sessionid" in data or "content" in data)
        if self._place is None and not is_opener:
            return None
        found = list(self.finish()) if kind == "session.start" else []
        self._place = self._place or record.place
        model = first(data, "model", "newmodel", "selectedmodel")
        self._meta = (
            context(data.get("sessionid"), model, record.fields.get("timestamp")) | self._meta
        )
        self._meta |= record.extra
        agent = as_name(record.fields.get("agentid") or data.get("parenttoolcallid"))
        if kind == "subagent.started":
            self._starting.append(as_name(data.get("toolcallid")))
        elif kind == "user.message":
            agent = self._briefed(data.get("content"), agent)
        if _read_event(kind, data, self._said.setdefault(agent, [])):
            return [Held()]
        if _BOOKKEEPING.fullmatch(kind):
            return [*found, Skipped()]
        return [Strangers("Copilot CLI").dismiss(kind, data, record.place)]

    def _briefed(self, prompt: object, agent: str) -> str:
        """A subagent's prompt may be logged as the user's. The call that gave it tells."""
        for each in self._said.get("", ()) if self._starting and not agent else ():
            call = parse_tool_call(each) if each.call_id in self._starting else None
            if call and each.call_id and dig(call[1], "prompt") == prompt:
                self._starting.remove(each.call_id)
                return each.call_id
        return agent

    def finish(self) -> Iterator[Found]:
        place, meta, said = self._place, self._meta, self._said
        self._place, self._meta, self._said = None, {}, {}
        for agent, messages in said.items():
            own = f"{meta.get('conversation_id', '')}/{agent}"
            if place and is_spoken(messages):
                yield Conversation(messages, place, meta | context(agent and own, subagent=agent))


def _read_event(kind: str, data: Fields, messages: list[Message]) -> bool:
    """Add what the event holds, and say whether it is of a kind that holds anything."""
    if kind.endswith(".message") and data.keys().isdisjoint(("content", "toolrequests")):
        return False
    if kind == "user.message":
        content = [*attached(data.get("attachments")), data.get("content")]
        messages += _HARNESS.read(
            content, "user" if data.get("source") in (None, "user") else "system"
        )
    elif kind == "assistant.message":
        messages += read_content(data.get("content"), "assistant")
        messages += map(read_call, objects(data.get("toolrequests")))
    elif kind == "tool.execution_start":
        call = read_call(data)
        if not any(each.call_id == call.call_id for each in reversed(messages)):
            messages.append(call)
    elif kind == "tool.execution_complete":
        output = data.get("result")
        output = fold(output).get("content", output) or dig(data, "error", "message")
        failed = data.get("success") is False
        messages += tool_output(output, None, data.get("toolcallid"), failed=failed)
    elif kind in (
        "system.message",
        "system.notification",
        "skill.invoked",
        "session.compaction_complete",
    ):
        messages += read_content(first(data, "content", "summarycontent"), "system")
    else:
        return False
    return True


FORMAT = Format("copilot-cli", claims, _CopilotReader)
