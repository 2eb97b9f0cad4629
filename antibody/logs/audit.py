"""The text in a record that its reader left out, and whether that may be part of a conversation.

A reader is never asked what it dropped. Its messages are compared with the record itself.
"""

import json
import re
from collections.abc import Collection, Iterator
from enum import IntEnum
from functools import cached_property

from msgspec import Struct

from antibody.core.trace import Message
from antibody.logs.blocks import is_hidden_block
from antibody.logs.events import event_data
from antibody.logs.fields import decoded, fold, fold_key, kind_of
from antibody.logs.mapping import path_key
from antibody.logs.wording import (
    Sense,
    is_answered,
    is_caption,
    is_personal,
    is_prose,
    is_status,
    names_a_reply,
    sense_of,
    words_of,
)

_LEVELS = frozenset(
    {"level", "levelname", "loglevel", "log.level", "severity", "logger", "status", "statuscode"}
    | {"code", "success"}
)
_NOTICES = frozenset({"msg", "message", "query"})
_REPLY_EVENTS = frozenset(
    {"reply", "answer", "assistant", "bot", "ai", "message", "outbound", "outgoing", "completion"}
)
_SPEAKER = re.compile(
    r"\bI\b|(?i:\b(assistant|bot|agent|ai|repl(y|ied)|response|answer|said)\b"
    r"\W{0,3}[:=>]\W*\w+ \w+ \w)"
)
_THOUGHT = re.compile(r"<(think|thinking|reasoning)>.*?</\1>", re.DOTALL)
_NOT_A_LETTER = re.compile(r"<[^<>]{1,200}>|\\[nrt]|[\W_]+")


class Doubt(IntEnum):
    """How likely it is that unread text belongs to the conversation."""

    FAINT = 0  # It looks like metadata, or is too short to tell.
    OPEN = 1  # Prose that addresses nobody, under a vague name, beside a reply that was read.
    SPEECH = 2  # The record is not understood.


class Unread(Struct, frozen=True):
    path: str  # As --map would name it, with * for each item of a list.
    text: str
    doubt: Doubt


