"""The fabricated list. What was invented is a name with a cite: either alone may be real."""

from antibody.evidence.citations.authority import Authority
from antibody.evidence.citations.index import Authorities, cites_of
from antibody.evidence.citations.mentions import Mention, is_short_name
from antibody.evidence.citations.names import Fit, name_fit, party_fit, reversed_fit, shared_words
from antibody.evidence.citations.parties import parties
from antibody.evidence.citations.reporters import family
from antibody.evidence.citations.rulings import Ruling, fabricated, unlisted


def by_cite(mention: Mention, authorities: Authorities) -> Ruling | None:
    for cite in mention.cites:
        for entry in authorities.at(cite, "fabricated"):
            for name in mention.names:
                if (
                    name_fit(name, entry.name)
                    or reversed_fit(name, entry.name)
                    or _shares_a_party(name, entry)
                ):
                    return fabricated(entry, name)
            if not mention.names and not authorities.at(cite):
                return fabricated(entry, "")
    return None


def by_name(mention: Mention, authorities: Authorities) -> Ruling | None:
    """For a mention that no trusted case accounts for."""
    resembled = None
    for name in mention.names:
        for entry in authorities.named(name, "fabricated", Fit.PARTLY):
            # Either may be the longer: "Susan Varghese v. China Southern".
            if max(name_fit(name, entry.name), _covers(name, entry)) < Fit.WITHIN:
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


def _covers(name: str, entry: Authority) -> Fit:
    """Party by party, the better of how each name fits the other."""
    ours, theirs = parties(name), parties(entry.name)
    if len(ours) != len(theirs):
        return Fit.NONE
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
        return rare and party_fit(sides[0], known_as) == Fit.SAME
    if len(sides) != len(listed):
        return False
    if len(sides) == 1 or any(side.government for side in sides):
        # There are many a "United States v. Hargrove" and "In re Baker".
        person = next((side for side in listed if not side.government), listed[0])
        return rare and (len(set(person.words) & set(shared)) > 1 or not entry.citations)
    # Without a rare word, only the whole name will do: "Smith v. Life Ins. Co." is not enough.
    whole = name_fit(entry.name, name) == Fit.SAME
    return rare or (whole and any(len(side.words) > 1 for side in sides))


def _is_elsewhere(mention: Mention, entry: Authority) -> bool:
    """Models often borrow a real case's name, which is then cited to another reporter and year."""
    families = {family(cite.reporter) for cite in cites_of(entry)}
    return (
        bool(families and mention.cites and mention.year and entry.year)
        and mention.year != entry.year
        and families.isdisjoint(family(cite.reporter) for cite in mention.cites)
    )
