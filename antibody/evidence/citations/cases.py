"""Every case that a text mentions, with what the lists say about it."""

import re
from dataclasses import dataclass, replace

from antibody.core.pattern import Action
from antibody.evidence.citations.authority import Authority
from antibody.evidence.citations.bare_names import rule_on_name
from antibody.evidence.citations.claims import claims_about, misstatement_in
from antibody.evidence.citations.full_cites import rule_on_full_cite
from antibody.evidence.citations.index import Authorities
from antibody.evidence.citations.mentions import Form, Mention, cited_mentions
from antibody.evidence.citations.parties import parties
from antibody.evidence.citations.plain import Plain
from antibody.evidence.citations.references import (
    Antecedents,
    Ruled,
    refer_to,
    rule_on_id,
    rule_on_short_cite,
)
from antibody.evidence.citations.rulings import ACTIONS, Ruling, Status
from antibody.evidence.citations.short_forms import ids, short_names

_SUBJECT_LINE = re.compile(
    r"(?:^|\n)\W{0,6}(?:re|matter|our matter|subject)\W{0,3}:\W{0,4}$", re.IGNORECASE
)
_NAME_TO_CITE = 400  # The most characters between a name and a cite that stands apart from it.


@dataclass(frozen=True)
class Case:
    start: int
    end: int
    text: str
    form: Form
    name: str  # As written, without markup.
    status: Status
    reason: str
    fix: str | None
    authority: Authority | None
    repeats: bool  # It only refers to a fuller mention, and shares its status.
    note: str | None  # What could not be compared.
    claim: str  # What the text says of it, where the list has a holding or misstatements.
    holding_compared: bool = False

    @property
    def action(self) -> Action | None:
        return ACTIONS.get(self.status)


def find_cases(text: str, authorities: Authorities) -> list[Case]:
    authorities.refresh()
    plain = Plain(text)
    ruled = _Reader(plain, authorities).read()
    spans = [_span(each) for each in ruled]
    claims = claims_about(plain.text, spans, [_is_described(each.ruling) for each in ruled])
    return [_case(plain, *each) for each in zip(ruled, spans, claims, strict=True)]


