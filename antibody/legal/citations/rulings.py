"""What the lists say about one mention: a listed case's details, or that it was invented."""

import re
from dataclasses import dataclass
from typing import Literal

from antibody.core.pattern import Action
from antibody.legal.citations.cites import Cite
from antibody.legal.citations.lists import LOOKED_UP, Authorities, Authority, cites_of
from antibody.legal.citations.mentions import Mention, is_short_name
from antibody.legal.citations.names import (
    NameFit,
    name_fit,
    parties,
    party_fit,
    reversed_fit,
    shared_words,
)
from antibody.legal.citations.vocabulary import SUPREME_COURT, bare, family, find_reporter, states

Status = Literal[
    "found", "mismatch", "fabricated", "not_in_corpus", "doubtful", "misstated", "own_matter"
]

Part = Literal["right", "wrong", "not_checked"]

ACTIONS: dict[Status, Action] = {
    "mismatch": "block",
    "fabricated": "block",
    "misstated": "block",
    "not_in_corpus": "hold",
    "doubtful": "hold",
}


@dataclass(frozen=True)
class CaseRuling:
    status: Status
    reason: str
    authority: Authority | None = None
    fix: str | None = None
    name: str = ""  # The reading of the written name that this rests on.
    note: str | None = None  # What was not compared, for a reader of a pass.
    candidates: tuple[Authority, ...] = ()  # The listed cases that a bare name could mean.


def unlisted(what: str, name: str = "", remark: str = "") -> CaseRuling:
    reason = f"{what} is on neither list, so nobody has checked that it exists."
    return CaseRuling("not_in_corpus", f"{reason} {remark}".strip(), name=name)


def fabricated(entry: Authority, name: str) -> CaseRuling:
    source = f" Source: {entry.source.rstrip('.')}." if entry.source else ""
    source += f" Shared by {entry.shared_by}." if entry.shared_by else ""
    return CaseRuling(
        "fabricated",
        f"{entry.citation} is on the list of fabricated cases.{source}",
        entry,
        "Remove this case, and whatever rests on it.",
        name,
    )


_LOWER_COURT = re.compile(
    r"Cir|\bCA ?(?:\d|DC|Fed)|\b(?:[NSEWMC]\.? ?)?D\.|App\b|Dist|Bankr|Dep't|DCA"
)
_CIRCUIT = re.compile(r"(?i)\b(\d\d?)(?:st|n?d|rd|th) Cir|^ca ?(\d\d?)$")
_LONGEST_OPINION = 400  # Pages.
_FIRST_YEAR = 1700  # A "volume" above this is a year, and its cases number their own pages.


def compare(mention: Mention, entry: Authority, name: str, authorities: Authorities) -> CaseRuling:
    """For a mention whose name, and at least one cite, are this entry's."""
    faults, unconfirmed = [], []
    for cite in _unlisted_cites(mention, entry):
        if fault := _parallel_fault(cite, entry, authorities):
            faults.append(fault)
        else:
            unconfirmed.append(str(cite))
    if mention.year and entry.year and mention.year != entry.year:
        faults.append(f"was decided in {entry.year}, not {mention.year}")
    if is_another_court(mention, entry):
        faults.append(f"was not decided by {mention.court}")
    if faults:
        reason = f"{name or entry.name} {'; and '.join(faults)}."
        return CaseRuling("mismatch", reason, entry, right_citation(mention, entry, name), name)
    if fault := pin_fault(mention, entry, authorities):
        return CaseRuling("doubtful", fault, entry, name=name)
    note = (
        f"{', '.join(unconfirmed)}: the list has no such parallel cite to compare."
        if unconfirmed
        else None
    )
    where = "At CourtListener" if entry.source == LOOKED_UP else "On the trusted list"
    return CaseRuling("found", f"{where} as {entry.citation}.", entry, name=name, note=note)


def compared_parts(
    mention: Mention, ruling: CaseRuling, authorities: Authorities
) -> dict[str, Part]:
    """For each part of a citation that the mention gives, how it compares with the listed case."""
    entry = ruling.authority if ruling.status != "fabricated" else None
    given = {
        "name": ruling.name,
        "cite": mention.cites,
        "year": mention.year,
        "court": mention.court,
        "pin": mention.pins,
    }
    right = _right_parts(mention, ruling, entry, authorities) if entry else {}
    words: dict[bool | None, Part] = {True: "right", False: "wrong", None: "not_checked"}
    return {part: words[right.get(part)] for part, value in given.items() if value}


