"""Every case that a text mentions, with what the lists say about it."""

from dataclasses import dataclass, replace

from antibody.core.pattern import Action
from antibody.evidence.citations.authority import Authority
from antibody.evidence.citations.claims import Claims
from antibody.evidence.citations.index import Authorities
from antibody.evidence.citations.mentions import Form
from antibody.evidence.citations.misstatements import misstatement_in
from antibody.evidence.citations.plain import Plain
from antibody.evidence.citations.reader import Reader, span_of
from antibody.evidence.citations.rulings import ACTIONS, Status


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

    def misstated(self, reason: str) -> "Case":
        holding = self.authority.holding if self.authority else None
        return replace(self, status="misstated", reason=reason, fix=holding, repeats=False)


def find_cases(text: str, authorities: Authorities) -> list[Case]:
    """In the order of the text."""
    authorities.refresh()
    plain = Plain(text)
    ruled = Reader(plain, authorities).read()
    spans = [span_of(each) for each in ruled]
    claims, cases = Claims(plain.text, spans), []
    for index, each in enumerate(ruled):
        ruling, entry = each.ruling, each.ruling.authority
        described = entry and (entry.holding or entry.misstatements)
        start, end = plain.span(*spans[index])
        case = Case(
            start=start,
            end=end,
            text=text[start:end],
            form=each.mention.form,
            name=ruling.name,
            status=ruling.status,
            reason=ruling.reason,
            fix=ruling.fix,
            authority=entry,
            repeats=each.repeats,
            note=ruling.note,
            claim=claims.about(index)
            if described and ruling.status in ("found", "doubtful")
            else "",
        )
        if entry and case.claim and (wrong := misstatement_in(case.claim, entry)):
            case = case.misstated(f'"{wrong}" is a known misstatement of {entry.name}.')
        cases.append(case)
    return cases
