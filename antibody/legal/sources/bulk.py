"""CourtListener's bulk files, joined into a trusted list without holding either in memory."""

import bz2
import csv
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import IO

from antibody.core.errors import AntibodyError
from antibody.core.progress import Progress
from antibody.legal.citations.lists import Authority, write_list

_CITATIONS, _CLUSTERS = "citations", "opinion-clusters"
_COLUMNS = {
    _CITATIONS: {"volume", "reporter", "page", "cluster_id"},
    _CLUSTERS: {"id", "case_name", "date_filed", "docket_id"},
}
_LARGEST_FIELD = 2**31 - 1
_OPINION_URL = "https://www.courtlistener.com/opinion/{}/{}/"


def is_bulk_file(path: Path) -> bool:
    return _table_in(path) is not None


def write_bulk_list(path: Path, target: Path, problems: list[str], progress: Progress) -> int:
    """Replace `target`, as each bulk file is a whole snapshot. Returns the number of cases."""
    count = 0

    def entries() -> Iterator[Authority]:
        nonlocal count
        for count, entry in enumerate(_joined(_both_files(path), problems), 1):
            yield entry
            progress(count, None)

    if first := next(rest := entries(), None):
        write_list(target, chain([first], rest))
    return count


def _joined(files: dict[str, Path], problems: list[str]) -> Iterator[Authority]:
    # SQLite keeps a database with no name in a temporary file.
    with closing(sqlite3.connect("")) as staged:
        staged.execute("CREATE TABLE cites (cluster TEXT, type TEXT, cite TEXT)")
        staged.executemany(
            "INSERT INTO cites VALUES (?, ?, ?)",
            (
                (
                    row["cluster_id"],
                    row.get("type"),
                    f"{row['volume']} {row['reporter']} {row['page']}",
                )
                for _, row in _rows(files[_CITATIONS], problems)
            ),
        )
        staged.execute("CREATE INDEX by_cluster ON cites (cluster)")
        # Official reporters have the lowest types, and U.S. sorts after S. Ct. and L. Ed.
        lookup = "SELECT cite FROM cites WHERE cluster = ? ORDER BY type, cite NOT LIKE '% U.S. %'"
        for line, row in _rows(files[_CLUSTERS], problems):
            name = row["case_name"] or row.get("case_name_full") or row.get("case_name_short")
            if not name:
                problems.append(f"{files[_CLUSTERS]}:{line}: cluster {row['id'][:20]} has no name.")
                continue
            year, slug = row["date_filed"][:4], row.get("slug")
            yield Authority(
                name=" ".join(name.split()),
                citations=tuple(cite for (cite,) in staged.execute(lookup, (row["id"],))),
                year=int(year) if year.isdecimal() else None,
                url=_OPINION_URL.format(row["id"], slug) if slug else None,
            )


def _both_files(path: Path) -> dict[str, Path]:
    table = _table_in(path) or _CITATIONS
    other = _CLUSTERS if table == _CITATIONS else _CITATIONS
    stem = path.name.removesuffix(".bz2").replace(table, other, 1)
    named = [
        each for each in (path.with_name(stem), path.with_name(f"{stem}.bz2")) if each.is_file()
    ]
    for candidates in (named, sorted(path.parent.glob(f"{other}*.csv*"))):
        matching = [each for each in candidates if _table_in(each) == other]
        if matching and (candidates is named or len(matching) == 1):
            return {table: path, other: matching[0]}
    raise AntibodyError(
        f"{path} is CourtListener's {table} file, which is half of a list. "
        f"Put the {other} file of the same date beside it."
    )


def _table_in(path: Path) -> str | None:
    if not path.is_file():
        return None  # A pipe can be read only once.
    try:
        with _open(path) as file:
            header = {each.strip('" \r\n') for each in file.readline(10_000).split(",")}
    except EOFError:
        raise AntibodyError(f"{path} is cut short. Download it again.") from None
    return next((table for table, columns in _COLUMNS.items() if columns <= header), None)


def _rows(path: Path, problems: list[str]) -> Iterator[tuple[int, dict[str, str]]]:
    csv.field_size_limit(_LARGEST_FIELD)
    with _open(path) as file:
        # PostgreSQL wrote these with a backslash before a quote, where most CSV doubles it.
        reader = csv.reader(file, escapechar="\\")
        try:
            header = next(reader)
            for cells in filter(None, reader):
                if len(cells) == len(header):
                    yield reader.line_num, dict(zip(header, cells, strict=True))
                else:
                    problems.append(
                        f"{path}:{reader.line_num}: this row has {len(cells)} cells, "
                        f"and the header has {len(header)}."
                    )
        except (EOFError, csv.Error) as error:
            raise AntibodyError(f"{path} is damaged ({error}). Download it again.") from None


def _open(path: Path) -> IO[str]:
    with path.open("rb") as file:
        compressed = file.read(3) == b"BZh"
    if compressed:
        return bz2.open(path, "rt", encoding="utf-8-sig", errors="replace", newline="")
    return path.open(encoding="utf-8-sig", errors="replace", newline="")
