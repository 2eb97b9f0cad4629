"""The stored traces and what each checker says of them. Only what is new or changed is read."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from typing import Self

from msgspec import Struct, msgpack

from antibody.core.pattern import Pattern
from antibody.core.progress import Progress, no_progress
from antibody.core.spending import CallMode, Spending
from antibody.engine.results import Hit, PatternResult, Sweep
from antibody.engine.sweep import look_past_rulings, sweep_files
from antibody.index.id_sets import IdSet, Versions
from antibody.index.outcomes import Outcomes, conditions, is_lasting
from antibody.index.saved import Saved, SavedRecord
from antibody.index.shelf import Listing, Shelf
from antibody.workspace.workspace import Workspace

_KINDS = "kinds of trace, 2"  # Count up when `_Kinds` changes.


class _Kinds(Struct, frozen=True):
    """The few traces that are not plain conversations."""

    drafts: frozenset[str] = frozenset()
    unanswered: frozenset[str] = frozenset()
    superseded_by: dict[str, str] = {}
    damaged: dict[str, str] = {}


class Index:
    """The store as it was when this was made, or last refreshed. Close it when done.

    One thread may work while others read: what they are handed is replaced, never changed.
    `parallel` and `dask` are as for `sweep_files`. With `guess`, no file is looked at for
    changes until `refresh`: that is for a page's first moments, and never for a check.
    """

    def __init__(
        self,
        workspace: Workspace,
        progress: Progress = no_progress,
        *,
        parallel: bool = False,
        dask: str | None = None,
        guess: bool = False,
    ) -> None:
        self.workspace = workspace
        self.progress = progress
        self.saved = Saved(workspace.folders)
        self.listing = Listing(workspace.traces, guess=guess)
        self._parallel, self._dask = parallel, dask
        self._saves_all = False  # Only `load` with `fill` makes use of outcomes that do not last.
        # Each of these is by a pattern's `content_hash`.
        self._outcomes: dict[str, Outcomes] = {}
        self._names: dict[str, str] = {}  # Of its record.
        self._digests: dict[str, str] = {}  # Of the files that its record was saved for.
        self._hits: dict[str, dict[str, Hit]] = {}
        self._kinds = Versions(), _Kinds()
        for record in self.saved.records([_KINDS]):
            self._kinds = record.seen, msgpack.decode(record.summary, type=_Kinds)
        self._keep_kinds()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.saved.close()

    def refresh(self) -> None:
        """Forget what was known of each file that has changed or gone."""
        self.listing = Listing(self.workspace.traces)
        still = cache(self.listing.still)
        self._outcomes = {key: each.only(still(each.seen)) for key, each in self._outcomes.items()}
        self._keep_kinds()

    def shelf(self, *, guess: bool = False) -> Shelf:
        """With `guess`, no file is read, and one that is new is taken for a plain conversation."""
        if not guess and (unread := self.listing.ids - self._kinds[0].ids):
            self._check([], unread, Spending())
        seen, kinds = self._kinds
        drafts = IdSet.of(kinds.drafts) & self.current
        sent = self.current - drafts - IdSet.of(kinds.damaged)
        stamp = self.listing.stamp if len(seen) == len(self.listing.ids) else None
        damaged = kinds.damaged | self.listing.misnamed
        return Shelf(stamp, sent, drafts, damaged, IdSet.of(kinds.unanswered))

    @property
    def current(self) -> IdSet:
        """Every file that is not known to be superseded, the damaged ones too."""
        ids, following = self.listing.ids, self._kinds[1].superseded_by
        store = self.workspace.traces
        return ids - IdSet.of(old for old, new in following.items() if new in ids or new in store)

    def load(self, patterns: Sequence[Pattern], *, lasting_only: bool = False) -> None:
        """Take up what was saved for these patterns, as far as it still holds."""
        names = conditions(self.workspace, patterns)
        stale = {name: key for key, name in names.items() if self._names.get(key) != name}
        lasting = {names[each.content_hash] for each in patterns if is_lasting(each)}
        wanted = stale.keys() & lasting if lasting_only else stale
        still = cache(self.listing.still)
        loaded = dict.fromkeys(stale.values(), Outcomes(Versions()))
        for name, seen, summary, _ in self.saved.records(wanted):
            loaded[stale[name]] = Outcomes.from_summary(seen, summary).only(still(seen))
            self._digests[stale[name]] = seen.digest
        self._names |= names
        self._hits = {key: hits for key, hits in self._hits.items() if key not in loaded}
        self._outcomes = self._outcomes | loaded

    def of(self, pattern: Pattern) -> Outcomes:
        """What is known so far. It checks nothing."""
        return self._outcomes.get(pattern.content_hash) or Outcomes()

    def outcomes(
        self,
        patterns: Sequence[Pattern],
        ids: IdSet | None = None,
        spending: Spending | None = None,
    ) -> list[Outcomes]:
        """Each pattern's outcomes on these traces, or on all, less the superseded ones.

        An earlier outcome is used only if it was an answer, and depends on the trace alone.
        Without `spending`, no model or service is called.
        """
        ids = self._bring_up_to_date(patterns, ids, spending)
        for pattern in patterns:
            self._hits.pop(pattern.content_hash, None)
        only = cache(lambda seen: seen.only(ids))
        return [each.only(only(each.seen)) for each in map(self.of, patterns)]

    def sweep(
        self,
        patterns: Sequence[Pattern],
        ids: IdSet | None = None,
        spending: Spending | None = None,
    ) -> Sweep:
        """As `outcomes`, with the evidence for each hit."""
        spending = spending or Spending(CallMode.CACHED)
        ids = self._bring_up_to_date(patterns, ids, spending)
        kinds = self._kinds[1]
        found = Sweep([], self._spelled(ids))
        found.drafts = {each for each in kinds.drafts if each in ids}
        found.unanswered = set(kinds.unanswered)
        found.damaged = {name: why for name, why in kinds.damaged.items() if name in ids}
        for pattern in patterns:
            if lost := (self.of(pattern).hits & ids) - IdSet.of(self.evidence(pattern)):
                self._check([pattern], lost, spending)
            known, evidence = self.of(pattern), self.evidence(pattern)
            hits = {name: evidence[name] for name in known.hits & ids}
            gaps = sorted((name, why) for why, some in known.gaps.items() for name in some & ids)
            found.results.append(PatternResult(pattern, hits, dict(gaps), known.outside & ids))
        look_past_rulings(self.workspace, found, spending)
        return found

    def fill(self, patterns: Sequence[Pattern], ids: IdSet) -> None:
        """Check the traces that these loaded patterns have not seen, calling no model."""
        unseen = cache(lambda seen: ids - seen.ids)
        self._saves_all = True
        self._check_each(patterns, lambda known: unseen(known.seen), Spending(CallMode.CACHED))

    def evidence(self, pattern: Pattern) -> dict[str, Hit]:
        """It holds for the pattern's present hits alone, and may lack some if the cache is hurt."""
        key = pattern.content_hash
        if (hits := self._hits.get(key)) is None:
            has_hits = self.of(pattern).hits and key in self._digests
            details = self.saved.details(self._names[key], self._digests[key]) if has_hits else None
            hits = msgpack.decode(details, type=dict[str, Hit]) if details else {}
            hits = self._hits.setdefault(key, hits)
        return hits

    def _bring_up_to_date(
        self, patterns: Sequence[Pattern], ids: IdSet | None, spending: Spending | None
    ) -> IdSet:
        self.load(patterns, lasting_only=True)
        wanted = self.current if ids is None else ids & self.current
        unseen = cache(lambda seen: wanted - seen.ids)
        # A rule that ran out of time may not again, and a file may have become readable.
        self._check_each(
            patterns,
            lambda known: unseen(known.seen) | (IdSet.union(known.gaps.values()) & wanted),
            spending or Spending(CallMode.CACHED),
        )
        if unread := wanted - self._kinds[0].ids:
            self._check([], unread, Spending())
        return wanted & self.current

    def _check_each(
        self, patterns: Iterable[Pattern], pending: Callable[[Outcomes], IdSet], spending: Spending
    ) -> None:
        """Patterns that lack the same traces share one pass over the files."""
        groups: list[tuple[IdSet, list[Pattern]]] = []
        for pattern in patterns:
            if ids := pending(self.of(pattern)):
                group = next((same for others, same in groups if others == ids), None)
                if group is None:
                    groups.append((ids, group := []))
                group.append(pattern)
        for ids, group in groups:
            self._check(group, ids, spending)

    def _check(self, patterns: Sequence[Pattern], ids: IdSet, spending: Spending) -> None:
        names = self._spelled(ids)
        swept = sweep_files(
            self.workspace, patterns, names, spending, self.progress, self._parallel, self._dask
        )
        read = Versions.of(ids, swept.stamps)
        # A superseded trace has no outcome, and needs one if the longer version is deleted.
        skipped = IdSet.of(swept.superseded)
        with_read = cache(lambda seen: seen.updated(read))
        with_checked = cache(lambda seen: with_read(seen).without(skipped))
        records = [self._learn_kinds(swept, ids, with_read(self._kinds[0]))]
        for result in swept.results:
            key, known = result.pattern.content_hash, self.of(result.pattern)
            evidence = self.evidence(result.pattern) | result.hits
            known = known.updated(result, ids, with_checked(known.seen))
            self._hits[key] = {name: evidence[name] for name in known.hits if name in evidence}
            self._outcomes[key], self._digests[key] = known, known.seen.digest
            if not (self._saves_all or is_lasting(result.pattern)):
                continue
            with suppress(TypeError, ValueError, OverflowError):  # A plugin's evidence is any data.
                details = msgpack.encode(self._hits[key])
                records.append(SavedRecord(self._names[key], known.seen, known.summary, details))
        self.saved.save(records)

    def _spelled(self, ids: IdSet) -> list[str]:
        return self.listing.names if len(ids) == len(self.listing.ids) else list(ids)

    def _learn_kinds(self, swept: Sweep, ids: IdSet, seen: Versions) -> SavedRecord:
        old = _where(self._kinds[1], lambda name: name not in ids)
        kinds = _Kinds(
            old.drafts | swept.drafts,
            old.unanswered | swept.unanswered,
            old.superseded_by | swept.superseded_by,
            old.damaged | swept.damaged,
        )
        self._kinds = seen, kinds
        return SavedRecord(_KINDS, seen, msgpack.encode(kinds))

    def _keep_kinds(self) -> None:
        seen = self.listing.still(self._kinds[0])
        self._kinds = seen, _where(self._kinds[1], seen.ids.__contains__)


def _where(kinds: _Kinds, keep: Callable[[str], bool]) -> _Kinds:
    return _Kinds(
        frozenset(filter(keep, kinds.drafts)),
        frozenset(filter(keep, kinds.unanswered)),
        {name: each for name, each in kinds.superseded_by.items() if keep(name)},
        {name: each for name, each in kinds.damaged.items() if keep(name)},
    )
