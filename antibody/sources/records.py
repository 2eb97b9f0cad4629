"""A corpus document from the fields that someone wrote for it."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime
from typing import Any, Literal

from antibody.core.errors import AntibodyError
from antibody.core.text import one_line, well_formed
from antibody.evidence.corpus.documents import Document

_WEB_ADDRESS = re.compile(r"https?://[^\s\x00-\x1f]+", re.IGNORECASE)
_PLAIN_DATES = ("%Y/%m/%d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_WHEN = re.compile(r"([12][0-9]{3})(?:\.0|-[0-9]{2}|(-[0-9]{2}-[0-9]{2})(?:[T ].*)?)?")


def document_from(given: object, format: Literal["text", "markdown"] = "text") -> Document:
    """Raises AntibodyError, with a message that goes after the record's place."""
    if not isinstance(given, Mapping):
        raise AntibodyError('this is not a record. Write {"id": …, "name": …, "text": …}.')
    fields = {str(key).strip().lower(): value for key, value in given.items()}
    citations = _citations(fields.get("citations") or fields.get("citation") or [])
    name = _line(fields, "name", "case_name", "title")
    identifier = _line(fields, "id") or next(iter(citations), name)
    if not identifier:
        raise AntibodyError("this record has no id and no name. Give it an `id`.")
    text = fields.get("text")
    if not isinstance(text, str) or not any(map(str.isalnum, text)):
        raise AntibodyError(f"{one_line(identifier, 80)!r} has no text. Put it in `text`.")
    url = _line(fields, "url")
    if url and not is_web_address(url):
        raise AntibodyError(f"the url {one_line(url, 80)!r} must begin with http:// or https://.")
    year, day = read_date(_line(fields, "date", "date_filed"))
    return Document(
        id=identifier,
        name=name or identifier,
        citations=citations,
        year=read_date(_line(fields, "year"))[0] or year,
        date=day,
        court=_line(fields, "court"),
        url=url,
        format=format,
        text=well_formed(text),
    )


def is_web_address(url: str) -> bool:
    return bool(_WEB_ADDRESS.fullmatch(url))


def read_date(written: str | None) -> tuple[int | None, str | None]:
    """The year, and the day where it is given. 01/02/2024 is refused, not guessed at."""
    if not written:
        return None, None
    if match := _WHEN.fullmatch(written):
        with suppress(ValueError):
            day = date.fromisoformat(match[1] + match[2]).isoformat() if match[2] else None
            return int(match[1]), day
    for form in _PLAIN_DATES:
        with suppress(ValueError):
            moment = datetime.strptime(written.replace(",", ""), form)
            return moment.year, moment.date().isoformat()
    raise AntibodyError(f"{one_line(written, 40)!r} is not a year or a date such as 1968-06-10.")


def _line(fields: Mapping[str, Any], *keys: str) -> str | None:
    for key in keys:
        value = fields.get(key)
        if isinstance(value, bool | list | dict):
            raise AntibodyError(f"`{key}` must be text or a number.")
        if value is not None and (words := str(value).split()):
            return well_formed(" ".join(words))
    return None


def _citations(given: object) -> tuple[str, ...]:
    listed = given.split(";") if isinstance(given, str) else given
    if not isinstance(listed, list) or not all(isinstance(each, str) for each in listed):
        raise AntibodyError('`citations` must be a list of text, such as ["392 U.S. 1"].')
    return tuple(well_formed(" ".join(each.split())) for each in listed if each.strip())
