"""The places where a text mentions a case, before any is compared with the lists."""

import re
from dataclasses import dataclass, field
from typing import Literal

from antibody.evidence.citations.captions import Caption, Reading, find_captions, name_starts
from antibody.evidence.citations.cites import Cite, WrittenCite, find_cites
from antibody.evidence.citations.parties import parties
from antibody.evidence.citations.plain import Plain
from antibody.evidence.citations.unusual import unusual_cites
from antibody.evidence.citations.vocabulary import LEADS, PROSE

Form = Literal["full", "name", "short_cite", "short_name", "id"]

PIN = re.compile(
    r"(?:,? (?:and |& )?(?:nn?\.|fn\.|notes?|¶¶?) ?\d+(?:-\d+)?"
    r"|(?:, ?(?:and |at )?| at | & )(?:pp?\. ?)?(?:\*+\d+|(?P<page>\d{1,5})|_+)(?:[-—]\*?\d+)?)"
    r"(?!\w| (?!at |and |nn?\.|fn\.|notes? |for |in )[a-z]|%)"
)
_DATE = re.compile(
    r"(?: \([a-z][a-z .]{1,20}\))?,? ?[(\[](?:decided )?"
    r"(?P<court>(?:(?:[A-Z0-9][\w.'&]{0,15}|of|and|&)[ ,-]{1,3}){0,9}?)"
    r"(?P<year>1[6-9]\d\d|2\d\d\d)(?:[,;] [^()\n]{1,40})?[)\]]"
    r"|(?: \| |,? (?:which was |was )?decided (?:in |on \w+ \d\d?, ))(?P<plain>1[6-9]\d\d|20\d\d)\b"
)
_YEAR_BEFORE = re.compile(
    r"\b(1[6-9]\d\d|20\d\d) (?:Supreme Court )?(?:case|decision|ruling|opinion),? (?:in |of )?$"
)
_DOCKET = re.compile(
    r",? \(?(?:(?:Civ\.|Civil|Case|Docket|Index|C\.A\.) (?:A\. |Action )?)?Nos?\. ?[\w:.-]*\d[\w:-]*"
    r"(?: (?:Civ|Cr|CV)\.? \d+)?(?: ?\([A-Z-]{2,9}\))?(?:, slip op\.(?: at \d+)?)?"
)
_BEFORE_CITE = re.compile(r"\"?(?:[,:.]\"?| ?[-—|])? ?[(\[]?")
_PARALLEL = re.compile(r", ?| [(\[]| ?/ ?")
_HISTORY = re.compile(
    r"\b(?:cert\.?|certiorari|aff'[dg]|rev'[dg]|affirmed|reversed|vacated|overruled|abrogated|reh'g"
    r"|modified|appeal|review)\b[a-z .,']{0,40}$"
)
_ORDER = re.compile(r" ?\((?:mem|order|table|granting cert|denying|cert)", re.IGNORECASE)
_COURTLESS = re.compile(
    r"\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?(?: \d\d?)?"
)


@dataclass
class Mention:
    start: int
    end: int
    form: Form
    readings: list[Reading] = field(default_factory=list)
    cites: list[Cite] = field(default_factory=list)
    pins: list[tuple[Cite | None, int]] = field(default_factory=list)
    year: int | None = None
    court: str = ""
    docket: bool = False
    history: bool = False  # "cert. denied, 500 U.S. 950", or an order: lists seldom hold those.
    tentative: bool = False  # It counts only if a list, or the text, knows the name.
    italic: bool = False
    cued: bool = False  # The words around a short name treat it as a decision.

    @property
    def names(self) -> list[str]:
        return [reading.name for reading in self.readings]

    @property
    def is_short(self) -> bool:
        """Named by one party, without the "In re" that would make that a whole name."""
        return bool(self.readings) and is_short_name(self.readings[0].name)


def is_short_name(name: str) -> bool:
    return len(parties(name)) == 1 and not re.match(
        r"(?i)in re|ex parte|(?:in the )?matter of", name
    )


def cited_mentions(plain: Plain) -> list[Mention]:
    """Every whole name and every cite, joined where they belong together, in order."""
    usual = list(find_cites(plain.text))
    written = [*usual, *unusual_cites(plain.text, [each for each in usual if each.known])]
    cites = {each.start: each for each in sorted(written, key=lambda each: each.known)}
    mentions = [_named(plain, caption, cites) for caption in find_captions(plain, cites)]
    taken = {
        position for each in mentions if each.cites for position in range(each.start, each.end)
    }
    for start in sorted(cites):
        if start not in taken and (mention := _unnamed(plain, cites[start], cites, taken)):
            mentions.append(mention)
            taken.update(range(mention.start, mention.end))
    return sorted(mentions, key=lambda each: each.start)


