"""The documents in a user's file: records, or one page of text, Markdown, HTML or PDF."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

from antibody.core.errors import AntibodyError
from antibody.core.limits import Limits
from antibody.core.text import counted, one_line, well_formed
from antibody.legal.corpus.pages import PAGE_BREAK
from antibody.legal.corpus.store import Document
from antibody.logs.base import Problem
from antibody.logs.files.records import read_records
from antibody.workspace.decoding import read_text
from antibody.workspace.web_pages import read_html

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
    url = checked_url(_line(fields, "url"))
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


def _is_web_address(url: str) -> bool:
    return bool(_WEB_ADDRESS.fullmatch(url))


def checked_url(url: str | None) -> str | None:
    if url and not _is_web_address(url):
        raise AntibodyError(f"the url {one_line(url, 80)!r} must begin with http:// or https://.")
    return url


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


RECORD_SUFFIXES = (".jsonl", ".ndjson", ".json")

_HEADING = re.compile(r"(?<![^\r\n])# ([^\r\n]+)")
# Stands in for a scanned page, so that no quote can run from the page before to the page after.
_UNREAD_PAGE = "[page {number} is an image, whose text was not read]"

Fields = dict[str, Any]


class PlacedDocument(NamedTuple):
    document: Document
    file: str
    line: int | None


def read_documents(
    path: Path, identifier: str, limits: Limits
) -> Iterator[PlacedDocument | Problem]:
    """`identifier` is for a file that is one document."""
    file = str(path)
    try:
        if not path.stat().st_size:
            raise AntibodyError("this file is empty.")
        if path.suffix.lower() in _READERS:
            yield from _one_document(path, identifier, limits)
        else:
            yield from _records(path, limits)
    except OSError as error:
        yield Problem(file, None, f"this cannot be read: {error.strerror}.")
    except AntibodyError as error:
        yield Problem(file, None, str(error))


def is_readable(path: Path) -> bool:
    return path.suffix.lower() in (*_READERS, *RECORD_SUFFIXES)


def _records(path: Path, limits: Limits) -> Iterator[PlacedDocument | Problem]:
    with path.open("rb") as stream:
        if not is_readable(path) and b"\0" in stream.peek(1024):
            raise AntibodyError("save this as text, Markdown, HTML, PDF or JSONL to add it.")
        for row in read_records(stream, str(path), limits):
            if isinstance(row, Problem):
                yield Problem(row.file, row.line, row.message, not row.is_loss)
                continue
            value, place = row
            for each in value if isinstance(value, list) else [value]:
                try:
                    yield PlacedDocument(document_from(each), place.file, place.line)
                except AntibodyError as error:
                    yield Problem(place.file, place.line, str(error))


def _one_document(
    path: Path, identifier: str, limits: Limits
) -> Iterator[PlacedDocument | Problem]:
    limits.enforce("document_mb", path.stat().st_size, "This file")
    read = _READERS[path.suffix.lower()]
    fields = read(path)
    if not any(map(str.isalnum, fields["text"])):
        raise AntibodyError("this file has no text.")
    fields |= {"id": identifier, "name": fields.get("name") or Path(identifier).stem}
    yield PlacedDocument(
        document_from(fields, "markdown" if read is _markdown else "text"), str(path), None
    )
    if unread := fields.get("unread_pages"):
        message = f"{counted(unread, 'page')} had only images, so nothing there can be quoted."
        yield Problem(str(path), None, message, warning=True)


def _plain(path: Path) -> Fields:
    text = read_text(path)
    if "\0" in text:
        raise AntibodyError("this is not a text file.")
    return {"text": text}


def _markdown(path: Path) -> Fields:
    """Front matter is written for other tools, so what makes no sense here is passed over."""
    import frontmatter
    import yaml

    fields, body = _plain(path), None
    front: Fields = {}
    if fields["text"].startswith("---"):
        with suppress(yaml.YAMLError, ValueError, RecursionError):
            front, body = frontmatter.parse(fields["text"])
    scalars = {key: str(each) for key, each in front.items() if not isinstance(each, list | dict)}
    heading = _HEADING.search(body or fields["text"])
    fields["name"] = scalars.get("title") or (heading and heading[1].rstrip(" #"))
    if _is_web_address(scalars.get("url", "")):
        fields["url"] = scalars["url"]
    with suppress(AntibodyError):
        fields["year"], fields["date"] = read_date(scalars.get("date"))
    return fields


def _html(path: Path) -> Fields:
    page = read_html(_plain(path)["text"])
    url = page.url if _is_web_address(page.url or "") else None
    return {"text": page.text, "name": page.title, "url": url}


def _pdf(path: Path) -> Fields:
    from antibody.legal.filings import pdf

    with pdf.opened(path.read_bytes()) as document:
        pages = [pdf.printed_text(page).replace(PAGE_BREAK, "\n") for page in document]
        blank = [index for index, text in enumerate(pages) if not text.strip()]
        scanned = [index for index in blank if pdf.picture_share(document[index])]
        title = document.get_metadata_value("Title")
    if not any(character.isalnum() for page in pages for character in page):
        raise AntibodyError("this PDF has no text. If it is a scan, run OCR on it first.")
    for index in scanned:
        pages[index] = _UNREAD_PAGE.format(number=index + 1)
    return {"text": PAGE_BREAK.join(pages), "name": title, "unread_pages": len(scanned)}


_READERS: dict[str, Callable[[Path], Fields]] = {
    **dict.fromkeys((".txt", ".text", ".rst"), _plain),
    **dict.fromkeys((".md", ".markdown", ".mdx"), _markdown),
    **dict.fromkeys((".html", ".htm", ".xhtml"), _html),
    ".pdf": _pdf,
}
