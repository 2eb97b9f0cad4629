"""The one way to say which traces a command is about."""

import heapq
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import islice
from typing import TYPE_CHECKING, Any, Self
from zlib import crc32

from msgspec import Struct

from antibody.core.errors import AntibodyError, FieldError
from antibody.core.outcome import Obstacle, Subject, Unchecked
from antibody.core.pattern import Pattern
from antibody.core.spending import CallMode, Spending
from antibody.core.text import counted
from antibody.core.trace import Trace, TraceRef
from antibody.engine.engine import Engine
from antibody.engine.patterns import validate_checker
from antibody.index.meta import Where, fits_all, unknown_key, value_at
from antibody.index.snapshot import Snapshot

if TYPE_CHECKING:  # They load numpy, which a check of fresh logs does without.
    from antibody.index.id_sets import IdSet
    from antibody.index.store import Index

_METAS_KEPT_FOR_ADVICE = 2000


class Shard(Struct, frozen=True):
    index: int  # From 1.
    of: int
    population: str = ""  # The same in every shard that was cut from the same traces.

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text.strip())
        if not match or not 1 <= int(match[1]) <= int(match[2]):
            raise AntibodyError(
                f"--shard {text[:20]!r} must be I/N with I from 1 to N, such as 2/4."
            )
        return cls(int(match[1]), int(match[2]))


@dataclass(frozen=True, kw_only=True)
class Selection:
    """A trace must pass every filter. Then the sample is drawn, and then the shard is cut."""

    ids: Sequence[str] = ()  # Or their first digits. An earlier version stands for the latest.
    where: Sequence[str] = ()
    grep: str | None = None  # Tried on every message, as a rule is.
    patterns: Sequence[str] = ()  # Any of them hits it, or it is labelled as having that mistake.
    unexplained: bool = False  # No pattern does.
    sample: int | None = None
    seed: int = 0
    shard: Shard | None = None

    @property
    def is_filtered(self) -> bool:
        return bool(self.ids or self.where or self.patterns or self.unexplained or self.grep)

    @property
    def described(self) -> list[str]:
        """The filters, for a reader. The text that was searched for may be a customer's."""
        others = {
            "chosen by id": self.ids,
            "found by a search of the text": self.grep,
            f"with {' or '.join(self.patterns)}": self.patterns,
            "with no pattern": self.unexplained,
        }
        return [*self.where, *(words for words, given in others.items() if given)]


