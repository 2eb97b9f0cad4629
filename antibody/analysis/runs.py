"""Traces from the store or from logs, each with its meta and what every pattern said of it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from antibody.calibrate.measure import Measurement
from antibody.checkers.table import checker_type
from antibody.core.errors import AntibodyError
from antibody.core.intake import Intake
from antibody.core.pattern import Pattern
from antibody.core.progress import Progress
from antibody.core.spending import Spending
from antibody.core.text import one_line
from antibody.core.trace import Trace, compact_json
from antibody.engine.results import Hit, Sweep
from antibody.engine.sweep import sweep_fresh
from antibody.index.facts import facts
from antibody.index.id_sets import IdSet
from antibody.index.labels import Answers
from antibody.index.meta import unknown_key, value_at
from antibody.index.outcomes import Outcomes
from antibody.index.selection import Selection, Selector
from antibody.index.snapshot import Snapshot
from antibody.index.store import Index
from antibody.scan.report import Gap
from antibody.scan.reporting import TRACES_NAMED, doubts, without_replies
from antibody.stats.intervals import Interval, proportion

Mask = NDArray[np.bool_]  # One flag for each run.

_METAS_KEPT_FOR_ADVICE = 2000
_QUOTED, _TRIED_FOR_QUOTES = 3, 12
_CONTEXT = 120


class Excerpt(Struct, frozen=True, kw_only=True):
    """A hit, among the words around it."""

    trace: str
    line: int
    before: str
    quote: str
    after: str
    reason: str


class Count(Struct, kw_only=True, rename="camel"):
    """A pattern in some runs. As in a scan, `hits` has the dismissed ones. The rate does not."""

    hits: int
    dismissed: int
    checked: int
    rate: Interval | None  # None if nothing was checked.

    @property
    def standing(self) -> int:
        return self.hits - self.dismissed


def rate_of(hits: int, checked: int) -> Interval | None:
    return proportion(hits, checked) if checked else None


@dataclass
class Marks:
    """What one pattern said of each run."""

    pattern: Pattern
    hit: Mask  # And not dismissed.
    dismissed: Mask
    checked: Mask
    unchecked: Mask
    gaps: list[Gap]
    corrected: Interval | None = None  # Only labels drawn from the whole store give one.
    examples: list[Excerpt] = field(default_factory=list)

    @property
    def outside(self) -> Mask:
        """Of the pattern's `applies_to`."""
        return ~(self.checked | self.unchecked)

    def count(self) -> Count:
        hits, dismissed, checked = map(how_many, (self.hit, self.dismissed, self.checked))
        rate = rate_of(hits, checked)
        return Count(hits=hits + dismissed, dismissed=dismissed, checked=checked, rate=rate)


def how_many(mask: Mask) -> int:
    return int(np.count_nonzero(mask))


@dataclass
class CheckedRuns:
    ids: list[str] = field(default_factory=list)
    values: dict[str, list[Any]] = field(default_factory=dict)  # By key, each run's, or None.
    marks: list[Marks] = field(default_factory=list)
    repeats: int = 0  # Runs with another's very words, and their own meta.
    unanswered: int = 0  # Runs with no reply.
    intake: Intake | None = None
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class LogSettings:
    """How to read logs that are named by path."""

    format: str | None = None
    map: Sequence[str] = ()
    skip_bad: bool = False


@dataclass(frozen=True, kw_only=True)
class RunsRequest:
    """What `report` and `compare` are both asked."""

    only: Sequence[str] = ()
    examples: bool = False
    parallel: bool = False

    @property
    def keys(self) -> list[str]:
        """Of meta, whose values are wanted for each run."""
        return []