class TextAudit:
    """One record against the messages that were read from it."""

    def __init__(
        self, messages: list[Message], named: Collection[str] = (), *, is_part: bool = False
    ) -> None:
        """`named` are the paths that a map has given another use. A part needs no reply."""
        self.messages = messages
        self._whole = {each.content for each in messages}
        self._named = named
        self._at = 0  # Where the latest match was. The next is usually just after it.
        self.is_answered = is_answered(messages) or (is_part and bool(messages))

    def unread(self, record: object) -> list[Unread]:
        found = list(self._within(record, "", Sense.UNKNOWN, is_described=False))
        if isinstance(record, dict) and not self.messages:  # A table's header may be lost.
            found += [Unread(key, key, Doubt.FAINT) for key in record if " " in key]
        return found

    def unread_replies(self, output: object) -> list[Unread]:
        """Of a free-form output, only its own sentences and those that are named as a reply."""
        fields = output.items() if isinstance(output, dict) else ()
        named = {key: each for key, each in fields if _may_reply(key, each)}
        found = self.unread(named) if named and self.is_answered else []
        return [each for each in found if each.doubt is Doubt.SPEECH and _is_a_reply(each)]

    def _within(
        self, value: object, path: str, sense: Sense, is_described: bool
    ) -> Iterator[Unread]:
        if isinstance(value, dict):
            yield from self._fields(value, path, sense, is_described)
        elif isinstance(value, list):
            for each in value:
                if not self._is_plain_turn(each):
                    yield from self._within(each, f"{path}*.", sense, is_described)
        elif isinstance(value, str) and self._may_be_unread(value):
            if (inner := _opened(value)) is not value:
                if not self._is_quoted(value):
                    yield from self._within(inner, path, sense, is_described)
            elif (doubt := self._doubt(value, sense, is_described)) is not None:
                yield from [] if self._is_copy(value) else [Unread(path[:-1], value, doubt)]

    def _fields(
        self, value: dict[str, object], path: str, above: Sense, is_described: bool
    ) -> Iterator[Unread]:
        held = [
            (key, each)
            for key, each in value.items()
            if (self._may_be_unread(each) if type(each) is str else type(each) in (dict, list))
        ]
        if not held or _is_unspoken(fields := fold(value)):
            return
        for key, each in held:
            sense, inner = sense_of(key), f"{path}{key}."
            if self._named and path_key(inner) in self._named:
                continue
            if isinstance(each, str) and _is_notice(key, each, fields):
                sense = Sense.DESCRIPTIVE
            is_aside = sense is Sense.DESCRIPTIVE and self.is_answered and key != "events"
            if sense is Sense.NEVER_SPOKEN or is_aside:
                continue
            if (
                sense in (Sense.UNKNOWN, Sense.WORDED)
                and above is Sense.ASKED
                and "*" not in path
                and "role" not in fields
            ):
                sense = above
            elif sense is Sense.WORDED and (above is Sense.SPOKEN or "role" in fields):
                sense = Sense.SPOKEN
            elif fold_key(key) == "answer" and self.is_answered and not path:
                sense = Sense.WORDED  # Beside a response, it is often the one that was expected.
            # With no reply in sight, it may have been logged among the metadata.
            yield from self._within(each, inner, sense, is_described or sense is Sense.DESCRIPTIVE)

    def _is_plain_turn(self, value: object) -> bool:
        """A shortcut for most messages, which have only a role and content that was read."""
        if type(value) is not dict or len(value) != 2 or "role" not in value:
            return False
        return type(said := value.get("content")) is str and said in self._whole

    def _may_be_unread(self, text: str) -> bool:
        return _may_hold_words(text) and text not in self._whole

    def _doubt(self, text: str, sense: Sense, is_described: bool) -> Doubt | None:
        if sense is Sense.ASKED and any(each.role == "user" for each in self.messages):
            # Another wording of the prompt, such as a rewritten query.
            return None if self.is_answered else Doubt.FAINT
        if not is_prose(text):
            if sense is Sense.SPOKEN and not (self.is_answered or is_described or is_status(text)):
                return Doubt.SPEECH
            return None if self.is_answered and sense is Sense.UNKNOWN else Doubt.FAINT
        if sense is Sense.SPOKEN:
            return Doubt.SPEECH
        if is_described and sense is not Sense.WORDED:
            return Doubt.FAINT
        if is_caption(text) and (self.is_answered or sense is Sense.WORDED):
            return Doubt.FAINT
        return Doubt.OPEN if self.is_answered and not is_personal(text) else Doubt.SPEECH

    def _is_quoted(self, text: str) -> bool:
        """Whether a message holds this text as it is, or as the argument of a call."""
        for spelling in (text.strip(), json.dumps(text, ensure_ascii=False)[1:-1]):
            at = self._joined.find(spelling, self._at)
            if at >= 0 or (at := self._joined.find(spelling)) >= 0:
                self._at = at
                return True
        return False

    def _is_copy(self, text: str) -> bool:
        """Whether the messages hold this text, or it only repeats them in some wrapping."""
        if self._is_quoted(text):
            return True
        if _NOT_A_LETTER.sub("", _THOUGHT.sub("", text)) in self._letters:
            return True
        if self._is_transcript(text):
            return True
        # A chat template, or the printed form of a response.
        said = [each.content.strip() for each in self.messages if each.role != "system"]
        before, found, after = text.rpartition(said[-1]) if said else ("", "", "")
        return bool(found) and not is_prose(after) and (said[0] in text or not is_prose(before))

    def _is_transcript(self, text: str) -> bool:
        """Whether it is the messages, with no more between them than the speakers' names."""
        left, at = [], 0
        for each in self.messages:
            if (found := text.find(said := each.content.strip(), at)) >= 0:
                left.append(text[at:found])
                at = found + len(said)
        return bool(left) and not any(map(is_prose, [*left, text[at:]]))

    @cached_property
    def _joined(self) -> str:
        return "\n".join(each.content for each in self.messages)

    @cached_property
    def _letters(self) -> str:
        return _NOT_A_LETTER.sub("", self._joined)


def _may_reply(key: str, value: object) -> bool:
    return names_a_reply(key) or (isinstance(value, str) and sense_of(key) is not Sense.SPOKEN)


def _is_a_reply(unread: Unread) -> bool:
    name = unread.path.replace(".*", "").rpartition(".")[2]
    is_named = name == unread.path or names_a_reply(name) or sense_of(name) is Sense.WORDED
    return is_named and is_prose(unread.text)


def is_wordless(value: object) -> bool:
    """Whether it holds only numbers, ids and the like, which no audit would remark on."""
    if isinstance(value, str):
        return not _may_hold_words(value)
    if isinstance(value, dict):
        value = list(value.values())
    return not isinstance(value, list) or all(map(is_wordless, value))


def _may_hold_words(text: str) -> bool:
    return " " in text or not text.isascii() or text[:1] in "{["


def _opened(text: str) -> object:
    """The data in a text that is JSON, or a stream of it; else the text."""
    events = event_data(text)
    return events or decoded(text)


def _is_notice(key: str, text: str, fields: dict[str, object]) -> bool:
    """A log line's `message` is the program's own, unless the line says that it is a reply."""
    if fold_key(key) not in _NOTICES or _LEVELS.isdisjoint(fields) or _SPEAKER.search(text):
        return False
    named = (fields.get(each) for each in ("event", "type", "kind", "direction", "role"))
    names = " ".join(each for each in named if isinstance(each, str) and " " not in each)
    return _REPLY_EVENTS.isdisjoint(words_of(names))


def _is_unspoken(fields: dict[str, object]) -> bool:
    """Hidden reasoning, a part that is logged again whole, or a tool's own data."""
    return (
        is_hidden_block(fields)
        or fields.get("thought") is True
        or fields.get("partial") is True
        or fields.get("channel") == "analysis"
        or kind_of(fields, "role", "type") in ("tool", "toolresult", "thinking", "reasoning")
    )
