"""The `ask` section of config.json."""

from typing import Annotated

from msgspec import Meta, Struct


class AskSettings(Struct, frozen=True):
    model: str | None = None  # Otherwise models.distill, or models.judge if only that is usable.
    passages: Annotated[int, Meta(ge=1, le=100)] = 8
    claims: Annotated[int, Meta(ge=1, le=20)] = 5
    # How long one question may spend embedding passages that have no vector yet.
    embed_seconds: Annotated[float, Meta(ge=0)] = 15
