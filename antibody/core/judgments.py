"""What the verdicts add up to: labels, disputes, and the state of a hit."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from antibody.core.clock import parse_timestamp
from antibody.core.pattern import Pattern
from antibody.core.trace import TraceRef
from antibody.core.verdict import Label, Verdict, reviewer_key

HitState = Literal["new", "known", "dismissed"]


@dataclass(frozen=True)
class Ruling:
    """Where the reviewers stand on one trace, overall or for one pattern."""

    latest: tuple[Verdict, ...] = ()  # One for each reviewer.
    flags: tuple[Verdict, ...] = ()  # Every `bad` that its reviewer has not since reversed.

    def __bool__(self) -> bool:
        return bool(self.latest)

    @property
    def disputed(self) -> bool:
        return len({each.verdict for each in self.latest}) > 1

    @property
    def label(self) -> Label | None:
        """None when nobody has ruled, or when reviewers disagree."""
        if not self.latest or self.disputed:
            return None
        return "bad" if self.latest[0].verdict == "bad" else "ok"


class Judgments:
    def __init__(self, records: Iterable[Verdict]) -> None:
        # A merge can repeat a line, and the order of files means nothing.
        ordered = sorted(dict.fromkeys(records), key=lambda each: parse_timestamp(each.at))
        undone = {(reviewer_key(each.by), each.trace, each.retracts) for each in ordered}
        self.verdicts: list[Verdict] = [
            each
            for each in ordered
            if each.verdict != "retracted"
            and (reviewer_key(each.by), each.trace, each.at) not in undone
        ]
        self._positions: dict[str, list[int]] = defaultdict(list)
        for position, each in enumerate(self.verdicts):
            self._positions[each.trace].append(position)
            if each.key:
                self._positions[each.key].append(position)

    def on(self, trace: TraceRef) -> list[Verdict]:
        """Every standing verdict on a trace, found by id or by key, oldest first."""
        positions = {*self._positions.get(trace.id, ()), *self._positions.get(trace.key, ())}
        return [self.verdicts[position] for position in sorted(positions)]

    def overall(self, trace: TraceRef) -> Ruling:
        return _ruling(each for each in self.on(trace) if not each.fm and not each.fm_uid)

    def ruling(self, trace: TraceRef, pattern: Pattern, line: int | None = None) -> Ruling:
        """The verdicts that name a pattern.

        Given the `line` of a hit, a ruling on a shorter version that held that message counts too.
        """
        for version in _versions(trace, line):
            named = (each for each in self.on(version) if pattern.is_named_by(each.fm, each.fm_uid))
            if ruling := _ruling(named):
                return ruling
        return Ruling()

    def is_example(self, trace: TraceRef, pattern: Pattern, line: int | None = None) -> bool:
        return any(
            version.id in pattern.example_ids
            # A teammate's export may have another id. Their flag links it to the same key.
            or any(each.trace in pattern.example_ids for each in self.on(version))
            for version in _versions(trace, line)
        )

    def label(self, trace: TraceRef, pattern: Pattern, line: int | None = None) -> Label | None:
        """Whether a trace has this pattern's mistake, as far as people have said."""
        if ruling := self.ruling(trace, pattern, line):
            return ruling.label
        if self.is_example(trace, pattern, line):
            return "bad"
        return "ok" if self.overall(trace).label == "ok" else None

    def state(self, trace: TraceRef, pattern: Pattern, line: int) -> HitState:
        if ruling := self.ruling(trace, pattern, line):
            if ruling.disputed:
                return "new"
            return "known" if ruling.label == "bad" else "dismissed"
        return "known" if self.is_example(trace, pattern, line) else "new"

    def carried_over(self, trace: TraceRef, pattern: Pattern, line: int) -> int:
        """If a hit owes its state to a shorter version, how many messages that had. Else 0."""
        if self.ruling(trace, pattern) or self.state(trace, pattern, line) == "new":
            return 0
        return max(
            (
                earlier.messages
                for earlier in trace.supersedes
                if line <= earlier.messages
                and self.state(TraceRef(earlier.id, earlier.key), pattern, line) != "new"
            ),
            default=0,
        )


def _versions(trace: TraceRef, line: int | None) -> list[TraceRef]:
    """The trace, then the shorter versions of it that held this message, longest first."""
    if line is None or not trace.supersedes:
        return [trace]
    shorter = sorted(trace.supersedes, key=lambda earlier: -earlier.messages)
    return [trace, *(TraceRef(each.id, each.key) for each in shorter if line <= each.messages)]


def _ruling(verdicts: Iterable[Verdict]) -> Ruling:
    latest: dict[str, Verdict] = {}
    flags: dict[str, list[Verdict]] = defaultdict(list)
    for each in verdicts:
        reviewer = reviewer_key(each.by)
        latest[reviewer] = each
        if each.verdict == "bad":
            flags[reviewer].append(each)
        else:
            flags[reviewer].clear()
    return Ruling(tuple(latest.values()), tuple(flag for own in flags.values() for flag in own))
