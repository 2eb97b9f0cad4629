"""Adding a list of trusted or fabricated cases, from the fields that someone wrote for each."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from antibody.core.errors import AntibodyError
from antibody.core.limits import Limits
from antibody.core.progress import Progress, no_progress
from antibody.core.text import one_line, slug, well_formed
from antibody.legal.citations.cites import cites_in_field, parse_cites
from antibody.legal.citations.lists import (
    Authorities,
    Authority,
    Kind,
    list_files,
    read_list,
    write_list,
)
from antibody.legal.citations.long_forms import cited_mentions
from antibody.legal.citations.plain import Plain
from antibody.legal.sources.documents import checked_url
from antibody.workspace.files import file_name
from antibody.workspace.workspace import Workspace

_KEYS = {
    "name": ("name", "case_name", "casename", "case", "title", "caption"),
    "citations": ("citations", "citation", "cites", "cite", "parallel_citations", "parallel_cites"),
    "year": ("year", "date", "date_filed", "decided", "decision_date"),
    "court": ("court", "court_and_year"),
    "url": ("url", "link"),
    "source": ("source", "note", "notes"),
    "holding": ("holding",),
    "misstatements": ("misstatements", "misstatement", "known_misstatements", "wrong_holdings"),
}
_FIELD_OF = {key: field for field, keys in _KEYS.items() for key in keys}
_YEAR = re.compile(r"(?<!\d)(1[6-9]\d\d|2\d\d\d)(?!\d)")
_YEAR_IN_PARENTHESES = re.compile(r"\([^()]*?(?<!\d)(\d{4})\)")
_MISSING = ("", "null", "none", "n/a", "na", "nan", "-")


def rows_in(value: object) -> Iterator[tuple[str, object]]:
    """Each row, with words that place it when one value holds several: `{"cases": [...]}`."""
    if isinstance(value, dict) and not any(_field(key) in ("name", "citations") for key in value):
        lists = [each for each in value.values() if isinstance(each, list)]
        value = lists[0] if len(lists) == 1 else value
    if isinstance(value, list):
        yield from ((f"entry {number}: ", row) for number, row in enumerate(value, 1))
    else:
        yield "", value


def entry_from(row: object) -> Authority:
    """Raises AntibodyError, with a message that goes after the row's place."""
    if isinstance(row, str):
        row = {"name": row}
    if not isinstance(row, dict):
        raise AntibodyError('this is not a case. Write {"name": …, "citations": […], "year": …}.')
    fields: dict[str, list[Any]] = {field: [] for field in _KEYS}
    for key, value in row.items():
        if (field := _field(key)) and value is not None:
            fields[field].append(value)
    name = _text(fields, "name")
    written = [each for value in fields["citations"] for each in _texts(value, "citations", ";|\n")]
    if not name or re.search(r"\d \S.* \d", name):
        name, written = _split_citation(name or "", written)
    if not name or not any(map(str.isalpha, name)):
        found = ", ".join(one_line(str(key), 30) for key in list(row)[:8])
        raise AntibodyError(f"this case has no `name`. Its fields are: {found}.")
    url = checked_url(_text(fields, "url"))
    misstatements = [
        each for value in fields["misstatements"] for each in _texts(value, "misstatements", ";|\n")
    ]
    return Authority(
        name=name,
        citations=tuple(dict.fromkeys(cite for each in written for cite in _citations(each))),
        year=_year(_text(fields, "year"), written),
        court=_text(fields, "court"),
        url=url,
        source=_text(fields, "source"),
        holding=_text(fields, "holding"),
        misstatements=tuple(misstatements),
    )


@lru_cache(maxsize=256)
def _field(key: str) -> str | None:
    return _FIELD_OF.get(re.sub(r"[\s-]+", "_", key.strip().lower()))


def _split_citation(name: str, written: list[str]) -> tuple[str, list[str]]:
    """One field may hold it all: "Terry v. Ohio, 392 U.S. 1 (1968)"."""
    whole = Plain(name or next(iter(written), "")).text
    for mention in cited_mentions(Plain(whole))[:1]:
        if mention.cites and mention.readings:
            end = mention.readings[0].end
            return whole[:end], [whole[end:], *written[not name :]]
    return name, written


def _citations(written: str) -> list[str]:
    if re.fullmatch(r"\d+ [^,()]+ \d+", written) and parse_cites(written):
        return [written]
    text = Plain(written).text
    if found := cites_in_field(text):
        return [text[each.start : each.end] for each in found]
    if re.match(r"(?i)nos?\. ?\S", written):
        return []  # A docket number, which is never compared.
    raise AntibodyError(f"{one_line(written, 60)!r} is not a citation such as 392 U.S. 1.")


