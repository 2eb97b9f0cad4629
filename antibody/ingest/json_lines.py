"""JSONL: a value on each line."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from antibody.core.limits import MEGABYTE, LimitError, Limits, over_limit
from antibody.importers.base import Place, Problem, problem_at
from antibody.ingest.json_values import decode_line, describe
from antibody.ingest.lines import Line, split_lines

Row = tuple[Any, Place] | Problem

HALF_WRITTEN = "the last line is half-written. Import again once it is complete."
_NO_DATA = re.compile(r"(event|id|retry)?:|data: ?\[DONE\]")


def json_lines(chunks: Iterable[str], file: str, limits: Limits, line: int = 1) -> Iterator[Row]:
    return _values(split_lines(chunks, limits.conversation_mb * MEGABYTE, line), file, limits)


def server_sent_events(chunks: Iterable[str], file: str, limits: Limits) -> Iterator[Row]:
    """A stream as it came over HTTP, with a value on each `data:` line."""
    return _values(_data(split_lines(chunks, limits.conversation_mb * MEGABYTE)), file, limits)


def _data(lines: Iterable[Line]) -> Iterator[Line]:
    for line in lines:
        if line.text is None:
            yield line
        elif not _NO_DATA.match(line.text):
            yield Line(line.number, line.text.removeprefix("data:"), line.ended)


def _values(lines: Iterable[Line], file: str, limits: Limits) -> Iterator[Row]:
    for each in lines:
        place = Place(file, each.number)
        if each.text is None:
            yield problem_at(
                place, over_limit("This line", "conversation_mb", limits.conversation_mb)
            )
            continue
        try:
            yield decode_line(each.text, limits), place
        except LimitError as error:
            yield problem_at(place, error)
        except ValueError as error:
            if not each.text.strip("\ufeff\x1a\0").strip():
                continue
            if not each.ended and _is_cut_short(each.text, error):
                yield problem_at(place, HALF_WRITTEN, warning=True)
            else:
                yield problem_at(place, describe(error))


def _is_cut_short(text: str, error: ValueError) -> bool:
    """Whether the line is the beginning of something valid."""
    if not text.lstrip().startswith(("{", "[")):
        return False
    left = text[getattr(error, "pos", 0) :]
    unfinished = len(left) <= len("\\ud83d\\ude0") and not left.rstrip().endswith(("}", "]"))
    return unfinished or str(error).startswith("Unterminated string")
