"""OpenHands events, before and since its SDK: a list, a folder, or an eval's output."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import PurePath
from typing import Any

from antibody.core.limits import Limits
from antibody.core.trace import Message, Role
from antibody.logs.base import Conversation, Format, Found, Place, Record
from antibody.logs.blocks import named_call, read_call, read_content
from antibody.logs.context import context
from antibody.logs.fields import Fields, as_list, as_name, dig, first, fold, objects
from antibody.logs.mapping import FieldMap
from antibody.logs.products import HeldRecords, Strangers, scores, tool_output

_SOURCES = ("user", "agent", "environment", "hook")
_EVENT_FILE = re.compile(r"(?:event[-_])?(\d+)(?:[-_][\w-]+)?\.json")
_SILENT_ACTIONS = ("null", "recall", "change_agent_state", "condensation_request")
_SILENT_OBSERVATIONS = ("null", "recall", "agent_state_changed")
_SILENT_KINDS = re.compile(
    r"(ConversationStateUpdate|ConversationError|Pause|Token|LLMCompletionLog|HookExecution"
    r"|StreamingDelta|Interrupt)Event|CondensationRequest"
)
_RESULT_KINDS = ("ObservationEvent", "AgentErrorEvent", "UserRejectObservation")


def claims(fields: Fields) -> bool:
    return _is_event(fields) or ("history" in fields and any(map(_is_event, _history(fields)[:1])))


def _is_event(fields: Fields) -> bool:
    if fields.get("source") not in _SOURCES:
        return False
    if "kind" in fields:
        return as_name(fields["kind"]).endswith(("Event", "Observation", "Condensation", "Request"))
    return ("action" in fields and "args" in fields) or (
        "observation" in fields and "extras" in fields
    )


def _history(fields: Fields) -> list[Fields]:
    """Early versions list each action in a pair with its observation."""
    return [
        each for item in as_list(fields["history"]) for each in objects(as_list(item) or [item])
    ]


class _OpenHandsReader:
    def __init__(self, field_map: FieldMap, limits: Limits) -> None:
        self._held = HeldRecords(limits, "document_mb")

    def add(self, record: Record) -> Iterable[Found]:
        fields = record.fields
        if not _is_event(fields):
            meta = context(
                fields.get("instanceid"),
                dig(fields, "metadata", "llmconfig", "model"),
                scores=scores({"resolved": dig(fields, "report", "resolved")}),
            )
            return _conversation(_history(fields), record.place, meta)
        # A conversation's folder has a numbered file for each event.
        path = PurePath(record.place.file)
        numbered = _EVENT_FILE.fullmatch(path.name) if (record.place.line or 1) == 1 else None
        is_apart = numbered and (path.parent.name == "events" or path.name.startswith("event"))
        number = int(numbered[1]) if numbered and is_apart else 0
        return [self._held.add(str(path.parent if is_apart else path), record, fields, number)]

    def finish(self) -> Iterator[Found]:
        return self._held.drain(partial(_conversation, meta={}))


def _conversation(events: list[Fields], place: Place, meta: dict[str, Any]) -> Iterator[Found]:
    messages: list[Message] = []
    strangers = Strangers("OpenHands")
    for event in events:
        if "kind" in event:
            _add_sdk_event(event, messages, strangers)
        elif "action" in event:
            messages += _read_action(event)
        elif event.get("observation") not in _SILENT_OBSERVATIONS:
            messages += _read_observation(event)
    yield Conversation(messages, place, context(time=events[0].get("timestamp")) | meta)
    yield from strangers.report(place)


def _read_action(event: Fields) -> list[Message]:
    action, given = event["action"], event.get("args")
    args, is_user = fold(given), event.get("source") == "user"
    if action in _SILENT_ACTIONS:
        return []
    if action == "message":
        images = ["[image]"] * len(as_list(first(args, "imageurls", "imagesurls")))
        said = args.get("content") or event.get("message")
        return read_content([said, *images], "user" if is_user else "assistant")
    if action in ("system", "condensation"):
        return read_content(first(args, "content", "summary"), "system")
    thought = None if action == "think" else args.get("thought")
    if action == "finish":  # Its message is the reply that the user is shown.
        shown = args.get("finalthought") or dig(args, "outputs", "content")
        return read_content(list(dict.fromkeys(map(as_name, (thought, shown)))), "assistant")
    notes = fold(event.get("toolcallmetadata"))
    call_id = as_name(notes.get("toolcallid"))
    # `args` are the runtime's. The model's own are in its response, where that was kept.
    choices = objects(dig(notes, "modelresponse", "choices"))
    made = [call for each in choices for call in objects(dig(each, "message", "toolcalls"))]
    own = next((read_call(each) for each in made if each.get("id") == call_id), None)
    rest = (
        {key: each for key, each in given.items() if each != thought}
        if isinstance(given, dict)
        else {}
    )
    call = own or named_call(as_name(notes.get("functionname") or action), rest, call_id)
    if is_user:  # A command that the user ran in the terminal.
        return read_content(first(args, "command", "code") or rest, "user")
    return [*read_content(thought, "assistant"), call]


def _read_observation(event: Fields) -> list[Message]:
    notes, extras = fold(event.get("toolcallmetadata")), fold(event.get("extras"))
    code = extras.get("exitcode") or dig(extras, "metadata", "exitcode")
    failed = event.get("observation") in ("error", "user_rejected") or code not in (None, 0, -1)
    name, call_id = notes.get("functionname"), notes.get("toolcallid")
    return tool_output(event.get("content"), name, call_id, failed=failed)


def _add_sdk_event(event: Fields, messages: list[Message], strangers: Strangers) -> None:
    kind, tool, call_id = as_name(event["kind"]), event.get("toolname"), event.get("toolcallid")
    if kind == "MessageEvent":
        role: Role = "assistant" if event.get("source") == "agent" else "system"
        said = dig(event, "llmmessage", "content") or event.get("content")
        messages += read_content(said, "user" if event.get("source") == "user" else role)
        messages += read_content(event.get("extendedcontent"), "system")
    elif kind == "ActionEvent":
        messages += read_content(event.get("thought"), "assistant")
        if tool == "finish" and (shown := dig(event, "action", "message")):
            messages += read_content(shown, "assistant")
        else:
            logged = {"name": tool, "arguments": event.get("action"), "id": call_id}
            messages.append(read_call(logged | fold(event.get("toolcall"))))
    elif kind in _RESULT_KINDS:
        seen = fold(event.get("observation"))
        output = first(seen, "content", "output", "message") or first(
            event, "error", "rejectionreason", "content"
        )
        failed = (
            kind != "ObservationEvent"
            or bool(seen.get("iserror"))
            or seen.get("exitcode") not in (None, 0, -1)
        )
        if tool != "finish" or failed:
            messages += tool_output(output, tool, call_id, failed=failed)
    elif kind in ("SystemPromptEvent", "Condensation", "CondensationSummaryEvent"):
        given = [first(event, "systemprompt", "summary"), event.get("dynamiccontext")]
        messages += read_content([dig(each, "text") or each for each in given], "system")
    elif not _SILENT_KINDS.fullmatch(kind):
        strangers.meet(kind, event)


FORMAT = Format("openhands", claims, _OpenHandsReader, joins_files=True)