def _named(plain: Plain, caption: Caption, cites: dict[int, WrittenCite]) -> Mention:
    text, likeliest = plain.text, caption.readings[0]
    mention = Mention(likeliest.start, likeliest.end, "name", caption.readings)
    mention.italic = plain.is_italic(likeliest.start, likeliest.end - 1)
    position = caption.cite_start
    if position is None:
        position = _read_after_name(text, mention, cites)
    if position is not None:
        _read_cites(text, mention, cites[position], cites)
    before = text[max(0, mention.start - 50) : mention.start]
    if not mention.year and (year := _YEAR_BEFORE.search(before)):
        mention.year = int(year[1])
    mention.history |= bool(re.search(r"(?:granted|denied)(?: sub nom\.)?,? $", before))
    cued = re.search(r"\b(?:[Ii]n|[Ss]ee|also|[Uu]nder|Cf\.|citing|case of) $", before) or re.match(
        r",? (?:held|the [Cc]ourt)\b", text[mention.end : mention.end + 20]
    )
    stated = mention.cites or mention.year or mention.docket or mention.italic
    mention.tentative = caption.tentative and not (
        stated
        or (cued and not likeliest.name.islower() and " V" not in text[mention.start : mention.end])
    )
    return mention


def _read_after_name(text: str, mention: Mention, cites: dict[int, WrittenCite]) -> int | None:
    """Read a docket number or a year, and return the start of a cite that follows."""
    for end in sorted({reading.end for reading in mention.readings}, reverse=True):
        position = end
        if docket := _DOCKET.match(text, position):
            mention.docket, position = True, docket.end()
        position = _read_date(text, mention, position)
        gap = _BEFORE_CITE.match(text, position)
        cite_start = gap.end() if gap and gap.end() in cites else None
        if position > end or cite_start:
            mention.readings = [each for each in mention.readings if each.end == end]
            mention.end = position
            return cite_start
    return None


def _unnamed(
    plain: Plain, first: WrittenCite, cites: dict[int, WrittenCite], taken: set[int]
) -> Mention | None:
    text = plain.text
    mention = Mention(first.start, first.end, "full")
    _read_cites(text, mention, first, cites)
    before = text[max(0, first.start - 60) : first.start]
    mention.history |= bool(_HISTORY.search(before))
    if gap := re.search(r"(?:, supra)?(?:,\"? ?| \(| )$", before):
        end = first.start - len(gap[0])
        italic = plain.is_italic(end - 2, end - 1)
        starts = name_starts(plain, end) if "," in gap[0] or italic else []
        readings = [Reading(start, end, text[start:end]) for start in starts if start not in taken]
        mention.readings = [each for each in readings if could_name_a_case(each.name)]
        if mention.readings:
            mention.start, mention.italic = mention.readings[0].start, italic
    supported = (first.known and (mention.year or mention.italic)) or "Cir" in mention.court
    is_placeholder = mention.form == "full" and not mention.readings and first.cites[0].page is None
    return mention if (first.certain or supported) and not is_placeholder else None


def could_name_a_case(name: str) -> bool:
    party = parties(name)[0]
    words = [word for word in party.words if word.text not in LEADS and not word.text.isdigit()]
    if name.endswith(" Cases") or len(parties(name)) > 1:
        return bool(words)
    return bool(words) and words[-1].text not in PROSE and party.government != ("state",)


def _read_cites(
    text: str, mention: Mention, first: WrittenCite, cites: dict[int, WrittenCite]
) -> None:
    mention.form = "full" if first.pin is None else "short_cite"
    written: WrittenCite | None = first
    while written:
        mention.cites += written.cites
        if written.pin:
            mention.pins.append((written.cites[0], written.pin))
        position = written.end + len(re.match(r"(?:-\d+)?", text[written.end : written.end + 8])[0])  # type: ignore[index]
        while not _parallel(text, position, cites) and (pin := PIN.match(text, position)):
            position, page = pin.end(), int(pin["page"] or 0)
            if 1750 < page < 2100 and page - (written.cites[0].page or written.pin or page) > 400:
                mention.year = page  # "347 U.S. 483, 1954"
            elif page:
                mention.pins.append((written.cites[0], page))
        mention.end = _read_date(text, mention, position)
        written = _parallel(text, mention.end, cites)
        if written and any(each.reporter == written.cites[0].reporter for each in mention.cites):
            is_same_case = mention.end == position and "(" in text[position : written.start]
            written = written if is_same_case or written.cites[0] in mention.cites else None
    mention.history |= bool(_ORDER.match(text, mention.end))


def _parallel(text: str, position: int, cites: dict[int, WrittenCite]) -> WrittenCite | None:
    gap = _PARALLEL.match(text, position)
    following = cites.get(gap.end()) if gap else None
    return (
        following
        if following and (following.certain or "." in following.cites[0].reporter)
        else None
    )


def _read_date(text: str, mention: Mention, position: int) -> int:
    closed = position + (
        text[position : position + 1] in (")", "]")
        and text[position + 1 : position + 3] == " ("
        and bool(mention.cites)
    )
    if not (date := _DATE.match(text, closed)):
        return position
    mention.year = int(date["year"] or date["plain"])
    mention.court = _COURTLESS.sub("", date["court"] or "").strip(" ,")
    return date.end()
