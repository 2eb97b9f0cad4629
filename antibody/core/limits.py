"""How much input is too much. Each field is a key under `limits` in config.json."""

from typing import Annotated

from msgspec import Meta, Struct

from antibody.core.errors import AntibodyError

MEGABYTE = 1024 * 1024

Positive = Annotated[float, Meta(gt=0)]


class Limits(Struct, frozen=True):
    conversation_mb: Positive = 64
    document_mb: Positive = 1024
    json_depth: Annotated[int, Meta(gt=0)] = 200
    rule_seconds: Positive = 1
    pattern_file_mb: Positive = 1
    request_mb: Positive = 2

    def enforce(self, setting: str, size: int, what: str) -> None:
        """Raises LimitError if `size`, in bytes, is over one of the `_mb` settings."""
        if size > (limit := getattr(self, setting)) * MEGABYTE:
            raise over_limit(what, setting, limit)


class LimitError(AntibodyError):
    """Input that is refused for its size."""


def over_limit(what: str, setting: str, limit: float) -> LimitError:
    unit = {"mb": "MB", "depth": "levels", "seconds": "s"}[setting.rpartition("_")[2]]
    return LimitError(
        f"{what} is over the limit of {limit:g} {unit}. "
        f"To allow more, raise limits.{setting} in config.json."
    )
