"""A whole conversation as one text, with a speaker's name before each message."""

import re
from collections.abc import Iterator
from functools import lru_cache

from antibody.core.trace import Message
from antibody.logs.base import Conversation, Found, Record, whole_records
from antibody.logs.columns import columns
from antibody.logs.context import context_of
from antibody.logs.fields import Fields, ShapeError, as_name
from antibody.logs.mapping import FieldMap
from antibody.logs.payloads import system_of
from antibody.logs.roles import known_role, read_role
from antibody.logs.sides import read_side
from antibody.logs.turns import RoleNames, has_turn_fields

_HOLDER = re.compile(r".*(transcript|conversation|dialog|chat|messages|history|turns).*|text|log")
_TIME = r"(?:[\[(]?\d[\d:./TZ -]{2,24}(?: ?[AaPp][Mm])?[\])]?(?: -)? )?"
_NAME = r"(?P<name>[^\W\d_][\w.]{0,20}(?: \w{1,20})?)"
_LABEL = (
    rf"[ \t]*(?:#+ |\*\*)?{_TIME}\[?{_NAME}\]?(?: ?\([^()\n]{{1,30}}\))?(?:\*\*)?:(?:\*\*)?(?!\S)"
)
_OPENING = re.compile(rf"\s*{_LABEL}")
_LABELS = re.compile(rf"(?:\A\s*|\n|(?:\\n|<br ?/?>)+|(?P<bar>\s\|\|?\s)){_LABEL}")
# Within a line, only these names start a message, and only in a text that has no other breaks.
_INLINE = re.compile(
    r"(?:\A|\s)(?P<bar>)\[?(?P<name>User|Customer|Human|Assistant|Agent|Bot|AI"
    r"|USER|CUSTOMER|HUMAN|ASSISTANT|AGENT|BOT)\]?:(?!\S)"
)
# Words for a role that also head the lines of an ordinary reply.
_HEADINGS = frozenset({"model", "function", "environment", "instructions", "question", "answer"})


def opens_a_transcript(text: str, roles: RoleNames = None) -> bool:
    opening = _OPENING.match(text[:200])
    return opening is not None and _is_speaker(opening["name"], roles)


def speakers_in(text: str) -> list[str]:
    """The names that open messages, if this text could be a transcript."""
    if not _OPENING.match(text[:200]):
        return []
    return [each["name"] for each in _LABELS.finditer(text)]


def read_transcript(text: object, roles: RoleNames = None) -> list[Message]:
    """No messages, unless it opens with a speaker. Raises ShapeError for a speaker not known."""
    if not (isinstance(text, str) and opens_a_transcript(text, roles)):
        return []
    labels = list(_speakers(list(_LABELS.finditer(text)), roles))
    if len(labels) == 1 and len(inline := list(_INLINE.finditer(text.strip()))) > 1:
        text, labels = text.strip(), inline if inline[0].start() == 0 else labels
    ends = [*(each.start() for each in labels[1:]), len(text)]
    return [
        Message(read_role(label["name"], roles), said)
        for label, end in zip(labels, ends, strict=True)
        if (said := text[label.end() : end].strip())
    ]


def written_call(written: object, roles: RoleNames) -> list[Message]:
    """A call of which the export has only the transcript, as one text."""
    messages = read_transcript(written, roles)
    if as_name(written).strip() and not messages:
        raise ShapeError("this call's transcript names no speakers. Export the call from the API.")
    return messages


def _speakers(labels: list[re.Match[str]], roles: RoleNames) -> Iterator[re.Match[str]]:
    """An unknown name is a heading, unless it stands where the reply to a user should be."""
    role: str | None = None
    stranger: re.Match[str] | None = None
    for label in labels:
        if _is_speaker(label["name"], roles):
            previous, role = role, known_role(label["name"], roles)
            if stranger and previous == role:
                yield stranger
            stranger = None
            yield label
        elif role == "user" and label["bar"]:
            yield label
        elif role == "user":
            stranger = stranger or label
    if stranger:
        yield stranger


def _is_speaker(name: str, roles: RoleNames) -> bool:
    is_heading = name.lower() in _HEADINGS and name.lower() not in (roles or ())
    return known_role(name, roles) is not None and not is_heading


@lru_cache(maxsize=256)
def holders(keys: tuple[str, ...]) -> list[str]:
    sides = columns(keys)
    return [key for key in keys if _HOLDER.fullmatch(key) and key not in sides]


def claims(fields: Fields) -> bool:
    for key in holders(tuple(fields)):
        if isinstance(text := fields[key], str) and _OPENING.match(text[:200]):
            # A list of messages, or a prompt and a response, is surer than a text that repeats it.
            is_copy = key == "text" and (all(columns(tuple(fields))) or has_turn_fields(fields))
            return not (is_copy or isinstance(fields.get("messages"), list))
    return False


def read(record: Record, field_map: FieldMap) -> list[Found] | None:
    fields = record.fields
    written = (read_transcript(fields[key], field_map.roles) for key in holders(tuple(fields)))
    if not (messages := max(written, key=len, default=[])):
        return None
    # Columns beside it may repeat a turn, or hold the latest one.
    prompt, response = columns(tuple(fields))
    said = "\n".join(each.content for each in messages)
    beside = read_side(fields.get(prompt or ""), "user") if response else []
    beside += read_side(fields.get(response or ""), "assistant")
    messages += [each for each in beside if each.content.strip() not in said]
    return [Conversation(system_of(fields) + messages, record.place, context_of(fields))]


FORMAT = whole_records("transcript", claims, read, is_generic=True)
