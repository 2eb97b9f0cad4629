"""Codex rollouts, in the present envelope or the early bare form, and `codex exec --json`."""

import re
from collections.abc import Iterator
from typing import Any

from antibody.core.limits import Limits
from antibody.core.trace import Message
from antibody.logs.base import Conversation, Format, Found, Held, Place, Record, Skipped
from antibody.logs.blocks import (
    is_hidden_block,
    is_tool_block,
    named_call,
    read_content,
)
from antibody.logs.context import context
from antibody.logs.fields import Fields, as_list, as_name, dig, first, fold, kind_of
from antibody.logs.history import is_spoken
from antibody.logs.mapping import FieldMap
from antibody.logs.products import Harness, Strangers, tool_output
from antibody.logs.turns import read_turn

_ENVELOPES = frozenset({"sessionmeta", "responseitem", "eventmsg", "turncontext", "compacted"})
_EXEC_EVENTS = frozenset({"thread.started", "item.started", "item.updated", "item.completed"})
_EXEC_FAILURES = ("error", "turn.failed")
_EXEC_ARGUMENTS = ("command", "changes", "query", "items", "prompt", "text")
_EARLY_HEADER = frozenset({"id", "timestamp", "instructions", "git", "cwd"})
_HARNESS = Harness(
    re.compile(
        r"\A\s*(# AGENTS\.md instructions|<(environment_context|user_instructions|skill"
        r"|subagent_notification|turn_aborted|user_shell_command|user_action|hook_prompt"
        r"|goal_context|recommended_plugins|codex_internal_context)[ >]"
        # A compaction's summary, in its present wording and its first.
        r"|Another language model started to solve this problem and produced a summary"
        r"|You were originally given instructions from a user over one or more turns"
        r"|Warning: (apply_patch was requested via|The maximum number of unified exec)).*",
        re.DOTALL,
    ),
    wraps=re.compile(r"^## My request for Codex:(.*)", re.DOTALL | re.MULTILINE),
)
_SILENT_ITEMS = re.compile(r"reasoning|ghostsnapshot|(context)?compaction.*|configurationupdate")
_SILENT_ENVELOPES = re.compile(r"eventmsg|turncontext|compacted|worldstate|.*(metadata|record)")
# How a command's failure is written at the head of its output, or in its metadata.
_EXIT_CODE = re.compile(
    r"(?:(?:Chunk ID|Wall time):.*\n)*(?:Exit code:|Process exited with code) (?!0\b)-?\d"
    r'|\{"output":.*"metadata":\{"exit_code":(?!0\b)'
)
_IMAGE_TAG = re.compile(r"</?image( [^>]*)?>")


def claims(fields: Fields) -> bool:
    if "type" in fields or "role" in fields:
        return True  # The reader looks closer: an early rollout's items are known by its header.
    return "instructions" in fields and "timestamp" in fields and fields.keys() <= _EARLY_HEADER


