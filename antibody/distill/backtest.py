"""Try checkers on the whole store, with the engine that will run them later."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from antibody.core.errors import AntibodyError
from antibody.core.judgments import Judgments
from antibody.core.outcome import PASSED, Subject
from antibody.core.pattern import Pattern
from antibody.core.progress import Progress, no_progress
from antibody.core.spending import CallMode, Spending
from antibody.core.trace import Trace, TraceRef
from antibody.core.verdict import Label
from antibody.distill.results import Backtest, Sample
from antibody.engine.engine import Engine
from antibody.engine.results import Hit, PatternResult, Sweep
from antibody.engine.sweep import sweep, sweep_fresh
from antibody.workspace.workspace import Workspace

_SAMPLES = 3
_CONTEXT = 50


def backtests(
    workspace: Workspace, patterns: Sequence[Pattern], progress: Progress = no_progress
) -> list[Backtest]:
    """For any patterns, saved or not. It never calls a model or a service."""
    if not patterns:
        return []
    found = sweep(workspace, patterns, spending=Spending(CallMode.CACHED), progress=progress)
    judgments = workspace.verdicts.judgments()
    return [_summary(workspace, judgments, found, result) for result in found.results]


def results_on(
    workspace: Workspace, patterns: Sequence[Pattern], traces: Sequence[Trace]
) -> list[PatternResult]:
    """What each pattern finds in a few traces, without calling a model or a service."""
    return sweep_fresh(workspace, patterns, traces, spending=Spending(CallMode.CACHED)).results


def lines_hit(
    workspace: Workspace, pattern: Pattern, traces: Sequence[Trace]
) -> dict[str, list[int]]:
    """By trace id, every message that the pattern hits, and not just the first."""
    subjects = (Subject(trace, every_finding=True) for trace in traces)
    with Engine(workspace, [pattern], Spending(CallMode.CACHED)) as engine:
        return {
            subject.trace.id: sorted({each.line for each in notable.get(0, PASSED).findings})
            for subject, notable in engine.run(subjects)
        }


def candidate(checker: Mapping[str, Any]) -> Pattern:
    """A checker to try, before it has a name."""
    return Pattern(id="FM-0", name="candidate", checker=checker)


def _summary(
    workspace: Workspace, judgments: Judgments, found: Sweep, result: PatternResult
) -> Backtest:
    pattern, current = result.pattern, set(found.ids)
    labels = _labels(workspace, judgments, pattern)
    # The sweep leaves out a log that has grown since it was judged.
    grown = [workspace.traces.get(each) for each in labels if each not in current]
    hits = result.hits | (results_on(workspace, [pattern], grown)[0].hits if grown else {})
    flags = [each for each, label in labels.items() if label == "bad"]
    fine = [each for each, label in labels.items() if label == "ok"]
    new = [
        hit
        for identifier, hit in hits.items()
        if identifier not in labels and not judgments.label(hit.trace, pattern, hit.finding.line)
    ]
    shown = [*_varied(new), *(hits[each] for each in (*fine, *flags) if each in hits)]
    return Backtest(
        flags=len(flags),
        flags_caught=len(hits.keys() & flags),
        fine=len(fine),
        fine_hit=len(hits.keys() & fine),
        others=len(current - labels.keys()),
        new_matches=len(new),
        unchecked=len(result.unchecked.keys() - hits.keys()),
        samples=tuple(_sample(workspace, hit) for hit in shown[:_SAMPLES]),
    )


def _labels(workspace: Workspace, judgments: Judgments, pattern: Pattern) -> dict[str, Label]:
    keys = dict.fromkeys(sorted(pattern.example_ids), "")
    keys.update((each.trace, each.key or "") for each in judgments.verdicts)
    labels: dict[str, Label] = {}
    for identifier, key in keys.items():
        stored = workspace.traces.locate(identifier, key)
        if stored and (label := judgments.label(TraceRef(stored, key), pattern)):
            labels[stored] = label
    return labels


def _varied(hits: Sequence[Hit]) -> list[Hit]:
    """One hit of each wording first, so that the samples show different parts of a rule."""
    first: dict[str, Hit] = {}
    for hit in hits:
        first.setdefault(hit.finding.quote.lower().strip(), hit)
    return list({hit.trace.id: hit for hit in (*first.values(), *hits[:_SAMPLES])}.values())


def _sample(workspace: Workspace, hit: Hit) -> Sample:
    found = hit.finding
    sample = Sample(hit.trace.id, found.line, found.start, found.end, found.quote)
    with suppress(AntibodyError):
        text = workspace.traces.get(hit.trace.id).messages[found.line - 1].content
        before = text[max(found.start - _CONTEXT, 0) : found.start]
        return replace(sample, before=before, after=text[found.end : found.end + _CONTEXT])
    return sample