class Gatherer:
    """Without `spending`, no model or service is called, and stored answers are used."""

    def __init__(
        self,
        snapshot: Snapshot,
        request: RunsRequest,
        spending: Spending | None,
        progress: Progress,
    ) -> None:
        self.snapshot, self.request = snapshot, request
        self.spending, self.progress = spending, progress
        self.patterns = snapshot.patterns.chosen(request.only)
        self.keys = request.keys

    @cached_property
    def _index(self) -> Index:
        return Index(self.snapshot.workspace, self.progress, parallel=self.request.parallel)

    def close(self) -> None:
        if "_index" in vars(self):
            self._index.close()

    def stored(self, selection: Selection) -> CheckedRuns:
        index, selector = self._index, Selector(selection, self.snapshot)
        chosen = selector.stored(index)
        outcomes = index.outcomes(self.patterns, chosen, self.spending)
        shelf = index.shelf()
        ids = chosen & shelf.sent
        runs = CheckedRuns(list(ids), {key: [] for key in self.keys})
        runs.problems, runs.warnings = [*shelf.damaged.values()], selector.warnings
        for each in facts(index, ids) if self.keys else ():
            for key, column in runs.values.items():
                column.append(value_at(each.meta, key))
        if any(len(column) != len(ids) for column in runs.values.values()):
            raise AntibodyError("Traces were removed while they were being read. Try again.")
        runs.unanswered = len(ids & shelf.unanswered)
        runs.problems += without_replies(self.patterns, runs.unanswered, len(ids))
        self._require_keys(runs, (each.meta for each in facts(index, ids)))

        # Evidence is slow to load, so it is asked for only where a verdict or a quote needs it.
        tied = [each for each in self.patterns if self.snapshot.tied_to(each)]
        labelled = IdSet.of(self.snapshot.labelled) if tied else IdSet()
        judged = index.sweep(tied, labelled & chosen)
        runs.problems += doubts(judged, self.snapshot.judgments)
        for pattern, found in zip(self.patterns, outcomes, strict=True):
            hits = judged.of(pattern).hits if pattern in tied else {}
            dismissed = self._dismissed(pattern, hits)
            runs.marks.append(marks := _marks(pattern, found, dismissed, ids, ids.among))
            if self.request.examples:
                some = IdSet.of(islice((found.hits & ids) - dismissed, _TRIED_FOR_QUOTES))
                quoted = index.sweep([pattern], some).of(pattern).hits
                marks.examples = self._examples(pattern, quoted.values())
        if judged.results and not selection.is_filtered:
            self._correct(runs, judged)
        return runs

    def fresh(
        self, paths: Sequence[str], selection: Selection, settings: LogSettings, *, repeats: bool
    ) -> CheckedRuns:
        """With `repeats`, a conversation that comes again with other meta is another run."""
        from antibody.logs.reading import ReadOptions
        from antibody.scan.fresh import FreshLogs

        workspace, selector = self.snapshot.workspace, Selector(selection, self.snapshot)
        logs = FreshLogs(workspace, store=True, skip_bad=settings.skip_bad)
        options = ReadOptions.for_workspace(workspace, settings.format, settings.map)
        rows: dict[tuple[str, int], list[Any]] = {}
        metas: list[Mapping[str, Any]] = []
        unanswered: set[str] = set()

        def noted(traces: Iterable[Trace]) -> Iterator[Trace]:
            for trace in traces:
                if len(metas) < _METAS_KEPT_FOR_ADVICE:
                    metas.append(trace.meta)
                if not trace.has_reply:
                    unanswered.add(trace.id)
                if (run := (trace.id, hash(compact_json(trace.meta)))) not in rows:
                    rows[run] = [value_at(trace.meta, key) for key in self.keys]
                    yield trace

        given = selector.fresh(logs.read(paths, options, self.patterns), repeats=True)
        traces = noted(logs.imported(given, parallel=self.request.parallel))
        swept = sweep_fresh(
            workspace, self.patterns, traces, spending=self.spending, progress=self.progress
        )
        logs.drop_superseded(swept)
        ids, current = IdSet.of(swept.ids), set(swept.ids)
        kept = [(name, row) for (name, _), row in rows.items() if name in current]
        runs = CheckedRuns(repeats=len(kept) - len(ids), intake=logs.intake)
        if not repeats:  # The first meta stands, as in the store.
            kept = list(dict(reversed(kept)).items())[::-1]
        runs.ids = [name for name, _ in kept]
        runs.unanswered = sum(name in unanswered for name in runs.ids)
        runs.values = {key: [row[at] for _, row in kept] for at, key in enumerate(self.keys)}
        runs.problems = [*logs.problems, *doubts(swept, self.snapshot.judgments)]
        runs.warnings = [*logs.warnings, *selector.warnings]
        self._require_keys(runs, metas)
        place = {name: at for at, name in enumerate(ids)}
        order = np.array([place[name] for name in runs.ids], np.intp)
        for result in swept.results:
            pattern, found = result.pattern, Outcomes()
            found = found.updated(result, IdSet(), found.seen)
            dismissed = self._dismissed(pattern, result.hits)
            marks = _marks(pattern, found, dismissed, ids, lambda some: ids.among(some)[order])
            standing = (hit for name, hit in result.hits.items() if name not in dismissed)
            marks.examples = self._examples(pattern, standing) if self.request.examples else []
            runs.marks.append(marks)
        return runs

    def contested(self, key: str) -> int:
        """How many stored traces came again with another value for this key, which was not kept."""
        names = {key, key.removeprefix("meta.")}
        return sum(not names.isdisjoint(each.contested) for each in facts(self._index))

    def _require_keys(self, runs: CheckedRuns, metas: Iterable[Mapping[str, Any]]) -> None:
        for key, column in runs.values.items():
            if column and all(each is None for each in column):
                raise unknown_key(key, metas)

    def _dismissed(self, pattern: Pattern, hits: Mapping[str, Hit]) -> IdSet:
        state = self.snapshot.judgments.recorded_state
        return IdSet.of(
            name
            for name, hit in hits.items()
            if all(state(hit.trace, pattern, each.line) == "dismissed" for each in hit.findings)
        )

    def _correct(self, runs: CheckedRuns, judged: Sweep) -> None:
        """As `calibrate` does: labels from the judged traces, and totals from the whole store."""
        judgments, labelled = self.snapshot.judgments, self.snapshot.labelled
        swept = {each.pattern.ref for each in judged.results}
        for marks in (each for each in runs.marks if each.pattern.ref in swept):
            count = marks.count()
            answers = replace(
                Answers.of(judged, marks.pattern),
                hits=count.hits,
                passes=count.checked - count.hits,
                unchecked=how_many(marks.unchecked),
            )
            # Verdicts on other questions only tell whether nothing but labelled traces was checked.
            names = labelled if answers.unchecked else sorted(self.snapshot.tied_to(marks.pattern))
            measured = Measurement(
                marks.pattern, answers, judgments, map(labelled.__getitem__, names)
            )
            marks.corrected = measured.estimate.rate

    def _examples(self, pattern: Pattern, hits: Iterable[Hit]) -> list[Excerpt]:
        found: dict[tuple[str, ...], Excerpt] = {}
        for hit in islice(hits, _TRIED_FOR_QUOTES):
            finding, trace = hit.finding, self.snapshot.readable(hit.trace.id)
            text = trace.messages[finding.line - 1].content if trace else ""
            if text[finding.start : finding.end] != finding.quote:  # Stored from another export.
                text = ""
            before, after = text[: finding.start], text[finding.end :]
            excerpt = Excerpt(
                trace=hit.trace.id,
                line=finding.line,
                before=before if len(before) <= _CONTEXT else f"…{before[-_CONTEXT:]}",
                quote=one_line(finding.quote, 2 * _CONTEXT),
                after=after if len(after) <= _CONTEXT else f"{after[:_CONTEXT]}…",
                reason=one_line(finding.reason, 300) * checker_type(pattern).explains_hits,
            )
            found.setdefault((excerpt.before, excerpt.quote, excerpt.after), excerpt)
        return list(found.values())[:_QUOTED]


