"""The verdicts, patterns and suggestions as they stand, re-read only when their files change."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Generic, TypeVar

from antibody.calibrate.labels import current_version
from antibody.core.errors import AntibodyError
from antibody.core.judgments import Judgments, Ruling
from antibody.core.pattern import Pattern
from antibody.core.trace import Trace, TraceRef
from antibody.core.verdict import Verdict
from antibody.engine.patterns import load_patterns
from antibody.review.drafts import Draft, read_draft
from antibody.review.recording import given_by
from antibody.review.suggestions import Suggestion, read_suggestions, suggestions_stamp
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
    suggestions: list[tuple[Suggestion, TraceRef]]
    judged: dict[
        str, TraceRef
    ]  # Current traces that have a verdict, by their latest, oldest first.
    examples: dict[str, TraceRef]
    # The current traces that verdicts and examples lead to, by what they name: a pattern's uid,
    # else its id paired with None; and a trace's id.
    leads: dict[object, set[str]]
    problems: list[str]
    drafts: dict[str, Draft | None]  # Filled as they are read, and kept until the store changes.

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

    def tied_to(self, pattern: Pattern) -> set[str]:
        """The traces that are its examples, or have a verdict that names it."""
        names = [(pattern.id, None), pattern.uid, *pattern.example_ids]
        return {trace for name in names if name for trace in self.leads.get(name, ())}

    def pattern_named(self, identifier: str | None, uid: str | None) -> Pattern | None:
        return next((p for p in self.patterns.all if p.is_named_by(identifier, uid)), None)

    def draft(self, identifier: str) -> Draft | None:
        if identifier not in self.drafts:
            trace = self.readable(identifier)
            self.drafts[identifier] = read_draft(trace) if trace else None
        return self.drafts[identifier]

    def readable(self, identifier: str) -> Trace | None:
        """A trace, unless it is gone, damaged or superseded."""
        with suppress(AntibodyError):
            trace = self.workspace.traces.get(identifier)
            return None if self.workspace.traces.is_superseded(trace) else trace
        return None

    def _standing(self, trace: TraceRef) -> Standing:
        first, *others = self.judgments.on(trace)
        if not others:
            return "bad" if first.verdict == "bad" else "ok"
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
        self._drafts: Watched[dict[str, Draft | None]] = Watched(workspace.traces.stamp, dict)
        self._suggestions = Watched(
            partial(suggestions_stamp, workspace), partial(read_suggestions, workspace)
        )
        self._snapshot = Watched(self.stamp, self._take)

    def stamp(self) -> object:
        parts = (self._workspace.verdicts, self._workspace.registry, self._workspace.traces)
        return [part.stamp() for part in parts], suggestions_stamp(self._workspace)

    def get(self) -> Snapshot:
        return self._snapshot.get()

    def _take(self) -> Snapshot:
        loaded = self._workspace.verdicts.load()
        suggestions, bad_suggestions = self._suggestions.get()
        judgments, patterns, refs = (
            Judgments(loaded.records),
            self._patterns.get(),
            self._refs.get(),
        )

        leads: dict[object, set[str]] = defaultdict(set)

        def locate(identifier: str, key: str | None = None) -> TraceRef | None:
            if (identifier, key) not in refs:
                trace = current_version(self._workspace.traces, identifier, key)
                refs[identifier, key] = trace.ref if trace else None
            return refs[identifier, key]

        def current(named: Iterable[tuple[str, str | None, object]]) -> dict[str, TraceRef]:
            found: dict[str, TraceRef] = {}
            for identifier, key, pattern in named:
                if ref := locate(identifier, key):
                    found.pop(ref.id, None)
                    found[ref.id] = ref
                    leads[identifier].add(ref.id)
                    leads[pattern].add(ref.id)
            return found

        return Snapshot(
            self._workspace,
            self._reviewer,
            judgments,
            patterns,
            [(each, ref) for each in suggestions if (ref := locate(each.trace))],
            current((v.trace, v.key, v.fm_uid or (v.fm, None)) for v in judgments.verdicts),
            current((each.trace, None, None) for p in patterns.all for each in p.examples),
            leads,
            [*patterns.problems, *map(str, loaded.bad_lines), *map(str, bad_suggestions)],
            self._drafts.get(),
        )
