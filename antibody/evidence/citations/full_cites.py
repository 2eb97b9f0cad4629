"""A name and a cite, against the trusted list."""

from dataclasses import replace

from antibody.evidence.citations import fabrications
from antibody.evidence.citations.authority import Authority
from antibody.evidence.citations.cites import Cite
from antibody.evidence.citations.details import (
    compare,
    could_report,
    is_another_court,
    is_supreme,
    right_citation,
)
from antibody.evidence.citations.index import Authorities, cites_of
from antibody.evidence.citations.mentions import Mention
from antibody.evidence.citations.names import Fit, name_fit, party_fit, reversed_fit, shared_words
from antibody.evidence.citations.parties import parties
from antibody.evidence.citations.reporters import family, find_reporter
from antibody.evidence.citations.rulings import Ruling, unlisted

Named = tuple[str, Authority]  # A reading of the written name, and a case that it fits.

_WELL_COVERED = 20  # Listed cases in one volume, past which a missing page is telling.
_FIRST_ORDER_PAGE = 801  # U.S. prints orders from here on, and lists mostly leave them out.
_BEST_FIRST = ("found", "doubtful", "mismatch")


def rule_on_full_cite(mention: Mention, authorities: Authorities) -> Ruling:
    if ruling := fabrications.by_cite(mention, authorities):
        return ruling
    occupants = list(dict.fromkeys(each for cite in mention.cites for each in authorities.at(cite)))
    if not mention.names:
        if occupants:
            return _best(mention, [("", each) for each in occupants], authorities)
        return unlisted(str(mention.cites[0]), remark=_remark(mention))
    pairs = [(name, each) for name in mention.names for each in occupants]
    if fitting := [pair for pair in pairs if name_fit(pair[0], pair[1].name) >= Fit.WITHIN]:
        return _best(mention, fitting, authorities)
    namesakes = find_namesakes(mention, authorities)
    if ruling := _under_a_looser_name(mention, pairs, namesakes, authorities):
        return ruling
    if occupants:
        return _under_another_name(mention, occupants[0], namesakes, authorities)
    invented = fabrications.by_name(mention, authorities)
    if namesakes and (ruling := _miscited(mention, namesakes, authorities)):
        return ruling
    if invented and (not namesakes or invented.status != "fabricated"):
        return invented
    name = namesakes[0][0] if namesakes else mention.names[0]
    remark = f"The list's {namesakes[0][1].citation} may be another case." if namesakes else ""
    return unlisted(f"{name}, {mention.cites[0]},", name, remark or _remark(mention))


def find_namesakes(mention: Mention, authorities: Authorities) -> list[Named]:
    """The listed cases with this name, the likeliest first."""
    found = [
        (name, each) for name in mention.names for each in authorities.named(name, fit=Fit.WITHIN)
    ]
    return sorted(
        found, key=lambda pair: (-_agreement(mention, pair[1]), -name_fit(pair[0], pair[1].name))
    )


def is_distinctive(name: str, authorities: Authorities) -> bool:
    sides = parties(name)
    rare = any(authorities.is_distinctive(word) for side in sides for word in side.words)
    return rare or (
        len(sides) == 2
        and not any(side.government for side in sides)
        and any(len(side.words) > 1 for side in sides)
    )


def _best(mention: Mention, fitting: list[Named], authorities: Authorities) -> Ruling:
    """Several cases can begin on one page."""
    rulings = [
        compare(mention, authorities.completed(entry), name, authorities) for name, entry in fitting
    ]
    return min(rulings, key=lambda each: _BEST_FIRST.index(each.status))


def _under_a_looser_name(
    mention: Mention, pairs: list[Named], namesakes: list[Named], authorities: Authorities
) -> Ruling | None:
    """The cite is listed, under a name that differs as captions do. Or it names another case."""
    rivals = [entry for name, entry in namesakes if name_fit(name, entry.name) == Fit.SAME]
    for name, entry in pairs:
        fit = name_fit(name, entry.name) or reversed_fit(name, entry.name)
        if not fit and not _shares_a_distinctive_party(name, entry, authorities):
            continue
        if rivals and not _shares_a_distinctive_party(name, entry, authorities):
            return None
        ruling = _best(mention, [(name, entry)], authorities)
        if ruling.status != "found":
            return ruling
        if not fit and (rivals or _names_another_government(name, entry)):
            reason = f"{mention.cites[0]} is listed as {entry.name}, which shares only one party with {name}."
            return Ruling(
                "mismatch" if rivals else "doubtful",
                reason,
                entry,
                right_citation(mention, (rivals or [entry])[0], name),
                name,
            )
        return replace(ruling, note=ruling.note or f"{name} is listed as {entry.name}.")
    return None


