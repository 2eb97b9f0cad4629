"""Stop waiting on a model or service that keeps failing, and try it again now and then."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from antibody.checkers.base import Checker, Reach
from antibody.core.outcome import Obstacle, Outcome, Subject, unchecked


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
        if refusal := self.breaker.refusal():
            return unchecked(refusal, Obstacle.OUTAGE)
        outcome = self.checker.check(subject, deadline)
        if outcome.unchecked and outcome.unchecked.obstacle is Obstacle.OUTAGE:
            self.breaker.failed(outcome.unchecked.cause)
        elif deadline is not None and time.monotonic() > deadline:
            self.breaker.failed("Its answer came after the gate's deadline.")
        else:
            self.breaker.succeeded()
        return outcome
