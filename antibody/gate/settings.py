"""The `gate` section of config.json."""

from typing import Annotated

from msgspec import Meta, Struct

LONGEST_WAIT = 3600

Seconds = Annotated[float, Meta(gt=0, le=LONGEST_WAIT)]


class GateSettings(Struct, frozen=True):
    deadline_seconds: Seconds = 30
    breaker_failures: Annotated[int, Meta(ge=1)] = 3
    breaker_seconds: Seconds = 5
