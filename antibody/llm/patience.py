"""How long one check may wait, across all of its requests."""

import math
import time
from dataclasses import dataclass


@dataclass
class Patience:
    retry_seconds: float  # What is left for sleeping between attempts.
    deadline: float | None = None  # A `time.monotonic()` reading.

    def seconds_left(self) -> float:
        return math.inf if self.deadline is None else max(0.0, self.deadline - time.monotonic())

    def timeout(self) -> float | None:
        """The time left, as the waits in `threading` take it."""
        return None if self.deadline is None else self.seconds_left()

    def allows(self, seconds: float) -> bool:
        return seconds <= self.retry_seconds and seconds < self.seconds_left()

    def sleep(self, seconds: float) -> None:
        self.retry_seconds -= seconds
        time.sleep(seconds)
