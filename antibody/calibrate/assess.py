"""Everything that there is to say about one measured pattern."""

from collections.abc import Iterable

from antibody.calibrate import advice, scores
from antibody.calibrate.measure import Measurement
from antibody.calibrate.report import Agreement, Mistake, Report
from antibody.core.errors import AntibodyError
from antibody.core.judgments import Judgments, Ruling
from antibody.core.outcome import Finding
from antibody.core.trace import Trace
from antibody.core.verdict import Span
from antibody.index.flags import Dispute
from antibody.index.labels import Labelled
from antibody.stats.agreement import fleiss_kappa
from antibody.stats.intervals import FEWEST_LABELS
from antibody.workspace.workspace import Workspace

_QUOTE_LENGTH = 200


def assess(workspace: Workspace, measured: Measurement, judgments: Judgments) -> Report:
    pattern, answers, bar = measured.pattern, measured.answers, advice.Bar.of(workspace)
    return Report(
        ref=pattern.ref,
        id=pattern.id,
        name=pattern.name,
        status=pattern.status,
        checked=answers.hits + answers.passes,
        hits=answers.hits,
        unchecked=answers.unchecked,
        unchecked_cause=answers.unchecked_cause,
        counts=measured.counts,
        every_hit_labelled=measured.every_hit_labelled,
        hit_labels=measured.hits.labels,
        pass_labels=measured.passes.labels,
        left_out=measured.left_out,
        estimate=measured.estimate,
        summary=advice.summary(measured),
        needs=advice.needs(measured, bar),
        refine=bool(advice.why_refine(measured, bar)),
        suggestion=advice.suggestion(measured, bar),
        warnings=(*scores.warnings(pattern, bar, measured), *advice.flattery(measured, bar)),
        false_alarms=tuple(
            Mistake(each.trace.id, _note(each, judgments), each.outcome.findings[0])
            for each in measured.labelled
            if each.outcome.hit and each.label == "ok"
        ),
        misses=tuple(
            _miss(workspace, each, judgments)
            for each in measured.labelled
            if each.outcome.passed and each.label == "bad"
        ),
        disputes=tuple(
            Dispute(each.trace.id, pattern.id, each.ruling.latest)
            for each in measured.labelled
            if each.ruling.disputed
        ),
        reviewers=agreement(each.ruling for each in measured.labelled),
    )


def agreement(rulings: Iterable[Ruling]) -> Agreement:
    shared = [ruling for ruling in rulings if len(ruling.latest) > 1]
    kappa = fleiss_kappa([[each.verdict for each in ruling.latest] for ruling in shared])
    agreed = sum(not ruling.disputed for ruling in shared)
    if kappa is None or len(shared) < FEWEST_LABELS:
        return Agreement(len(shared), agreed)
    return Agreement(len(shared), agreed, round(kappa, 4))


def flagged_text(trace: Trace, span: Span | None) -> Finding:
    """The span that a reviewer selected; else the start of the last reply."""
    if span is None or span.line > len(trace.messages):
        replies = (n for n, each in enumerate(trace.messages, 1) if each.role == "assistant")
        span = Span(max(replies, default=len(trace.messages)), 0, _QUOTE_LENGTH)
    quote = trace.messages[span.line - 1].content[span.start : span.end]
    return Finding(span.line, span.start, span.start + len(quote), quote, "")


def _note(case: Labelled, judgments: Judgments) -> str:
    verdicts = (*case.ruling.latest, *reversed(judgments.on(case.trace)))
    return next((each.note for each in verdicts if each.note and each.verdict == case.label), "")


def _miss(workspace: Workspace, case: Labelled, judgments: Judgments) -> Mistake:
    flags = (*case.ruling.flags, *judgments.overall(case.trace).flags)
    span = next((each.span for each in flags if each.span), None)
    try:
        finding = flagged_text(workspace.traces.get(case.trace.id), span)
    except AntibodyError:  # Removed since it was checked.
        finding = None
    return Mistake(case.trace.id, _note(case, judgments), finding)
