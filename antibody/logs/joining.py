"""Turns that were logged apart, joined by a thread's id or by `previous_response_id`."""

import marshal
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import takewhile
from typing import Any

from antibody.core.limits import Limits
from antibody.core.trace import CONVERSATION_ID, Message
from antibody.logs.base import Conversation, Found, Place
from antibody.logs.context import (
    KEPT_BY_SERVER,
    PREVIOUS_RESPONSE_ID,
    RESPONSE_ID,
    epoch_seconds,
    merged_meta,
)
from antibody.logs.fields import as_name
from antibody.logs.groups import Group, Groups, pack, unpack
from antibody.logs.history import likeness, without_system

_OPEN_CONVERSATIONS = 50  # How far back a turn looks for the one that it continues.
_LONGEST_PAUSE = 24 * 60 * 60  # In seconds, before a turn that repeats no history.


def is_joinable(conversation: Conversation) -> bool:
    meta = conversation.meta
    is_in_thread = conversation.turn_of is not None and CONVERSATION_ID in meta
    return bool(conversation.messages) and (is_in_thread or RESPONSE_ID in meta)


class Joiner:
    """Holds turns on disk until every file is read, since a log may list them in any order."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript(
            "PRAGMA journal_mode = OFF; CREATE TABLE turns (turn BLOB);"
            "CREATE TABLE links (id BLOB PRIMARY KEY, parent BLOB, thread BLOB);"
        )

    def add(self, turn: Conversation) -> None:
        if as_name(turn.meta.get(CONVERSATION_ID)).startswith(KEPT_BY_SERVER):
            turn.turn_of = turn.turn_of or KEPT_BY_SERVER
        own, parent = (_key(turn.meta.get(key)) for key in (RESPONSE_ID, PREVIOUS_RESPONSE_ID))
        thread = b"" if turn.turn_of is None else _key(turn.meta.get(CONVERSATION_ID))
        item = (pack(turn.messages), turn.meta, turn.turn_of)
        packed = marshal.dumps((turn.place.file, turn.place.line, own, thread, item))
        self._database.execute("INSERT INTO turns VALUES (?)", (packed,))
        if own:
            self._database.execute(
                "INSERT OR IGNORE INTO links VALUES (?, ?, ?)", (own, parent, thread)
            )

    def finish(self) -> Iterator[Found]:
        groups = Groups(self._limits, "document_mb")  # Each turn may repeat the history.
        with closing(self._database) as database:
            for (packed,) in database.execute("SELECT turn FROM turns ORDER BY rowid"):
                file, line, own, thread, item = marshal.loads(packed)
                groups.add((thread or self._thread_of(own)).hex(), Place(file, line), item)
        yield from groups.drain(_join)

    def _thread_of(self, response: bytes) -> bytes:
        """A chain is named by its thread, or else by its earliest response."""
        passed: set[bytes] = set()
        thread = b""
        while not thread and response not in passed:
            passed.add(response)
            query = "SELECT parent, thread FROM links WHERE id = ?"
            parent, thread = self._database.execute(query, (response,)).fetchone() or (b"", b"")
            response = parent or response
        named = [(thread or response, each) for each in passed]
        self._database.executemany("UPDATE links SET thread = ? WHERE id = ?", named)
        return thread or response

    def __del__(self) -> None:
        self._database.close()


def _key(name: object) -> bytes:
    return as_name(name).encode("utf-8", "surrogatepass")


class _Joined:
    """A conversation so far, with what is needed to know its history when a turn repeats it."""

    def __init__(self, opening: Conversation) -> None:
        self.whole = Conversation([], opening.place, dict(opening.meta))
        self.last = opening  # Its latest turn.
        self._instructions: set[str] = set()
        self._prompts: set[str] = set()
        self._latest_prompt = self._latest = ""
        self._spoken = 0
        self._add(opening.messages)

    def extend(self, turn: Conversation, new: list[Message]) -> None:
        given = [
            each
            for each in turn.messages
            if each.role == "system" and each.content not in self._instructions
        ]
        results = list(takewhile(lambda each: each.role == "tool", new))
        self._add(results + given + new[len(results) :])
        self.whole.meta, self.last = _merged(self.whole.meta, turn.meta), turn

    def _add(self, messages: list[Message]) -> None:
        self.whole.messages += messages
        for each in messages:
            if each.role == "system":
                self._instructions.add(each.content)
                continue
            self._spoken, self._latest = self._spoken + 1, likeness(each)
            if each.role == "user":
                self._latest_prompt = self._latest
                self._prompts.add(self._latest)

    def after_latest(self, said: list[Message]) -> list[Message]:
        """What follows the latest message, in a history that may be trimmed or lack the tools."""
        history = takewhile(
            lambda each: each.role != "user" or likeness(each) in self._prompts, said[:-1]
        )
        repeats = [at for at, each in enumerate(history) if likeness(each) == self._latest]
        if self._spoken - 1 in repeats:
            return said[self._spoken :]
        return said[repeats[-1] + 1 :] if repeats else []

    def after_latest_prompt(self, said: list[Message]) -> list[Message]:
        """The application kept the latest reply in other words than the model's."""
        prompts = [at for at, each in enumerate(said) if each.role == "user"]
        is_next = len(prompts) > 1 and likeness(said[prompts[-2]]) == self._latest_prompt
        return said[prompts[-1] :] if is_next else []


