"""No listed case is at a cite. Is it a listed case miscited, or a namesake that we lack?"""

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
from antibody.evidence.citations.namesakes import Named, is_distinctive
from antibody.evidence.citations.reporters import family, find_reporter
from antibody.evidence.citations.rulings import Ruling

_FIRST_ORDER_PAGE = 801  # U.S. prints orders from here on, and lists mostly leave them out.


def rule_on_miscite(
    mention: Mention, namesakes: list[Named], authorities: Authorities
) -> Ruling | None:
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
    if is_supreme(entry) and cite.page is not None:
        missing = authorities.covers(cite) and cite.page < _FIRST_ORDER_PAGE
        return same_year or missing or (distinctive and not mention.year)
    return distinctive and (same_year or not mention.year)
