"""What one run may spend on models and services, and what it has spent."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum


class CallMode(StrEnum):
    LIVE = "live"
    CACHED = "cached"  # Use stored answers only, and send nothing.
    ESTIMATE = "estimate"  # As CACHED, and count in `usage` what the missing answers would cost.
    BATCH = "batch"  # Collect finished batches, and queue what is missing for a new one.


@dataclass
class Usage:
    """Updated by the model layer, under its own lock."""

    calls: int = 0
    cache_hits: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    usd: float = 0.0  # Of the calls whose price is known.
    unpriced_calls: int = 0


def _log(notice: str) -> None:
    import logging

    logging.getLogger("antibody").warning("%s", notice)


@dataclass
class Spending:
    mode: CallMode = CallMode.LIVE
    max_usd: float | None = None
    usage: Usage = field(default_factory=Usage)
    # Lines for the user that are not about one check, such as the id of a submitted batch.
    notices: list[str] = field(default_factory=list)
    # For what the user must see at once, such as what is about to be sent where.
    announce: Callable[[str], None] = field(default=_log)
