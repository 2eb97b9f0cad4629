"""A stretch of a trace, small enough to draw at once however long the trace is."""

from collections import deque
from collections.abc import Sequence

from msgspec import Struct

from antibody.core.trace import Message
from antibody.core.verdict import Span
from antibody.web.rendering.message import PIECE, Drawn, folded, whole

_MOST_MESSAGES = 60
_MOST_CHARACTERS = 40_000
_TURNS_BEFORE_FOCUS = 6
_FOLD_OVER_CHARACTERS = 900
_FOLD_OVER_LINES = 14


class Stretch(Struct):
    """Turns `first` up to `last` of `total`. A turn is a message, or a call and its result."""

    first: int
    last: int
    total: int
    turns: list[list[Drawn]]


def group_turns(messages: Sequence[Message]) -> list[list[int]]:
    """Message numbers by turn. A result joins its call even when other calls came between."""
    turns: list[list[int]] = []
    by_id: dict[str, list[int]] = {}
    waiting: deque[list[int]] = deque()
    for line, message in enumerate(messages, 1):
        if message.role == "tool":
            call = by_id.pop(message.call_id or "", None) or _oldest(waiting, message, messages)
            if call:
                call.append(line)
                continue
        turns.append([line])
        if message.is_tool_call:
            waiting.append(turns[-1])
            if message.call_id:
                by_id[message.call_id] = turns[-1]
        elif message.role != "tool":
            waiting.clear()
    return turns


def _oldest(
    waiting: deque[list[int]], result: Message, messages: Sequence[Message]
) -> list[int] | None:
    """Without ids, results come in the order of their calls."""
    while waiting and len(waiting[0]) > 1:
        waiting.popleft()
    for turn in waiting:
        call = messages[turn[0] - 1]
        other_id = call.call_id and result.call_id
        other_tool = call.tool and result.tool and call.tool != result.tool
        if len(turn) == 1 and not other_id and not other_tool:
            return turn
    return None


class Transcript:
    def __init__(
        self,
        messages: Sequence[Message],
        focus: Span | None = None,
        *,
        shared_prompt: bool = False,
        plain: bool = False,
    ) -> None:
        self._messages = messages
        self._focus = focus
        self._shared_prompt = shared_prompt
        self._plain = plain
        self._turns = group_turns(messages)

    def opening(self) -> Stretch:
        """From the top if that reaches the focus; otherwise from a little before it."""
        line = self._focus.line if self._focus else 1
        focused = next((at for at, turn in enumerate(self._turns) if line in turn), 0)
        last = self._reach(range(len(self._turns)))
        if focused < last:
            return self._stretch(0, last)
        before = self._reach(range(focused - 1, -1, -1)[:_TURNS_BEFORE_FOCUS])
        after = self._reach(range(focused, len(self._turns)))
        return self._stretch(focused - before, focused + after)

    def starting_at(self, first: int) -> Stretch:
        first = min(first, len(self._turns))
        return self._stretch(first, first + self._reach(range(first, len(self._turns))))

    def ending_at(self, last: int) -> Stretch:
        last = min(last, len(self._turns))
        return self._stretch(last - self._reach(range(last - 1, -1, -1)), last)

    def _reach(self, positions: range) -> int:
        """How many of these turns fit in one stretch."""
        messages = characters = 0
        for taken, position in enumerate(positions):
            if messages >= _MOST_MESSAGES or characters >= _MOST_CHARACTERS:
                return taken
            for line in self._turns[position]:
                messages += 1
                if not self._starts_folded(line):
                    characters += min(len(self._messages[line - 1].content), PIECE)
        return len(positions)

    def _stretch(self, first: int, last: int) -> Stretch:
        turns = [[self._draw(line) for line in turn] for turn in self._turns[first:last]]
        return Stretch(first, last, len(self._turns), turns)

    def _draw(self, line: int) -> Drawn:
        message = self._messages[line - 1]
        if self._starts_folded(line):
            return folded(message, line, shared=self._is_shared(line))
        return whole(message, line, self._focus, self._plain)

    def _is_shared(self, line: int) -> bool:
        return self._shared_prompt and line == 1 and self._messages[0].role == "system"

    def _starts_folded(self, line: int) -> bool:
        message = self._messages[line - 1]
        if self._focus and self._focus.line == line:
            return False
        if message.role in ("user", "assistant") and not message.is_tool_call:
            return False
        return (
            self._is_shared(line)
            or len(message.content) > _FOLD_OVER_CHARACTERS
            or message.content.count("\n") > _FOLD_OVER_LINES
        )
