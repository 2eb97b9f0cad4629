"""Cites in other forms, such as 2019-Ohio-1234 and T.C. Memo. 2019-12, which eyecite reads.

It takes half a second to import and reads slowly, so it sees only the places that may hold one.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

from antibody.core.errors import missing_extra
from antibody.evidence.citations.cites import Cite, WrittenCite
from antibody.evidence.citations.reporters import find_reporter, unusual_spellings

if TYPE_CHECKING:
    from ahocorasick_rs import AhoCorasick

_NUMBER_FOLLOWS = re.compile(r"[,-]? ?\(?(?:¶|P|para?\.)? ?(?!\d{4}\))\d")  # Not "(Tex. 2019)".
_MARGIN = 24


def unusual_cites(text: str, already_read: Iterable[WrittenCite]) -> Iterator[WrittenCite]:
    taken = {position for each in already_read for position in range(each.start, each.end)}
    encodable = re.sub("[\ud800-\udfff]", " ", text)
    for _, start, end in _spellings().find_matches_as_indexes(encodable):
        alone = not text[start - 1 : start].isalpha()
        number = _NUMBER_FOLLOWS.match(text, end)
        # Not the "Ohio, 392" of "Terry v. Ohio, 392 U.S. 1".
        if alone and number and taken.isdisjoint((start, number.end() - 1)):
            for written in _read(encodable, start, end):
                if taken.isdisjoint(range(written.start, written.end)):
                    taken.update(range(written.start, written.end))
                    yield written


def _read(text: str, start: int, end: int) -> Iterator[WrittenCite]:
    try:
        from eyecite import get_citations
        from eyecite.models import FullCaseCitation
    except ImportError:
        raise missing_extra("legal", "Checking case citations") from None

    read: Callable[[str], list[Any]] = get_citations  # Its methods have no annotations.
    offset = max(0, start - _MARGIN)
    for citation in read(text[offset : end + _MARGIN]):
        first, last = (offset + each for each in citation.span())
        if issubclass(type(citation), FullCaseCitation) and first <= start < last:
            volume, page = (_number(citation.groups.get(part)) for part in ("volume", "page"))
            spelling = citation.corrected_reporter()
            cite = Cite(volume or 1, find_reporter(spelling) or spelling, page)
            yield WrittenCite(first, last, (cite,), certain=volume is not None)


def _number(text: str | None) -> int | None:
    digits = re.sub(r"[^0-9]", "", text or "")[:12]
    return int(digits) if digits else None


@cache
def _spellings() -> "AhoCorasick":
    from ahocorasick_rs import AhoCorasick, MatchKind

    return AhoCorasick(sorted(unusual_spellings()), matchkind=MatchKind.LeftmostLongest)
