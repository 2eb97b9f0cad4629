"""What a scan or a health check says about its checkers, from a sweep that it has already made."""

from dataclasses import dataclass

from antibody.calibrate import scores
from antibody.calibrate.advice import Bar
from antibody.calibrate.labels import judged_traces
from antibody.calibrate.measure import Answers, Measurement
from antibody.core.judgments import Judgments
from antibody.engine.results import Sweep
from antibody.stats.intervals import Interval
from antibody.workspace.workspace import Workspace


@dataclass(frozen=True)
class Standing:
    rate: Interval | None  # The corrected failure rate of the swept traces, if labels support one.
    warnings: list[str]


def standings(workspace: Workspace, swept: Sweep, judgments: Judgments) -> dict[str, Standing]:
    """By pattern ref. It runs no checker, and reads only the traces that have a verdict."""
    patterns = [result.pattern for result in swept.results]
    bar = Bar.of(workspace)
    named = {(each.fm, each.fm_uid) for each in judgments.verdicts}
    answered = [each for each in patterns if any(each.is_named_by(*name) for name in named)]
    found = {each.ref: Standing(None, scores.warnings(each, bar)) for each in patterns}
    judged = judged_traces(workspace.traces, judgments, answered) if answered else {}
    for pattern in answered:
        measured = Measurement(pattern, Answers.of(swept, pattern), judgments, judged.values())
        warnings = scores.warnings(pattern, bar, measured)
        found[pattern.ref] = Standing(measured.estimate.rate, warnings)
    return found
