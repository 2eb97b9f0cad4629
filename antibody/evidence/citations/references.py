"""Mentions that lean on another: a name cited elsewhere in the text, a short cite, "id."."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace

from antibody.evidence.citations import fabrications
from antibody.evidence.citations.bare_names import goes_by
from antibody.evidence.citations.details import compare, pin_fault, right_citation
from antibody.evidence.citations.index import Authorities, cites_of
from antibody.evidence.citations.mentions import Mention, is_short_name
from antibody.evidence.citations.names import Fit, name_fit
from antibody.evidence.citations.parties import parties
from antibody.evidence.citations.rulings import Ruling, fabricated, unlisted

# Signs that a statute, a brief or the record was cited since the last case.
_OTHER_CITATION = re.compile(
    r"[§¶]|\d|\b(?:supra|[Aa]nte|[Pp]ost|Const|App|Ex|Br|Brief|Tr|Dkt|Compl)\b[.,]"
)


@dataclass
class Ruled:
    mention: Mention
    ruling: Ruling
    repeats: bool = False


class Antecedents:
    """The cases that a text names or cites in full."""

    def __init__(self) -> None:
        self._by_prefix: dict[str, dict[tuple[object, ...], Ruled]] = defaultdict(dict)
        self._by_volume: dict[tuple[int, str], dict[tuple[object, ...], Ruled]] = defaultdict(dict)

    def add(self, ruled: Ruled) -> None:
        key = (ruled.ruling.name, ruled.ruling.status, *ruled.mention.cites)
        for word in (
            word for name in _names(ruled) for side in parties(name) for word in side.words
        ):
            self._by_prefix[word.text[:3]].setdefault(key, ruled)
        listed = cites_of(ruled.ruling.authority) if ruled.ruling.authority else []
        for cite in (*ruled.mention.cites, *listed):
            self._by_volume[cite[:2]].setdefault(key, ruled)

    def named(self, mention: Mention) -> list[tuple[str, Ruled]]:
        """The nearest earlier one first."""
        found = [
            (name, each)
            for name in mention.names
            for each in self._sharing_a_word(name)
            if any(_is_name_of(name, whole) for whole in _names(each))
        ]
        return sorted(found, key=lambda pair: _distance(mention, pair[1]))

    def in_volume(self, mention: Mention) -> list[Ruled]:
        found = self._by_volume.get(mention.cites[0][:2], {}).values()
        return sorted(found, key=lambda each: _distance(mention, each))

    def _sharing_a_word(self, name: str) -> list[Ruled]:
        words = [word for side in parties(name) for word in side.specific] or parties(name)[0].words
        return list(
            {
                key: each
                for word in words
                for key, each in self._by_prefix.get(word.text[:3], {}).items()
            }.values()
        )


def _names(ruled: Ruled) -> list[str]:
    entry = ruled.ruling.authority
    return [name for name in (ruled.ruling.name, entry.name if entry else "") if name]


def _is_name_of(name: str, whole: str) -> bool:
    if is_short_name(name):
        return goes_by(name, whole)
    return len(parties(name)) == len(parties(whole)) and name_fit(name, whole) == Fit.SAME


def _distance(mention: Mention, other: Ruled) -> tuple[bool, int]:
    return other.mention.start > mention.start, abs(mention.start - other.mention.start)


def refer_to(
    candidates: list[tuple[str, Ruled]], mention: Mention, authorities: Authorities
) -> Ruled:
    """The candidate's ruling, unless this mention adds a mistake of its own."""
    options = []
    for name, antecedent in candidates[:10]:
        ruling, entry = (
            replace(antecedent.ruling, name=name, note=None),
            antecedent.ruling.authority,
        )
        if entry and ruling.status in ("found", "doubtful"):
            own = compare(mention, entry, name, authorities)
            options.append(Ruled(mention, replace(own, note=None), repeats=own.status == "found"))
        else:
            options.append(Ruled(mention, ruling, repeats=True))
    return next((each for each in options if each.repeats), options[0])


