"""A set of patterns, built and ready to check traces."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Self, cast

from msgspec import Meta, Struct

from antibody.checkers.base import Checker, Context, Reach
from antibody.checkers.conditions import Condition, ConditionError, compile_condition
from antibody.checkers.near_misses import near_miss_in
from antibody.checkers.table import checker_type
from antibody.core.errors import AntibodyError
from antibody.core.outcome import NOT_APPLICABLE, PASSED, Obstacle, Outcome, Subject, unchecked
from antibody.core.pattern import Pattern
from antibody.core.spending import Spending
from antibody.core.trace import Trace
from antibody.engine import threads
from antibody.engine.prefilter import Prefilter, Sievable
from antibody.workspace.workspace import Workspace

# By position in Engine.patterns. A pattern that is absent passed.
Notable = dict[int, Outcome]

_GRACE_SECONDS = 0.25  # Lets a checker that keeps to the deadline report its own, better cause.
_MOST_WAITING_SUBJECTS = 256


class ScanSettings(Struct):
    concurrency: Annotated[int, Meta(ge=1, le=256)] = 8


@dataclass(frozen=True)
class _Unbuildable:
    hindrance: str
    reach: Reach = Reach.WORKSPACE

    def check(self, subject: Subject, deadline: float | None = None) -> Outcome:
        return unchecked(self.hindrance)


class Engine:
    """Safe to share between threads. Close it when done: that submits any queued batch."""

    def __init__(
        self,
        workspace: Workspace,
        patterns: Sequence[Pattern],
        spending: Spending | None = None,
        *,
        wrap: Callable[[Pattern, Checker], Checker] | None = None,
        prefilter: bool = True,
    ) -> None:
        """`wrap` may put something, such as a circuit breaker, around each network checker."""
        self.workspace = workspace
        self.patterns = list(patterns)
        self.context = Context(workspace, spending or Spending())
        self._scopes: dict[int, Condition] = {}
        self._checkers = [self._build(i, pattern) for i, pattern in enumerate(self.patterns)]
        self.reaches = [checker.reach for checker in self._checkers]
        self.remote = [i for i, reach in enumerate(self.reaches) if reach is Reach.NETWORK]
        if wrap:
            for index in self.remote:
                self._checkers[index] = wrap(self.patterns[index], self._checkers[index])
        rules = {
            index: cast(Sievable, checker)
            for index, checker in enumerate(self._checkers)
            if prefilter and hasattr(checker, "regexes")
        }
        self._rules, self._prefilter = rules, Prefilter(rules)
        self._scoped_rules = [index for index in rules if index in self._scopes]
        self._unfiltered = sorted(set(range(len(self.patterns))) - {*rules, *self.remote})

    def check(self, subject: Subject, deadline: float | None = None) -> list[Outcome]:
        """An outcome for each pattern. `deadline` is a `time.monotonic()` reading."""
        started = {
            i: threads.start(partial(self.check_one, i, subject, deadline)) for i in self.remote
        }
        outcomes = self.check_locally(subject, deadline)
        if started:
            left = (
                None if deadline is None else max(0, deadline - time.monotonic()) + _GRACE_SECONDS
            )
            wait(started.values(), left)
        for index, future in started.items():
            late = unchecked("No answer came before the deadline.", Obstacle.OUTAGE)
            outcomes[index] = future.result() if future.done() else late
        return [outcomes.get(index, PASSED) for index in range(len(self.patterns))]

    def check_locally(self, subject: Subject, deadline: float | None = None) -> Notable:
        """Run only the checkers that need no network."""
        return self.check_many([subject], deadline).get(0, {})

    def check_many(
        self, subjects: Sequence[Subject], deadline: float | None = None
    ) -> dict[int, Notable]:
        """As `check_locally`, by each subject's position. One that is absent passed them all."""
        sieved = self._prefilter.candidates(subjects)
        found: dict[int, Notable] = {}
        every = self._unfiltered or self._scoped_rules
        for position in range(len(subjects)) if every else sorted(sieved):
            subject, candidates = subjects[position], sieved.get(position, {})
            notable = found[position] = {}
            for index in (*candidates, *self._unfiltered):
                outcome = self.check_one(index, subject, deadline, candidates.get(index))
                if outcome is not PASSED:
                    notable[index] = outcome
            for index in self._scoped_rules:  # Rates need these even where the rule cannot match.
                if index not in candidates and (outside := self._outside_scope(index, subject)):
                    notable[index] = outside
        return found

    def check_one(
        self,
        index: int,
        subject: Subject,
        deadline: float | None = None,
        lines: Sequence[int] | None = None,
        *,
        scoped: bool = True,
    ) -> Outcome:
        """`lines` are the messages that the prefilter has left for a rule.

        With `scoped` off, the pattern's `applies_to` is not consulted.
        """
        if scoped and index in self._scopes and (outside := self._outside_scope(index, subject)):
            if outside.applies or not (doubt := _doubt_about(self._scopes[index], subject.trace)):
                return outside
            inside = self.check_one(index, subject, deadline, lines, scoped=False)
            return unchecked(doubt) if inside.hit else outside
        try:
            if lines:
                return self._rules[index].check(subject, deadline, lines)
            outcome: object = self._checkers[index].check(subject, deadline)
        except Exception as error:  # One failure must not stop the other checks, nor pass.
            return unchecked(_cause(error))
        if isinstance(outcome, Outcome):
            return outcome
        return unchecked(f"The checker returned {outcome!r:.40}, which is not an Outcome.")

    def run(
        self, subjects: Iterable[Subject], *, remote_only: bool = False
    ) -> Iterator[tuple[Subject, Notable]]:
        """Check a stream, in order, with at most `scan.concurrency` network checks under way."""
        concurrency = self.workspace.config.section("scan", ScanSettings).concurrency
        waiting: deque[tuple[Subject, Notable, dict[int, Future[Outcome]]]] = deque()
        running: set[Future[Outcome]] = set()

        def oldest() -> tuple[Subject, Notable]:
            subject, notable, started = waiting.popleft()
            return subject, notable | {index: future.result() for index, future in started.items()}

        for subject in subjects:
            started = {}
            for index in self.remote:
                if len(running) >= concurrency:
                    running = wait(running, return_when=FIRST_COMPLETED).not_done
                started[index] = threads.start(partial(self.check_one, index, subject))
                running.add(started[index])
            waiting.append((subject, {} if remote_only else self.check_locally(subject), started))
            while len(waiting) > _MOST_WAITING_SUBJECTS or (
                waiting and all(future.done() for future in waiting[0][2].values())
            ):
                yield oldest()
        while waiting:
            yield oldest()

    def hindrance(self, index: int) -> str | None:
        """Why a pattern cannot be checked on this machine, as far as is known without a call."""
        return getattr(self._checkers[index], "hindrance", None)

    def close(self) -> None:
        self.context.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _outside_scope(self, index: int, subject: Subject) -> Outcome | None:
        try:
            applies = self._scopes[index].holds({"meta": subject.trace.meta})
        except ConditionError as error:
            return unchecked(f"applies_to has no answer for this conversation's meta: {error}")
        return None if applies else NOT_APPLICABLE

    def _build(self, index: int, pattern: Pattern) -> Checker:
        try:
            if scope := scope_of(pattern):
                self._scopes[index] = scope
            return checker_type(pattern).build(pattern, self.context)
        except Exception as error:
            return _Unbuildable(_cause(error))


def scope_of(pattern: Pattern) -> Condition | None:
    """Its `applies_to`. Raises FieldError."""
    if pattern.applies_to is None:
        return None
    return compile_condition(pattern.applies_to, ("meta",), "applies_to")


def _doubt_about(scope: Condition, trace: Trace) -> str | None:
    """Why a trace that `applies_to` leaves out may be one that it was meant for."""
    opening = "It would hit, but applies_to leaves this conversation out"
    if near := near_miss_in(scope, {"meta": trace.meta}):
        return f"{opening}, only by a spelling or a type: {near}. Write applies_to to fit that."
    for key in trace.contested:
        if key.partition(".")[0] in scope.reads.get("meta", ()):
            return f"{opening}, and it came again with another meta.{key}. Scan its log by path."
    return None


def _cause(error: Exception) -> str:
    if isinstance(error, AntibodyError):
        return str(error)
    return f"The checker failed ({type(error).__name__}: {error})."
