"""A listed case's year, court, parallel cites and pages, against what was written."""

import re

from antibody.evidence.citations.authority import Authority
from antibody.evidence.citations.cites import Cite
from antibody.evidence.citations.index import Authorities, cites_of
from antibody.evidence.citations.mentions import Mention, is_short_name
from antibody.evidence.citations.names import Fit, name_fit
from antibody.evidence.citations.reporters import SUPREME_COURT, family, find_reporter
from antibody.evidence.citations.rulings import Ruling
from antibody.evidence.citations.vocabulary import bare, states

_LOWER_COURT = re.compile(
    r"Cir|\bCA ?(?:\d|DC|Fed)|\b(?:[NSEWMC]\.? ?)?D\.|App\b|Dist|Bankr|Dep't|DCA"
)
_CIRCUIT = re.compile(r"(?i)\b(\d\d?)(?:st|n?d|rd|th) Cir|^ca ?(\d\d?)$")
_LONGEST_OPINION = 400  # Pages.
_FIRST_YEAR = 1700  # A "volume" above this is a year, and its cases number their own pages.


def compare(mention: Mention, entry: Authority, name: str, authorities: Authorities) -> Ruling:
    """For a mention whose name, and at least one cite, are this entry's."""
    listed = cites_of(entry)
    faults, unconfirmed = [], []
    for cite in mention.cites:
        if any(cite == each or cite == each._replace(page=None) for each in listed):
            continue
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
        return Ruling("mismatch", reason, entry, right_citation(mention, entry, name), name)
    if fault := pin_fault(mention, entry, authorities):
        return Ruling("doubtful", fault, entry, name=name)
    note = (
        f"{', '.join(unconfirmed)}: the list has no such parallel cite to compare."
        if unconfirmed
        else None
    )
    return Ruling("found", f"On the trusted list as {entry.citation}.", entry, name=name, note=note)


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
    keep = name and not is_short_name(name) and name_fit(name, entry.name) == Fit.SAME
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
