"""What a reply states that none of its sources holds."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from antibody.checkers.grounding.claims import THRESHOLD, KnownVocabulary
from antibody.checkers.grounding.dates import KnownDates, find_dates
from antibody.checkers.grounding.numbers import KnownNumbers
from antibody.checkers.grounding.quotations import KnownWords
from antibody.checkers.grounding.urls import KnownUrls, find_urls

DEFAULT_KINDS = ("numbers", "dates", "urls", "quotes")
KINDS = (*DEFAULT_KINDS, "claims")

_CODE_BLOCK = re.compile(r"^ {0,8}(```|~~~).*?(?:^ {0,8}\1|\Z)", re.MULTILINE | re.DOTALL)
_JSON_ESCAPES = re.compile(r'(?:\\(?:u[0-9a-fA-F]{4}|["\\/nrt]))+')
_YEAR = re.compile(r"1[5-9]\d\d|20\d\d")


class Ungrounded(NamedTuple):
    start: int
    end: int
    kind: str
    novelty: float | None = None  # Of a claim.


class Sources:
    """Everything that the assistant has been told so far, as far as `kinds` needs it."""

    def __init__(self, kinds: Collection[str], threshold: float = THRESHOLD) -> None:
        self._reported, self._threshold = kinds, threshold
        self._kinds = {*kinds, "numbers", "dates"} if "claims" in kinds else kinds
        self._vocabulary = KnownVocabulary()
        self._numbers, self._dates = KnownNumbers(), KnownDates()
        self._urls, self._words = KnownUrls(), KnownWords()

    def read(self, source: str) -> None:
        source = unescaped(source)
        if "numbers" in self._kinds or "dates" in self._kinds:
            self._numbers.read(source)
        if "dates" in self._kinds:
            self._dates.read(source)
        if "urls" in self._kinds:
            self._urls.read(source)
        if "quotes" in self._kinds:
            self._words.read(source)
        if "claims" in self._kinds:
            self._vocabulary.read(source)

    def ungrounded(self, reply: str) -> list[Ungrounded]:
        prose = _blanked(reply, (match.span() for match in _CODE_BLOCK.finditer(reply)))
        found = sorted(self._search(prose))
        if "claims" in self._kinds:
            invented = [each.start for each in found if each.kind in ("numbers", "dates")]
            prose = _blanked(prose, find_urls(prose))
            found += [
                Ungrounded(start, end, "claims", novelty)
                for start, end, novelty in self._vocabulary.claims(prose, invented)
                if novelty >= self._threshold
            ]
        return [each for each in found if each.kind in self._reported]

    def _search(self, prose: str) -> Iterator[Ungrounded]:
        if "quotes" in self._kinds:
            yield from (Ungrounded(*span, "quotes") for span in self._words.missing(prose))
        # The digits of an address or a date are judged once, as part of it.
        urls = list(find_urls(prose))
        for start, end in urls:
            if not self._urls.holds(prose[start:end]):
                yield Ungrounded(start, end, "urls")
        prose = _blanked(prose, urls)
        if "dates" in self._kinds:
            dates = sorted(find_dates(prose))
            for date in dates:
                if not self._dates.holds(date):
                    yield Ungrounded(date.start, date.end, "dates")
            prose = _blanked(prose, (date[:2] for date in dates))
        if "numbers" in self._kinds or "dates" in self._kinds:
            for start, end in self._numbers.missing(prose):
                is_year = "numbers" not in self._kinds and _YEAR.fullmatch(prose, start, end)
                yield Ungrounded(start, end, "dates" if is_year else "numbers")


def unescaped(text: str) -> str:
    """Undo JSON's escapes, which hide the words and addresses in a tool's result."""
    return _JSON_ESCAPES.sub(lambda match: str(json.loads(f'"{match[0]}"')), text)


def _blanked(text: str, spans: Iterable[tuple[int, int]]) -> str:
    pieces, position = [], 0
    for start, end in spans:
        start = max(start, position)
        pieces += [text[position:start], " " * (end - start)]
        position = max(end, position)
    return "".join(pieces) + text[position:]
