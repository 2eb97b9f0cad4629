"""CSV and TSV, as spreadsheets save them."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from antibody.core.limits import MEGABYTE, Limits, over_limit
from antibody.logs.base import Place, Problem, Suspect, problem_at
from antibody.logs.columns import columns
from antibody.logs.fields import fold_key
from antibody.logs.files.json_lines import HALF_WRITTEN, Row, split_lines
from antibody.logs.wording import is_prose

_DELIMITERS = ",\t;|"
SAMPLE_ROWS = 50
_LONGEST_NAME = 80
_LARGEST_CELL = 2**31 - 1
_EXCEL_HINT = re.compile(r'"?sep=([,\t;|])"?\n')
_QUOTED_IN_TSV = re.compile(r'(?:^|\t)"(?:[^"]|"")*+(?:"(?P<stray>[^\t\n])?|\Z)', re.MULTILINE)
_JSON_DEBRIS = re.compile(r"""["'](: ?["'\[{]|\})|\{["']""")
_PROVIDER = re.compile(r"\[[A-Za-z][^\]\n]*\] ")
_SINGLE_COLUMNS = ("messages", "conversation", "transcript")
_KNOWN_HEADERS = ({"role", "content"}, {"trace", "label"}, {"messages"})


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
    return keyed_rows(
        _cells(layout, chunks, file, limits), layout.rows_above, is_quoted=layout.is_quoted
    )


def _cells(layout: "Layout", chunks: Iterable[str], file: str, limits: Limits) -> Iterator[Row]:
    lines = _Lines(chunks, limits.conversation_mb * MEGABYTE)
    reader = layout.reader(lines)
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
        yield cells, Place(file, lines.row_start, layout.delimiter)


def keyed_rows(rows: Iterable[Row], rows_above: int, *, is_quoted: bool = False) -> Iterator[Row]:
    header: list[str] = []
    header_place = None
    rows_seen = 0
    for row in rows:
        if isinstance(row, Problem):
            yield row
            continue
        cells, place = row
        if not filled(cells):
            continue
        rows_seen += 1
        if rows_seen <= rows_above and _is_more_than_a_title(cells):
            yield problem_at(place, "this row is above the header. Move the header to the top.")
        elif rows_seen <= rows_above + 1:
            header, header_place = _unique(cells), place
        elif len(cells) > len(header) and filled(cells[len(header) :]):
            message = f"this row has {len(cells)} cells, and the header has {len(header)}."
            yield problem_at(
                place, f"{message} Put quotes around a cell that holds {place.delimiter!r}."
            )
        elif len(cells) < len(header) and len(cells) == 1:
            message = f"this row has one cell, and the header has {len(header)}."
            yield problem_at(place, f"{message} Put quotes around a cell that holds a line break.")
        elif cells[-1].strip() in ("", *header) and sorted(_unique(cells)) == sorted(header):
            header = _unique(cells)  # Files that were joined repeat it, perhaps in another order.
        else:
            if is_quoted and (swallowed := _swallowed(cells, header, place)):
                yield swallowed
            yield dict(zip(header, cells + [""] * len(header), strict=False)), place
    # A sentence may name a column of a survey, but not the only one, nor one with no rows.
    is_table = len(header) > 1 and (rows_seen > rows_above + 1 or _is_known(header))
    sentences = [each for each in header if each.count(" ") > 1 or is_prose(each) or "<" in each]
    is_debris = _JSON_DEBRIS.search(",".join(header)) and not _names_prompts(header)
    if header_place and (is_debris or (sentences and not is_table)):
        yield problem_at(header_place, "this is neither JSON nor the header of a table.")


def _swallowed(cells: list[str], header: list[str], place: Place) -> Problem | None:
    """Two stray quotes pair up as valid CSV. The sign is that each line is a row without them."""
    text, mark = place.delimiter.join(cells), place.delimiter
    is_short = len(cells) < len(header)
    if not (is_short or "\n" in text):
        return None
    if any('"' in each and mark in each for each in cells):
        return None  # Only a program that knows how to quote doubles a quote.
    keys = tuple(map(fold_key, header))
    reply = columns(keys)[1]
    named = zip(keys, cells, strict=False)
    others = [each for key, each in named if key != reply and (is_short or mark in each)]
    # In prose a space follows. A reply is checked anyway, so there 1,000 may be one number.
    between = re.escape(mark) + ("(?! )" if others else r"(?! |(?<=\d.)\d{3}\b)")
    rows = [re.split(between, line) for line in text.split("\n") if line.strip()]
    fits = [len(row) == len(header) and filled(row) > 1 for row in rows]
    if not (fits[0] and fits[-1] and 2 * sum(fits) > len(fits)):
        return None
    message = (
        f"a quoted cell holds what looks like {'other rows' if rows[1:] else 'other cells'}. "
        "If its quotes are part of the text, double them and put quotes around the cell."
    )
    if reply and any(is_prose(line) for each in others for line in each.split("\n")[1:-1]):
        return problem_at(place, message)
    return Suspect(place.file, place.line, message, text="\n".join(others))


def _is_more_than_a_title(cells: list[str]) -> bool:
    sentences = [each for each in cells if each.rstrip()[-1:] in set(".?!") or each.count(" ") > 5]
    return len(sentences) > 1 or bool(_JSON_DEBRIS.search(",".join(cells)))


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


class Layout(NamedTuple):
    delimiter: str
    rows_above: int = 0  # Rows with anything in them, above the header.
    is_quoted: bool = True
    is_spaced: bool = False  # A space follows each delimiter.
    is_known: bool = False  # The header names the parts of a conversation.

    def reader(self, lines: Iterable[str], *, strict: bool = True) -> Iterator[list[str]]:
        csv.field_size_limit(_LARGEST_CELL)
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quoting=csv.QUOTE_MINIMAL if self.is_quoted else csv.QUOTE_NONE,
            skipinitialspace=self.is_spaced,
            strict=strict,
        )


def filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def layout_of(head: str) -> Layout:
    hint = _EXCEL_HINT.match(head)
    fits = (_fit(head, each) for each in (hint[1] if hint else _DELIMITERS))
    _, layout = max(fits, key=lambda fit: fit[0])
    # Plain TSV has no quoting, and so its quotes need not pair up.
    is_plain = layout.delimiter == "\t" and any(_QUOTED_IN_TSV.findall(head))
    return layout._replace(is_quoted=not is_plain)


def _fit(head: str, delimiter: str) -> tuple[tuple[float, ...], Layout]:
    """The layout with this delimiter, and a score for how well it fits."""
    reader = Layout(delimiter).reader((line + "\n" for line in head.split("\n")), strict=False)
    rows = list(islice(filter(filled, reader), SAMPLE_ROWS))
    if not rows:
        return (), Layout(delimiter)
    at, fit = header_among(rows)
    is_spaced = filled(rows[at]) > 1 and all(cell.startswith(" ") for cell in rows[at][1:])
    return fit, Layout(delimiter, at, is_spaced=is_spaced, is_known=bool(fit[0]))


def header_among(rows: list[list[str]]) -> tuple[int, tuple[float, ...]]:
    """Which of a table's first rows is its header, and a score for how well that fits."""
    if not rows:
        return 0, ()
    widths = Counter(map(len, rows))
    width = max(widths, key=lambda each: (widths[each], each))
    # A title may be padded to the table's width, but it still fills only one cell.
    wide = [at for at, row in enumerate(rows) if filled(row) > 1]
    known = [at for at in wide if _is_known(rows[at])]
    plausible = [at for at in wide if len(rows[at]) >= width and _is_plausible(rows[at])]
    if len(rows[0]) == 1 and fold_key(rows[0][0]) in _SINGLE_COLUMNS and not known:
        return 0, (True, True)
    # The names count only near the top: further down they could be data.
    at = next(iter([each for each in known if each < 10] or plausible or wide), 0)
    agreement = sum(len(row) == len(rows[at]) for row in rows[at:]) / len(rows)
    return at, (at in known, bool(plausible), agreement, width)


def _is_known(cells: list[str]) -> bool:
    if _names_prompts(cells):
        return True
    names = tuple(fold_key(cell[:_LONGEST_NAME]) for cell in cells)
    if any(name.isdecimal() for name in names):
        return False
    return all(columns(names)) or any(each <= set(names) for each in _KNOWN_HEADERS)


def _names_prompts(cells: list[str]) -> bool:
    """promptfoo heads a column of replies with its provider and whole prompt, which may be JSON."""
    headings = [cell for cell in cells if _PROVIDER.match(cell)]
    return bool(headings) and ("Grader Reason" in cells or any("{{" in each for each in headings))


def _is_plausible(cells: list[str]) -> bool:
    return all(len(cell) <= _LONGEST_NAME and not cell.rstrip().endswith(":") for cell in cells)
