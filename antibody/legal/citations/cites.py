"""Volume, reporter and page, however they are spaced or cased.

Other forms, such as 2019-Ohio-1234, are left to eyecite. It takes half a second to import and
reads slowly, so it sees only the places that may hold one.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from antibody.checkers.needles import Places, finder_of_longest
from antibody.core.errors import missing_extra
from antibody.legal.citations.plain import Plain
from antibody.legal.citations.vocabulary import (
    NOMINATIVE,
    UNITED_STATES,
    find_reporter,
    is_invented_series,
    is_other_publication,
    is_spelled_out,
    unusual_spellings,
)

_VOLUME = re.compile(
    r"(?<![\w§$¶])(?<!§ )(?<!\d[.,-])(?P<word>[Vv]ol(?:ume|\.) )?(?P<volume>\d{1,4}) ?"
    r"(?(word)(?:of (?:the )?)?)(?=[A-Za-z])"
)
_REPORTER_WORD = re.compile(
    r"(?:\d(?: ?d|nd|rd|st|th)(?![a-z])|[A-Za-z&']{1,14}(?:,(?= \w+ Series))?"
    r"|\((?:\d\d? ?)?[A-Za-z. &]{1,20}\))\.? ?"
)
_PAGE = re.compile(
    r"(?:, ?|\n(?=\d+[, ]))?(?:page |(?P<at>at (?:pp?\. ?|pages? )?\*?))?"
    r"(?P<page>\d{1,9}(?!\d|(?: ?d|nd|rd|st|th)\b)|_+|-{2,}|—+(?= |,))"
    r"(?:-[A-Z]\b|\([AU]\))?"
)
_NOMINATIVE = re.compile(r"(.+?) ?\((\d\d?)? ?([A-Za-z. &]+)\) ?")
_MONTH = re.compile(r"(?i)(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|[ap]\.?m)\.?")
_DOCKET = re.compile(
    r"(?i)\b(?:case|docket|index|action|adv\.|proc\.) nos?\b"
)  # After "Chapter 11".
_PLAIN_CITE = re.compile(r"(\d{1,4}) ([A-Z][^,;]{0,40}) (\d{1,9})", re.ASCII)
_MOST_WORDS = 8


class Cite(NamedTuple):
    volume: int
    reporter: str
    page: int | None  # None when it is left blank, or in a short cite.

    def __str__(self) -> str:
        return f"{self.volume} {self.reporter} {'___' if self.page is None else self.page}"


class WrittenCite(NamedTuple):
    start: int
    end: int
    cites: tuple[Cite, ...]  # Two for "5 U.S. (1 Cranch) 137", whose halves can disagree.
    pin: int | None = None  # In a short cite: "347 U.S. at 495".
    certain: bool = True  # "2 or 3" and "1 Day 5" are cites only beside a name or a year.
    known: bool = True  # Whether the reporter exists.


def find_cites(text: str) -> Iterator[WrittenCite]:
    end = 0
    for volume in _VOLUME.finditer(text):
        if volume.start() >= end and (written := _read(text, volume)):
            end = written.end if written.certain else end
            yield written


def parse_cites(citation: str) -> list[Cite]:
    """The cites in one field of a list."""
    if (parts := _PLAIN_CITE.fullmatch(citation)) and (reporter := find_reporter(parts[2])):
        return [_cite(int(parts[1]), reporter, int(parts[3]))]
    return [each.cites[0] for each in cites_in_field(Plain(citation).text)]


def cites_in_field(text: str) -> list[WrittenCite]:
    found = list(find_cites(text))
    if not any(each.known for each in found):
        found = list(unusual_cites(text, ())) or found
    return [each for each in found if each.pin is None]


def _read(text: str, volume: re.Match[str]) -> WrittenCite | None:
    """The longest run of words after a number that names a reporter and ends at a page."""
    best, position = None, volume.end()
    for _ in range(_MOST_WORDS):
        if not (word := _REPORTER_WORD.match(text, position)):
            break
        position = word.end()
        if page := _PAGE.match(text, position):
            written = _written(volume, text[volume.end() : position].strip(), page)
            if written and (written.known or not best):
                best = written
    return best


def _written(volume: re.Match[str], spelling: str, page: re.Match[str]) -> WrittenCite | None:
    number = int(page["page"]) if page["page"].isdigit() else None
    first_page, pin = (None, number or 0) if page["at"] else (number, None)
    reporter, others = find_reporter(spelling), []
    if not reporter and (parts := _NOMINATIVE.fullmatch(spelling)):
        reporter, editor = find_reporter(parts[1]), find_reporter(parts[3])
        if reporter and editor and parts[2] and reporter == UNITED_STATES:
            others = [_cite(int(parts[2]), editor, first_page)]
    if reporter:
        abbreviated = spelling[0].isupper() and "." in spelling and not _MONTH.fullmatch(spelling)
        certain = (
            (abbreviated and len(spelling) > 2)
            or bool(re.search(r"\d|\..+\.|^(?:WL|US|Cranch)$|LEXIS", spelling))
            or is_spelled_out(spelling)
        ) and not re.match(r"Am\.? ?Jur|A\. ?L\. ?R|[AaPp]\. ?[Mm]\.$", spelling)
        name = reporter
    elif is_invented_series(spelling) or _looks_like_a_reporter(spelling):
        certain, name = is_invented_series(spelling) and "." in spelling, spelling
    else:
        return None
    cites = tuple(dict.fromkeys([_cite(int(volume["volume"]), name, first_page), *others]))
    return WrittenCite(volume.start(), page.end(), cites, pin, certain, known=bool(reporter))


def _looks_like_a_reporter(spelling: str) -> bool:
    capitalised = not any(word[0].islower() for word in spelling.split())
    is_other = _MONTH.match(spelling) or _DOCKET.search(spelling) or is_other_publication(spelling)
    return capitalised and not is_other


def _cite(volume: int, reporter: str, page: int | None) -> Cite:
    before, volumes = NOMINATIVE.get(reporter, (0, 0))
    if 1 <= volume <= volumes:
        return Cite(before + volume, UNITED_STATES, page)
    return Cite(volume, reporter, page)


_NUMBER_FOLLOWS = re.compile(r"[,-]? ?\(?(?:¶|P|para?\.)? ?(?!\d{4}\))\d")  # Not "(Tex. 2019)".
_MARGIN = 24


def unusual_cites(text: str, already_read: Iterable[WrittenCite]) -> Iterator[WrittenCite]:
    taken = {position for each in already_read for position in range(each.start, each.end)}
    encodable = re.sub("[\ud800-\udfff]", " ", text)
    for _, start, end in _spellings()(encodable):
        alone = not text[start - 1 : start].isalpha()
        number = _NUMBER_FOLLOWS.match(text, end)
        # Not the "Ohio, 392" of "Terry v. Ohio, 392 U.S. 1".
        if alone and number and taken.isdisjoint((start, number.end() - 1)):
            for written in _read_by_eyecite(encodable, start, end):
                if taken.isdisjoint(range(written.start, written.end)):
                    taken.update(range(written.start, written.end))
                    yield written


def _read_by_eyecite(text: str, start: int, end: int) -> Iterator[WrittenCite]:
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
def _spellings() -> Callable[[str], Places]:
    return finder_of_longest(sorted(unusual_spellings()))
