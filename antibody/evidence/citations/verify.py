"""One typed citation, answered from this workspace's lists and corpus."""

from dataclasses import dataclass
from typing import Any, Literal

import msgspec

from antibody.core.text import one_line
from antibody.evidence.citations.authority import Authority
from antibody.evidence.citations.cases import Case, find_cases
from antibody.evidence.citations.index import Authorities

Answer = Literal["found", "mismatch", "fabricated", "not_in_corpus"]

_WORST_FIRST: tuple[Answer, ...] = ("fabricated", "mismatch", "not_in_corpus", "found")


@dataclass(frozen=True)
class Verification:
    citation: str
    status: Answer
    reason: str
    fix: str | None = None
    authority: Authority | None = None

    @property
    def receipt(self) -> dict[str, Any] | None:
        if not self.authority:
            return None
        fields = msgspec.structs.asdict(self.authority)
        return {"id": fields.pop("document"), **fields}


def verify_citations(text: str, authorities: Authorities) -> list[Verification]:
    """One for each case in the text, and never none."""
    typed = " ".join(text.split())
    cased = (
        typed.title().replace(" V. ", " v. ").replace(" V ", " v. ") if typed.islower() else typed
    )
    cases = [each for each in find_cases(cased, authorities) if not each.repeats]
    if not cases and len(typed) < 200:
        # In prose these words might be anything. Here they were offered as a case.
        cases = find_cases(f"See *{cased.strip('*_')}*", authorities)
    return [_verification(each) for each in cases] or [
        Verification(typed, "not_in_corpus", _not_in_corpus(typed))
    ]


def verify_citation(text: str, authorities: Authorities) -> Verification:
    """The worst answer among the cases in the text."""
    answers = verify_citations(text, authorities)
    return min(answers, key=lambda each: _WORST_FIRST.index(each.status))


def _verification(case: Case) -> Verification:
    match case.status:
        case "found" | "fabricated" | "mismatch":
            reason = (
                f"{case.reason} {case.note}" if case.note and case.form == "full" else case.reason
            )
            return Verification(case.text, case.status, reason, case.fix, case.authority)
        case "not_in_corpus":
            remark = case.reason.partition("that it exists.")[2]
            return Verification(case.text, "not_in_corpus", _not_in_corpus(case.text) + remark)
    status: Answer = "mismatch" if case.authority else "not_in_corpus"
    fix = case.fix or (case.authority.citation if case.authority else None)
    return Verification(case.text, status, case.reason, fix, case.authority)


def _not_in_corpus(citation: str) -> str:
    return (
        f'"{one_line(citation)}" is not in this collection. '
        "That does not show whether the case exists."
    )