@dataclass
class Selector:
    """Applies a selection once, to the store or to a stream, and knows afterwards how that went.

    A trace that a filter cannot decide about is kept, so that no check leaves it out in silence.
    """

    selection: Selection
    snapshot: Snapshot
    offered: int = 0  # Before any filter.
    population: int = 0  # Before the shard is cut.
    undecided: int = 0
    _obstacles: dict[str, str] = field(default_factory=dict)  # The first of each pattern.
    _checksum: int = 0
    _keys_met: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        selection, registry = self.selection, self.snapshot.patterns
        self._where = [Where.parse(each) for each in selection.where]
        self._fits = fits_all(self._where)
        self._grep = [_as_a_rule(selection.grep)] if selection.grep else []
        self._named = [each for typed in selection.patterns for each in registry.matching(typed)]
        if selection.unexplained:
            registry.require_valid()
        self._explaining = registry.active if selection.unexplained else []

    @property
    def warnings(self) -> list[str]:
        kept = f"Kept {counted(self.undecided, 'trace')} that a filter could not check."
        return [" ".join([kept, *self._obstacles.values()])] if self.undecided else []

    @property
    def shard(self) -> Shard | None:
        cut = self.selection.shard
        return cut and Shard(cut.index, cut.of, f"{self.population}-{self._checksum:x}")

    def stored(self, index: "Index") -> "IdSet":
        """The damaged traces are among them. So, without a filter, may superseded ones be."""
        from antibody.index.id_sets import IdSet

        selection, ids = self.selection, index.listing.ids
        self.offered = len(ids)
        if selection.is_filtered:
            ids = self._filtered(index)
        if selection.sample is not None:
            ranked = (each for each in sorted(ids, key=self._rank) if self._can_be_drawn(each))
            ids = IdSet.of(islice(ranked, selection.sample))
        if selection.shard:
            return IdSet.of(filter(self._takes, ids))
        self.population = len(ids)
        return ids

    def fresh(self, traces: Iterable[Trace], *, repeats: bool = False) -> Iterator[Trace]:
        """Each trace once, unless `repeats`. An unknown key is raised when the stream ends."""
        traces = self._fitting(traces)
        if not repeats:
            active = self.snapshot.patterns.active
            reads_meta = any(each.applies_to or "meta" in str(each.checker) for each in active)
            traces = _distinct(traces, reads_meta)
        if self._grep or self._named or self._explaining:
            traces = self._by_outcomes(traces)
        if (size := self.selection.sample) is not None:
            traces = heapq.nsmallest(size, traces, key=lambda trace: self._rank(trace.id))
        return (trace for trace in traces if self._takes(trace.id))

    def _filtered(self, index: "Index") -> "IdSet":
        from antibody.index.facts import facts
        from antibody.index.id_sets import IdSet

        readable = index.shelf().readable
        ids, unsure = readable, index.current - readable
        if self.selection.ids:
            names = map(self.snapshot.workspace.traces.resolve, self.selection.ids)
            named = IdSet.of((self.snapshot.current(each) or TraceRef(each)).id for each in names)
            ids, unsure = ids & named, unsure & named
        if self._where:
            ids &= IdSet.of(
                each.id for each in facts(index, readable) if self._meta_fits(each.meta)
            )
            if readable:
                self._require_keys(each.meta for each in facts(index, readable))
        damaged = unsure
        for patterns, wanted in self._tests():
            outcomes = index.outcomes(patterns, ids)
            having = IdSet.union(
                (found.hits - IdSet.of(() if wanted else self.snapshot.having(each, "ok")))
                | (ids & IdSet.of(self.snapshot.having(each, "bad")))
                for each, found in zip(patterns, outcomes, strict=True)
            )
            unknown = IdSet.union(each.unchecked for each in outcomes) - having
            for each, found in zip(patterns, outcomes, strict=True):
                for obstacle, affected in found.gaps.items():
                    if affected & unknown:
                        self._note(each, obstacle)
            ids = (having | unknown) if wanted else ids - having
            unsure |= unknown
        self.undecided = len(unsure & (ids | damaged))
        return ids | damaged

    def _tests(self) -> list[tuple[list[Pattern], bool]]:
        """Groups of patterns, and whether a trace must have one of them or none."""
        tests = [(self._grep, True), (self._named, True), (self._explaining, False)]
        return [each for each in tests if each[0]]

    def _fitting(self, traces: Iterable[Trace]) -> Iterator[Trace]:
        metas = []
        starts = tuple("tr-" + each.lower().removeprefix("tr-") for each in self.selection.ids)
        for trace in traces:
            self.offered += 1
            if self._where and self.offered <= _METAS_KEPT_FOR_ADVICE:
                metas.append(trace.meta)
            if self._meta_fits(trace.meta) and trace.id.startswith(starts or ""):
                yield trace
        if metas:
            self._require_keys(metas)

    def _by_outcomes(self, traces: Iterable[Trace]) -> Iterator[Trace]:
        tests = self._tests()
        patterns = [pattern for group, _ in tests for pattern in group]
        with Engine(self.snapshot.workspace, patterns, Spending(CallMode.CACHED)) as engine:
            for trace in traces:
                outcomes, ref, unsure = iter(engine.check(Subject(trace))), trace.ref, False
                for group, wanted in tests:
                    found = [(self.snapshot.said(ref, each), next(outcomes)) for each in group]
                    has = any(s == "bad" or (o.hit and (wanted or not s)) for s, o in found)
                    if not has and any(outcome.unchecked for _, outcome in found):
                        unsure = True
                        for each, (_, outcome) in zip(group, found, strict=True):
                            if outcome.unchecked:
                                self._note(each, outcome.unchecked)
                    elif has != wanted:
                        break
                else:
                    self.undecided += unsure
                    yield trace

    def _note(self, pattern: Pattern, unchecked: Unchecked) -> None:
        name = "--grep" if pattern in self._grep else pattern.id
        cause = unchecked.cause
        if unchecked.obstacle is Obstacle.NO_MODEL:
            cause = (
                "it has no stored answer, and a filter never asks a model or a service. "
                f"Run `antibody scan --only {name}` first."
            )
        self._obstacles.setdefault(name, f"{name}: {cause}")

    def _meta_fits(self, meta: Mapping[str, Any]) -> bool:
        if len(self._keys_met) < len(self._where):
            self._keys_met |= {w.key for w in self._where if value_at(meta, w.key) is not None}
        return self._fits(meta)

    def _require_keys(self, metas: Iterable[Mapping[str, Any]]) -> None:
        for each in self._where:
            if each.key not in self._keys_met:
                raise unknown_key(each.key, metas)

    def _can_be_drawn(self, identifier: str) -> bool:
        """Not a draft, which cannot fail a scan and would take the place of a trace that can."""
        store = self.snapshot.workspace.traces
        try:
            trace = store.get(identifier)
            return not (trace.draft or store.is_superseded(trace))
        except AntibodyError:
            return True  # Damaged, which the scan must report.

    def _rank(self, identifier: str) -> bytes:
        # By hash, so that new traces disturb a sample, and its cached answers, as little as can be.
        return sha256(f"{self.selection.seed} {identifier}".encode()).digest()[:8]

    def _takes(self, identifier: str) -> bool:
        self.population += 1
        if (shard := self.selection.shard) is None:
            return True
        number = crc32(identifier.encode("utf-8", "replace"))
        self._checksum += number
        return number % shard.of == shard.index - 1


def _as_a_rule(regex: str) -> Pattern:
    """So that a search has the engine's speed, its time limit and its cache."""
    rule = Pattern(id="grep", name="grep", checker={"type": "rule", "pattern": regex})
    try:
        validate_checker(rule)
    except FieldError as error:
        raise AntibodyError(f"--grep: {error.problem}") from None
    return rule


def _distinct(traces: Iterable[Trace], by_meta: bool) -> Iterator[Trace]:
    """The same words come twice only if a checker could tell the two apart."""
    seen: set[int] = set()
    for trace in traces:
        # With the key, since two different conversations can be made to share an id.
        mark = int(trace.id[3:] + trace.key[2:18], 16)
        failed = tuple([line for line, each in enumerate(trace.messages) if each.error])
        if failed or by_meta:
            mark ^= hash((failed, by_meta and repr(trace.meta)))
        if mark not in seen:
            seen.add(mark)
            yield trace
