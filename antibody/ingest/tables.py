"""CSV and TSV, as spreadsheets save them."""

import csv
from collections.abc import Iterable, Iterator

from antibody.core.limits import MEGABYTE, Limits, over_limit
from antibody.importers.base import Place, problem_at
from antibody.ingest.json_lines import HALF_WRITTEN, Row
from antibody.ingest.lines import split_lines
from antibody.ingest.table_layout import filled, layout_of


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
        self.ended = True

    def __iter__(self) -> Iterator[str]:
        for line in self._lines:
            # Empty lines matter only inside a quoted cell.
            gap = line.number - self.number - 1 if self.row_size else 0
            self.row_start = self.row_start if self.row_size else line.number
            self.number, self.ended = line.number, line.ended
            self.row_size += gap + len(line.text or "") + 1
            if line.text is None or self.row_size > self._longest:
                raise _TooLongError
            yield "\n" * gap + line.text + "\n"


def table_rows(head: str, chunks: Iterable[str], file: str, limits: Limits) -> Iterator[Row]:
    """Rows as objects keyed by the header. `chunks` is the whole text, and `head` its beginning."""
    layout = layout_of(head)
    lines = _Lines(chunks, limits.conversation_mb * MEGABYTE)
    reader = layout.reader(lines)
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
        except csv.Error:
            yield _bad_quote(Place(file, lines.row_start), lines)
            continue
        if cells is None:
            return
        if not filled(cells):
            continue
        place = Place(file, lines.row_start)
        rows_seen += 1
        if rows_seen <= layout.rows_above + 1:
            header = _unique(cells)
        elif filled(cells[len(header) :]):
            message = f"this row has {len(cells)} cells, and the header has {len(header)}."
            yield problem_at(
                place, f"{message} Put quotes around a cell that holds {layout.delimiter!r}."
            )
        elif len(cells) < len(header) and len(cells) == 1:
            message = f"this row has one cell, and the header has {len(header)}."
            yield problem_at(place, f"{message} Put quotes around a cell that holds a line break.")
        elif _unique(cells) != header:  # Files that were joined repeat their header.
            yield dict(zip(header, cells + [""] * len(header), strict=False)), place


def _bad_quote(place: Place, lines: _Lines) -> Row:
    if lines.number == place.line and not lines.ended:
        return problem_at(place, HALF_WRITTEN, warning=True)
    lost = f" Lines {place.line} to {lines.number} were left out." * (lines.number != place.line)
    return problem_at(place, f"a quoted cell is not closed properly. Double any quote in it.{lost}")


def _unique(cells: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = cell.strip()
        names[name if name and name not in names else f"column {number}"] = None
    return list(names)