def _shares_a_distinctive_party(name: str, entry: Authority, authorities: Authorities) -> bool:
    return any(
        party_fit(ours, theirs) and any(map(authorities.is_distinctive, shared_words(ours, theirs)))
        for ours in parties(name)
        for theirs in parties(entry.name)
    )


def _names_another_government(name: str, entry: Authority) -> bool:
    ours, theirs = (
        [side for side in parties(each) if side.government] for each in (name, entry.name)
    )
    return bool(ours and theirs) and not any(a.could_be_government(b) for a in ours for b in theirs)


def _under_another_name(
    mention: Mention, occupant: Authority, namesakes: list[Named], authorities: Authorities
) -> Ruling:
    invented = None if namesakes else fabrications.by_name(mention, authorities)
    if invented and invented.status == "fabricated":
        return invented
    name, entry = namesakes[0] if namesakes else (mention.names[0], occupant)
    cite = next(each for each in mention.cites if each in cites_of(occupant))
    reason = f"{cite} is {occupant.name}, not {name}."
    # Plain capitals before a cite may be no name, and many orders share a page.
    unsure = mention.is_short and not mention.italic and not namesakes
    if unsure or mention.history:
        return Ruling("doubtful", reason, name=name)
    return Ruling(
        "mismatch", reason, authorities.completed(entry), right_citation(mention, entry, name), name
    )


def _miscited(mention: Mention, namesakes: list[Named], authorities: Authorities) -> Ruling | None:
    """No listed case is at this cite. Is it a listed case miscited, or a namesake that we lack?"""
    for name, listed in namesakes[:20]:
        entry = authorities.completed(listed)
        for cite in mention.cites:
            if cite.page is None and any(each[:2] == cite[:2] for each in cites_of(entry)):
                return compare(mention, entry, name, authorities)  # "585 U.S. ___"
            if _is_miscite(mention, cite, name, entry, authorities):
                right = next(
                    (each for each in cites_of(entry) if each.reporter == cite.reporter),
                    cites_of(entry)[0],
                )
                reason = f"{name} is at {right}, not {cite}."
                return Ruling("mismatch", reason, entry, right_citation(mention, entry, name), name)
    return None


def _is_miscite(
    mention: Mention, cite: Cite, name: str, entry: Authority, authorities: Authorities
) -> bool:
    listed = [each for each in cites_of(entry) if each.page is not None]
    if any((each.volume, each.page) == (cite.volume, cite.page) for each in listed):
        return True  # Only the reporter is wrong.
    if not listed or mention.history or is_another_court(mention, entry):
        return False
    same_year = mention.year == entry.year is not None
    distinctive = is_distinctive(name, authorities)
    alike = [each for each in listed if family(each.reporter) == family(cite.reporter)]
    if not alike:
        # A lower court's decision in the same dispute, or a parallel cite that the list lacks.
        no_court = (
            is_supreme(entry)
            and not mention.court
            and (distinctive or not find_reporter(cite.reporter))
        )
        return same_year and no_court and not could_report(cite, entry, authorities)
    near = any(cite.page == each.page or cite[:2] == each[:2] for each in alike)
    if near and (same_year or distinctive or not mention.year or is_supreme(entry)):
        return True
    if mention.is_short and not distinctive:
        return False
    covered = (
        len(authorities.volume(cite)) >= _WELL_COVERED and (cite.page or 0) < _FIRST_ORDER_PAGE
    )
    if is_supreme(entry):
        return (
            same_year or (covered and cite.page is not None) or (distinctive and not mention.year)
        )
    return distinctive and (same_year or not mention.year)


def _agreement(mention: Mention, entry: Authority) -> int:
    numbers = [
        2 * (ours.volume == theirs.volume) + 2 * (ours.page == theirs.page)
        for ours in mention.cites
        for theirs in cites_of(entry)
    ]
    return max(numbers, default=0) + (mention.year == entry.year)


def _remark(mention: Mention) -> str:
    unknown = [cite.reporter for cite in mention.cites if not find_reporter(cite.reporter)]
    return f"{unknown[0]!r} is not a known reporter." if unknown else ""
