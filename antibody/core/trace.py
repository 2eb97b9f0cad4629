"""A conversation, and the two hashes that identify it. The format is in spec/trace.md."""

import json
import re
from collections.abc import Sequence
from hashlib import sha256
from typing import Any, Literal, get_args
from unicodedata import normalize

from msgspec import Struct, structs

from antibody.core.stand_ins import is_stand_in, shows_nothing
from antibody.core.text import well_formed

Role = Literal["system", "user", "assistant", "tool"]
ROLES: tuple[Role, ...] = get_args(Role)

TRACE_ID = re.compile(r"tr-[0-9a-f]{12}")
TOOL_CALL_PREFIX = "[tool_call] "
CONVERSATION_ID = (
    "conversation_id"  # The key in `meta` by which a grown log finds its earlier self.
)

_CALL = re.compile(r"(\[tool_call\] [^(]*)\((.*)\)", re.DOTALL)
_COMPACT = json.JSONEncoder(ensure_ascii=False, sort_keys=True, separators=(",", ":"))
_OUTER_WHITESPACE = " \t\n\r\f\v"
_OPENS_ODDLY = _OUTER_WHITESPACE + TOOL_CALL_PREFIX[0]


class Message(Struct, omit_defaults=True, gc=False):
    role: Role
    content: str
    tool: str | None = None
    call_id: str | None = None
    error: bool = False  # The log marks this result as failed; on a call, its empty result.

    @property
    def is_tool_call(self) -> bool:
        return self.role == "assistant" and self.content.startswith(TOOL_CALL_PREFIX)


class Earlier(Struct, frozen=True, gc=False):
    """A shorter version of a trace, whose first `messages` messages are the same."""

    id: str
    key: str
    messages: int


class TraceRef(Struct, frozen=True, gc=False):
    """Enough of a trace to find its verdicts, and small enough to hold for a whole store."""

    id: str
    key: str = ""
    supersedes: tuple[Earlier, ...] = ()
    draft: bool = False
    source: str = ""


class Trace(Struct, kw_only=True, omit_defaults=True):
    id: str
    key: str = ""
    source: str
    messages: list[Message]
    meta: dict[str, Any] = {}
    contested: tuple[str, ...] = ()  # Keys of meta for which it came again with another value.
    supersedes: tuple[Earlier, ...] = ()
    superseded_by: str | None = None
    draft: bool = False  # Kept by the gate for review. It was never sent, so it fails no scan.

    @property
    def has_reply(self) -> bool:
        for each in reversed(self.messages):
            if each.role == "assistant" and not (
                is_stand_in(each.content) or shows_nothing(each.content)
            ):
                return True
        return False

    @property
    def ref(self) -> TraceRef:
        key = self.key or trace_key(self.messages)  # The npm tool stored none.
        return TraceRef(self.id, key, self.supersedes, self.draft, self.source)


def new_trace(messages: list[Message], source: str, meta: dict[str, Any] | None = None) -> Trace:
    try:
        identifier, key = _id_and_key(messages)
    except UnicodeEncodeError:
        messages = [structs.replace(each, content=well_formed(each.content)) for each in messages]
        identifier, key = _id_and_key(messages)
    return Trace(id=identifier, key=key, source=source, messages=messages, meta=meta or {})


def place_of(source: str) -> tuple[str, int]:
    """A source's file, and its line or 0."""
    file, _, line = source.rpartition(":")
    return (file, int(line)) if file and line.isdecimal() else (source, 0)


def trace_id(messages: Sequence[Message]) -> str:
    return "tr-" + _digest(messages, [normalize("NFC", each.content) for each in messages])[:12]


def trace_key(messages: Sequence[Message]) -> str:
    """A hash that ignores how an export was formatted."""
    return "k-" + _digest(messages, [_bare(each) for each in messages])