def _right_parts(
    mention: Mention, ruling: CaseRuling, entry: Authority, authorities: Authorities
) -> dict[str, bool | None]:
    unlisted = _unlisted_cites(mention, entry)
    miscited = any(_parallel_fault(cite, entry, authorities) for cite in unlisted)
    circuits = _CIRCUIT.search(mention.court) and _CIRCUIT.search(entry.court or "")
    return {
        "name": ruling.status == "found" or bool(name_fit(ruling.name, entry.name)),
        "cite": False if miscited else None if unlisted else True,
        "year": mention.year == entry.year if entry.year else None,
        "court": not is_another_court(mention, entry) if circuits or is_supreme(entry) else None,
        # Inside the case is not yet right: only a quotation on that page shows that.
        "pin": False if pin_fault(mention, entry, authorities) else None,
    }


def _unlisted_cites(mention: Mention, entry: Authority) -> list[Cite]:
    listed = {form for each in cites_of(entry) for form in (each, each._replace(page=None))}
    return [cite for cite in mention.cites if cite not in listed]


def right_citation(mention: Mention, entry: Authority, name: str) -> str:
    """In the writer's own name for the case and reporters, where those are right."""
    listed = cites_of(entry)
    used = {family(cite.reporter) for cite in mention.cites}
    shown = [
        text
        for position, text in enumerate(entry.citations)
        if not position
        or (len(listed) == len(entry.citations) and family(listed[position].reporter) in used)
    ]
    keep = name and not is_short_name(name) and name_fit(name, entry.name) == NameFit.SAME
    court = mention.court if not is_supreme(entry) and not is_another_court(mention, entry) else ""
    when = f"{court} {entry.year or ''}".strip()
    return ", ".join([name if keep else entry.name, *shown]) + (f" ({when})" if when else "")


def is_supreme(entry: Authority) -> bool:
    return entry.court == "scotus" or any(
        cite.reporter in SUPREME_COURT for cite in cites_of(entry)
    )


def names_a_lower_court(mention: Mention) -> bool:
    names_a_state = any(
        bare(word) in states() and bare(word) != "us" for word in mention.court.split()
    )
    return bool(_LOWER_COURT.search(mention.court)) or names_a_state


def is_another_court(mention: Mention, entry: Authority) -> bool:
    if is_supreme(entry):
        # The first volumes of U.S. also report state and circuit courts.
        return names_a_lower_court(mention) and (entry.year or 9999) > 1806
    ours, theirs = _CIRCUIT.search(mention.court), _CIRCUIT.search(entry.court or "")
    return bool(ours and theirs and (ours[1] or ours[2]) != (theirs[1] or theirs[2]))


def could_report(cite: Cite, entry: Authority, authorities: Authorities) -> bool:
    """Whether a volume that the entry does not list could hold it."""
    reporter = find_reporter(cite.reporter)
    if not reporter:
        return False
    if (
        cite.reporter != "WL"
        and is_supreme(entry) != (cite.reporter in SUPREME_COURT)
        and cites_of(entry)
    ):
        return (entry.year or 9999) <= 1806
    if not entry.year:
        return True
    if cite.reporter == "WL":
        return abs(cite.volume - entry.year) <= 1
    years = [year for _, year in authorities.volume(cite) if year]
    return not years or min(years) - 2 <= entry.year <= max(years) + 2


def _parallel_fault(cite: Cite, entry: Authority, authorities: Authorities) -> str | None:
    for each in cites_of(entry):
        if family(each.reporter) == family(cite.reporter) and each.page is not None:
            return f"is at {each}, not {cite if cite.page else f'in {cite.volume} {cite.reporter}'}"
    others = authorities.at(cite)
    if others and not any(name_fit(entry.name, each.name) for each in others):
        return f"is not at {cite}, which is {others[0].name}"
    return None if could_report(cite, entry, authorities) else f"is not at {cite}"