def _join(group: Group) -> Iterator[Found]:
    turns = [Conversation(unpack(said), place, meta, of) for place, (said, meta, of) in group]
    joined: list[_Joined] = []
    ends: dict[str, tuple[_Joined, int]] = {}  # How long a conversation was at each response.
    for turn in _in_order(turns):
        if end := ends.get(as_name(turn.meta.get(PREVIOUS_RESPONSE_ID))):
            held, length = end
            if length < len(held.whole.messages):  # A second answer to it starts a branch.
                shared = Conversation(held.whole.messages[:length], turn.place, held.whole.meta)
                joined.append(held := _Joined(shared))
            said = without_system(turn.messages)
            held.extend(turn, held.after_latest(said) or said)
        elif continued := _continued_by(turn, joined[-_OPEN_CONVERSATIONS:][::-1]):
            held = continued[0]
            held.extend(turn, continued[1])
        else:
            joined.append(held := _Joined(turn))
        if own := as_name(turn.meta.get(RESPONSE_ID)):
            ends[own] = held, len(held.whole.messages)
    for each in joined:
        if RESPONSE_ID in each.whole.meta:
            each.whole.meta.setdefault(CONVERSATION_ID, each.whole.meta[RESPONSE_ID])
        yield each.whole


def _in_order(turns: list[Conversation]) -> Iterator[Conversation]:
    """By time, and never before the response that it follows: clocks count whole seconds."""
    if all("time" in each.meta for each in turns):
        turns = sorted(turns, key=lambda each: as_name(each.meta["time"]))
    unseen = {as_name(each.meta.get(RESPONSE_ID)) for each in turns} - {""}
    waiting: dict[str, list[Conversation]] = {}
    for turn in turns:
        if (parent := as_name(turn.meta.get(PREVIOUS_RESPONSE_ID))) in unseen:
            waiting.setdefault(parent, []).append(turn)
            continue
        ready = [turn]
        while ready:
            yield (turn := ready.pop())
            unseen.discard(own := as_name(turn.meta.get(RESPONSE_ID)))
            ready += reversed(waiting.pop(own, []))
    for looped in waiting.values():
        yield from looped


def _continued_by(
    turn: Conversation, joined: list[_Joined]
) -> tuple[_Joined, list[Message]] | None:
    """The conversation that a thread's turn belongs to, and what the turn adds to it."""
    if turn.turn_of is None:
        return None
    said = without_system(turn.messages)
    others = [each for each in joined if _may_follow(turn.meta, each.last.meta)]
    for find_new in (_Joined.after_latest, _Joined.after_latest_prompt):
        for each in others:
            if new := find_new(each, said):
                return each, new
    prompts = [at for at, each in enumerate(said) if each.role == "user"]
    if prompts and any(each.role == "assistant" for each in said[: prompts[-1]]):
        return None  # It has a history of its own: an edit, or a regenerated reply.
    # A router or a title writer is called in the same thread, and is no part of what was said.
    others = [each for each in others if not _is_long_after(turn, each.last)]
    alike = [each for each in others if turn.turn_of and each.last.turn_of == turn.turn_of]
    alike += [each for each in others if _is_same_speaker(turn, each.last)]
    return (alike[0], said) if alike else None


def _is_same_speaker(turn: Conversation, earlier: Conversation) -> bool:
    """Two things that ran under different names are not made one by both lacking instructions."""
    given = _instructions(turn)
    return given == _instructions(earlier) and bool(given or not (turn.turn_of and earlier.turn_of))


def _is_long_after(turn: Conversation, earlier: Conversation) -> bool:
    """A tracer's session may be a constant, or the user's own id."""
    now, then = (epoch_seconds(each.meta.get("time")) for each in (turn, earlier))
    is_traced = "trace_id" in turn.meta and turn.turn_of != KEPT_BY_SERVER
    return bool(is_traced and now and then and now - then > _LONGEST_PAUSE)


def _may_follow(later: dict[str, Any], earlier: dict[str, Any]) -> bool:
    """One trace's conversations were parted already, and some logs give all users one session."""
    is_same_trace = "trace_id" in later and later["trace_id"] == earlier.get("trace_id")
    user = earlier.get("user_id")
    return not is_same_trace and (user is None or later.get("user_id", user) == user)


def _instructions(turn: Conversation) -> list[str]:
    return [each.content for each in turn.messages[:1] if each.role == "system"]


def _merged(earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    """The first turn's context, with the latest of each score and every turn's own id."""
    meta = merged_meta(earlier, later)
    if PREVIOUS_RESPONSE_ID not in earlier:
        meta.pop(PREVIOUS_RESPONSE_ID, None)
    for key in ("trace_id", RESPONSE_ID):
        if key in earlier and key in later:
            ids = earlier.get(f"{key}s")
            meta[f"{key}s"] = [*(ids if isinstance(ids, list) else [earlier[key]]), later[key]]
    return meta