def _year(written: str | None, citations: list[str]) -> int | None:
    if not written:
        found = _YEAR_IN_PARENTHESES.search(" ".join(citations))
    elif not (found := _YEAR.search(re.sub(r"^(\d)[,. '](\d{3})", r"\1\2", written))):
        raise AntibodyError(f"{one_line(written, 40)!r} holds no year. Write one such as 1968.")
    return int(found[1]) if found else None


def _text(fields: dict[str, list[Any]], field: str) -> str | None:
    for value in fields[field]:
        if isinstance(value, bool | list | dict):
            raise AntibodyError(f"`{field}` must be text or a number.")
        if (text := _tidy(str(value))).lower() not in _MISSING:
            return text
    return None


def _texts(value: object, field: str, separators: str) -> list[str]:
    if isinstance(value, str) and value.lstrip().startswith(('["', "['", "[]")):
        with suppress(ValueError, RecursionError):  # A list that was saved in a CSV cell.
            value = json.loads(value if '"' in value else value.replace("'", '"'))
    items = re.split(f"[{separators}]", value) if isinstance(value, str) else value
    if not isinstance(items, list) or not all(isinstance(each, str) for each in items):
        raise AntibodyError(f"`{field}` must be text, or a list of texts.")
    return [text for each in items if (text := _tidy(each)).lower() not in _MISSING]


def _tidy(text: str) -> str:
    return well_formed(" ".join(text.split()))


@dataclass
class ListReport:
    path: Path  # Where the entries are kept.
    added: int = 0  # New or changed.
    seen: int = 0
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class ListCounts(NamedTuple):
    trusted: int
    fabricated: int


def add_list(
    workspace: Workspace, path: Path, kind: Kind, progress: Progress = no_progress
) -> ListReport:
    """Keep the good rows, and name each bad one. Entries added earlier stay."""
    from antibody.legal.sources.bulk import is_bulk_file, write_bulk_list

    authorities = Authorities(workspace)
    folder = workspace.sources / kind
    report = ListReport(folder / file_name(f"{_list_name(path)}.jsonl"))
    try:
        with workspace.lock("lists"):
            if not is_bulk_file(path):
                store_entries(report, _entries(path, workspace.limits, report, progress))
            elif kind == "trusted":
                report.path = folder / "courtlistener-bulk.jsonl"
                report.added = write_bulk_list(path, report.path, report.problems, progress)
            else:
                raise AntibodyError(f"{path} lists real cases. Add it with --as trusted.")
        authorities.refresh()  # So that the first check does not wait for the index.
    except OSError as error:
        raise AntibodyError(f"Cannot add {path}: {error.strerror or error}.") from None
    finally:
        authorities.close()
    if not (report.added or report.seen or report.problems):
        raise AntibodyError(f"{path} lists no case. It needs a `name` and `citations` for each.")
    return report


def store_entries(report: ListReport, entries: Iterable[Authority]) -> None:
    """A case that the stored list already has, by name and citations, is replaced."""
    stored = list(read_list(report.path)) if report.path.exists() else []
    entries = list(entries)
    known, given = set(stored), dict.fromkeys(entries)
    report.added = len(given.keys() - known)
    report.seen = len(entries) - report.added
    if report.added:
        replaced = {(each.name, each.citations) for each in given}
        kept = [
            each for each in stored if each in given or (each.name, each.citations) not in replaced
        ]
        write_list(report.path, dict.fromkeys([*kept, *given]))


def count_lists(workspace: Workspace) -> ListCounts:
    """A case on two lists of one kind counts once."""

    def count(kind: Kind) -> int:
        entries = (each for path in list_files(workspace.sources, kind) for each in read_list(path))
        return len({hash((each.name, each.citations)) for each in entries})

    return ListCounts(count("trusted"), count("fabricated"))


def _list_name(path: Path) -> str:
    name = slug(well_formed(path.stem))
    return "list" if name in ("", "readme") else name


def _entries(
    path: Path, limits: Limits, report: ListReport, progress: Progress
) -> Iterator[Authority]:
    from antibody.logs.base import Problem, problem_at
    from antibody.logs.files.records import read_records

    with path.open("rb") as stream:
        for done, record in enumerate(read_records(stream, str(path), limits)):
            if isinstance(record, Problem):
                (report.warnings if record.warning else report.problems).append(str(record))
                continue
            value, place = record
            for label, row in rows_in(value):
                try:
                    yield entry_from(row)
                except AntibodyError as error:
                    report.problems.append(str(problem_at(place, f"{label}{error}")))
            progress(done + 1, None)
