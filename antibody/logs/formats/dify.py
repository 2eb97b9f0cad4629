"""Dify: the messages of its API, console or export, and the events of a streamed answer."""

import re
from collections.abc import Iterator
from typing import Any

from antibody.core.limits import Limits
from antibody.core.trace import Message
from antibody.logs.base import Conversation, Format, Found, Place, Record, Skipped
from antibody.logs.blocks import read_content
from antibody.logs.branches import last_branch
from antibody.logs.context import context, epoch_seconds
from antibody.logs.fields import Fields, as_name, as_text, decoded, dig, first, fold, objects
from antibody.logs.mapping import FieldMap
from antibody.logs.products import HeldRecords, Strangers, attached, labels, tool_use

_MARKS = ("agentthoughts", "retrieverresources", "messagefiles", "parentmessageid", "messagetokens")
_EVENTS = re.compile(
    r"(workflow|node|iteration|loop|parallel_branch|tts|agent|message|reasoning)_.*|message|error"
)
_TOOL_FAILED = (
    *("tool invoke error", "tool parameters validation error", "there is not a tool named"),
    "Please check your tool provider credentials",
)
_PIECES = ("message", "agent_message")


def claims(fields: Fields) -> bool:
    if "conversationid" not in fields:
        return False
    if "event" in fields:
        return "taskid" in fields and "messageid" in fields
    return "query" in fields and "answer" in fields and not fields.keys().isdisjoint(_MARKS)


class _DifyReader:
    def __init__(self, field_map: FieldMap, limits: Limits) -> None:
        self._held = HeldRecords(limits, "document_mb")

    def add(self, record: Record) -> list[Found]:
        fields = record.fields
        # A completion app's messages are in no conversation.
        name = as_name(first(fields, "conversationid", "messageid", "id")) or str(record.place)
        if "event" in fields and not _EVENTS.fullmatch(as_name(fields["event"])):
            return [Strangers("Dify").dismiss(fields["event"], fields, record.place)]
        return [self._held.add(name, record, fields)]

    def finish(self) -> Iterator[Found]:
        return self._held.drain(_conversation)


def _conversation(records: list[Fields], place: Place) -> Iterator[Found]:
    by_id: dict[str, Fields] = {}
    for number, fields in enumerate(records):
        name = as_name(first(fields, "messageid", "id")) or str(number)
        if "event" in fields:
            _apply_event(by_id.setdefault(name, {"id": name}), fields)
        else:
            by_id[name] = {**fields, "id": name}  # Pages of a listing may overlap.
    rows = list(by_id.values())
    if all(epoch_seconds(each.get("createdat")) for each in rows):
        rows.sort(key=lambda each: epoch_seconds(each["createdat"]) or 0)
    kept = [rows[at] for at in last_branch([_link(each, rows[0]) for each in rows])]
    # The console also has the prompt as the model was given it.
    given = [
        each for each in objects(decoded(kept[0].get("message"))) if each.get("role") == "system"
    ]
    messages = read_content([each.get("text") for each in given], "system")
    messages += [each for row in kept for each in _exchange(row)]
    ratings = [rating for row in kept if (rating := _rating(row))]
    meta = labels(kept[0].get("inputs")) | context(
        records[0].get("conversationid"),
        kept[0].get("modelid"),
        kept[0].get("createdat"),
        scores={"rating": ratings[-1]} if ratings else None,
        message_ids=[each["id"] for each in kept],
    )
    yield Conversation(messages, place, meta)
    yield Skipped(len(rows) - len(kept))


def _link(row: Fields, opening: Fields) -> tuple[str, str | None]:
    """No parent means that none was recorded, unless the opening question was asked again."""
    is_reopened = row.get("parentmessageid", "") is None and row.get("query") == opening.get(
        "query"
    )
    return row["id"], "" if is_reopened else as_name(row.get("parentmessageid")) or None


def _apply_event(row: Fields, event: Fields) -> None:
    row.setdefault("createdat", event.get("createdat"))
    kind = event["event"]
    if kind in _PIECES:
        row["answer"] = as_text(row.get("answer")) + as_text(event.get("answer"))
    elif kind == "message_replace":  # Moderation put this in the answer's place.
        row["answer"] = event.get("answer")
    elif kind == "workflow_finished" and not row.get("answer"):
        row["answer"] = dig(event, "data", "outputs", "answer")
    elif kind == "agent_thought":
        others = [
            each for each in objects(row.get("agentthoughts")) if each.get("id") != event.get("id")
        ]
        row["agentthoughts"] = [*others, event]
    if asked := event.get("query") or dig(event, "data", "inputs", "sys.query"):
        row.setdefault("query", asked)
    if "metadata" in event:
        row["metadata"] = event["metadata"]


def _exchange(row: Fields) -> list[Message]:
    files = objects(decoded(row.get("messagefiles")))
    made = [each for each in files if each.get("belongsto") == "assistant"]
    sent = [each for each in files if each not in made]
    messages = read_content([*attached(sent), row.get("query")], "user")
    metadata = decoded(first(row, "metadata", "messagemetadata"))
    found = decoded(row.get("retrieverresources")) or dig(metadata, "retrieverresources")
    messages += read_content([each.get("content") for each in objects(found)], "system")
    answer = as_text(row.get("answer"))
    for thought in objects(decoded(row.get("agentthoughts"))):
        calls, said = _tool_uses(thought), as_text(thought.get("thought")).strip()
        # What was said before a call is in the answer too. Any other thought is reasoning.
        if calls and said and answer.lstrip().startswith(said) and answer.strip() != said:
            messages += read_content(said, "assistant")
            answer = answer.lstrip().removeprefix(said).lstrip()
        messages += calls
    return messages + read_content([answer, *attached(made)], "assistant")


def _tool_uses(thought: Fields) -> list[Message]:
    """Tools that ran together are named in one string, and each has its key in the rest."""
    names = [each for each in as_name(thought.get("tool")).split(";") if each]
    messages: list[Message] = []
    for name in dict.fromkeys(names):
        given, observed, meta = (
            _of_tool(thought.get(key), name) for key in ("toolinput", "observation", "toolmeta")
        )
        failed = bool(dig(meta, "error")) or as_text(observed).startswith(_TOOL_FAILED)
        messages += tool_use(name, given, None, observed, failed=failed)
    return messages


def _of_tool(logged: object, name: str) -> Any:
    by_tool = decoded(logged)
    return by_tool[name] if isinstance(by_tool, dict) and name in by_tool else logged


def _rating(row: Fields) -> object:
    given = decoded(first(row, "feedback", "feedbacks"))
    return (fold(given) or next(reversed(objects(given)), {})).get("rating")


FORMAT = Format("dify", claims, _DifyReader, joins_files=True)
