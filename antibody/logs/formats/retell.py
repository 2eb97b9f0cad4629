"""Retell's calls and chats, from its API, its webhooks or the dashboard's export."""

from collections.abc import Iterator
from typing import Any

from antibody.core.limits import Limits
from antibody.core.trace import CONVERSATION_ID, Message, Role
from antibody.logs.base import Conversation, Format, Found, Held, Record, Skipped
from antibody.logs.blocks import read_call, read_content
from antibody.logs.context import context
from antibody.logs.fields import Fields, as_name, decoded, first, fold, objects
from antibody.logs.formats.transcripts import read_transcript, written_call
from antibody.logs.groups import Group, Groups, pack, unpack
from antibody.logs.mapping import FieldMap
from antibody.logs.products import Strangers, labels, scores, tool_output

# The fullest record of what was said comes first.
_LISTS = (
    *("transcriptwithtoolcalls", "messagewithtoolcalls", "scrubbedtranscriptwithtoolcalls"),
    "transcriptobject",
)
_MARKS = frozenset({"callstatus", "chatstatus", "disconnectionreason"})
_ROLES: dict[str, Role] = {
    "agent": "assistant",
    **dict.fromkeys(("user", "sms", "transfer_target"), "user"),
    "injected": "system",
}
_TRANSITIONS = ("node_transition", "state_transition")


def claims(fields: Fields) -> bool:
    return _is_call(_call(fields))


def _call(fields: Fields) -> Fields:
    """A call or chat, bare, in a webhook's event, or inside a logged request."""
    if "body" in fields and "event" not in fields:
        fields = fold(fields["body"])
    if "event" in fields or "call" in fields:
        return fold(first(fields, "call", "chat", "data")) or fields
    return fields


def _is_call(fields: Fields) -> bool:
    if not fields.keys().isdisjoint(_LISTS):
        return True
    is_named = "agentid" in fields and ("callid" in fields or "chatid" in fields)
    return is_named and not _MARKS.isdisjoint(fields) and "messages" not in fields


class _RetellReader:
    def __init__(self, field_map: FieldMap, limits: Limits) -> None:
        self._map = field_map
        self._groups = Groups(limits, "conversation_mb")

    def add(self, record: Record) -> list[Found]:
        call, strangers = _call(record.fields), Strangers("Retell")
        turns = next(filter(None, (objects(decoded(call.get(key))) for key in _LISTS)), [])
        messages = _read_turns(turns or objects(call.get("transcript")), strangers)
        written = first(call, "transcript") or (None if turns else decoded(first(call, *_LISTS)))
        messages = messages or written_call(written, self._map.roles)
        if not any(each.role == "user" for each in messages):  # The list may be the tools alone.
            whole = read_transcript(written, self._map.roles) or []
            if any(each.role == "user" for each in whole):
                messages = whole + [each for each in messages if each.tool or each.role == "tool"]
        before, after = (
            _read_turns(
                objects(first(call, *(f"{when}session{each}" for each in _LISTS))), strangers
            )
            for when in ("pre", "post")
        )
        meta = _context(call) | record.extra
        if not messages:
            return [Skipped(), *strangers.report(record.place)]  # Nobody answered, or not yet.
        name = meta.get(CONVERSATION_ID) or str(hash(repr(messages)))
        self._groups.add(name, record.place, (pack(before + messages + after), meta))
        return [Held(), *strangers.report(record.place)]

    def finish(self) -> Iterator[Found]:
        return self._groups.drain(_fullest)


def _fullest(group: Group) -> Iterator[Found]:
    """A webhook posts one call when it ends, and again when it has been analysed."""
    said, _ = max((item for _, item in reversed(group)), key=lambda item: len(item[0]))
    meta = {key: value for _, (_, meta) in group for key, value in meta.items()}
    yield Conversation(unpack(said), group[0][0], meta)


def _read_turns(turns: list[Fields], strangers: Strangers) -> list[Message]:
    messages: list[Message] = []
    for turn in turns:
        role = as_name(turn.get("role"))
        if role in _ROLES:
            sent = ["[file]"] * len(objects(turn.get("multimedia")))
            messages += read_content([turn.get("content"), *sent], _ROLES[role])
        elif role == "tool_call_invocation":
            messages.append(read_call(turn))
        elif role == "tool_call_result":
            failed = turn.get("successful") is False
            messages += tool_output(
                turn.get("content"), None, turn.get("toolcallid"), failed=failed
            )
        elif role == "dtmf":
            messages += read_content(f"[keypad] {as_name(turn.get('digit'))}", "user")
        elif role not in _TRANSITIONS:
            strangers.meet(role, turn)
    return messages


def _context(call: Fields) -> dict[str, Any]:
    analysis = fold(decoded(first(call, "callanalysis", "chatanalysis"))) or call
    graded = {
        "success": first(analysis, "callsuccessful", "chatsuccessful"),
        "sentiment": analysis.get("usersentiment"),
    }
    return labels(call.get("metadata")) | context(
        first(call, "callid", "chatid"),
        time=first(call, "starttimestamp", "time"),
        agent_id=call.get("agentid"),
        prompt_version=first(call, "agentversion", "version"),
        ended_reason=call.get("disconnectionreason"),
        scores=scores(analysis.get("customanalysisdata")) | scores(graded),
    )


FORMAT = Format("retell", claims, _RetellReader, joins_files=True)
