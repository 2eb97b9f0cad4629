"""A name and a cite, against the trusted list."""

from dataclasses import replace

from antibody.evidence.citations import fabrications
from antibody.evidence.citations.authority import Authority
from antibody.evidence.citations.details import (
    compare,
    right_citation,
)
from antibody.evidence.citations.index import Authorities, cites_of
from antibody.evidence.citations.mentions import Mention
from antibody.evidence.citations.miscites import rule_on_miscite
from antibody.evidence.citations.names import Fit, name_fit, reversed_fit
from antibody.evidence.citations.namesakes import (
    Named,
    find_namesakes,
    near_misses,
    shares_a_distinctive_party,
)
from antibody.evidence.citations.parties import parties
from antibody.evidence.citations.reporters import find_reporter
from antibody.evidence.citations.rulings import Ruling, unlisted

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
    if ruling := rule_on_miscite(
        mention, namesakes or near_misses(mention, authorities), authorities
    ):
        return ruling
    if invented and (not namesakes or invented.status != "fabricated"):
        return invented
    name = namesakes[0][0] if namesakes else mention.names[0]
    remark = _remark(mention)
    if namesakes and not remark:
        remark = f"The list has that name only as {namesakes[0][1].citation}."
    return unlisted(f"{name}, {mention.cites[0]},", name, remark)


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
        both = name_fit(name, entry.name) or reversed_fit(name, entry.name)
        one = shares_a_distinctive_party(name, entry, authorities)
        if not ((both and one) if rivals else (both or one)):
            continue
        ruling = _best(mention, [(name, entry)], authorities)
        if ruling.status != "found":
            return ruling
        if not both and _names_another_government(name, entry):
            reason = f"{mention.cites[0]} is listed as {entry.name}, not {name}."
            return replace(ruling, status="doubtful", reason=reason, fix=entry.citation)
        return replace(ruling, note=ruling.note or f"{name} is listed as {entry.name}.")
    return None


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
    # "The Civil Rights Cases" may be listed under the parties to one of them.
    unsure |= name.endswith("Cases") and not any(
        each.name.endswith("Cases") for _, each in namesakes
    )
    if unsure or mention.history:
        return Ruling("doubtful", reason, name=name)
    return Ruling(
        "mismatch", reason, authorities.completed(entry), right_citation(mention, entry, name), name
    )


def _remark(mention: Mention) -> str:
    unknown = [cite.reporter for cite in mention.cites if not find_reporter(cite.reporter)]
    return f"{unknown[0]!r} is not a known reporter." if unknown else ""
