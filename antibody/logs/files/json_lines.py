"""JSONL: a value on each line."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from msgspec import Struct

from antibody.core.limits import MEGABYTE, LimitError, Limits, over_limit
from antibody.core.text import well_formed
from antibody.logs.base import Place, Problem, problem_at
from antibody.logs.wording import is_prose

Row = tuple[Any, Place] | Problem

HALF_WRITTEN = "the last line is half-written. Try again once it is complete."
# What a logging library writes before a JSON message: a time or a level, and perhaps a few names.
LOGGER_PREFIX = re.compile(
    r'(?=[^{]{0,80}(?:\d\d:\d\d|\b(?:INFO|DEBUG|WARN|ERROR)))(?:[^\s{"]{0,80} {1,8}){0,9}'
    r'[^\s{",]{0,80}(?=\{")'
)
_NO_DATA = re.compile(r"(event|id|retry)?:[^{}]*$|data: ?\[DONE\]")

# Unlike msgspec's, this decoder takes lone surrogates, NaN and raw control characters.
LENIENT = json.JSONDecoder(strict=False)

_NESTING = frozenset({dict, list})
_decode = msgspec.json.Decoder().decode

# Most records are this shallow, and one that decodes as such needs no walk to find its depth.
_Scalar = str | int | float | bool | None
_Flat = dict[str, _Scalar]
_decode_shallow = msgspec.json.Decoder(dict[str, _Scalar | _Flat | list[_Scalar | _Flat]]).decode
_SHALLOW_LEVELS = 3

_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


class Line(Struct, gc=False):
    number: int
    text: str | None  # None when the line is too long.
    ended: bool = True


def split_lines(chunks: Iterable[str], longest: float, number: int = 1) -> Iterator[Line]:
    """The lines that are not empty. Only a line feed ends one: U+2028 is text."""
    held: list[str] = []
    size = 0
    for chunk in chunks:
        start = 0
        while (end := chunk.find("\n", start)) >= 0:  # On long lines, far quicker than `split`.
            text, start = chunk[start:end], end + 1
            if size + len(text) > longest:
                yield Line(number, None)
            elif size or text:
                yield Line(number, "".join([*held, text]) if size else text)
            number, size = number + 1, 0
        held = held if size and size <= longest else []
        held.append(chunk[start:])
        size += len(chunk) - start
    if size:
        yield Line(number, "".join(held) if size <= longest else None, ended=False)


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
        if each.text[:1] != "{" and (prefix := LOGGER_PREFIX.match(each.text)):
            each.text = each.text if is_prose(prefix[0]) else each.text[prefix.end() :]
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


def decode_line(text: str, limits: Limits) -> Any:
    """Raises ValueError, or LimitError."""
    if limits.json_depth >= _SHALLOW_LEVELS:
        try:
            return _decode_shallow(text)
        except ValueError:
            pass
    try:
        try:
            value = _decode(text)
        except ValueError:
            return checked(LENIENT.decode(text.strip("\ufeff\x1e\0 \t")), text, limits)
    except RecursionError:
        raise too_deep(limits) from None
    _check_depth(value, limits)
    return value


def checked(value: Any, text: str, limits: Limits) -> Any:
    """What the lenient decoder made of `text`, fit to be stored."""
    _check_depth(value, limits)
    if _ESCAPED_SURROGATE.search(text):
        return LENIENT.decode(well_formed(json.dumps(value, ensure_ascii=False)))
    return value


def too_deep(limits: Limits) -> LimitError:
    return over_limit("This record's nesting", "json_depth", limits.json_depth)


def describe(error: ValueError) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}."
    return "not valid JSON: a number is too long."


def _check_depth(value: object, limits: Limits) -> None:
    level: list[Any] = [value] if type(value) in _NESTING else []
    for _ in range(limits.json_depth):
        level = [
            child
            for each in level
            for child in (each.values() if type(each) is dict else each)
            if type(child) in _NESTING
        ]
        if not level:
            return
    raise too_deep(limits)
