"""How a job reports progress without printing."""

from collections.abc import Callable

# Called with the amount done, and the total where it is known.
Progress = Callable[[int, int | None], None]


def no_progress(done: int, total: int | None) -> None:
    """For callers that do not show progress."""
