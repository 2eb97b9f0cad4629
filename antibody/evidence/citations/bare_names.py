"""A name with no cite, against the lists."""

from antibody.evidence.citations import fabrications
from antibody.evidence.citations.authority import Authority
from antibody.evidence.citations.details import is_another_court, right_citation
from antibody.evidence.citations.index import Authorities, cites_of
from antibody.evidence.citations.mentions import Mention, is_short_name
from antibody.evidence.citations.names import Fit, party_fit
from antibody.evidence.citations.namesakes import Named, is_distinctive
from antibody.evidence.citations.parties import parties
from antibody.evidence.citations.rulings import Ruling, unlisted


def rule_on_name(mention: Mention, authorities: Authorities) -> Ruling:
    namesakes = _namesakes(mention, authorities)
    invented = fabrications.by_name(mention, authorities)
    if not namesakes:
        return invented or _unlisted(mention, authorities)
    name = namesakes[0][0]
    entries = _distinct([entry for reading, entry in namesakes if reading == name])
    fitting = [each for each in entries if not is_another_court(mention, each)]
    dated = [each for each in fitting if not mention.year or each.year in (None, mention.year)]
    if invented and not (mention.year and dated):
        if invented.authority and mention.year == invented.authority.year is not None:
            return invented
        if invented.authority or not mention.is_short:
            reason = (
                f"{name} is the name of a trusted case and of a fabricated one. Cite it in full."
            )
            return Ruling("doubtful", reason, name=name)
    if mention.garbled:
        return Ruling(
            "doubtful", f"The cite after {name} cannot be read.", fix=entries[0].citation, name=name
        )
    if not fitting or (mention.docket and not mention.year):
        return unlisted(name, name, f"The list's {entries[0].citation} may be another case.")
    if not dated:
        return _misdated(mention, name, fitting, authorities)
    if len(dated) == 1:
        entry = authorities.completed(dated[0])
        note = f"{name} has no cite here, and was taken to be {entry.citation}."
        return Ruling(
            "found", f"On the trusted list as {entry.citation}.", entry, name=name, note=note
        )
    several = f"{name} has no cite here, and {len(dated)} listed cases have that name"
    # Whichever is meant, a known misstatement of it must be caught.
    described = [
        each
        for each in map(authorities.completed, dated[:20])
        if each.holding or each.misstatements
    ]
    entry_meant = described[0] if len(described) == 1 else None
    if not entry_meant:
        vague = mention.is_short and not (mention.italic or is_distinctive(name, authorities))
        if vague or _is_commonplace(name):
            return Ruling("doubtful", f"{several}. Cite it in full.", name=name)
    return Ruling("found", f"{several}.", entry_meant, name=name, note=f"{several}.")


def _is_commonplace(name: str) -> bool:
    """As "Smith" and "United States v. Johnson" are. Most cases of such a name are on no list."""
    sides = parties(name)
    private = [side for side in sides if not side.government]
    if len(sides) > 1 and (len(private) != 1 or len(private[0].words) > 1):
        return False
    return all(word.common for word in (private or sides)[0].words)


def _namesakes(mention: Mention, authorities: Authorities) -> list[Named]:
    found = [(name, each) for name in mention.names for each in authorities.named(name)]
    if mention.is_short:
        return [(name, entry) for name, entry in found if goes_by(name, entry.name)]
    return [
        (name, entry) for name, entry in found if len(parties(name)) == len(parties(entry.name))
    ]


def goes_by(short: str, name: str) -> bool:
    """Whether a lawyer could shorten `name` to `short`."""
    party = parties(short)[0]
    fits = any(party_fit(party, side) == Fit.SAME for side in parties(name))
    return fits and is_short_name(short) and party.government != ("united", "states")


def _distinct(entries: list[Authority]) -> list[Authority]:
    """A case may be on two lists and in the corpus."""
    seen: set[object] = set()
    kept = []
    for entry in entries:
        marks: set[object] = set(cites_of(entry)) or {entry.name}
        if seen.isdisjoint(marks):
            kept.append(entry)
        seen |= marks
    return kept


def _misdated(
    mention: Mention, name: str, entries: list[Authority], authorities: Authorities
) -> Ruling:
    entry = min(entries, key=lambda each: abs((each.year or 0) - (mention.year or 0)))
    if mention.docket or mention.court or not is_distinctive(name, authorities):
        return unlisted(
            f"{name} ({mention.year})", name, f"The list's {entry.citation} may be another case."
        )
    reason = f"{name} was decided in {entry.year}, not {mention.year}."
    return Ruling("mismatch", reason, entry, right_citation(mention, entry, name), name)


def _unlisted(mention: Mention, authorities: Authorities) -> Ruling:
    name = mention.names[0]
    alike = [] if mention.is_short else authorities.named(name, fit=Fit.WITHIN)
    return unlisted(name, name, f"The nearest listed name is {alike[0].citation}." if alike else "")