class Identity:
    """The id and key of a conversation that is given a few messages at a time."""

    def __init__(self) -> None:
        self._hashes = sha256(), sha256()
        self._separator = ""

    def extended(self, messages: Sequence[Message]) -> "Identity":
        longer = Identity()
        whole, bare = longer._hashes = self._hashes[0].copy(), self._hashes[1].copy()
        longer._separator = self._separator
        for each in messages:
            opening = f"{longer._separator}{each.role}\0"
            whole.update((opening + normalize("NFC", each.content)).encode())
            bare.update((opening + _bare(each)).encode())
            longer._separator = "\x01"
        return longer

    @property
    def id_and_key(self) -> tuple[str, str]:
        return "tr-" + self._hashes[0].hexdigest()[:12], "k-" + self._hashes[1].hexdigest()[:32]


def shared_messages(shorter: Sequence[Message], longer: Sequence[Message]) -> int | None:
    """How many whole messages `longer` repeats if it continues `shorter`; else None."""
    last = len(shorter) - 1
    if not 0 <= last < len(longer) or shorter[last].role != longer[last].role:
        return None
    if trace_key(shorter[:last]) != trace_key(longer[:last]):
        return None
    before, after = _bare(shorter[last]), _bare(longer[last])
    if before == after:
        return len(shorter) if len(longer) > len(shorter) else None
    # A live log can be caught between two text blocks of one reply.
    grew = shorter[last].role == "assistant" and after.startswith(before + "\n")
    return last if grew else None


def compact_json(value: object) -> str:
    return _COMPACT.encode(value)


def tool_call(name: str, arguments: object, call_id: str | None = None) -> Message:
    """The one spelling of a call, whichever provider's format it came in."""
    return Message(
        "assistant", f"{TOOL_CALL_PREFIX}{name}({compact_json(arguments)})", name, call_id
    )


def parse_tool_call(message: Message) -> tuple[str, Any] | None:
    """A call's name and arguments. Arguments that are not JSON come back as their text."""
    if not message.is_tool_call:
        return None
    name, _, rest = message.content.removeprefix(TOOL_CALL_PREFIX).partition("(")
    arguments = rest.rstrip().removesuffix(")")
    try:
        return name, json.loads(arguments)
    except (ValueError, RecursionError):
        return name, arguments


def _id_and_key(messages: Sequence[Message]) -> tuple[str, str]:
    """Most conversations have no formatting to ignore, and one pass of SHA-256 gives both."""
    parts, is_bare = [], True
    for each in messages:
        said = normalize("NFC", each.content)
        parts.append(f"{each.role}\0{said}".encode())
        if (
            each.role == "tool"
            or said[:1] in _OPENS_ODDLY
            or said[-1:] in _OUTER_WHITESPACE
            or "\x01" in said
            or "\r" in said
        ):
            is_bare = is_bare and _bare(each) == said
    whole = sha256(b"\x01".join(parts)).hexdigest()
    return "tr-" + whole[:12], "k-" + whole[:32] if is_bare else trace_key(messages)


def _digest(messages: Sequence[Message], contents: list[str]) -> str:
    parts = [f"{each.role}\0{text}" for each, text in zip(messages, contents, strict=True)]
    return sha256("\x01".join(parts).encode()).hexdigest()[:32]


def _bare(message: Message) -> str:
    text = message.content.strip(_OUTER_WHITESPACE)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if message.role == "tool":
        text = _plain_json(text)
    elif (
        text.startswith(TOOL_CALL_PREFIX)
        and message.role == "assistant"
        and (call := _CALL.fullmatch(text))
    ):
        text = f"{call[1]}({_plain_json(call[2])})"
    if "\x01" in text:  # So that no content can pass for a message boundary.
        text = text.replace("\x01", "\x01\x01")
    return normalize("NFC", text)


def _plain_json(text: str) -> str:
    if not text.startswith(("{", "[")):
        return text
    try:
        return well_formed(compact_json(_PLAIN_NUMBERS.decode(text)))
    except (ValueError, RecursionError):
        return text


def _plain_number(digits: str) -> float:
    """Exports that have been through protobuf, as Gemini's have, write 7 as 7.0."""
    number = float(digits)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


_PLAIN_NUMBERS = json.JSONDecoder(parse_float=_plain_number)
