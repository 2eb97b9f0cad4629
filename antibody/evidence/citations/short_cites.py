"""A volume and a page within a case: "Miranda, 384 U.S. at 444"."""

from dataclasses import replace

from antibody.evidence.citations import fabrications
from antibody.evidence.citations.details import compare, pin_fault, right_citation
from antibody.evidence.citations.index import Authorities, cites_of
from antibody.evidence.citations.mentions import Mention
from antibody.evidence.citations.names import name_fit
from antibody.evidence.citations.namesakes import is_distinctive
from antibody.evidence.citations.references import Antecedents, Ruled, refer_to
from antibody.evidence.citations.rulings import Ruling, fabricated, unlisted


def rule_on_short_cite(
    mention: Mention, antecedents: Antecedents, authorities: Authorities
) -> Ruled:
    candidates = [
        (name, each)
        for name in mention.names or [""]
        for each in antecedents.in_volume(mention)
        if not name or any(name_fit(name, whole) for whole in each.names)
    ]
    if candidates:
        return refer_to(candidates, mention, authorities)
    cite, name = mention.cites[0], next(iter(mention.names), "")
    what = (
        f"{name}, {cite.volume} {cite.reporter},"
        if name
        else f"The case in {cite.volume} {cite.reporter}"
    )
    return Ruled(
        mention,
        _listed_at_page(mention, authorities)
        or _cited_otherwise(mention, antecedents, authorities)
        or fabrications.by_name(mention, authorities)
        or _listed_in_another_volume(mention, authorities)
        or unlisted(what, name, "Cite it in full."),
    )


def _listed_at_page(mention: Mention, authorities: Authorities) -> Ruling | None:
    """The text never gives the full cite, but a listed case holds that page."""
    cite, pin = mention.cites[0], mention.pins[0][1] if mention.pins else 0
    pages = [page for page, _ in authorities.volume(cite) if page <= pin]
    if not pin:  # "at ___"
        named = (each for name in mention.names for each in authorities.named(name))
        entries = [each for each in named if any(cite[:2] == at[:2] for at in cites_of(each))]
    else:
        entries = authorities.at(cite._replace(page=pages[-1])) if pages else []
    for entry in entries:
        names = [name for name in mention.names if name_fit(name, entry.name)]
        # A sparse list cannot tell whose page it is, so then the name must.
        if (names or (not mention.names and authorities.covers(cite))) and not pin_fault(
            mention, entry, authorities
        ):
            ruling = compare(
                mention, authorities.completed(entry), next(iter(names), ""), authorities
            )
            note = (
                f"{cite.volume} {cite.reporter} at {pin or '___'} was taken to be {entry.citation}."
            )
            return replace(ruling, note=note)
    return None


def _cited_otherwise(
    mention: Mention, antecedents: Antecedents, authorities: Authorities
) -> Ruling | None:
    for name, each in antecedents.named(mention):
        if entry := each.ruling.authority:
            if each.ruling.status == "fabricated":
                return fabricated(entry, name)
            # With another volume and reporter, it may be the decision below.
            volume, reporter, _ = mention.cites[0]
            related = any(
                volume == cite.volume or reporter == cite.reporter for cite in cites_of(entry)
            )
            ruling = compare(mention, entry, name, authorities)
            if related and ruling.status == "mismatch":
                return ruling
    return None


def _listed_in_another_volume(mention: Mention, authorities: Authorities) -> Ruling | None:
    """A distinctive name, and a page that falls in that case."""
    cite = mention.cites[0]
    for name in (each for each in mention.names if is_distinctive(each, authorities)):
        for entry in authorities.named(name):
            for listed in cites_of(entry):
                moved = replace(mention, pins=[(listed, pin) for _, pin in mention.pins])
                elsewhere = listed.reporter == cite.reporter and listed.volume != cite.volume
                if elsewhere and moved.pins and not pin_fault(moved, entry, authorities):
                    reason = f"{name} is at {listed}, not in volume {cite.volume}."
                    fix = right_citation(mention, entry, name)
                    return Ruling("mismatch", reason, entry, fix, name)
    return None
