"""Flags that belong to a pattern that is already there."""

from collections.abc import Sequence

from antibody.core.pattern import Example, Pattern
from antibody.distill.backtest import results_on
from antibody.distill.evidence import Evidence
from antibody.distill.grouping import described_by, related
from antibody.distill.proposals import Flag
from antibody.distill.results import Joined
from antibody.engine.results import Hit


def homes(evidence: Evidence, flags: Sequence[Flag]) -> dict[str, Pattern]:
    """By trace id: the pattern that catches a flag, or whose examples have the same note."""
    patterns = evidence.material.patterns
    results = results_on(evidence.workspace, patterns, [flag.trace for flag in flags])
    found = {}
    for flag in flags:
        scores = [
            (_covers(result.hits.get(flag.trace.id), flag), described_by(flag, result.pattern))
            if may_join(evidence, flag, result.pattern)
            else (False, False)
            for result in results
        ]
        if any(best := max(scores, default=(False, False))):
            found[flag.trace.id] = patterns[scores.index(best)]
    return found


def new_home(evidence: Evidence, flags: Sequence[Flag], drafted: Sequence[Pattern]) -> int | None:
    """Which rule of this same run catches all these flags, and was noted in related words."""
    for index, pattern in enumerate(drafted):
        if pattern.checker_type == "rule" and all(related(flag, pattern) for flag in flags):
            [result] = results_on(evidence.workspace, [pattern], [flag.trace for flag in flags])
            if all(_covers(result.hits.get(flag.trace.id), flag) for flag in flags):
                return index
    return None


def may_join(evidence: Evidence, flag: Flag, pattern: Pattern) -> bool:
    """Not if someone has said that this pattern does not apply to the trace."""
    return not evidence.judgments.ruling(flag.trace.ref, pattern)


def join(evidence: Evidence, pattern: Pattern, flags: Sequence[Flag], dry_run: bool) -> Joined:
    [result] = results_on(evidence.workspace, [pattern], [flag.trace for flag in flags])
    missed = len(flags) - len(result.hits.keys() | result.unchecked.keys())
    examples = tuple(Example(flag.trace.id, flag.note) for flag in flags)
    if not dry_run:
        pattern = evidence.workspace.registry.update(pattern, add_examples=examples)
    return Joined(pattern, examples, missed)


def _covers(hit: Hit | None, flag: Flag) -> bool:
    # A selection in another message is about another mistake in the same conversation.
    lines = {span.line for span, _ in flag.selections}
    return hit is not None and (not lines or hit.finding.line in lines)
