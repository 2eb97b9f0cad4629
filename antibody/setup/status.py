"""Counts for a workspace, and the step that would help most."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

from msgspec import structs

from antibody.checkers.base import Reach
from antibody.checkers.table import checker_type
from antibody.core.pattern import STATUSES, Pattern
from antibody.core.progress import Progress, no_progress
from antibody.index.snapshot import Snapshot, Totals
from antibody.index.store import Index
from antibody.workspace.scans import recent_scans
from antibody.workspace.workspace import Workspace

_MOST_DAMAGED_NAMED = 5


class WorkspaceStatus(Totals, frozen=True, kw_only=True):
    workspace: str
    traces: int  # Each conversation once, however often its log has grown.
    drafts: int  # Stopped by the gate. They were never sent, so they are not among `traces`.
    reviewed_earlier: int  # Only a version that is now superseded has a verdict.
    patterns: dict[str, int]  # By status.
    last_scan: str | None
    problems: list[str]
    warnings: list[str]
    next: str = ""


def status(workspace: Workspace, progress: Progress = no_progress) -> WorkspaceStatus:
    snapshot = Snapshot.take(workspace)
    registry = snapshot.patterns
    with Index(workspace, progress) as index:
        shelf = index.shelf()
    damaged = islice(shelf.damaged.values(), _MOST_DAMAGED_NAMED)
    by_status = Counter(pattern.status for pattern in registry.all)
    found = WorkspaceStatus(
        **structs.asdict(snapshot.totals),
        workspace=str(workspace.root),
        traces=len(shelf.sent),
        drafts=len(shelf.drafts),
        reviewed_earlier=len(snapshot.judged) - len(snapshot.read),
        patterns={name: by_status[name] for name in STATUSES},
        last_scan=next((summary.at for summary in recent_scans(workspace)), None),
        problems=registry.problems,
        warnings=[*registry.warnings, *map(str, snapshot.bad_lines), *damaged],
    )
    return structs.replace(found, next=_next_step(found, registry.active))


def _next_step(found: WorkspaceStatus, active: Sequence[Pattern]) -> str:
    if found.problems:
        return "correct the pattern files named above. `antibody doctor` checks the rest."
    if not found.traces and not found.drafts:
        return "import your agent's logs with `antibody import PATH`."
    if found.undistilled:
        return "turn the flags into checkers with `antibody distill`."
    if not active:
        return "read some conversations and flag the bad ones with `antibody review`."
    if calibrating := [each for each in active if not each.watching]:
        # Review calls no model or service, so it has no hits of theirs until a scan has run.
        remote = any(checker_type(each).reach is Reach.NETWORK for each in calibrating)
        if remote and not found.last_scan:
            return "see what the patterns catch with `antibody scan`."
        return "answer the questions in `antibody review`, then run `antibody calibrate`."
    return "run `antibody scan PATH` on fresh logs, and look for new mistakes in `antibody review`."
