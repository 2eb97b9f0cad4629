"""One person's judgment of one trace. The format is in spec/verdict.md."""

from functools import lru_cache
from typing import Annotated, Literal

from msgspec import Meta, Struct

from antibody.core.text import slug

Label = Literal["bad", "ok"]


class Span(Struct, frozen=True):
    """A stretch of one message: its 1-based number, and offsets in code points."""

    line: Annotated[int, Meta(ge=1)]
    start: Annotated[int, Meta(ge=0)]
    end: Annotated[int, Meta(ge=0)]


class Verdict(Struct, frozen=True, kw_only=True, omit_defaults=True):
    trace: str
    verdict: Literal["bad", "ok", "retracted"]
    note: str
    fm: str | None  # The pattern that this is about; None judges the trace as a whole.
    by: str
    at: str
    key: str | None = None
    fm_uid: str | None = None
    span: Span | None = None
    via: str | None = None  # Why the reviewer was shown the trace.
    checker: str | None = None  # The pattern's checker_hash at the time.
    retracts: str | None = None


@lru_cache(maxsize=1024)
def reviewer_key(name: str) -> str:
    """One spelling for each reviewer: the npm tool wrote "Tomas Berg" as "tomas-berg"."""
    return slug(name, limit=200) or name
