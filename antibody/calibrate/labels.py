"""Which traces have a label for a pattern, and which of those labels an estimate may use."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from antibody.core.errors import AntibodyError
from antibody.core.judgments import Judgments, Ruling
from antibody.core.outcome import Outcome
from antibody.core.pattern import Pattern
from antibody.core.trace import Trace, TraceRef
from antibody.core.verdict import Label
from antibody.workspace.traces import TraceStore

# Random draws, where both answers name the pattern. In every other view only a flag does: a trace
# without the mistake is marked fine overall, so counting those verdicts would count one side only.
FAIR_VIA = frozenset({None, "question", "spot-check"})

Use = Literal["fair", "example", "picked", "earlier_checker", "overall", "draft", "disputed"]


@dataclass(frozen=True)
class Labelled:
    trace: TraceRef
    outcome: Outcome
    label: Label | None  # None when reviewers disagree.
    use: Use  # Anything but "fair" is a reason to leave it out of the estimate.
    ruling: Ruling


def judged_traces(
    store: TraceStore, judgments: Judgments, patterns: Iterable[Pattern]
) -> dict[str, TraceRef]:
    """The current version of every stored trace that has a verdict or is an example."""
    named = {(each.trace, each.key) for each in judgments.verdicts}
    named |= {(example, None) for pattern in patterns for example in pattern.example_ids}
    found = (current_version(store, identifier, key) for identifier, key in named)
    return dict(sorted((trace.id, trace.ref) for trace in found if trace))


def current_version(store: TraceStore, identifier: str, key: str | None = None) -> Trace | None:
    """None when the trace is not on this machine, or cannot be read."""
    visited: set[str] = set()
    following = store.locate(identifier, key)
    with suppress(AntibodyError):
        while following and following not in visited:
            visited.add(following)
            trace = store.get(following)
            if not store.is_superseded(trace):
                return trace
            following = trace.superseded_by
    return None


def labelled(
    pattern: Pattern,
    judgments: Judgments,
    traces: Iterable[TraceRef],
    outcome_of: Callable[[str], Outcome | None],
) -> list[Labelled]:
    """Each trace once. One that the checker has no answer for is neither a hit nor a pass."""
    found = []
    for trace in traces:
        outcome = outcome_of(trace.id)
        if outcome is None or not (outcome.hit or outcome.passed):
            continue
        line = outcome.findings[0].line if outcome.hit else None
        label = judgments.label(trace, pattern, line)
        ruling = judgments.ruling(trace, pattern, line)
        if label or ruling:
            use = _use(pattern, trace, ruling, judgments.is_example(trace, pattern, line))
            found.append(Labelled(trace, outcome, label, use, ruling))
    return found


def _use(pattern: Pattern, trace: TraceRef, ruling: Ruling, is_example: bool) -> Use:
    if ruling.disputed:
        return "disputed"
    if trace.draft:
        return "draft"
    if is_example:
        return "example"
    if not ruling:
        return "overall"
    drawn = [each for each in ruling.latest if each.via in FAIR_VIA]
    if any(each.checker in (None, pattern.checker_hash) for each in drawn):
        return "fair"
    return "earlier_checker" if drawn else "picked"
