"""The questions that a reviewer is asked: does this trace have this pattern's mistake?"""

from collections.abc import Container, Iterator, Mapping
from functools import cached_property
from itertools import islice

from antibody.calibrate.advice import Bar
from antibody.calibrate.measure import Measurement
from antibody.core.outcome import Finding
from antibody.core.pattern import Pattern
from antibody.core.trace import Trace, TraceRef
from antibody.index.id_sets import IdSet
from antibody.index.indexer import Indexer
from antibody.index.shelf import Shelf
from antibody.index.snapshot import Snapshot
from antibody.review.views import Item, PatternTag, Question, Why

# Fixed in advance: stopping as soon as the figures looked good would flatter them.
_HIT_ANSWERS = 20
_SPOT_CHECKS = 10
_HITS_PER_SPOT_CHECK = 2
_TIEBREAKS = 4


class Questions:
    def __init__(self, snapshot: Snapshot, shelf: Shelf, indexer: Indexer) -> None:
        self.snapshot = snapshot
        self.shelf = shelf
        self._indexer = indexer
        self._judgments = snapshot.judgments
        self._measured: dict[str, Measurement] = {}

    @property
    def calibrating(self) -> list[Pattern]:
        return [each for each in self.snapshot.patterns.active if not each.watching]

    def measured_in_full(self, pattern: Pattern) -> Measurement:
        answers = self._indexer.answers(pattern, self.shelf)
        return Measurement(pattern, answers, self._judgments, self.snapshot.labelled.values())

    def _measure(self, pattern: Pattern) -> Measurement:
        """Without the passes that have only an overall verdict: they are many, and ask nothing."""
        if pattern.ref not in self._measured:
            labelled, hits = self.snapshot.labelled, self._indexer.of(pattern).hits
            names = {*self.snapshot.tied_to(pattern), *(self._labelled & hits)}
            self._measured[pattern.ref] = Measurement(
                pattern,
                self._indexer.answers(pattern, self.shelf),
                self._judgments,
                (labelled[name] for name in sorted(names)),
            )
        return self._measured[pattern.ref]

    @cached_property
    def _labelled(self) -> IdSet:
        return IdSet.of(self.snapshot.labelled)

    @cached_property
    def urgent(self) -> list[Item]:
        """Drafts that the gate stopped, newest first; then rechecks, suggestions and tiebreaks."""
        items = [*self._drafts(), *self._rechecks(), *self._suggestions(), *self._tiebreaks()]
        first = {item.key: item for item in reversed(items)}
        return [item for item in items if first[item.key] is item]

    def wanted(self, pattern: Pattern) -> tuple[int, int]:
        """How many more hits and passes to ask about before the pattern has had its share."""
        measured = self._measure(pattern)
        hits = max(_HIT_ANSWERS, Bar.of(self.snapshot.workspace).min_hit_labels)
        return (
            max(0, min(measured.open_hits, hits - measured.hits.labels)),
            max(0, min(measured.open_passes, _SPOT_CHECKS - measured.passes.labels)),
        )

    def drawn(self, pattern: Pattern, skipped: Container[str]) -> Iterator[tuple[Item, bool]]:
        """Hits in random order with spot checks mixed in, and whether each is still `wanted`."""
        found, measured = self._indexer.of(pattern), self._measure(pattern)
        answered = self._answered(pattern)
        taken = {item.key for item in self.urgent}

        def draw(ids: Iterator[str], why: Why) -> Iterator[Item]:
            for identifier in ids:
                key = f"{identifier} {pattern.ref}"
                gone = identifier in answered or key in taken or identifier not in self.shelf.sent
                if not (gone or identifier in skipped or key in skipped):
                    yield _item(
                        identifier, pattern, why, self._indexer.finding(pattern, identifier)
                    )

        hits = draw(found.hits.shuffled(pattern.ref), "question")
        passes = draw(found.passes.shuffled(pattern.ref), "spot-check")
        on_hits, on_passes = measured.hits.labels, measured.passes.labels
        more_hits, more_passes = self.wanted(pattern)
        while True:
            wanted = more_hits > 0 or more_passes > 0
            spot_check = on_hits >= _HITS_PER_SPOT_CHECK * (on_passes + 1)
            if wanted:
                spot_check = more_passes > 0 and (spot_check or more_hits <= 0)
            item = next(passes if spot_check else hits, None)
            if item is None and wanted:
                more_hits, more_passes = (more_hits, 0) if spot_check else (0, more_passes)
                continue
            item = item or next(hits if spot_check else passes, None)
            if item is None:
                return
            if item.why == "spot-check":
                on_passes, more_passes = on_passes + 1, more_passes - 1
            else:
                on_hits, more_hits = on_hits + 1, more_hits - 1
            yield item, wanted

    def about(self, trace: Trace, drawn: Mapping[str, Question]) -> list[Question]:
        """What is open on one trace. `drawn` has the questions that the queue drew, by pattern.

        Any other hit was not come upon at random, so its `why` is `search`.
        """
        asked = [item.question for item in self.urgent if item.trace == trace.id and item.question]
        ref = trace.ref
        for pattern in self.snapshot.patterns.active:
            finding = self._indexer.finding(pattern, trace.id)
            listed = any(each.pattern.ref == pattern.ref for each in asked)
            if listed or not self._is_open(ref, pattern, finding):
                continue
            if pattern.ref in drawn and drawn[pattern.ref].finding == finding:
                asked.append(drawn[pattern.ref])
            elif finding:
                asked.append(Question(PatternTag.of(pattern), "search", finding))
        return asked

    def waiting(self) -> int:
        """How many questions the queue holds, not counting spot checks."""
        picked = [item for item in self.urgent if item.question]
        total = len(picked)
        for pattern in self.calibrating:
            hits = self._indexer.of(pattern).hits & self.shelf.sent
            twice = sum(i.trace in hits and i.key == f"{i.trace} {pattern.ref}" for i in picked)
            total += self._measure(pattern).open_hits - twice
        return total

    def listed(self) -> list[Item]:
        """The questions that `waiting` counts. In a list, a hit is not drawn at random."""
        items = {item.key: item for item in self.urgent if item.question}
        for pattern in self.calibrating:
            answered = self._answered(pattern)
            for name in self._indexer.of(pattern).hits & self.shelf.sent:
                if name not in answered:
                    item = _item(name, pattern, "search", self._indexer.finding(pattern, name))
                    items.setdefault(item.key, item)
        return list(items.values())

    def has_seen_all(self, pattern: Pattern) -> bool:
        if self.shelf.stamp != self.snapshot.workspace.traces.stamp():
            return False
        return not pattern.active or not len(self._indexer.of(pattern).unseen(self.shelf.sent))

    def _answered(self, pattern: Pattern) -> set[str]:
        return {each.trace.id for each in self._measure(pattern).labelled if each.use != "overall"}

    def _is_open(self, trace: TraceRef, pattern: Pattern, finding: Finding | None) -> bool:
        line = finding.line if finding else None
        ruled = self._judgments.ruling(trace, pattern, line)
        return not ruled and not self._judgments.is_example(trace, pattern, line)

    def _drafts(self) -> Iterator[Item]:
        drafts = filter(None, map(self.snapshot.draft, self.shelf.drafts))
        for draft in sorted(drafts, key=lambda each: each.at, reverse=True):
            named = [(self.snapshot.pattern_named(o.fm, o.fm_uid), o) for o in draft.objections]
            live = [(pattern, each) for pattern, each in named if pattern and pattern.active]
            for pattern, objection in live:
                first, more = next(iter(objection.findings), None), objection.findings[1:]
                if self._is_open(draft.trace, pattern, first):
                    asked = Question(PatternTag.of(pattern), "draft", first, objection.reason, more)
                    yield Item(draft.trace.id, "draft", asked)
            if not live and draft.trace.id not in self.snapshot.read:
                yield Item(draft.trace.id, "draft")

    def _rechecks(self) -> Iterator[Item]:
        """The reviewer may have missed what the pattern saw, and until asked it fails a scan."""
        for pattern in self.snapshot.patterns.active:
            for each in self._measure(pattern).labelled if pattern.watching else ():
                if each.outcome.hit and each.use == "overall":
                    yield _item(each.trace.id, pattern, "recheck", each.outcome.findings[0])

    def _tiebreaks(self) -> Iterator[Item]:
        """A few answers on these tell `distill --refine` which of the two checkers is right."""
        for pattern in self.calibrating:
            if rival := pattern.rival:
                ours, theirs = self._indexer.of(pattern), self._indexer.of(rival)
                differing = (ours.hits & theirs.passes) | (ours.passes & theirs.hits)
                answered = self._answered(pattern)
                order = (differing & self.shelf.sent).shuffled(pattern.ref)
                for name in islice(order, _TIEBREAKS):
                    if name not in answered:
                        found = self._indexer.finding(pattern, name) or self._indexer.finding(
                            rival, name
                        )
                        yield _item(name, pattern, "tiebreak", found)

    def _suggestions(self) -> Iterator[Item]:
        for each, trace in self.snapshot.suggestions:
            pattern = self.snapshot.pattern_named(each.fm, each.fm_uid)
            if not pattern or pattern.status == "retired":
                continue
            finding = self._indexer.finding(pattern, trace.id)
            in_the_draw = each.from_scan and finding and not pattern.watching
            if not in_the_draw and not self._judgments.ruling(trace, pattern):
                reason = f"{each.by}: {each.reason}" if each.by and each.reason else each.reason
                yield _item(trace.id, pattern, "suggestion", finding, reason)


def _item(
    trace: str, pattern: Pattern, why: Why, finding: Finding | None, reason: str = ""
) -> Item:
    return Item(trace, why, Question(PatternTag.of(pattern), why, finding, reason))
