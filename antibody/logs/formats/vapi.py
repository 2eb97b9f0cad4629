"""Vapi's calls, chats and sessions, and the events that it posts to a server."""

from collections.abc import Iterator
from typing import Any

from antibody.core.limits import Limits
from antibody.core.trace import Message
from antibody.logs.base import Conversation, Format, Found, Held, Record, Skipped
from antibody.logs.blocks import read_content
from antibody.logs.context import PREVIOUS_RESPONSE_ID, RESPONSE_ID, context
from antibody.logs.fields import Fields, as_name, decoded, dig, first, fold, objects
from antibody.logs.formats.transcripts import written_call
from antibody.logs.groups import Group, Groups, pack, unpack
from antibody.logs.history import continued, is_spoken
from antibody.logs.mapping import FieldMap
from antibody.logs.metadata import typed
from antibody.logs.products import labels, scores
from antibody.logs.turns import read_turn

_CALL_TYPES = ("webCall", "inboundPhoneCall", "outboundPhoneCall", "vapi.websocketCall")
_OWNED = frozenset({"assistantid", "assistant", "squadid", "firstmessage", "voice", "costs"})
_SETTINGS = frozenset({"firstmessage", "voice", "assistant"})
_REPORT = "end-of-call-report"
_EVENTS = (
    *(_REPORT, "conversation-update", "status-update", "speech-update", "transcript", "hang"),
    *("tool-calls", "function-call", "assistant-request", "user-interrupted", "model-output"),
    *("voice-input", "transfer-update", "transfer-destination-request", "assistant.started"),
    'transcript[transcriptType="final"]',
)
_LISTS = ("messages", "messagesopenaiformatted", "conversation")


def claims(fields: Fields) -> bool:
    if "endedreason" in fields:
        return not fields.keys().isdisjoint(("transcript", "artifact", "assistantid", *_LISTS)) or (
            fields.get("type") in _CALL_TYPES
        )
    if "orgid" in fields and "updatedat" in fields and not _OWNED.isdisjoint(fields):
        return True
    if "firstmessage" in fields and isinstance(fields.get("model"), dict):
        return "messages" not in fields
    return fields.get("type") in _CALL_TYPES or bool(_event(fields))


def _event(fields: Fields) -> Fields:
    """A server message, bare, as it was posted, or inside a logged request."""
    if "call" not in fields:
        if "message" not in fields and "body" not in fields:
            return {}
        fields = fold(fields.get("message") or dig(fields.get("body"), "message"))
    is_event = fields.get("type") in _EVENTS or fields.keys() >= {"type", "call", "artifact"}
    return fields if is_event and ("call" in fields or "artifact" in fields) else {}


class _VapiReader:
    def __init__(self, field_map: FieldMap, limits: Limits) -> None:
        self._roles = field_map.roles
        self._groups = Groups(limits, "document_mb")  # Each event repeats the call so far.

    def add(self, record: Record) -> list[Found] | None:
        event = _event(record.fields)
        fields = fold(event.get("call")) | event if event else record.fields
        messages, meta = self._messages(fields), _context(fields) | record.extra
        if event and "conversation_id" in meta:
            line = self._utterance(event)
            item = (event["type"] == _REPORT, pack(messages), pack(line), meta)
            self._groups.add(meta["conversation_id"], record.place, item)
            return [Held()]
        if not is_spoken(messages):
            # An assistant's settings, or a call that nobody answered.
            is_known = fields.get("type") in _CALL_TYPES or not _SETTINGS.isdisjoint(fields)
            return [Skipped()] if is_known or event else None
        if "input" in fields or "output" in fields:  # One turn of a chat.
            meta |= context(
                fields.get("sessionid"),
                **{
                    RESPONSE_ID: fields.get("id"),
                    PREVIOUS_RESPONSE_ID: fields.get("previouschatid"),
                },
            )
        return [Conversation(messages, record.place, meta, "" if fields.get("sessionid") else None)]

    def _messages(self, fields: Fields) -> list[Message]:
        holders = (fold(decoded(fields.get("artifact"))), fields)
        lists = (objects(decoded(holder.get(key))) for key in _LISTS for holder in holders)
        messages = self._turns(max(lists, key=lambda each: len(each) > 1))
        if not is_spoken(messages) and "transcripttype" not in fields:
            written = next(filter(None, (each.get("transcript") for each in holders)), None)
            messages += self._turns(objects(written)) or written_call(written, self._roles)
        given = fields.get("input")
        asked = self._turns(objects(given)) or read_content(given, "user")
        return continued(continued(messages, asked), self._turns(objects(fields.get("output"))))

    def _turns(self, turns: list[Fields]) -> list[Message]:
        messages: list[Message] = []
        for turn in turns:
            messages += read_turn({"result": turn.get("error")} | turn, self._roles)
        return messages

    def _utterance(self, event: Fields) -> list[Message]:
        if event.get("transcripttype") != "final":
            return []
        return self._turns([{"role": event.get("role"), "content": event.get("transcript")}])

    def finish(self) -> Iterator[Found]:
        return self._groups.drain(_of_events)


def _of_events(group: Group) -> Iterator[Found]:
    """The report has the whole call. Without one, the fullest event or the utterances do."""
    events = [(is_report, unpack(said), meta) for _, (is_report, said, _, meta) in group]
    spoken = [each for each in reversed(events) if is_spoken(each[1])]
    heard = [each for _, item in group for each in unpack(item[2])]
    is_report, messages, meta = max(
        spoken, key=lambda each: (each[0], len(each[1])), default=(False, [], events[-1][2])
    )
    if not is_report and len(heard) > len(messages):
        messages = heard
    yield Conversation(messages, group[0][0], meta) if messages else Skipped(len(group))


def _context(fields: Fields) -> dict[str, Any]:
    outputs = fold(dig(fields, "artifact", "structuredoutputs")).values()
    graded = {as_name(dig(each, "name")): dig(each, "result") for each in outputs}
    graded["success"] = dig(fields, "analysis", "successevaluation")
    return labels(fields.get("metadata")) | context(
        first(fields, "id", "callid"),
        dig(fields, "assistant", "model", "model"),
        first(fields, "startedat", "createdat"),
        assistant_id=fields.get("assistantid"),
        prompt_version=fields.get("assistantversion"),
        ended_reason=fields.get("endedreason"),
        cost=typed("cost", fields.get("cost")),
        scores=scores(graded),
    )


FORMAT = Format("vapi", claims, _VapiReader, joins_files=True)
