"""Stop waiting on a model or service that keeps failing, and try it again now and then."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from msgspec import structs

from antibody.checkers.base import Checker, Reach
from antibody.core.outcome import Obstacle, Outcome, Subject, Unchecked


class Breaker:
    """Opens after `failures` outages in a row, then lets one call through every `seconds`."""

    def __init__(
        self, failures: int, seconds: float, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._limit = failures
        self._seconds = seconds
        self._clock = clock
        self._lock = threading.Lock()
        self._failures = 0
        self._next_try = 0.0
        self._cause = ""

    @property
    def troubled(self) -> bool:
        return self._failures > 0

    def refusal(self) -> str | None:
        """Why not to call now. None means go ahead, and then report how it went."""
        with self._lock:
            if self._failures < self._limit:
                return None
            if self._clock() >= self._next_try:
                # Timed, not flagged, so that a trial which never returns cannot keep it open.
                self._next_try = self._clock() + self._seconds
                return None
            return (
                f"{self._cause} After {self._failures} failures in a row, "
                f"it is only tried every {self._seconds:g} s."
            )

    def succeeded(self) -> None:
        with self._lock:
            self._failures = 0

    def failed(self, cause: str) -> None:
        with self._lock:
            self._failures += 1
            self._cause = cause
            self._next_try = self._clock() + self._seconds


@dataclass(frozen=True)
class Guarded:
    """A network checker behind a breaker."""

    checker: Checker
    breaker: Breaker
    reach: Reach = Reach.NETWORK

    def check(self, subject: Subject, deadline: float | None = None) -> Outcome:
        if self.breaker.troubled:
            # With no time to wait, a checker sends nothing but still does its local work. So a
            # fabricated case is still blocked, and a cached answer is not taken for a recovery.
            offline = self.checker.check(subject, time.monotonic())
            if not _outage(offline):
                return offline
            if refusal := self.breaker.refusal():
                return structs.replace(offline, unchecked=Unchecked(refusal, Obstacle.OUTAGE))
        outcome = self.checker.check(subject, deadline)
        if cause := _outage(outcome):
            self.breaker.failed(cause)
        else:
            self.breaker.succeeded()
        return outcome


def _outage(outcome: Outcome) -> str | None:
    gap = outcome.unchecked
    return gap.cause if gap and gap.obstacle is Obstacle.OUTAGE else None
