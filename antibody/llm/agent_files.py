"""JSON that a coding agent wrote to a file: one value, a value a line, or in a code block."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

_BETWEEN_VALUES = re.compile(r"(?:[\s\ufeff]+|^```\w*)*", re.MULTILINE)
_NEXT_RECORD = re.compile(r"^[\[{]", re.MULTILINE)


@dataclass(frozen=True)
class Entry:
    line: int
    value: Any = None
    problem: str | None = None


def json_entries(text: str) -> Iterator[Entry]:
    """Each value with its line. After a broken one, reading resumes at the next unindented one."""
    decoder = json.JSONDecoder()
    position, counted_to, line = 0, 0, 1
    while (position := _skip(text, position)) < len(text):
        line += text.count("\n", counted_to, position)
        counted_to = position
        try:
            value, position = decoder.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            following = _NEXT_RECORD.search(text, position + 1)
            end = following.start() if following else len(text)
            stopped = min(getattr(error, "pos", position), len(text[:end].rstrip()))
            detail = getattr(error, "msg", "too large or too deeply nested").removesuffix(" at")
            yield Entry(
                line + text.count("\n", position, stopped), problem=f"not valid JSON ({detail})"
            )
            position = end
        else:
            yield Entry(line, value)


def _skip(text: str, position: int) -> int:
    found = _BETWEEN_VALUES.match(text, position)
    return found.end() if found else position
