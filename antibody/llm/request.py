"""What a model is asked, and the ways in which asking can fail."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any

from antibody.core.errors import AntibodyError
from antibody.core.outcome import Obstacle
from antibody.core.trace import compact_json


@dataclass(frozen=True, kw_only=True)
class Request:
    model: str
    system: str  # What stays the same between calls goes here, so that the provider can cache it.
    user: str
    schema: Mapping[str, Any]
    max_tokens: int = 1024
    effort: str | None = None
    sends: str = "conversation text"  # Completes the notice "Sending … to MODEL at ADDRESS".

    @cached_property
    def key(self) -> str:
        """A hash of everything that affects the answer."""
        parts = [self.model, self.system, self.user, self.schema, self.max_tokens, self.effort]
        return sha256(compact_json(parts).encode("utf-8", "surrogatepass")).hexdigest()


class ModelError(AntibodyError):
    """No usable answer. The message is the real cause, fit to show as it is."""

    def __init__(self, cause: str, obstacle: Obstacle = Obstacle.OUTAGE) -> None:
        super().__init__(cause)
        self.cause = cause
        self.obstacle = obstacle


class TooLongError(ModelError):
    """The request does not fit in the model's context. A shorter one might."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause, Obstacle.ERROR)


class FaultyReplyError(Exception):
    """Raised by a caller's validation. The model is told the fault, and asked once more."""

    def __init__(self, fault: str, summary: str | None = None) -> None:
        super().__init__(fault)
        # For reports, which group equal causes and must be able to leave out conversation text.
        self.summary = summary or fault
