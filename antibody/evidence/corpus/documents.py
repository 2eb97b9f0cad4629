"""A document of the corpus, and the record that describes it."""

from typing import Literal

from msgspec import Struct


class Record(Struct, frozen=True, kw_only=True):
    id: str
    name: str
    citations: tuple[str, ...] = ()
    year: int | None = None
    date: str | None = None  # ISO 8601, where the day is known.
    court: str | None = None
    url: str | None = None

    @property
    def is_case(self) -> bool:
        return bool(self.citations or self.court)

    @property
    def label(self) -> str:
        """For example "Terry v. Ohio, 392 U.S. 1 (scotus 1968)"."""
        when = " ".join(str(each) for each in (self.court, self.date or self.year) if each)
        return ", ".join([self.name, *self.citations[:1]]) + (f" ({when})" if when else "")


class Document(Record, frozen=True, kw_only=True):
    format: Literal["text", "markdown"] = "text"
    text: str

    @property
    def record(self) -> Record:
        return Record(**{field: getattr(self, field) for field in Record.__struct_fields__})