class _CodexReader:
    def __init__(self, field_map: FieldMap, limits: Limits) -> None:
        self._is_early = False
        self._place: Place | None = None
        self._meta: dict[str, Any] = {}
        self._instructions: list[Message] = []
        self._items: list[Message] = []
        self._events: list[Message] = []  # The same turns again, as the interface showed them.
        self._forked_from: object = None

    def add(self, record: Record) -> list[Found] | None:
        fields, kind = record.fields, kind_of(record.fields)
        payload = fold(fields.get("payload"))
        is_header = "type" not in fields and "role" not in fields
        if is_header or (kind == "sessionmeta" and payload) or kind == "thread.started":
            self._is_early = is_header
            found = self._start(payload or fields, record.place)
            self._meta |= record.extra
            return found
        if kind in _EXEC_FAILURES and self._place and fields.keys() <= {"type", "message", "error"}:
            return [Skipped()]
        if self._is_early and not payload:
            kind, payload = "responseitem", fields
        is_newer_kind = self._place is not None and "timestamp" in fields
        if not (kind in _EXEC_EVENTS or (payload and (kind in _ENVELOPES or is_newer_kind))):
            return None
        self._place = self._place or record.place
        self._meta |= record.extra
        if kind == "turncontext":
            self._meta = context(model=payload.get("model")) | self._meta
        elif kind == "eventmsg":
            self._events += _read_event(payload)
        if kind_of(payload) == "threadrolledback":
            for messages in (self._items, self._events):
                _roll_back(messages, payload.get("numturns"))
        messages = _read_line(kind, payload or fold(fields.get("item")))
        if not (messages or _is_known(kind, payload)):
            shown = payload.get("type") if kind == "responseitem" else fields["type"]
            return [Strangers("Codex").dismiss(shown, payload, record.place)]
        self._items += messages
        return [Held()] if messages else [Skipped()]

    def _start(self, header: Fields, place: Place) -> list[Found]:
        identifier = first(header, "id", "threadid", "sessionid")
        if identifier and identifier in (self._meta.get("conversation_id"), self._forked_from):
            return [Skipped()]  # Resumed, or a fork's copy of its parent's header.
        finished = list(self.finish())
        self._place, self._forked_from = place, header.get("forkedfromid")
        is_subagent = dig(header, "source", "subagent") is not None
        name = first(header, "agentnickname", "agentrole") or "subagent"
        self._meta = context(
            identifier, time=header.get("timestamp"), subagent=name if is_subagent else None
        )
        given = first(header, "baseinstructions", "instructions")
        self._instructions = read_content(dig(given, "text") or given, "system")
        return [*finished, Held()]

    def finish(self) -> Iterator[Found]:
        messages = self._items if is_spoken(self._items) else self._events
        if self._place and messages:
            yield Conversation(self._instructions + messages, self._place, self._meta)
        self._items, self._events = [], []


def _roll_back(messages: list[Message], turns: object) -> None:
    prompts = [at for at, each in enumerate(messages) if each.role == "user"]
    if prompts and isinstance(turns, int) and turns > 0:
        del messages[prompts[-turns:][0] :]


def _is_known(kind: str, payload: Fields) -> bool:
    if kind != "responseitem":
        return kind in _EXEC_EVENTS or bool(_SILENT_ENVELOPES.fullmatch(kind))
    is_read = "role" in payload or is_tool_block(payload)
    return is_read or is_hidden_block(payload) or bool(_SILENT_ITEMS.fullmatch(kind_of(payload)))


def _read_line(kind: str, payload: Fields) -> list[Message]:
    if kind in ("compacted", "interagentcommunication"):
        return read_content(first(payload, "message", "content"), "system")
    if kind == "item.completed":
        return _read_exec_item(payload)
    if kind != "responseitem":
        return []
    if payload.get("role") == "user":
        return user_side(payload.get("content"))
    if kind_of(payload) == "agentmessage":  # From another agent.
        return read_content(
            [dig(each, "text") for each in as_list(payload.get("content"))], "system"
        )
    messages = read_turn(payload) if "role" in payload or is_tool_block(payload) else []
    for each in messages:
        each.error = each.error or (each.role == "tool" and bool(_EXIT_CODE.match(each.content)))
    return messages


def user_side(content: object) -> list[Message]:
    blocks = list(_HARNESS.split(content))
    injected = [block for is_injected, block in blocks if is_injected]
    typed = [
        block
        for is_injected, block in blocks
        if not (is_injected or _IMAGE_TAG.fullmatch(as_name(dig(block, "text") or block)))
    ]
    return read_content(injected, "system") + read_content(typed, "user")


def _read_event(event: Fields) -> list[Message]:
    if kind_of(event) == "usermessage":
        return user_side(event.get("message"))
    return (
        read_content(event.get("message"), "assistant") if kind_of(event) == "agentmessage" else []
    )


def _read_exec_item(item: Fields) -> list[Message]:
    kind = as_name(first(item, "type", "itemtype"))
    if kind in ("agent_message", "assistant_message", "plan"):
        return read_content(item.get("text"), "assistant")
    if kind in ("reasoning", "error", ""):
        return []
    given = {key: item[key] for key in _EXEC_ARGUMENTS if key in item}
    call = named_call(
        as_name(item.get("tool")) or kind, item.get("arguments") or given, as_name(item.get("id"))
    )
    output = first(item, "aggregatedoutput", "result", "error")
    failed = item.get("status") in ("failed", "declined")
    if output is None and failed:
        output = f"[{item['status']}]"  # Or it would read as a call that went well.
    return [call, *tool_output(output, call.tool, call.call_id, failed=failed)]


FORMAT = Format("codex", claims, _CodexReader)
