"""From what the engine found to a report: each hit's state, and whether it gates."""

from collections import defaultdict
from collections.abc import Sequence

from antibody.checkers.table import checker_type, reads_replies
from antibody.core.clock import unique_timestamp
from antibody.core.intake import replies_were_lost
from antibody.core.judgments import Judgments
from antibody.core.outcome import Obstacle, Unchecked
from antibody.core.pattern import Pattern
from antibody.core.spending import Spending, Usage
from antibody.core.text import counted, listed
from antibody.engine.results import PatternResult, Sweep
from antibody.scan.report import Cost, Gap, HitReport, PatternReport, ScanReport

TRACES_NAMED = 20


def build_report(
    found: Sweep,
    judgments: Judgments,
    spending: Spending,
    *,
    known_gates: bool,
    problems: Sequence[str] = (),
    warnings: Sequence[str] = (),
) -> ScanReport:
    """`known_gates` is for fresh output, where a known mistake is the mistake coming back."""
    ran: list[PatternReport] = []
    skipped: list[PatternReport] = []
    for result in found.results:
        report = _pattern_report(result, found, judgments, known_gates)
        (skipped if _checked_nothing(report, len(found.ids)) else ran).append(report)
    calibrating = (hit for each in ran if each.status == "calibrating" for hit in each.hits)
    return ScanReport(
        at=unique_timestamp(),
        traces=len(found.ids),
        results=ran,
        skipped=[each.id for each in skipped],
        skipped_results=skipped,
        usage=cost_of(spending.usage),
        suggested=sum(hit.state == "new" for hit in calibrating),
        problems=[*problems, *found.damaged.values(), *doubts(found, judgments)],
        warnings=[*warnings, *filter(None, map(_hit_warning, found.results)), *_idle(ran, found)],
        notices=list(spending.notices),
    ).settle()


def stopped_report(problem: str) -> ScanReport:
    """For a run that an error ended before it had any result."""
    return ScanReport(
        at=unique_timestamp(),
        traces=0,
        results=[],
        skipped=[],
        skipped_results=[],
        usage=Cost(),
        suggested=0,
        problems=[problem],
        warnings=[],
    )


def cost_of(usage: Usage) -> Cost:
    usd = None if usage.unpriced_calls else round(usage.usd, 6)
    return Cost(usage.calls, usd, usage.cache_hits, usage.input_tokens, usage.output_tokens)


def _pattern_report(
    result: PatternResult, found: Sweep, judgments: Judgments, known_gates: bool
) -> PatternReport:
    pattern = result.pattern
    gating_states = ("new", "known") if known_gates else ("new",)
    hits = [
        HitReport(
            trace=hit.trace.id,
            line=finding.line,
            start=finding.start,
            end=finding.end,
            quote=finding.quote,
            reason=finding.reason,
            state=(state := judgments.recorded_state(hit.trace, pattern, finding.line)),
            gates=pattern.watching and state in gating_states and not hit.trace.draft,
            draft=hit.trace.draft,
            source=hit.trace.source,
            fix=finding.fix,
        )
        for hit in result.hits.values()
        for finding in hit.findings
    ]
    by_cause: dict[Unchecked, list[str]] = defaultdict(list)
    for identifier, gap in result.unchecked.items():
        by_cause[gap].append(identifier)
    return PatternReport(
        id=pattern.id,
        uid=pattern.uid,
        name=pattern.name,
        status=pattern.status,
        checker=pattern.checker_type,
        explains_hits=checker_type(pattern).explains_hits,
        uses_prompt=checker_type(pattern).uses_prompt,
        checker_hash=pattern.checker_hash,
        description=pattern.summary,
        path=str(pattern.path or ""),
        hits=hits,
        errors=len(result.unchecked),
        outside=len(result.outside),
        unchecked=[
            Gap(gap.cause, gap.obstacle, len(ids), ids[:TRACES_NAMED])
            for gap, ids in sorted(by_cause.items(), key=lambda item: -len(item[1]))
        ],
        incomplete=pattern.watching and not found.drafts.issuperset(result.unchecked),
    )


def doubts(found: Sweep, judgments: Judgments) -> list[str]:
    """A hit that a verdict excuses is not excused while the line after it may say otherwise."""
    excused = {
        hit.trace.id
        for result in found.results
        for hit in (result.hits.values() if result.pattern.watching else ())
        if judgments.in_doubt(hit.trace) and not hit.trace.draft
        if judgments.recorded_state(hit.trace, result.pattern, hit.finding.line) != "new"
    }
    if not excused:
        return []
    return [
        f"A line in verdicts/ cannot be read, and may change what was decided about "
        f"{counted(len(excused), 'trace')} with a hit, such as {min(excused)}. Correct the line, "
        "or remove it with `antibody doctor --fix` and give that verdict again."
    ]


def without_replies(patterns: Sequence[Pattern], unanswered: int, traces: int) -> list[str]:
    """The problem, for these patterns, with traces of which hardly any has a reply."""
    readers = [p.id for p in patterns if p.watching and reads_replies(p)]
    if not readers or not replies_were_lost(unanswered, traces):
        return []
    few, left = ("None", "nothing") if unanswered == traces else ("Hardly any", "little")
    return [
        f"{few} of these traces has a reply, so {listed(readers[:3])} had {left} to check. "
        "See what is read from your logs with `antibody import PATH --dry-run`."
    ]


def _idle(reports: Sequence[PatternReport], found: Sweep) -> list[str]:
    return [
        f"{each.id} checked nothing: its applies_to fits none of these conversations."
        for each in reports
        if each.status == "watching" and 0 < each.outside == len(found.ids)
    ]


def _checked_nothing(report: PatternReport, traces: int) -> bool:
    without_model = sum(gap.count for gap in report.unchecked if gap.obstacle is Obstacle.NO_MODEL)
    return not report.hits and 0 < traces - report.outside == without_model


def _hit_warning(result: PatternResult) -> str | None:
    findings = (hit.finding for hit in result.hits.values())
    return checker_type(result.pattern).hit_warning(result.pattern, findings)
