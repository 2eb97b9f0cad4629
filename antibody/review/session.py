"""One reviewer's long-lived view of a workspace."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from hashlib import sha256
from itertools import islice
from typing import Self

from msgspec import structs

from antibody.core.errors import AntibodyError, FieldError, not_one_of
from antibody.core.outcome import Finding
from antibody.core.pattern import Pattern
from antibody.core.progress import Progress, no_progress
from antibody.core.verdict import Span, Verdict, given_by
from antibody.index import amending
from antibody.index.facts import prompt_hash
from antibody.index.flags import Dispute, FlagState
from antibody.index.id_sets import IdSet
from antibody.index.indexer import Indexer, Indexing
from antibody.index.selection import Selection, Selector
from antibody.index.snapshot import Snapshot, Snapshots
from antibody.index.store import Index
from antibody.review import editing, overview, pattern_views, recording, search, views
from antibody.review import order as ordering
from antibody.review.questions import Questions
from antibody.review.reading import ReadingOrder
from antibody.workspace.scans import recent_scans
from antibody.workspace.workspace import Workspace


class Session:
    """Safe to share between threads. Every call sees the files as they are, and none calls a model.

    A call first brings the index up to date, unless `start` has moved that to the background.
    """

    def __init__(
        self,
        workspace: Workspace,
        progress: Progress = no_progress,
        selection: Selection | None = None,
    ) -> None:
        """`selection` narrows the queue and searches to the traces that fit it now."""
        self.workspace = workspace
        self._snapshots = Snapshots(workspace)
        self.reviewer = self._snapshots.reviewer
        self._indexer = Indexer(workspace, progress)
        self._reader = ReadingOrder(self._indexer)
        self._drawn: dict[str, dict[str, views.Question]] = {}  # By trace, then by pattern.
        self._lock = threading.RLock()
        self._within: IdSet | None = None
        if selection and selection.is_filtered:
            with Index(workspace, progress) as index:
                self._within = Selector(selection, self._snapshots.get()).stored(index)

    @property
    def narrowed_to(self) -> int | None:
        return None if self._within is None else len(self._within)

    def start(self, held: bool = False) -> None:
        """Index in the background from now on. Until that is done, answers cover what it has.

        `held` leaves the processor to a page that is loading: this returns at once, and the work
        on a large store waits a moment for `release`.
        """
        with self._lock:
            self._indexer.start(held)
            if not held:
                self._indexer.follow(self._snapshots.get().patterns.active)

    def release(self) -> None:
        self._indexer.release()

    def close(self) -> None:
        self._indexer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def revision(self) -> str:
        """Changes after an import, a pull, or a verdict from anywhere."""
        return sha256(ascii(self._snapshots.stamp()).encode()).hexdigest()[:16]

    def indexing(self) -> Indexing:
        with self._current() as snapshot:
            problems = (*snapshot.problems, *self._indexer.problems)
            return structs.replace(self._indexer.status, problems=problems)

    def next_items(
        self,
        order: str = "diverse",
        limit: int = 1,
        skipped: Iterable[str] = (),
        pattern: str | None = None,
    ) -> list[views.Item]:
        """`skipped` holds trace ids and item keys. With `pattern`, only its questions come."""
        chosen = next((each for each in views.ORDERS if each == order), None)
        if chosen is None:
            raise FieldError("order", not_one_of(order, views.ORDERS))
        passed_over = frozenset(skipped)
        with self._current() as snapshot:
            questions = self._questions(snapshot)
            if self._within is not None:
                shelf = replace(questions.shelf, sent=questions.shelf.sent & self._within)
                reading = self._reader.items(snapshot, shelf, chosen, passed_over)
                about = _active(snapshot, pattern) if pattern else None
                queue = ordering.narrowed(questions, reading, about, self._within, passed_over)
            elif pattern is None:
                reading = self._reader.items(snapshot, questions.shelf, chosen, passed_over)
                queue = ordering.queue(questions, reading, passed_over)
            else:
                queue = ordering.one_pattern(questions, _active(snapshot, pattern), passed_over)
            items = list(islice(_fit_to_show(snapshot, queue), max(0, limit)))
            for item in items:
                if item.question and item.why in ("question", "spot-check"):
                    drawn = self._drawn.setdefault(item.trace, {})
                    drawn[item.question.pattern.ref] = item.question
            return items

    def open_questions(self) -> list[views.Item]:
        """Every question but the spot checks."""
        with self._current() as snapshot:
            return self._questions(snapshot).listed()

    def trace(self, trace_id: str) -> views.TraceView:
        trace = self.workspace.traces.get(trace_id)
        with self._current() as snapshot:
            verdicts = snapshot.judgments.on(trace.ref)
            mine = given_by(self.reviewer, verdicts)
            answered = {(each.fm, each.fm_uid) for each in mine}
            others = [each for each in verdicts if each not in mine]
            asked = self._questions(snapshot).about(trace, self._drawn.get(trace.id, {}))
            # A teammate's word on the same question, or on the whole trace, would sway mine.
            shown = [v for v in others if (v.fm, v.fm_uid) in answered or (mine and not asked)]
            return views.TraceView(
                trace=trace,
                mine=tuple(mine),
                teammates=tuple(shown),
                withheld=len(others) - len(shown),
                questions=tuple(asked),
                shared_system_prompt=prompt_hash(trace) in self._indexer.shared_prompts,
            )

    def finding(self, trace_id: str, ref: str) -> Finding | None:
        """Where a pattern hits a trace, whether or not anyone has ruled on it."""
        with self._current() as snapshot:
            return self._indexer.finding(snapshot.patterns.one(ref), trace_id)

    def row(self, trace_id: str) -> views.TraceRow:
        with self._current() as snapshot:
            return search.row(snapshot, self.workspace.traces.get(trace_id))

    def record(
        self,
        trace_id: str,
        label: str,
        note: str = "",
        pattern: str | None = None,
        span: Span | None = None,
        via: str | None = None,
    ) -> Verdict:
        """On disk when it returns. `via` is the item's `why`."""
        with self._lock:
            judgments = self._snapshots.get().judgments
            given = (self.workspace, trace_id, label, note, pattern, span, via)
            return recording.record(*given, reviewer=self.reviewer, judgments=judgments)

    def undo(self, trace_id: str | None = None, at: str | None = None) -> Verdict:
        """Retract one of my verdicts, by default the latest, and return it."""
        with self._lock:
            return recording.undo(self.workspace, trace_id, at, reviewer=self.reviewer)

    def history(self, limit: int = 100) -> list[Verdict]:
        """My verdicts, newest first."""
        with self._current() as snapshot:
            return snapshot.mine[::-1][:limit]

    def edit_note(self, verdict_id: str, note: str) -> None:
        with self._lock:
            amending.edit_note(self._snapshots.get(), verdict_id, note)

    def ignore(self, flag_ids: Iterable[str], ignored: bool = True) -> None:
        with self._lock:
            snapshot = self._snapshots.get()
            flags = [flag for each in flag_ids for flag in snapshot.flags_named(each)]
            (amending.ignore if ignored else amending.unignore)(snapshot, flags)

    def notes(self) -> list[str]:
        with self._current() as snapshot:
            return overview.notes(snapshot)

    def search(self, query: views.Query) -> views.Results:
        with self._current() as snapshot:
            return search.search(snapshot, self._indexer, query, self._within)

    def facets(self) -> views.Facets:
        with self._current() as snapshot:
            return search.facets(snapshot, self._indexer)

    def disputes(self) -> list[Dispute]:
        with self._current() as snapshot:
            return snapshot.disputes

    def flags(self, state: FlagState = "waiting") -> list[views.FlagRow]:
        """Newest first."""
        with self._current() as snapshot:
            return overview.flags(snapshot, state)

    def tally(self) -> views.ReviewTally:
        with self._current() as snapshot:
            return overview.tally(self._questions(snapshot))

    def pattern_tags(self) -> list[views.PatternTag]:
        with self._current() as snapshot:
            return [views.PatternTag.of(each) for each in snapshot.patterns.all]

    def patterns(self) -> list[pattern_views.PatternView]:
        with self._current() as snapshot:
            return self._pattern_views(snapshot, snapshot.patterns.all)

    def pattern(self, ref: str) -> pattern_views.PatternView:
        with self._current() as snapshot:
            return self._pattern_views(snapshot, [snapshot.patterns.one(ref)])[0]

    def preview(self, ref: str, form: editing.CheckerForm) -> editing.TriedChecker:
        """What the checker would do after this edit. Nothing is written."""
        with self._current() as snapshot:
            pattern, shelf = snapshot.patterns.one(ref), self._indexer.shelf
        # Outside the lock: a half-typed regex can be slow, and must not hold up a verdict.
        return editing.preview(snapshot, shelf, pattern, form)

    def save_checker(self, ref: str, form: editing.CheckerForm, base: str) -> None:
        with self._lock:
            editing.save(self.workspace, self.snapshot().patterns.one(ref), form, base)

    def snapshot(self) -> Snapshot:
        with self._lock:
            return self._snapshots.get()

    @contextmanager
    def _current(self) -> Iterator[Snapshot]:
        with self._lock:
            snapshot = self._snapshots.get()
            self._indexer.follow(snapshot.patterns.active)
            with self._indexer.paused():
                yield snapshot

    def _questions(self, snapshot: Snapshot) -> Questions:
        return Questions(snapshot, self._indexer.shelf, self._indexer)

    def _pattern_views(
        self, snapshot: Snapshot, patterns: Iterable[Pattern]
    ) -> list[pattern_views.PatternView]:
        questions, scans = self._questions(snapshot), list(recent_scans(self.workspace))
        return [
            pattern_views.pattern_view(
                snapshot, questions.measured_in_full(each), scans, questions.has_seen_all(each)
            )
            for each in patterns
        ]


def _active(snapshot: Snapshot, typed: str) -> Pattern:
    pattern = snapshot.patterns.one(typed)
    if not pattern.active:
        raise AntibodyError(
            f"{pattern.label} is {pattern.status}, so it has no questions. "
            "Set `status: calibrating` in its file."
        )
    return pattern


def _fit_to_show(snapshot: Snapshot, queue: Iterator[views.Item]) -> Iterator[views.Item]:
    """The index may lag behind the files, so each item is checked against its own."""
    for item in queue:
        trace = snapshot.readable(item.trace)
        if trace and (item.question or item.why == "draft" or not trace.draft):
            yield item
