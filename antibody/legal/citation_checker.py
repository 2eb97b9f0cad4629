"""`type: citation`: a case is fabricated or miscited (block), or on neither list (hold)."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from antibody.checkers.base import CheckerType, Context, Reach, Setting
from antibody.core.errors import FieldError
from antibody.core.outcome import Finding, Outcome, Subject
from antibody.core.pattern import Pattern

if TYPE_CHECKING:
    from antibody.legal.citations.cases import CitedCase
    from antibody.legal.citations.holdings import HoldingJudge
    from antibody.legal.citations.lists import Authorities
    from antibody.legal.courtlistener.lookup import Lookups

_DECISIONS = {"block": "BLOCK", "hold": "HOLD_FOR_REVIEW", None: "APPROVE"}
NEVER_CHECKED = (
    "Not checked: statutes, rules, the record, whether a case supports the claim that it is cited "
    "for, and whether it is still good law."
)
_NO_LIST = "There is no trusted list. Add one: `antibody sources add FILE --as trusted`."


def validate(pattern: Pattern) -> None:
    if (model := pattern.checker.get("model")) is not None:
        from antibody.llm.settings import name_problem

        if problem := name_problem(model):
            raise FieldError("checker.model", problem)


def build(pattern: Pattern, context: Context) -> "CitationChecker":
    authorities = context.shared(shared_authorities)
    from antibody.legal.courtlistener.lookup import shared_lookups

    lookups = context.shared(shared_lookups)
    if model := pattern.checker.get("model"):
        from antibody.legal.citations.holdings import HoldingJudge

        return CitationChecker(authorities, HoldingJudge(model, context), lookups)
    return CitationChecker(authorities, None, lookups)


def shared_authorities(context: Context) -> "Authorities":
    """For `context.shared`."""
    from antibody.legal.citations.lists import Authorities

    return Authorities(context.workspace)


@dataclass(frozen=True)
class CitationChecker:
    authorities: "Authorities"
    judge: "HoldingJudge | None"
    lookups: "Lookups | None"

    @property
    def reach(self) -> Reach:
        return Reach.NETWORK if self.judge or self.lookups else Reach.WORKSPACE

    def check(self, subject: Subject, deadline: float | None = None) -> Outcome:
        from antibody.legal.citations.cases import find_cases
        from antibody.legal.courtlistener.lookup import Errand

        errand = Errand.until(deadline)
        find = partial(self.lookups.cases, errand=errand) if self.lookups else find_cases
        located = [
            (line, case)
            for line, message in subject.messages()
            if message.role == "assistant"
            for case in find(_readable(message.content, message.is_tool_call), self.authorities)
        ]
        cases, failure = [case for _, case in located], None
        if self.judge:
            cases, failure = self.judge.compare(cases, deadline)
        located = [(line, case) for (line, _), case in zip(located, cases, strict=True)]
        findings = [
            _finding(subject, line, case)
            for line, case in located
            if case.action and not case.repeats
        ]
        if not subject.every_finding:
            findings = sorted(findings, key=lambda each: each.action != "block")[:1]
        groups = _groups(located)
        details = {
            "cases": [
                _shown(subject, line, case, groups[line, case.group]) for line, case in located
            ],
            "notes": self._notes(cases),
        }
        return Outcome(tuple(findings), failure or errand.unchecked, details)

    def _notes(self, cases: list["CitedCase"]) -> list[str]:
        notes = [case.note for case in cases if case.note and not case.action]
        passed = [case for case in cases if case.status == "found"]
        compared = {case.authority for case in cases if case.holding_compared}
        described = {
            case.name: bool(case.authority and case.authority.holding)
            for case in passed
            if not case.repeats and case.authority not in compared
        }
        for has_holding in (False, True):
            if names := [
                name or "a bare cite" for name, has in described.items() if has == has_holding
            ]:
                notes.append(
                    f"Holding not compared for {'; '.join(names)}: {self._why(has_holding)}."
                )
        if (
            any(case.status == "not_in_corpus" for case in cases)
            and not self.lookups
            and self.authorities.is_empty()
        ):
            notes.append(_NO_LIST)
        if any(case.status != "own_matter" for case in cases):
            notes.append(NEVER_CHECKED)
        return list(dict.fromkeys(notes))

    def _why(self, has_holding: bool) -> str:
        if not has_holding:
            return "the list gives none"
        return (
            "the model was not asked, or gave no answer"
            if self.judge
            else "the checker names no model"
        )


def _readable(content: str, is_tool_call: bool) -> str:
    """A memo can be a tool's argument. Its JSON escapes are undone, keeping every offset."""
    if not is_tool_call:
        return content
    filler = "\u200b"  # Read as nothing.
    for escape, meaning in (
        ("\\\\", "\\"),
        ("\\n", "\n"),
        ("\\t", " "),
        ("\\r", filler),
        ('\\"', '"'),
    ):
        content = content.replace(escape, meaning + filler)
    return content


def _written(subject: Subject, line: int, case: "CitedCase") -> str:
    return subject.trace.messages[line - 1].content[case.start : case.end]


def _finding(subject: Subject, line: int, case: "CitedCase") -> Finding:
    evidence: dict[str, Any] = {"status": case.status}
    if case.authority:
        evidence["entry"] = case.authority.fields()
    if case.status == "misstated":
        evidence["claim"] = case.claim
    quote = _written(subject, line, case)
    # "Id. at 5" means nothing without the case that it stands for.
    meant = case.authority.citation if case.authority and case.form != "full" else ""
    about = f"{case.status} {case.written} {meant} {evidence.get('claim', '')}"
    return Finding(
        line,
        case.start,
        case.end,
        quote,
        case.reason,
        case.action or "hold",
        case.fix,
        evidence,
        about,
    )


def _groups(located: list[tuple[int, "CitedCase"]]) -> dict[tuple[int, int], int]:
    """A number for each authority, which is the same in every message that cites it alike."""
    numbers: dict[object, int] = {}
    groups: dict[tuple[int, int], int] = {}
    for line, case in located:
        if (line, case.group) not in groups:
            identity = case.authority or (case.name, case.cites)
            groups[line, case.group] = numbers.setdefault(identity, len(numbers))
    return groups


def _shown(subject: Subject, line: int, case: "CitedCase", group: int) -> dict[str, Any]:
    return {
        "line": line,
        "start": case.start,
        "end": case.end,
        "text": _written(subject, line, case),
        "form": case.form,
        "status": case.status,
        "decision": _DECISIONS[case.action],
        "reason": case.reason,
        "fix": case.fix,
        "authority": case.authority.citation if case.authority else None,
        "holding_compared": case.holding_compared,
        "name": case.name,
        "written": case.written,
        "group": group,
        "parts": case.parts,
        "url": case.authority.url if case.authority else None,
    }


TYPE = CheckerType(
    summary="Cited cases, against your trusted and fabricated lists.",
    settings=(Setting("model", "A model that also compares what each case is said to hold."),),
    validate=validate,
    build=build,
    describe=lambda pattern: "A cited case is fabricated, miscited, or on neither list.",
    reach=Reach.NETWORK,
    extras=("legal",),
    gate_keys="antibody.legal.authorities:gate_keys",
)