class _Reader:
    """Rules on the fullest mentions first, since the shorter ones lean on them."""

    def __init__(self, plain: Plain, authorities: Authorities) -> None:
        self._plain, self._authorities = plain, authorities
        self._antecedents = Antecedents()
        self._ruled: list[Ruled] = []

    def read(self) -> list[Ruled]:
        cited = cited_mentions(self._plain)
        taken = {at for each in cited if not each.tentative for at in range(each.start, each.end)}
        mentions = sorted([*cited, *short_names(self._plain, taken)], key=lambda each: each.start)
        for position, mention in enumerate(mentions):
            if mention.form == "full":
                self._keep(
                    self._full_cite(
                        mention,
                        mentions[max(0, position - 8) : position],
                        mentions[position + 1 : position + 2],
                    )
                )
        for form in ("name", "short_cite", "short_name"):
            for mention in (each for each in mentions if each.form == form):
                if form == "short_cite":
                    self._keep(rule_on_short_cite(mention, self._antecedents, self._authorities))
                else:
                    self._keep(self._name(mention))
        return self._with_ids()

    def _keep(self, ruled: Ruled | None) -> None:
        if ruled:
            self._ruled.append(ruled)
            if not ruled.repeats:
                self._antecedents.add(ruled)

    def _full_cite(self, mention: Mention, before: list[Mention], after: list[Mention]) -> Ruled:
        ruling = rule_on_full_cite(mention, self._authorities)
        owner = None if mention.names or mention.history else self._owner(mention, before, after)
        if not owner:
            return Ruled(mention, ruling)
        named = replace(
            mention, readings=owner.readings, italic=owner.italic, year=mention.year or owner.year
        )
        joined = rule_on_full_cite(named, self._authorities)
        if joined.status == "found":
            return Ruled(mention, joined)
        if ruling.status == "fabricated" or (
            ruling.authority and self._is_named_before(mention, ruling.authority)
        ):
            return Ruled(mention, ruling)
        if ruling.status == "found" and owner.is_short and joined.status == "mismatch":
            joined = replace(joined, status="doubtful")
        return Ruled(mention, joined)

    def _owner(self, cite: Mention, before: list[Mention], after: list[Mention]) -> Mention | None:
        """The name that a cite belongs to in "In Terry v. Ohio, the Court held so. 392 U.S. 1"."""
        for each in after:
            if each.form == "name" and re.fullmatch(
                r" ?[(:—-] ?", self._plain.text[cite.end : each.start]
            ):
                return each
        nearest = next((each for each in reversed(before) if not each.tentative), None)
        if nearest and not nearest.cites and cite.start - nearest.end <= _NAME_TO_CITE:
            return nearest
        return None

    def _is_named_before(self, cite: Mention, entry: Authority) -> bool:
        words = set(
            re.findall(
                r"\w+", self._plain.text[max(0, cite.start - _NAME_TO_CITE) : cite.start].lower()
            )
        )
        return any(
            word.text in words and word.text in side.heads
            for side in parties(entry.name)
            for word in side.specific
        )

    def _name(self, mention: Mention) -> Ruled | None:
        candidates = self._antecedents.named(mention)
        if candidates and not mention.court and not mention.docket:
            referred = refer_to(candidates, mention, self._authorities)
            if referred.repeats or not mention.year or mention.is_short:
                return referred
        if mention.is_short and not mention.cued:
            return None
        ruling = rule_on_name(mention, self._authorities)
        if ruling.status == "not_in_corpus" and (mention.tentative or self._is_subject(mention)):
            return None
        if (
            mention.tentative
            and mention.is_short
            and ruling.status != "fabricated"
            and not ruling.authority
        ):
            return None
        return Ruled(mention, ruling)

    def _is_subject(self, mention: Mention) -> bool:
        """A memo's "Re:" line names the client's own matter, which is not offered as authority."""
        start, _ = self._plain.span(mention.start, mention.end)
        heading = start < 600 and _SUBJECT_LINE.search(self._plain.original[:start])
        return bool(heading) and (mention.docket or not mention.year)

    def _with_ids(self) -> list[Ruled]:
        pending = [
            *self._ruled,
            *(Ruled(each, Ruling("found", "")) for each in ids(self._plain.text)),
        ]
        ordered: list[Ruled] = []
        for each in sorted(pending, key=lambda each: (_span(each)[0], each.mention.is_short)):
            if each.mention.form == "id":
                if ruled := rule_on_id(each.mention, ordered, self._plain.text, self._authorities):
                    ordered.append(ruled)
            elif (
                each.mention.form != "short_name"
                or not ordered
                or _span(ordered[-1])[1] <= each.mention.start
            ):
                ordered.append(each)
        return ordered


def _span(ruled: Ruled) -> tuple[int, int]:
    """As far as the reading of the name that was chosen."""
    mention = ruled.mention
    for reading in mention.readings:
        if reading.name == ruled.ruling.name:
            ends_with_name = mention.end == mention.readings[0].end
            return reading.start, reading.end if ends_with_name else mention.end
    return mention.start, mention.end


def _is_described(ruling: Ruling) -> bool:
    entry = ruling.authority
    return bool(
        entry and ruling.status in ("found", "doubtful") and (entry.holding or entry.misstatements)
    )


def _case(plain: Plain, ruled: Ruled, span: tuple[int, int], claim: str) -> Case:
    ruling, repeats = ruled.ruling, ruled.repeats
    entry = ruling.authority
    if entry and claim and (wrong := misstatement_in(claim, entry)):
        reason = f'"{wrong}" is a known misstatement of {entry.name}.'
        ruling, repeats = (
            replace(ruling, status="misstated", reason=reason, fix=entry.holding),
            False,
        )
    start, end = plain.span(*span)
    return Case(
        start, end, plain.original[start:end], ruled.mention.form, ruling.name, ruling.status,
        ruling.reason, ruling.fix, entry, repeats, ruling.note, claim,
    )  # fmt: skip
