"""Keeping the index up to date for a reviewer: in the caller's thread, or behind their back."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from typing import Literal

from msgspec import Struct

from antibody.core.errors import AntibodyError
from antibody.core.outcome import NOT_APPLICABLE, PASSED, Finding, Outcome
from antibody.core.pattern import Pattern
from antibody.core.progress import Progress
from antibody.core.spending import CallMode, Spending
from antibody.engine.sweep import sweep
from antibody.index.facts import shared_prompts
from antibody.index.id_sets import IdSet
from antibody.index.labels import Answers
from antibody.index.outcomes import Outcomes, conditions
from antibody.index.shelf import Shelf
from antibody.index.store import Index
from antibody.index.words import Words
from antibody.workspace.workspace import Workspace

Stage = Literal["reading", "checking", "words", "done"]  # "words" builds the search index.

# A store this small is soon indexed, and a reviewer is better off with the finished order.
_SMALL_STORE = 2000
_SMALL_STORE_WAIT_SECONDS = 0.75
_LONGEST_PAUSE_SECONDS = 0.25
_LONGEST_HOLD_SECONDS = 2
_FIRST_CHUNK, _LARGEST_CHUNK = 500, 16_000
_MOST_PROBLEMS = 20


class Indexing(Struct, frozen=True):
    stage: Stage
    done: int
    total: int
    problems: tuple[str, ...] = ()  # Files that cannot be read, for the reviewer to see.


class _StoppedError(Exception):
    """The session is closing, or has something more pressing to be done."""


class Indexer:
    """No model is ever called. Until the background work is done, answers cover what it has."""

    def __init__(self, workspace: Workspace, progress: Progress) -> None:
        self.words = Words(workspace)
        self.shelf = Shelf()
        self.status = Indexing("done", 0, 0)
        self._workspace = workspace
        self._progress = progress
        self._prompts: tuple[Shelf | None, frozenset[str]] = None, frozenset()
        self._totals: dict[str, tuple[Outcomes, Shelf, list[int]]] = {}
        self._wanted: tuple[object, Sequence[Pattern]] | None = None
        self._thread: threading.Thread | None = None
        self._changed = threading.Condition()
        self._finished: object = None
        self._idle = threading.Event()
        self._idle.set()
        self._stopping = False
        self._released = threading.Event()

    @cached_property
    def index(self) -> Index:
        return Index(self._workspace, guess=self.in_background)

    @property
    def in_background(self) -> bool:
        return self._thread is not None

    @property
    def problems(self) -> list[str]:
        return [*islice(self.shelf.damaged.values(), _MOST_PROBLEMS), *self.status.problems]

    @property
    def shared_prompts(self) -> frozenset[str]:
        if not self.in_background:
            self._read_prompts()
        return self._prompts[1]

    def start(self, held: bool = False) -> None:
        """If `held`, the work on a large store waits a moment for `release`."""
        if not held:
            self.release()
        if self._thread is None:
            self._thread = threading.Thread(target=self._serve, name="index", daemon=True)
            self._thread.start()

    def release(self) -> None:
        self._released.set()

    def close(self) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify_all()
        self.release()
        if self._thread:
            self._thread.join()
        if "index" in vars(self):
            self.index.close()
        self.words.close()

    def follow(self, patterns: Sequence[Pattern]) -> None:
        """Take in any change to the store or the checkers. In the background, only begin to."""
        patterns = [*patterns, *(each.rival for each in patterns if each.rival)]
        goal = (self._workspace.traces.stamp(), conditions(self._workspace, patterns))
        if self._wanted and self._wanted[0] == goal:
            return
        if not self.in_background:
            self._catch_up(patterns)
            self._wanted, self._finished = (goal, patterns), goal
            self.status = Indexing("done", 0, 0)
            return
        if self._wanted is None:
            self.shelf = self.index.shelf(guess=True)
            self.index.load(patterns)
        with self._changed:
            self._wanted = goal, patterns
            self.status = Indexing("reading", 0, 0)
            self._changed.notify_all()
            if len(self.shelf.sent) <= _SMALL_STORE:
                self._changed.wait_for(lambda: self._finished == goal, _SMALL_STORE_WAIT_SECONDS)

    def need_words(self) -> None:
        """Only a search needs them, so without a background thread they are read on demand."""
        if not self.in_background:
            self.words.read(self.index.listing.versions, self._progress)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Leave the interpreter to the reviewer's request."""
        self._idle.clear()
        try:
            yield
        finally:
            self._idle.set()

    def of(self, pattern: Pattern) -> Outcomes:
        """They may include traces that are no longer current."""
        return self.index.of(pattern)

    def answers(self, pattern: Pattern, shelf: Shelf) -> Answers:
        found = self.of(pattern)

        def outcome_of(identifier: str) -> Outcome | None:
            if identifier in found.passes:
                return PASSED
            if finding := self.finding(pattern, identifier):
                return Outcome((finding,))
            return NOT_APPLICABLE if identifier in found.outside else None

        counted = self._totals.get(pattern.content_hash)
        if not counted or counted[0] is not found or counted[1] is not shelf:
            sizes = [len(each & shelf.sent) for each in (found.hits, found.passes, found.unchecked)]
            counted = self._totals[pattern.content_hash] = found, shelf, sizes
        hits, passes, unchecked = counted[2]
        cause = next(iter(found.gaps)).cause if unchecked else None
        return Answers(hits, passes, outcome_of, unchecked, cause)

    def finding(self, pattern: Pattern, identifier: str) -> Finding | None:
        """The evidence to show, if the checker hits this trace."""
        if identifier not in self.of(pattern).hits:
            return None
        hit = self.index.evidence(pattern).get(identifier)
        if hit is None or hit.trace.supersedes:  # Which finding to show depends on verdicts.
            cached = Spending(CallMode.CACHED)
            [result] = sweep(self._workspace, [pattern], [identifier], spending=cached).results
            hit = result.hits.get(identifier)
        return hit.finding if hit else None

    def _serve(self) -> None:
        served: object = None
        while True:
            with self._changed:
                while not self._stopping and (not self._wanted or self._wanted[0] == served):
                    self._changed.wait()
                if self._stopping or not self._wanted:
                    return
                served, patterns = self._wanted
            if len(self.shelf.sent) > _SMALL_STORE:
                self._released.wait(_LONGEST_HOLD_SECONDS)
                self.release()
            problems: tuple[str, ...] = ()
            try:
                self._catch_up(patterns)
                self.index.progress = self._reporter("words", unless_changed=patterns)
                self._read_prompts()
                self.words.read(self.index.listing.versions, self.index.progress)
            except _StoppedError:
                continue
            except Exception as error:  # The thread must outlive it, and the reviewer must know.
                known = isinstance(error, AntibodyError)
                problems = (f"Indexing stopped: {error if known else repr(error)}",)
            with self._changed:
                if self._wanted[0] == served:
                    self.status = Indexing("done", 0, 0, problems)
                self._finished = served
                self._changed.notify_all()

    def _catch_up(self, patterns: Sequence[Pattern]) -> None:
        index = self.index
        if index.listing.stamp != self._workspace.traces.stamp():
            index.refresh()
        if self.shelf.stamp != index.listing.stamp:
            index.progress = self._reporter("reading")
            self.shelf = index.shelf()
        index.load(patterns)
        # In random order, so that any part of the work is a fair sample.
        seen = {id(each.seen): each for each in map(index.of, patterns)}.values()
        pending = IdSet.union(each.unseen(self.shelf.readable) for each in seen)
        order, done, report = pending.shuffled("answers"), 0, self._reporter("checking")
        # The reporter is called within a chunk too, since that is where a build pauses and stops.
        index.progress = lambda _done, _total: report(done, len(pending))
        while ids := IdSet.of(islice(order, min(max(3 * done, _FIRST_CHUNK), _LARGEST_CHUNK))):
            index.fill(patterns, ids)
            done += len(ids)
        index.progress = self._progress

    def _read_prompts(self) -> None:
        if self._prompts[0] is not (shelf := self.shelf):
            self._prompts = shelf, shared_prompts(self.index)

    def _reporter(self, stage: Stage, unless_changed: Sequence[Pattern] | None = None) -> Progress:
        def report(done: int, total: int | None) -> None:
            # A new pattern's questions should not wait for the search index.
            overtaken = self._wanted and unless_changed not in (None, self._wanted[1])
            if self._stopping or overtaken:
                raise _StoppedError
            self.status = Indexing(stage, done, total or 0)
            self._progress(done, total)
            if self.in_background:
                self._idle.wait(_LONGEST_PAUSE_SECONDS)

        return report
