"""From each pattern's outcome to one decision. Nothing here does I/O."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pkgutil import resolve_name
from typing import Any

from msgspec import structs

from antibody.checkers.table import checker_type
from antibody.core.judgments import Judgments
from antibody.core.outcome import Finding, Obstacle, Outcome
from antibody.core.pattern import Pattern
from antibody.core.text import one_line
from antibody.core.trace import Trace
from antibody.gate.decision import Check, Decision, GateFinding, GateResult, Release, worst
from antibody.gate.releases import finding_id

_IN_DOUBT = "A line in verdicts/ cannot be read, so no dismissal counts. See `antibody doctor`."


def weigh(
    trace: Trace,
    outcomes: Sequence[tuple[Pattern, Outcome]],
    judgments: Callable[[], Judgments],
    releases: Callable[[], Mapping[str, Release]],
) -> GateResult:
    """The last two are called only if there is something for a person to have dismissed."""
    findings: list[GateFinding] = []
    advice: list[GateFinding] = []
    dismissed: list[GateFinding] = []
    checks = []
    for pattern, outcome in outcomes:
        checks.append(_check(pattern, outcome))
        if outcome.passed:
            continue
        # The ruling is on these exact words, so it also stands in for a check that had no answer.
        if judgments().state(trace.ref, pattern, len(trace.messages)) == "dismissed":
            dismissed += _findings(trace, pattern, outcome)
            continue
        for each in _findings(trace, pattern, outcome):
            if each.decision is not Decision.BLOCK and (release := releases().get(each.id or "")):
                dismissed.append(structs.replace(each, release=release))
            else:
                (findings if pattern.watching else advice).append(each)
    doubted = [_IN_DOUBT] if findings and judgments().in_doubt(trace.ref) else []
    findings.sort(key=lambda each: each.decision, reverse=True)
    outages = dict.fromkeys(each.reason for each in findings if each.kind == "outage")
    details: list[dict[str, Any]] = [each.details for each in checks if each.details]
    result = GateResult(
        decision=worst(each.decision for each in findings),
        fever=bool(outages),
        cause=" ".join(outages) or None,
        findings=tuple(findings),
        advice=tuple(advice),
        dismissed=tuple(dismissed),
        score=min(
            (each["score"] for each in details if each.get("score") is not None), default=None
        ),
        notes=(*dict.fromkeys(n for each in details for n in each.get("notes", ())), *doubted),
        trace=trace.id,
        checks=tuple(checks),
    )
    one_of_each = {pattern.checker_type: pattern for pattern, _ in outcomes}.values()
    adders = dict.fromkeys(checker_type(pattern).gate_keys for pattern in one_of_each)
    added = [resolve_name(each)(trace, result) for each in adders if each]
    return structs.replace(result, extras={key: each[key] for each in added for key in each})


def _findings(trace: Trace, pattern: Pattern, outcome: Outcome) -> Iterator[GateFinding]:
    described = one_line(pattern.summary, 300)
    for each in outcome.findings:
        if not checker_type(pattern).explains_hits:
            each = _in_words(pattern, each, described)
        blocks = pattern.action == each.action == "block"
        yield GateFinding(
            pattern=pattern.id,
            name=pattern.name,
            uid=pattern.uid,
            decision=Decision.BLOCK if blocks else Decision.HOLD_FOR_REVIEW,
            kind="hit",
            quote=each.quote,
            reason=each.reason,
            fix=each.fix,
            trace=trace.id,
            line=each.line,
            start=each.start,
            end=each.end,
            evidence=each.evidence,
            description=described if described not in ("", each.reason) else None,
            id=finding_id(pattern, each, trace),
        )
    if gap := outcome.unchecked:
        yield GateFinding(
            pattern=pattern.id,
            name=pattern.name,
            uid=pattern.uid,
            kind="outage" if gap.obstacle is Obstacle.OUTAGE else "unchecked",
            reason=gap.cause,
            trace=trace.id,
        )


def _in_words(pattern: Pattern, finding: Finding, described: str) -> Finding:
    """A regex tells a draft's author nothing. The pattern's description says what is wrong."""
    evidence = {"regex": pattern.checker.get("pattern")}
    return structs.replace(
        finding, reason=described or one_line(finding.reason, 300), evidence=evidence
    )


def _check(pattern: Pattern, outcome: Outcome) -> Check:
    return Check(
        pattern=pattern.id,
        name=pattern.name,
        uid=pattern.uid,
        status=pattern.status,
        action=pattern.action,
        type=pattern.checker_type,
        version=pattern.checker_hash,
        result="hit" if outcome.hit else "pass" if outcome.passed else "unchecked",
        details=outcome.details,
        applies=outcome.applies,
    )
