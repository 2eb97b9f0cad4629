"""Whole names: "A v. B" and "In re A". Each has several readings, and the lists choose."""

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from antibody.evidence.citations.mentions import Reading
from antibody.evidence.citations.name_bounds import name_ends, name_starts
from antibody.evidence.citations.plain import Plain
from antibody.evidence.citations.vocabulary import GIVEN_NAMES, PROSE

_VERSUS = re.compile(
    r"(?<=[^\s(]) ((?:v|vs|Vs|VS|V)\.|(?:vs?|[Vv]ersus|VS?|Vs)(?= )) ?(?=[\w\"(\[])"
)
_ONE_PARTY = re.compile(
    r"\b(?:(?P<usual>(?i:in re:?)|Ex [Pp]arte)|(?i:ex parte)|(?:In the )?Matter of) (?=[A-Z])"
)
_NEARBY = 50


class Caption(NamedTuple):
    readings: list[Reading]
    cite_start: int | None  # Of a cite that follows the name directly.
    tentative: bool  # "Employee vs. Contractor" is a case only if something else says so.
    may_be_initial: bool = False  # "John V. Smith"


def find_captions(plain: Plain, cite_starts: Container[int]) -> Iterator[Caption]:
    text = plain.text
    for mark in _VERSUS.finditer(text):
        may_be_initial = mark[1] in ("V.", "V")
        if may_be_initial and " v. " in text[max(0, mark.start() - _NEARBY) : mark.end() + _NEARBY]:
            continue
        starts = name_starts(plain, mark.start())
        ends, cite_start = name_ends(plain, mark.end(), cite_starts)
        if mark[1] == "v.":
            starts = starts or _lowercase_start(text, mark.start())
            ends = ends or _lowercase_ends(text, mark.end())
        readings = [
            Reading(start, end, f"{text[start : mark.start()]} v. {text[mark.end() : end]}")
            for start in starts
            for end in ends
        ]
        if readings:
            sure = mark[1] == "v." or (mark[1] == "V." and _is_title(plain, readings[0]))
            yield Caption(readings, cite_start, not sure, may_be_initial)
    for mark in _ONE_PARTY.finditer(text):
        ends, cite_start = name_ends(plain, mark.end(), cite_starts)
        if ends and not _VERSUS.match(text, max(ends)):
            readings = [Reading(mark.start(), end, text[mark.start() : end]) for end in ends]
            yield Caption(readings, cite_start, tentative=not mark["usual"])


def _is_title(plain: Plain, reading: Reading) -> bool:
    """A heading in capitals has "V." too. After a middle initial, there is only a surname."""
    first, _, second = reading.name.lower().partition(" v. ")
    is_person = " " not in second or first in GIVEN_NAMES
    is_numeral = not PROSE.isdisjoint([*first.split()[-1:], *second.split()])
    return not (is_person or is_numeral) and plain.is_heading(reading.start, reading.end)


def _lowercase_start(text: str, end: int) -> list[int]:
    word = re.search(r"[^\W\d][\w'-]*$", text[max(0, end - 40) : end])
    return [end - len(word[0])] if word else []


def _lowercase_ends(text: str, start: int) -> list[int]:
    words = re.match(r"(?:[^\W\d][\w'-]*+ ?){1,5}", text[start : start + 100])
    return [start + each.end() for each in re.finditer(r"\S+", words[0] if words else "")][::-1]
