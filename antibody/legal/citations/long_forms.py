"""Whole names ("A v. B", "In re A") and their cites. A name has several readings: lists choose."""

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from antibody.legal.citations.cites import WrittenCite, find_cites, unusual_cites
from antibody.legal.citations.mentions import (
    Cites,
    Mention,
    NameReading,
    could_name_a_case,
    read_after_name,
    read_cites,
)
from antibody.legal.citations.name_edges import name_ends, name_starts
from antibody.legal.citations.plain import Plain
from antibody.legal.citations.vocabulary import (
    GIVEN_NAMES,
    PROSE,
)

_VERSUS = re.compile(
    r"(?<=[^\s(]) ((?:v|vs|Vs|VS|V)\.|(?:vs?|[Vv]ersus|VS?|Vs)(?= )) ?(?=[\w\"(\[])"
)
_ONE_PARTY = re.compile(
    r"\b(?:(?P<usual>(?i:in re:?)|Ex [Pp]arte)|(?i:ex parte)|(?:In the )?Matter of) (?=[A-Z])"
)
_NEARBY = 50


class Caption(NamedTuple):
    readings: list[NameReading]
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
            NameReading(start, end, f"{text[start : mark.start()]} v. {text[mark.end() : end]}")
            for start in starts
            for end in ends
        ]
        if readings:
            sure = mark[1] == "v." or (mark[1] == "V." and _is_title(plain, readings[0]))
            yield Caption(readings, cite_start, not sure, may_be_initial)
    for mark in _ONE_PARTY.finditer(text):
        ends, cite_start = name_ends(plain, mark.end(), cite_starts)
        if ends and not _VERSUS.match(text, max(ends)):
            readings = [NameReading(mark.start(), end, text[mark.start() : end]) for end in ends]
            yield Caption(readings, cite_start, tentative=not mark["usual"])


def _is_title(plain: Plain, reading: NameReading) -> bool:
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


_YEAR_BEFORE = re.compile(
    r"\b(1[6-9]\d\d|20\d\d) (?:Supreme Court )?(?:case|decision|ruling|opinion),? (?:in |of )?$"
)
_ORDER_BEFORE_NAME = re.compile(r"(?:(?:granted|denied)(?: sub nom\.)?,?|certiorari\.) $")
_HISTORY_BEFORE_CITE = re.compile(
    r"\b(?:cert\.?|certiorari|aff ?'[dg]|rev'[dg]|affirmed|reversed|vacated|overruled|abrogated"
    r"|reh'g|modified|appeal dis\w+|review (?:granted|denied))\b[a-z .,']{0,40}$"
)
_CUE_BEFORE = re.compile(r"\b(?:[Ii]n|[Ss]ee|also|[Uu]nder|Cf\.|citing|case(?: of| is|,)) $")
_CUE_AFTER = re.compile(
    r"[,:]? (?:(?:where|in which) )?(?:held|holds|ruled|established|overruled|the [Cc]ourt)\b"
)
# Only a party is called so: "State vs. Okafor", "Okafor vs. Brightline, Inc."
_LITIGANTS = re.compile(
    r"^(?:State|People|Commonwealth) v\. (?!Federal|Local|National)\w+$"
    r"|\w,? (?:Inc|Corp|Co|Ltd)\b(?<![SC] Corp)(?!-)"
)
_CIRCUITS = {"First": "1st", "Second": "2d", "Third": "3d"} | {
    name: f"{number}th"
    for number, name in enumerate(
        ("Fourth", "Fifth", "Sixth", "Seventh", "Eighth", "Ninth", "Tenth", "Eleventh"), 4
    )
}
_CIRCUIT = rf"({'|'.join(_CIRCUITS)}) Circuit"
_CIRCUIT_BEFORE = re.compile(rf"{_CIRCUIT}(?:'s (?:decision|opinion|holding)| held| ruled) in $")
_CIRCUIT_AFTER = re.compile(rf", the {_CIRCUIT} (?:held|ruled)\b")
_GAP_AFTER_NAME = re.compile(r"(?:, supra)?(?:,\"? ?| \(| )$")


def cited_mentions(plain: Plain) -> list[Mention]:
    usual = list(find_cites(plain.text))
    written = [*usual, *unusual_cites(plain.text, [each for each in usual if each.known])]
    cites = {each.start: each for each in sorted(written, key=lambda each: each.known)}
    mentions = [_named(plain, caption, cites) for caption in find_captions(plain, cites)]
    taken = {at for each in mentions if each.cites for at in range(each.start, each.end)}
    for start in sorted(cites):
        if start not in taken and (mention := _unnamed(plain, cites[start], cites, taken)):
            mentions.append(mention)
            taken.update(range(mention.start, mention.end))
    return sorted(mentions, key=lambda each: each.start)


def _named(plain: Plain, caption: Caption, cites: Cites) -> Mention:
    text, likeliest = plain.text, caption.readings[0]
    mention = Mention(likeliest.start, likeliest.end, "name", caption.readings)
    mention.italic = plain.is_italic(likeliest.start, likeliest.end - 1)
    if caption.cite_start is None:
        read_after_name(text, mention, cites)
    else:
        read_cites(text, mention, cites[caption.cite_start], cites)
    before = text[max(0, mention.start - 50) : mention.start]
    if not mention.year and (year := _YEAR_BEFORE.search(before)):
        mention.year = int(year[1])
    mention.history |= bool(_ORDER_BEFORE_NAME.search(before))
    circuit = _CIRCUIT_BEFORE.search(before) or (
        before.endswith("In ") and _CIRCUIT_AFTER.match(text, mention.end)
    )
    if circuit and not (mention.cites or mention.court):
        mention.court = f"{_CIRCUITS[circuit[1]]} Cir."
    cued = (
        _CUE_BEFORE.search(before)
        or _CUE_AFTER.match(text, mention.end)
        or any(map(_LITIGANTS.search, mention.names))
    )
    stated = mention.cites or mention.year or mention.docket or mention.italic
    mention.tentative = caption.tentative and not (stated or (cued and not caption.may_be_initial))
    return mention


def _unnamed(plain: Plain, first: WrittenCite, cites: Cites, taken: set[int]) -> Mention | None:
    """A cite that follows no whole name. It may follow a short one."""
    text = plain.text
    mention = Mention(first.start, first.end, "full")
    read_cites(text, mention, first, cites)
    before = text[max(0, first.start - 60) : first.start]
    mention.history |= bool(_HISTORY_BEFORE_CITE.search(before))
    if gap := _GAP_AFTER_NAME.search(before):
        end = first.start - len(gap[0])
        italic = plain.is_italic(end - 2, end - 1)
        starts = name_starts(plain, end) if "," in gap[0] or italic else []
        readings = [
            NameReading(start, end, text[start:end]) for start in starts if start not in taken
        ]
        mention.readings = [each for each in readings if could_name_a_case(each.name)]
        if mention.readings:
            mention.start, mention.italic = mention.readings[0].start, italic
    supported = (first.known and (mention.year or mention.italic)) or "Cir" in mention.court
    is_placeholder = mention.form == "full" and not mention.readings and first.cites[0].page is None
    return mention if (first.certain or supported) and not is_placeholder else None
