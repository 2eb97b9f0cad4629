"""Whether each pattern is commoner after a change. Encoded as it is, it is `compare --json`."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
from msgspec import Struct, structs

from antibody.analysis.runs import (
    CheckedRuns,
    Count,
    Excerpt,
    Gatherer,
    LogSettings,
    Marks,
    Mask,
    RunGroups,
    RunsRequest,
    how_many,
    registry_remarks,
)
from antibody.analysis.segments import in_order
from antibody.core.clock import unique_timestamp
from antibody.core.errors import AntibodyError
from antibody.core.intake import Intake
from antibody.core.pattern import Status
from antibody.core.progress import Progress, no_progress
from antibody.core.spending import CallMode, Spending
from antibody.core.text import counted
from antibody.index.meta import Where
from antibody.index.selection import Selection
from antibody.index.snapshot import Snapshot
from antibody.scan.redaction import place_only, redacted_gaps
from antibody.scan.report import CAME_BACK, CLEAN, COULD_NOT_CHECK, Cost, Gap
from antibody.scan.reporting import cost_of
from antibody.stats.differences import RISK, Paired, Table, Unpaired, difference, shared_risk
from antibody.stats.intervals import Interval
from antibody.workspace.workspace import Workspace

Change = Literal["better", "worse", "unclear"]

_LOST_SHARE = 0.01
_ORDER: dict[Change, int] = {"worse": 0, "better": 1, "unclear": 2}


@dataclass(frozen=True, kw_only=True)
class CompareRequest(RunsRequest):
    before: str  # A path, or KEY=VALUE.
    after: str
    pair: str | None = None
    where: Sequence[str] = ()
    logs: LogSettings | None = field(default_factory=LogSettings)  # None allows no path.

    @property
    def keys(self) -> list[str]:
        return [self.pair] if self.pair else []


class SideCount(Count, kw_only=True):
    unchecked: int
    outside: int  # Of the pattern's `applies_to`.
    gaps: list[Gap]


class ChangedTask(Struct, frozen=True):
    value: Any
    trace: str  # A run with the mistake: from after if it broke, and from before if it was fixed.


class PatternChange(Struct, kw_only=True, rename="camel"):
    id: str
    ref: str
    name: str
    status: Status
    description: str
    before: SideCount
    after: SideCount
    difference: Interval | None = None  # After less before. None if a side has nothing checked.
    confidence: float | None = None  # Of that interval. It rises with the number of patterns.
    change: Change = "unclear"
    tasks: int | None = None  # Those that it checked on both sides.
    broke: list[ChangedTask] = []  # It was in none of their runs before, and is in some now.
    fixed: list[ChangedTask] = []
    examples: list[Excerpt] = []  # From after.

    @property
    def label(self) -> str:
        return f"{self.id} {self.name}"

    @property
    def fails(self) -> bool:
        return self.status == "watching" and self.change == "worse"

    @property
    def gaps(self) -> list[Gap]:
        return self.before.gaps + self.after.gaps


class Side(Struct, frozen=True):
    name: str
    runs: int = 0
    input: Intake | None = None


class Pairing(Struct, frozen=True, rename="camel"):
    key: str
    tasks: int  # On both sides.
    only_before: int
    only_after: int


class RunComparison(Struct, kw_only=True, rename="camel"):
    at: str
    before: Side
    after: Side
    where: list[str] = []
    pair: Pairing | None = None
    patterns: list[PatternChange] = []
    usage: Cost = Cost()
    problems: list[str] = []
    warnings: list[str] = []
    exit_code: int = COULD_NOT_CHECK

    def __bool__(self) -> bool:
        """True only if something was compared and passed, so that it can be asserted."""
        return self.exit_code == CLEAN and bool(self.patterns)

    def drop_quotes(self) -> None:
        for each in self.patterns:
            each.examples, each.description = [], ""
            for side in (each.before, each.after):
                side.gaps = redacted_gaps(side.gaps)
        labels = [each.label for each in self.patterns]
        self.problems = place_only(self.problems, labels)
        self.warnings = place_only(self.warnings, labels)


def compare(
    workspace: Workspace,
    request: CompareRequest,
    spending: Spending | None = None,
    progress: Progress = no_progress,
) -> RunComparison:
    """Without `spending`, no model or service is called."""
    snapshot, spending = Snapshot.take(workspace), spending or Spending(CallMode.CACHED)
    with closing(Gatherer(snapshot, request, spending, progress)) as gatherer:
        before, after = _sides(gatherer, request)
    problems, warnings = registry_remarks(snapshot)
    for name, runs in ((request.before, before), (request.after, after)):
        problems += runs.problems + [f"Found no trace to compare in {name}."] * (not runs.ids)
        warnings += runs.warnings
    tasks = _Tasks(request.pair, before, after) if request.pair else None
    if tasks:
        problems, warnings = problems + tasks.problems, warnings + tasks.warnings
    pairs = list(zip(before.marks, after.marks, strict=True))
    rows = [_row(*each) for each in pairs]
    tests = [
        tasks.test(row, *each) if tasks else _unpaired(row)
        for row, each in zip(rows, pairs, strict=True)
    ]
    problems += _gone_quiet(before, after) + _out_of_scope(rows)
    _decide(rows, tests, all_read=not problems)
    if before.ids and after.ids:
        warnings += [
            f"{each.label} has no checked run to set beside another, so it was not compared."
            for each in rows
            if each.difference is None
        ]
    incomplete = problems or any(each.gaps and each.status == "watching" for each in rows)
    failed = any(each.fails for each in rows)
    return RunComparison(
        at=unique_timestamp(),
        before=Side(request.before, len(before.ids), before.intake),
        after=Side(request.after, len(after.ids), after.intake),
        where=list(request.where),
        pair=tasks.pairing if tasks else None,
        patterns=sorted(rows, key=_gravest_first),
        usage=cost_of(spending.usage),
        problems=list(dict.fromkeys(problems)),
        warnings=list(dict.fromkeys(warnings + spending.notices)),
        exit_code=CAME_BACK if failed else COULD_NOT_CHECK if incomplete else CLEAN,
    )


def stopped_comparison(before: str, after: str, problem: str) -> RunComparison:
    """For a run that an error ended before it had any result."""
    return RunComparison(
        at=unique_timestamp(), before=Side(before), after=Side(after), problems=[problem]
    )


def side_selection(side: str, where: Sequence[str]) -> Selection:
    """The stored traces of one side."""
    condition = Where.parse(side)
    if any(each.key == condition.key and each.sign == "=" for each in map(Where.parse, where)):
        raise AntibodyError(f"{condition.key} tells the sides apart, so leave it out of --where.")
    return Selection(where=[side, *where])


def _sides(gatherer: Gatherer, request: CompareRequest) -> tuple[CheckedRuns, CheckedRuns]:
    names, logs = (request.before, request.after), request.logs
    if names == ("-", "-"):
        raise AntibodyError("Only one side can come from stdin. Name a file for the other.")
    stored = [each for each in names if not logs or _is_condition(each)]
    if logs and (logs.format or logs.map) and len(stored) == len(names):
        raise AntibodyError("--format and --map describe logs, and neither side is a path.")
    # These go first, since reading a path imports it.
    found = {each: gatherer.stored(side_selection(each, request.where)) for each in stored}
    for key in dict.fromkeys(Where.parse(each).key for each in stored):
        _allow_for_lost_runs(key, gatherer.contested(key), [*found.values()])
    for name in names:
        if logs and name not in found:
            found[name] = gatherer.fresh([name], Selection(where=request.where), logs, repeats=True)
    return found[request.before], found[request.after]


def _allow_for_lost_runs(key: str, lost: int, sides: Sequence[CheckedRuns]) -> None:
    """A stray greeting recurs in any log. An agent that often repeats itself skews a side."""
    if lost:
        smaller = min(sides, key=lambda each: len(each.ids))
        matters = lost > _LOST_SHARE * len(smaller.ids)
        (smaller.problems if matters else smaller.warnings).append(
            f"{counted(lost, 'conversation')} came again word for word with another {key}. The "
            "store keeps the first, so a side may be short of runs. Compare the logs by path."
        )


def _gone_quiet(before: CheckedRuns, after: CheckedRuns) -> list[str]:
    """An agent that stops answering makes fewer mistakes, and is no better for it."""
    if not (after.unanswered and before.ids):
        return []
    test = Unpaired(Table(before.unanswered, len(before.ids), after.unanswered, len(after.ids)))
    if difference(test, test.tails(), RISK).low <= 0:
        return []
    return [
        f"{after.unanswered:,} of {counted(len(after.ids), 'run')} after have no reply, against "
        f"{before.unanswered:,} of {len(before.ids):,} before. Find out why, and run them again."
    ]


def _out_of_scope(rows: Sequence[PatternChange]) -> list[str]:
    return [
        f"{row.label} applied to runs before, and to none after. See that they still have the "
        "meta that its applies_to reads, or leave it out with --only."
        for row in rows
        if row.status == "watching" and row.before.checked and row.after.outside
        if not (row.after.checked or row.after.unchecked)
    ]


def _is_condition(side: str) -> bool:
    """A path can hold an = too, as in runs/model=a.jsonl."""
    if os.path.lexists(side) or not Where.is_one(side):
        return False
    folder = Path(Where.parse(side).key).parent
    return folder == Path() or not os.path.lexists(folder)


class _Tasks:
    """The runs of both sides, by the task that each is a trial of."""

    def __init__(self, key: str, before: CheckedRuns, after: CheckedRuns) -> None:
        values = before.values[key] + after.values[key]
        if any(isinstance(each, list) for each in values):
            raise AntibodyError(f"{key} holds a list. --pair needs one value for each run.")
        # One side may be a CSV, whose numbers are text.
        self._groups = RunGroups(key, [None if each == "" else _as_text(each) for each in values])
        self._ids, self._values = before.ids + after.ids, values
        self._is_after = np.arange(len(values)) >= len(before.ids)
        named = np.array([each is not None for each in self._groups.values], bool)
        earlier, later = (self._groups.tally(each) for each in (~self._is_after, self._is_after))
        self._shared = named & (earlier > 0) & (later > 0)
        alone = (how_many(named & (each == 0)) for each in (later, earlier))
        self.pairing = pairing = Pairing(key, how_many(self._shared), *alone)
        self.problems, self.warnings = list[str](), list[str]()
        if keyless := int((earlier + later)[~named].sum()):
            self.problems.append(
                f"Could not pair {counted(keyless, 'run')} with no {key}. "
                f"To leave such runs out, add --where '{key}!=null'."
            )
        if not pairing.tasks:
            if before.ids and after.ids:
                self.problems.append(f"No value of {key} is on both sides. Pair by another key.")
            return
        if pairing.only_before or pairing.only_after:
            self.warnings.append(
                f"Left out of the test, as they are on one side only, are "
                f"{counted(pairing.only_before, 'task')} from before and "
                f"{pairing.only_after:,} from after."
            )
        if 0.5**pairing.tasks >= RISK:
            self.warnings.append(
                f"With only {counted(pairing.tasks, 'task')}, a paired test cannot show a change, "
                "however many trials each has. Add tasks, or leave out --pair."
            )

    def test(self, row: PatternChange, before: Marks, after: Marks) -> Paired | None:
        """It also tells the row which tasks broke, and which were fixed."""
        hit, checked, unchecked = (
            np.append(getattr(before, name), getattr(after, name))
            for name in ("hit", "checked", "unchecked")
        )
        earlier, later, tally = ~self._is_after, self._is_after, self._groups.tally
        counts = [tally(each & side) for side in (earlier, later) for each in (hit, checked)]
        had, ran, has, runs = counts
        both = self._shared & (ran > 0) & (runs > 0)
        was_free = (had == 0) & (tally(unchecked & earlier) == 0)
        is_free = (has == 0) & (tally(unchecked & later) == 0)
        row.tasks = how_many(both)
        row.broke = self._listed(hit & (both & was_free)[self._groups.groups])
        row.fixed = self._listed(hit & (both & is_free)[self._groups.groups])
        tables = Counter(zip(*(each[both].tolist() for each in counts), strict=True))
        return Paired(Counter({Table(*each): n for each, n in tables.items()})) if tables else None

    def _listed(self, runs: Mask) -> list[ChangedTask]:
        rows = np.flatnonzero(runs)
        firsts = rows[np.unique(self._groups.groups[rows], return_index=True)[1]].tolist()
        found = (ChangedTask(self._values[at], self._ids[at]) for at in firsts)
        return sorted(found, key=lambda task: in_order(task.value))


def _as_text(value: object) -> object:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value) if isinstance(value, int | float) else value


def _row(before: Marks, after: Marks) -> PatternChange:
    def side(marks: Marks) -> SideCount:
        return SideCount(
            **structs.asdict(marks.count()),
            unchecked=how_many(marks.unchecked),
            outside=how_many(marks.outside),
            gaps=marks.gaps,
        )

    pattern = after.pattern
    return PatternChange(
        id=pattern.id,
        ref=pattern.ref,
        name=pattern.name,
        status=pattern.status,
        description=pattern.summary,
        before=side(before),
        after=side(after),
        examples=after.examples,
    )


def _unpaired(row: PatternChange) -> Unpaired | None:
    table = Table(row.before.standing, row.before.checked, row.after.standing, row.after.checked)
    return Unpaired(table) if table.before and table.after else None


def _decide(
    rows: Sequence[PatternChange], tests: Sequence[Paired | Unpaired | None], *, all_read: bool
) -> None:
    tested = [(row, test, test.tails()) for row, test in zip(rows, tests, strict=True) if test]
    # Only watching patterns can fail a build, so the others must not cost them power.
    gating = shared_risk([tails for row, _, tails in tested if row.status == "watching"])
    overall = shared_risk([tails for _, _, tails in tested])
    for row, test, tails in tested:
        risk = gating if row.status == "watching" else overall
        found = difference(test, tails, risk)
        if row.gaps or not all_read:  # What went unchecked may hold the mistakes that seem gone.
            found = structs.replace(found, high=max(found.high, 0.0))
        row.difference, row.confidence = found, round(1 - 2 * risk, 6)
        row.change = "worse" if found.low > 0 else "better" if found.high < 0 else "unclear"


def _gravest_first(row: PatternChange) -> tuple[bool, int, float, str]:
    size = abs(row.difference.value) if row.difference else 0
    return not row.fails, _ORDER[row.change], -size, row.id