def _marks(
    pattern: Pattern, found: Outcomes, dismissed: IdSet, ids: IdSet, mask: Callable[[IdSet], Mask]
) -> Marks:
    excused, doubtful = mask(dismissed), mask(IdSet.union(found.gaps.values()))
    hit = mask(found.hits) & ~excused
    unchecked = doubtful & ~hit  # A dismissal says nothing of the part that went unchecked.
    checked = hit | ~(unchecked | mask(found.outside))
    gaps = [
        Gap(why.cause, why.obstacle, len(left), list(islice(left, TRACES_NAMED)))
        for why, some in found.gaps.items()
        if (left := some & ids)
    ]
    gaps.sort(key=lambda gap: -gap.count)
    return Marks(pattern, hit, excused & checked, checked, unchecked, gaps)


class RunGroups:
    """Runs by their value for a key. 1 and 1.0 are one value, and 1, "1" and true are three."""

    def __init__(self, key: str, values: Iterable[Any]) -> None:
        """A run whose value is a list is in the group of each item."""
        numbers: dict[tuple[bool, Any], int] = {}
        rows, groups = [], []
        for row, value in enumerate(values):
            for item in _items(key, value) if isinstance(value, list | dict) else (value,):
                rows.append(row)
                groups.append(numbers.setdefault((isinstance(item, bool), item), len(numbers)))
        self.values = [value for _, value in numbers]
        self.rows, self.groups = np.array(rows, np.intp), np.array(groups, np.intp)

    def tally(self, mask: Mask) -> NDArray[np.intp]:
        return np.bincount(self.groups[mask[self.rows]], minlength=len(self.values))


def _items(key: str, value: list[Any] | dict[str, Any]) -> Collection[Any]:
    if isinstance(value, dict):
        inner = "".join(f", such as {one_line(f'{key}.{name}', 80)}" for name in islice(value, 1))
        raise AntibodyError(f"{key} holds an object. Name one of the keys inside it{inner}.")
    plain = (compact_json(each) if isinstance(each, list | dict) else each for each in value)
    return dict.fromkeys(plain) or [None]


def registry_remarks(snapshot: Snapshot) -> tuple[list[str], list[str]]:
    """Its problems, and its warnings."""
    registry = snapshot.patterns
    hidden = [] if registry.active else snapshot.workspace.hidden_patterns()
    return [*registry.problems, *hidden], [*registry.warnings, *map(str, snapshot.bad_lines)]
