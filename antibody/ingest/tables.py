"""CSV and TSV, as spreadsheets save them."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from antibody.core.limits import MEGABYTE, Limits, over_limit
from antibody.importers.base import Place, problem_at
from antibody.ingest.json_lines import Row
from antibody.ingest.lines import split_lines

_DELIMITERS = ",\t;|"
_SAMPLE_ROWS = 50
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n')
_LARGEST_FIELD = 2**31 - 1


class _TooLongError(Exception):
    pass


class _Lines:
    """Feeds the CSV reader, and stops a quote that is never closed from swallowing a huge file."""

    def __init__(self, chunks: Iterable[str], longest: float) -> None:
        self._lines = split_lines(chunks, longest)
        self._longest = longest
        self.number = 0
        self.row_start = 0
        self.row_size = 0

    def __iter__(self) -> Iterator[str]:
        for line in self._lines:
            # Empty lines matter only inside a quoted cell.
            gap = line.number - self.number - 1 if self.row_size else 0
            self.row_start = self.row_start if self.row_size else line.number
            self.number = line.number
            self.row_size += gap + len(line.text or "") + 1
            if line.text is None or self.row_size > self._longest:
                raise _TooLongError
            yield "\n" * gap + line.text + "\n"


def table_rows(head: str, chunks: Iterable[str], file: str, limits: Limits) -> Iterator[Row]:
    """Rows as objects keyed by the header. `chunks` is the whole text, and `head` its beginning."""
    csv.field_size_limit(_LARGEST_FIELD)
    delimiter, header_row, quoting = _layout(head)
    lines = _Lines(chunks, limits.conversation_mb * MEGABYTE)
    reader = csv.reader(lines, delimiter=delimiter, quoting=quoting, strict=True)  # type: ignore[arg-type]
    header: list[str] = []
    rows_seen = 0
    while True:
        lines.row_size = 0
        try:
            cells = next(reader, None)
        except _TooLongError:
            error = over_limit("This row", "conversation_mb", limits.conversation_mb)
            yield problem_at(Place(file, lines.row_start), f"{error} Nothing after it was read.")
            return
        except csv.Error as error:
            message = (
                f"a quoted cell is not closed properly ({error}). Double any quote inside one."
            )
            yield problem_at(Place(file, lines.row_start), message)
            continue
        if cells is None:
            return
        if not _filled(cells):
            continue
        place = Place(file, lines.row_start)
        rows_seen += 1
        if rows_seen <= header_row + 1:
            header = _unique(cells)
        elif _filled(cells[len(header) :]):
            message = f"this row has {len(cells)} cells, and the header has {len(header)}."
            yield problem_at(place, f"{message} Put quotes around a cell that holds {delimiter!r}.")
        elif len(cells) < len(header) and len(cells) == 1:
            message = f"this row has one cell, and the header has {len(header)}."
            yield problem_at(place, f"{message} Put quotes around a cell that holds a line break.")
        elif _unique(cells) != header:  # Files that were joined repeat their header.
            yield dict(zip(header, cells + [""] * len(header), strict=False)), place


def _filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _unique(cells: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = cell.strip()
        names[name if name and name not in names else f"column {number}"] = None
    return list(names)


def _layout(head: str) -> tuple[str, int, int]:
    """The delimiter, the number of rows above the header, and how cells are quoted."""
    hint = _EXCEL_HINT.match(head)
    delimiters = hint[1] if hint and hint[1] in _DELIMITERS else _DELIMITERS
    best = max((_fit(head, each) for each in delimiters), key=lambda fit: fit[0])
    _, delimiter, header_row = best
    if delimiter == "\t" and not _quotes_pair_up(head):
        return delimiter, header_row, csv.QUOTE_NONE  # Plain TSV has no quoting.
    return delimiter, header_row, csv.QUOTE_MINIMAL


def _quotes_pair_up(head: str) -> bool:
    return not re.search(r'(?:^|\t)"(?:[^"]|"")*+"[^\t\n]', head, re.MULTILINE)


def _fit(head: str, delimiter: str) -> tuple[tuple[bool, float, int], str, int]:
    reader = csv.reader((line + "\n" for line in head.split("\n")), delimiter=delimiter)
    try:
        rows = list(islice(filter(_filled, reader), _SAMPLE_ROWS))
    except csv.Error:
        rows = []
    widths = Counter(len(row) for row in rows)
    width = max(widths, key=lambda each: (widths[each], each), default=0)
    # A title is padded to the table's width or not, but either way it fills one cell.
    candidates = [number for number, row in enumerate(rows) if _filled(row) > 1 and _is_header(row)]
    header_row = next((number for number in candidates if len(rows[number]) >= width), None)
    if header_row is None:
        header_row = candidates[0] if candidates else 0
    if width == 1 and len(rows[0]) == 1 and len(rows[0][0].split()) == 1 and not candidates:
        return (False, 1.0, 1), delimiter, 0
    below = rows[header_row:]
    agreement = sum(len(row) == len(below[0]) for row in below) / max(len(rows), 1)
    return (bool(candidates), agreement, width), delimiter, header_row


def _is_header(cells: list[str]) -> bool:
    return all(len(cell) <= 80 and not cell.rstrip().endswith((":", ".")) for cell in cells)
