"""One trace as the bytes of its file, and back."""

import json
from collections.abc import Iterable
from typing import Any

import msgspec

from antibody.core.errors import AntibodyError
from antibody.core.text import well_formed
from antibody.core.trace import Trace

_decoder = msgspec.json.Decoder(Trace)
_encoder = msgspec.json.Encoder(enc_hook=str)


class DamagedTraceError(AntibodyError):
    def __init__(self, identifier: str, problem: object) -> None:
        super().__init__(
            f"traces/{identifier}.json cannot be read ({problem}). "
            "Import its log again to restore it, or delete the file."
        )


def encode_trace(trace: Trace | dict[str, Any]) -> bytes:
    try:
        return _encode(trace)
    except (UnicodeEncodeError, TypeError):  # A lone surrogate or an odd key, somewhere in meta.
        plain = msgspec.structs.asdict(trace) if isinstance(trace, Trace) else trace
        text = json.dumps(plain, ensure_ascii=False, skipkeys=True, default=_as_plain)
        return _encode(msgspec.convert(json.loads(well_formed(text)), Trace))


class GrowingFile:
    """The file of each version of one conversation, encoding only what that version adds."""

    def __init__(self) -> None:
        self._messages, self._earlier = bytearray(), bytearray()
        self._counts = 0, 0

    def pieces(self, trace: Trace) -> list[bytes | bytearray]:
        """`trace` adds to both the messages and the earlier versions of the one given last."""
        gap: Any = msgspec.Raw(b"\0")  # JSON has no such byte.
        try:
            frame = _encoder.encode(msgspec.structs.replace(trace, messages=gap, supersedes=gap))
            messages = _lines(trace.messages[self._counts[0] :])
            earlier = _encoder.encode(trace.supersedes[self._counts[1] :])[1:-1]
        except (UnicodeEncodeError, TypeError):
            return [encode_trace(trace)]
        self._messages += b",\n  " + messages if self._messages else messages
        self._earlier += b"," + earlier if self._earlier else earlier
        self._counts = len(trace.messages), len(trace.supersedes)
        head, middle, tail = frame.split(b"\0")
        return [
            head,
            b"[\n  ",
            self._messages,
            b"\n]",
            middle,
            b"[",
            self._earlier,
            b"]",
            tail,
            b"\n",
        ]


def decode_trace(identifier: str, data: bytes) -> Trace:
    try:
        trace = _decoder.decode(data)
    except (ValueError, RecursionError):
        try:
            trace = msgspec.convert(decode_fields(data), Trace)
        except (ValueError, RecursionError) as error:
            raise DamagedTraceError(identifier, error) from None
    if trace.id != identifier:
        raise DamagedTraceError(identifier, "its id differs from its name")
    if not trace.messages:
        raise DamagedTraceError(identifier, "it has no messages")
    return trace


def decode_fields(data: bytes) -> dict[str, Any]:
    """Every key of a trace file, including those that only other programs write."""
    fields = json.loads(well_formed(json.dumps(json.loads(data), ensure_ascii=False)))
    if not isinstance(fields, dict):
        raise ValueError("it is not a JSON object")
    fields.setdefault("source", "")
    if not isinstance(meta := fields.get("meta", {}), dict):
        fields["meta"] = {} if meta is None else {"value": meta}
    return fields


def _encode(trace: Trace | dict[str, Any]) -> bytes:
    """A message a line, which reads and diffs well, and costs half as much as indenting."""
    if isinstance(trace, Trace):
        laid_out: object = msgspec.structs.replace(trace, messages=_one_a_line(trace.messages))
    else:
        laid_out = trace | {"messages": _one_a_line(trace["messages"])}
    return _encoder.encode(laid_out) + b"\n"


def _one_a_line(messages: Iterable[object]) -> Any:
    return msgspec.Raw(b"[\n  %b\n]" % _lines(messages))


def _lines(messages: Iterable[object]) -> bytes:
    return _encoder.encode_lines(messages)[:-1].replace(b"\n", b",\n  ")


def _as_plain(value: object) -> object:
    return msgspec.structs.asdict(value) if isinstance(value, msgspec.Struct) else str(value)
