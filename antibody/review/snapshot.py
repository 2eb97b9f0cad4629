"""The verdicts, patterns and suggestions as they stand, re-read only when their files change."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

from antibody.calibrate.labels import current_version
from antibody.core.errors import AntibodyError
from antibody.core.judgments import Judgments, Ruling
from antibody.core.pattern import Pattern
from antibody.core.trace import Trace, TraceRef
from antibody.core.verdict import Verdict
from antibody.engine.patterns import load_patterns
from antibody.review.recording import given_by
from antibody.review.suggestions import Suggestion, load_suggestions, suggestions_stamp
from antibody.review.views import Standing
from antibody.workspace.registry import Patterns
from antibody.workspace.workspace import Workspace

Value = TypeVar("Value")


@dataclass
class Snapshot:
    workspace: Workspace
    reviewer: str
    judgments: Judgments
    patterns: Patterns
    suggestions: list[Suggestion]
    judged: dict[
        str, TraceRef
    ]  # Current traces that have a verdict, by their latest, oldest first.
    examples: dict[str, TraceRef]
    problems: list[str]

    @cached_property
    def labelled(self) -> dict[str, TraceRef]:
        return dict(sorted((self.examples | self.judged).items()))

    @cached_property
    def mine(self) -> list[Verdict]:
        return given_by(self.reviewer, self.judgments.verdicts)

    @cached_property
    def read(self) -> dict[str, TraceRef]:
        """The judged traces, less those that have grown since."""
        return {name: ref for name, ref in self.judged.items() if self.judgments.on(ref)}

    @cached_property
    def standings(self) -> dict[str, Standing]:
        return {name: self._standing(ref) for name, ref in self.read.items()}

    def rulings(self, trace: TraceRef) -> Iterator[tuple[Pattern | None, Ruling]]:
        """The overall ruling, then those for each pattern that has one."""
        yield None, self.judgments.overall(trace)
        named = {(each.fm, each.fm_uid) for each in self.judgments.on(trace)} - {(None, None)}
        for pattern in self.patterns.all if named else ():
            if any(pattern.is_named_by(*each) for each in named):
                yield pattern, self.judgments.ruling(trace, pattern)

    def pattern_named(self, identifier: str | None, uid: str | None) -> Pattern | None:
        return next((p for p in self.patterns.all if p.is_named_by(identifier, uid)), None)

    def readable(self, identifier: str) -> Trace | None:
        """A trace, unless it is gone, damaged or superseded."""
        with suppress(AntibodyError):
            trace = self.workspace.traces.get(identifier)
            return None if self.workspace.traces.is_superseded(trace) else trace
        return None

    def _standing(self, trace: TraceRef) -> Standing:
        rulings = [ruling for _, ruling in self.rulings(trace)]
        if any(ruling.disputed for ruling in rulings):
            return "disputed"
        return "bad" if any(ruling.label == "bad" for ruling in rulings) else "ok"


class Watched(Generic[Value]):
    """A value that is loaded again when its stamp changes."""

    def __init__(self, stamp: Callable[[], object], load: Callable[[], Value]) -> None:
        self._stamp = stamp
        self._load = load
        self._held: tuple[object, Value] | None = None

    def get(self) -> Value:
        stamp = self._stamp()  # Before loading, so that a write during the load is seen next time.
        if self._held is None or self._held[0] != stamp:
            self._held = stamp, self._load()
        return self._held[1]


class Snapshots:
    def __init__(self, workspace: Workspace, reviewer: str) -> None:
        self._workspace = workspace
        self._reviewer = reviewer
        self._patterns = Watched(workspace.registry.stamp, lambda: load_patterns(workspace))
        self._refs: Watched[dict[tuple[str, str | None], TraceRef | None]] = Watched(
            workspace.traces.stamp, dict
        )
        self._snapshot = Watched(self.stamp, self._take)

    def stamp(self) -> object:
        parts = (self._workspace.verdicts, self._workspace.registry, self._workspace.traces)
        return [part.stamp() for part in parts], suggestions_stamp(self._workspace)

    def get(self) -> Snapshot:
        return self._snapshot.get()

    def _take(self) -> Snapshot:
        loaded = self._workspace.verdicts.load()
        judgments, patterns, refs = (
            Judgments(loaded.records),
            self._patterns.get(),
            self._refs.get(),
        )

        def current(named: list[tuple[str, str | None]]) -> dict[str, TraceRef]:
            found: dict[str, TraceRef] = {}
            for each in named:
                if each not in refs:
                    trace = current_version(self._workspace.traces, *each)
                    refs[each] = trace.ref if trace else None
                if ref := refs[each]:
                    found.pop(ref.id, None)
                    found[ref.id] = ref
            return found

        return Snapshot(
            self._workspace,
            self._reviewer,
            judgments,
            patterns,
            load_suggestions(self._workspace),
            current([(each.trace, each.key) for each in judgments.verdicts]),
            current([(each.trace, None) for p in patterns.all for each in p.examples]),
            [*patterns.problems, *map(str, loaded.bad_lines)],
        )
