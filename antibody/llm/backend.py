"""The contract of a back end, and the HTTP failures that all of them share."""

import json
import math
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Protocol

from antibody.core.text import one_line
from antibody.llm.completion import Completion
from antibody.llm.endpoint import Endpoint
from antibody.llm.request import Request

_OVERFLOW = re.compile(
    r"prompt is too long|input is too long|exceed_context_size|context_length_exceeded"
    r"|context (?:length|size|window|limit)|maximum model length",
    re.IGNORECASE,
)


class Backend(Protocol):
    def complete(self, request: Request, timeout: float) -> Completion:
        """Make one HTTP request. Raises TransportError, or ModelError for an unreadable body."""

    def close(self) -> None: ...


class TransportError(Exception):
    """One HTTP request failed."""

    @property
    def transient(self) -> bool:
        return False


class TimedOutError(TransportError):
    """Not tried again: the server may still be working on the request, and charging for it."""


class UnreachableError(TransportError):
    @property
    def transient(self) -> bool:
        return True


class StatusError(TransportError):
    def __init__(self, status: int, body: str, headers: Mapping[str, str]) -> None:
        super().__init__(status)
        self.status = status
        self.body = body
        self.retry_after = _retry_after(headers)

    @property
    def transient(self) -> bool:
        return not self.overflow and (self.status in (408, 409, 429) or self.status >= 500)

    @property
    def overloaded(self) -> bool:
        return self.status in (429, 503, 529)

    @property
    def overflow(self) -> bool:
        named = self.status in (400, 422, 500) and _OVERFLOW.search(self.body)
        return bool(named) or self.status == 413

    def describe(self, endpoint: Endpoint) -> str:
        complaint = one_line(endpoint.redact(complaint_in(self.body)), 160).rstrip(".")
        return f"HTTP {self.status}: {complaint}" if complaint else f"HTTP {self.status}"


def open_backend(endpoint: Endpoint) -> Backend:
    if endpoint.is_claude:
        from antibody.llm.claude import Claude

        return Claude(endpoint)
    from antibody.llm.openai import OpenAICompatible

    return OpenAICompatible(endpoint)


def complaint_in(body: str) -> str:
    """The message of an error body, in any of the envelopes that servers use."""
    try:
        found = json.loads(body)
    except (ValueError, RecursionError):
        return body
    for key in ("error", "message", "detail"):
        if isinstance(found, dict):
            found = found.get(key, found)
    return found if isinstance(found, str) else body


def _retry_after(headers: Mapping[str, str]) -> float | None:
    from email.utils import parsedate_to_datetime

    value = headers.get("retry-after", "")
    try:
        seconds = float(value)
    except ValueError:
        try:
            seconds = (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds()
        except (ValueError, TypeError):
            return None
    return None if math.isnan(seconds) else max(seconds, 0)
