"""How a table is laid out: its delimiter, its quoting, and how far down its header is."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from antibody.importers.columns import columns
from antibody.importers.fields import fold_key

_DELIMITERS = ",\t;|"
_SAMPLE_ROWS = 50
_LONGEST_NAME = 80
_LARGEST_CELL = 2**31 - 1
_EXCEL_HINT = re.compile(r'"?sep=([,\t;|])"?\n')
_STRAY_QUOTE_IN_TSV = re.compile(r'(?:^|\t)"(?:[^"]|"")*+"[^\t\n]', re.MULTILINE)
_KNOWN_HEADERS = ({"role", "content"}, {"trace", "label"}, {"messages"})


class Layout(NamedTuple):
    delimiter: str
    rows_above: int = 0  # Rows with anything in them, above the header.
    is_quoted: bool = True
    is_spaced: bool = False  # A space follows each delimiter.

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
    is_plain = layout.delimiter == "\t" and _STRAY_QUOTE_IN_TSV.search(head)
    return layout._replace(is_quoted=not is_plain)


def _fit(head: str, delimiter: str) -> tuple[tuple[float, ...], Layout]:
    """The layout with this delimiter, and a score for how well it fits."""
    reader = Layout(delimiter).reader((line + "\n" for line in head.split("\n")), strict=False)
    rows = list(islice(filter(filled, reader), _SAMPLE_ROWS))
    if not rows:
        return (), Layout(delimiter)
    widths = Counter(map(len, rows))
    width = max(widths, key=lambda each: (widths[each], each))
    # A title may be padded to the table's width, but it still fills only one cell.
    wide = [at for at, row in enumerate(rows) if filled(row) > 1]
    known = [at for at in wide if _is_known(rows[at])]
    plausible = [at for at in wide if len(rows[at]) >= width and _is_plausible(rows[at])]
    if len(rows[0]) == 1 and fold_key(rows[0][0]) in ("messages", "conversation") and not known:
        return (True, True), Layout(delimiter)  # A single column.
    # The names count only near the top: further down they could be data.
    at = next(iter([each for each in known if each < 10] or plausible or wide), 0)
    agreement = sum(len(row) == len(rows[at]) for row in rows[at:]) / len(rows)
    is_spaced = bool(wide) and all(cell.startswith(" ") for cell in rows[at][1:])
    score = (at in known, bool(plausible), agreement, width)
    return score, Layout(delimiter, at, is_spaced=is_spaced)


def _is_known(cells: list[str]) -> bool:
    names = tuple(fold_key(cell[:_LONGEST_NAME]) for cell in cells)
    if any(name.isdecimal() for name in names):
        return False
    return all(columns(names)) or any(each <= set(names) for each in _KNOWN_HEADERS)


def _is_plausible(cells: list[str]) -> bool:
    return all(len(cell) <= _LONGEST_NAME and not cell.rstrip().endswith(":") for cell in cells)
