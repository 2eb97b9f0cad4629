"""Decoding one JSON value within the limits."""

import json
import re
from typing import Any

import msgspec

from antibody.core.limits import LimitError, Limits, over_limit
from antibody.core.text import well_formed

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
