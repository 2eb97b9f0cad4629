"""What a checker module provides, and what it is given."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Protocol, TypeVar, cast

from antibody.core.outcome import Outcome, Subject
from antibody.core.pattern import Pattern
from antibody.core.spending import Spending
from antibody.workspace.workspace import Workspace

Shared = TypeVar("Shared")


class Reach(IntEnum):
    """What a checker needs besides the trace, which decides where the engine may run it."""

    TRACE = 0  # Nothing: any process, on any machine.
    WORKSPACE = 1  # Files such as source lists: any process on this machine.
    NETWORK = 2  # A model or a service: threads of the main process, side by side.


@dataclass
class Context:
    """What the checkers of one engine share."""

    workspace: Workspace
    spending: Spending = field(default_factory=Spending)
    _shared: dict[object, Any] = field(default_factory=dict, repr=False)
    _lock: threading.RLock = field(default_factory=threading.RLock, repr=False)

    def shared(self, build: Callable[["Context"], Shared]) -> Shared:
        """Build something costly, such as a client or an index, once for all checkers."""
        with self._lock:
            if build not in self._shared:
                self._shared[build] = build(self)
            return cast(Shared, self._shared[build])

    def close(self) -> None:
        with self._lock:
            for resource in self._shared.values():
                if hasattr(resource, "close"):
                    resource.close()
            self._shared.clear()


class Checker(Protocol):
    """It may also have a `hindrance`: a sentence on what it lacks here, such as a key, or None."""

    @property
    def reach(self) -> Reach: ...

    def check(self, subject: Subject, deadline: float | None = None) -> Outcome:
        """Called from several threads at once. An exception becomes an unchecked outcome.

        `deadline` is a `time.monotonic()` reading after which nobody waits for the answer.
        """


class CheckerType(Protocol):
    """A module in this package."""

    FIELDS: tuple[str, ...]  # The keys under `checker:` besides `type`, to catch misspellings.

    def validate(self, pattern: Pattern) -> None:
        """Raise FieldError for a bad setting. Quick, with no I/O and no heavy import."""

    def build(self, pattern: Pattern, context: Context) -> Checker:
        """Raise AntibodyError if it cannot run here: all its checks are then unchecked."""


def seconds_left(deadline: float | None, at_most: float) -> float:
    return at_most if deadline is None else max(0.0, min(at_most, deadline - time.monotonic()))
