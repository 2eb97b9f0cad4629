"""Listed cases that share a written name, and how much that name proves."""

from itertools import product

from antibody.evidence.citations.authority import Authority
from antibody.evidence.citations.index import Authorities, cites_of
from antibody.evidence.citations.mentions import Mention
from antibody.evidence.citations.names import Fit, name_fit, party_fit, shared_words
from antibody.evidence.citations.parties import parties

Named = tuple[str, Authority]  # A reading of the written name, and a case that it fits.


def find_namesakes(mention: Mention, authorities: Authorities) -> list[Named]:
    """The listed cases with this name, the likeliest first."""
    found = [
        (name, each) for name in mention.names for each in authorities.named(name, fit=Fit.WITHIN)
    ]

    def unlikeliness(pair: Named) -> tuple[int, int, int]:
        name, entry = pair
        years_apart = abs((entry.year or 0) - (mention.year or 9999))
        return -_agreement(mention, entry), -name_fit(name, entry.name), years_apart

    return sorted(found, key=unlikeliness)


def is_distinctive(name: str, authorities: Authorities) -> bool:
    sides = parties(name)
    rare = any(authorities.is_distinctive(word) for side in sides for word in side.words)
    return rare or (
        len(sides) == 2
        and not any(side.government for side in sides)
        and any(len(side.words) > 1 for side in sides)
    )


def near_misses(mention: Mention, authorities: Authorities) -> list[Named]:
    """Cases whose name fits only loosely, but whose year, and volume or page, agree."""
    words = {word for name in mention.names for side in parties(name) for word in side.specific}
    return [
        (name, each)
        for each in authorities.sharing(sorted(word for word in words if not word.common))
        if mention.year and each.year == mention.year and _agreement(mention, each) > 1
        for name in mention.names
        if name_fit(name, each.name) or shares_a_distinctive_party(name, each, authorities)
    ]


def shares_a_distinctive_party(name: str, entry: Authority, authorities: Authorities) -> bool:
    """On the same side of the "v.", where both names have one."""
    ours, theirs = parties(name), parties(entry.name)
    pairs = zip(ours, theirs, strict=True) if len(ours) == len(theirs) else product(ours, theirs)
    return any(
        party_fit(written, listed)
        and any(map(authorities.is_distinctive, shared_words(written, listed)))
        for written, listed in pairs
    )


def _agreement(mention: Mention, entry: Authority) -> int:
    numbers = [
        2 * (ours.volume == theirs.volume) + 2 * (ours.page == theirs.page)
        for ours in mention.cites
        for theirs in cites_of(entry)
    ]
    return max(numbers, default=0) + (mention.year == entry.year)