def pin_fault(mention: Mention, entry: Authority, authorities: Authorities) -> str | None:
    listed = cites_of(entry)
    for cite, pin in mention.pins:
        starts = [each for each in listed if each.page and (cite is None or each[:2] == cite[:2])]
        paged = [each for each in starts if each.volume < _FIRST_YEAR]
        if paged and not any(_holds_page(each, pin, authorities) for each in paged):
            return f"Page {pin} is outside {entry.name}, which begins at {paged[0]}."
    return None


def _holds_page(start: Cite, pin: int, authorities: Authorities) -> bool:
    first = start.page or 0
    following = [page for page, _ in authorities.volume(start) if page > first]
    return first <= pin <= min([*following[:1], first + _LONGEST_OPINION])


def fabricated_by_cite(mention: Mention, authorities: Authorities) -> CaseRuling | None:
    for cite in mention.cites:
        for entry in authorities.at(cite, "fabricated"):
            for name in mention.names:
                if would_condemn(name, entry):
                    return fabricated(entry, name)
            if not mention.names and not authorities.at(cite):
                return fabricated(entry, "")
    return None


def would_condemn(name: str, entry: Authority) -> bool:
    """Whether this name, at a fabricated entry's cite, is taken for that entry."""
    fits = name_fit(name, entry.name) or reversed_fit(name, entry.name)
    return bool(fits) or _shares_a_party(name, entry)


def fabricated_by_name(mention: Mention, authorities: Authorities) -> CaseRuling | None:
    """For a mention that no trusted case accounts for."""
    resembled = None
    for name in mention.names:
        for entry in authorities.named(name, "fabricated", NameFit.PARTLY):
            # Either may be the longer: "Susan Varghese v. China Southern".
            if max(name_fit(name, entry.name), _covers(name, entry)) < NameFit.WITHIN:
                continue
            same_volume = any(
                ours[:2] == theirs[:2] for ours in mention.cites for theirs in cites_of(entry)
            )
            if same_volume or (
                _is_distinctive(name, entry, authorities) and not _is_elsewhere(mention, entry)
            ):
                return fabricated(entry, name)
            remark = (
                f"The fabricated list has {entry.citation}, but a real case may share that name."
            )
            resembled = resembled or unlisted(name, name, remark)
    return resembled


def _covers(name: str, entry: Authority) -> NameFit:
    """Party by party, the better of how each name fits the other."""
    ours, theirs = parties(name), parties(entry.name)
    if len(ours) != len(theirs):
        return NameFit.NONE
    return min(max(party_fit(a, b), party_fit(b, a)) for a, b in zip(ours, theirs, strict=True))


def _shares_a_party(name: str, entry: Authority) -> bool:
    return any(
        ours.specific and party_fit(ours, theirs)
        for ours in parties(name)
        for theirs in parties(entry.name)
    )


def _is_distinctive(name: str, entry: Authority, authorities: Authorities) -> bool:
    sides, listed = parties(name), parties(entry.name)
    shared = [word for ours in sides for theirs in listed for word in shared_words(theirs, ours)]
    rare = any(map(authorities.is_distinctive, shared))
    if is_short_name(name):
        # A case goes by its first party, unless that is the government.
        known_as = next((side for side in listed if not side.government), listed[0])
        return rare and party_fit(sides[0], known_as) == NameFit.SAME
    if len(sides) != len(listed):
        return False
    if len(sides) == 1 or any(side.government for side in sides):
        # There are many a "United States v. Hargrove" and "In re Baker".
        person = next((side for side in listed if not side.government), listed[0])
        return rare and (len(set(person.words) & set(shared)) > 1 or not entry.citations)
    # Without a rare word, only the whole name will do: "Smith v. Life Ins. Co." is not enough.
    whole = name_fit(entry.name, name) == NameFit.SAME
    return rare or (whole and any(len(side.words) > 1 for side in sides))


def _is_elsewhere(mention: Mention, entry: Authority) -> bool:
    """Models often borrow a real case's name, which is then cited to another reporter and year."""
    families = {family(cite.reporter) for cite in cites_of(entry)}
    return (
        bool(families and mention.cites and mention.year and entry.year)
        and mention.year != entry.year
        and families.isdisjoint(family(cite.reporter) for cite in mention.cites)
    )