def rule_on_short_cite(
    mention: Mention, antecedents: Antecedents, authorities: Authorities
) -> Ruled:
    cite = mention.cites[0]
    named, in_volume = antecedents.named(mention), antecedents.in_volume(mention)
    if not mention.names:
        candidates = [("", each) for each in in_volume]
    else:
        candidates = [
            (name, each)
            for name in mention.names
            for each in in_volume
            if any(name_fit(name, whole) for whole in _names(each))
        ]
    referred = refer_to(candidates, mention, authorities) if candidates else None
    if referred and (referred.repeats or mention.names):
        return referred
    if listed := _listed_in_volume(mention, authorities):
        if not referred or listed.status != "found":
            return referred or Ruled(mention, listed)
    if referred:
        return referred
    for name, each in named:
        entry = each.ruling.authority
        if each.ruling.status == "fabricated" and entry:
            return Ruled(mention, fabricated(entry, name))
        if entry and (ruling := compare(mention, entry, name, authorities)).status == "mismatch":
            return Ruled(mention, ruling)
    if ruling := fabrications.by_name(mention, authorities) or _wrong_volume(mention, authorities):
        return Ruled(mention, ruling)
    name = mention.names[0] if mention.names else ""
    return Ruled(
        mention,
        unlisted(
            f"{name or 'The case in'}{',' * bool(name)} {cite.volume} {cite.reporter}",
            name,
            "Cite it in full.",
        ),
    )


def _listed_in_volume(mention: Mention, authorities: Authorities) -> Ruling | None:
    """A short cite whose full form the text never gives."""
    cite = mention.cites[0]
    for name in mention.names:
        for entry in authorities.named(name, fit=Fit.WITHIN):
            if any(each[:2] == cite[:2] for each in cites_of(entry)):
                ruling = compare(mention, authorities.completed(entry), name, authorities)
                if ruling.status == "found":
                    return ruling
    pin = mention.pins[0][1] if mention.pins else 0
    pages = [page for page, _ in authorities.volume(cite) if page <= pin]
    for entry in authorities.at(cite._replace(page=pages[-1])) if pages else ():
        if not pin_fault(mention, entry, authorities) and (
            not mention.names or any(name_fit(name, entry.name) for name in mention.names)
        ):
            ruling = compare(
                mention, authorities.completed(entry), next(iter(mention.names), ""), authorities
            )
            return replace(
                ruling,
                note=f"{cite.volume} {cite.reporter} at {pin} was taken to be {entry.citation}.",
            )
    return None


def _wrong_volume(mention: Mention, authorities: Authorities) -> Ruling | None:
    """The name is listed, and the page falls in that case, but in another volume."""
    cite, pins = mention.cites[0], [pin for _, pin in mention.pins]
    for name in mention.names:
        for entry in authorities.named(name):
            for listed in cites_of(entry):
                moved = replace(mention, pins=[(listed, pin) for pin in pins])
                distinctive = (
                    any(map(authorities.is_distinctive, parties(name)[0].words))
                    or not mention.is_short
                )
                if (
                    listed.reporter == cite.reporter
                    and listed.volume != cite.volume
                    and distinctive
                    and not pin_fault(moved, entry, authorities)
                ):
                    reason = f"{name} is at {listed}, not in volume {cite.volume}."
                    return Ruling(
                        "mismatch", reason, entry, right_citation(mention, entry, name), name
                    )
    return None


def rule_on_id(
    mention: Mention, earlier: list[Ruled], text: str, authorities: Authorities
) -> Ruled | None:
    """None when it may refer to something other than a case."""
    end = mention.start
    for each in reversed(earlier[-12:]):
        between = text[each.mention.end : end]
        if _OTHER_CITATION.search(re.sub(r'"[^"]*"', "", between)) or len(between) > 2000:
            return None
        end = each.mention.start
        since = text[each.mention.end : mention.start]
        in_parentheses = since.count(")") > since.count("(")  # "(quoting ...)"
        if (
            (each.mention.cites or each.mention.form == "id" or each.mention.pins)
            and not in_parentheses
            and not each.mention.history
        ):
            return refer_to([("", each)], mention, authorities)
    return None
