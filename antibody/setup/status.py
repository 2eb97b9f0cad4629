"""Counts for a workspace, and the step that would help most."""

from collections import Counter

from msgspec import Struct

from antibody.core.judgments import Judgments
from antibody.core.pattern import STATUSES, Pattern
from antibody.core.trace import TraceRef
from antibody.engine.patterns import load_patterns
from antibody.workspace.scans import recent_scans
from antibody.workspace.workspace import Workspace


class Status(Struct, kw_only=True):
    workspace: str
    traces: int
    reviewed: int  # Traces with a verdict of any kind, on this machine or not.
    flagged: int
    fine: int
    disputed: int
    undistilled: int  # Flagged, and not yet an example of any pattern.
    patterns: dict[str, int]  # By status.
    last_scan: str | None
    problems: list[str]
    warnings: list[str]
    next: str = ""


def status(workspace: Workspace) -> Status:
    registry = load_patterns(workspace)
    verdicts = workspace.verdicts.load()
    judgments = Judgments(verdicts.records)
    judged = _judged(judgments)
    overall = [judgments.overall(trace) for trace in judged]
    undistilled = [
        trace
        for trace, ruling in zip(judged, overall, strict=True)
        if ruling.label == "bad"
        and workspace.traces.locate(trace.id, trace.key)
        and not any(judgments.label(trace, pattern) == "bad" for pattern in registry.all)
    ]
    by_status = Counter(pattern.status for pattern in registry.all)
    found = Status(
        workspace=str(workspace.root),
        traces=len(workspace.traces.ids()),
        reviewed=len(judged),
        flagged=sum(ruling.label == "bad" for ruling in overall),
        fine=sum(ruling.label == "ok" for ruling in overall),
        disputed=sum(_is_disputed(judgments, trace, registry.all) for trace in judged),
        undistilled=len(undistilled),
        patterns={name: by_status[name] for name in STATUSES},
        last_scan=next((summary.at for summary in recent_scans(workspace)), None),
        problems=registry.problems,
        warnings=[*registry.warnings, *map(str, verdicts.bad_lines)],
    )
    found.next = _next_step(found)
    return found


def _judged(judgments: Judgments) -> list[TraceRef]:
    """Each trace once, even if teammates know it under different ids."""
    keys = {each.trace: each.key for each in judgments.verdicts if each.key}
    refs = (TraceRef(each.trace, keys.get(each.trace, "")) for each in judgments.verdicts)
    return list({ref.key or ref.id: ref for ref in refs}.values())


def _is_disputed(judgments: Judgments, trace: TraceRef, patterns: list[Pattern]) -> bool:
    if len(judgments.on(trace)) < 2:
        return False
    rulings = (judgments.ruling(trace, pattern) for pattern in patterns)
    return judgments.overall(trace).disputed or any(ruling.disputed for ruling in rulings)


def _next_step(found: Status) -> str:
    if found.problems:
        return "correct the pattern files named above. `antibody doctor` checks the rest."
    if not found.traces:
        return "import your agent's logs with `antibody import PATH`."
    if found.undistilled:
        return "turn the flags into checkers with `antibody distill`."
    if not found.patterns["calibrating"] and not found.patterns["watching"]:
        return "read some conversations and flag the bad ones with `antibody review`."
    if not found.last_scan:
        return "see what the patterns catch with `antibody scan`."
    if found.patterns["calibrating"]:
        return "answer the questions in `antibody review`, then run `antibody calibrate`."
    return "run `antibody scan PATH` on fresh logs, and look for new mistakes in `antibody review`."
