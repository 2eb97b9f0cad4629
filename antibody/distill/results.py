"""What distill did, or would do on a dry run."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from antibody.checkers.table import describe
from antibody.core.pattern import Example, Pattern
from antibody.distill.evidence import FlaggedTrace


@dataclass(frozen=True)
class Sample:
    """A hit. `quote` is `content[start:end]` of message `line`, between `before` and `after`."""

    trace: str
    line: int
    start: int
    end: int
    quote: str
    before: str = ""
    after: str = ""


@dataclass(frozen=True)
class Backtest:
    """A checker's results on the store. These are not estimates: it was fitted to the labels."""

    flags: int
    flags_caught: int
    fine: int
    fine_hit: int
    others: int  # Traces with no label.
    new_matches: int
    unchecked: int
    samples: tuple[Sample, ...]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class DraftedPattern:
    pattern: Pattern  # It has no path on a dry run.
    why: str  # Why it has this kind of checker.
    flags: Sequence[FlaggedTrace] = ()
    backtest: Backtest | None = None  # A judge is not run: that would cost model calls.
    warnings: tuple[str, ...] = ()
    missed: tuple[Example, ...] = ()  # The flags that the checker does not hit.

    def to_json(self) -> dict[str, Any]:
        pattern = self.pattern
        return {
            "id": pattern.id,
            "name": pattern.name,
            "path": str(pattern.path) if pattern.path else None,
            "examples": len(_traces(pattern.examples)),
            "checker": pattern.checker_type,
            "rule": pattern.checker.get("pattern"),
            "settings": dict(pattern.checker),
            "sentence": describe(pattern),
            "runner_up": pattern.runner_up,
            "traces": _traces(pattern.examples),
            "flags": _flags(pattern.examples),
            "missed": _traces(self.missed),
            "missed_flags": _flags(self.missed),
            "why": self.why,
            "backtest": self.backtest.to_json() if self.backtest else None,
            "warnings": list(self.warnings),
        }


@dataclass(frozen=True)
class Joined:
    """Flags that became examples of a pattern that was already there."""

    pattern: Pattern
    examples: tuple[Example, ...]
    missed: int  # How many of them its checker does not catch.
    learnable: bool = False  # It is a judge, and `--refine` now finds a checker with no model.

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.pattern.id,
            "name": self.pattern.name,
            "traces": _traces(self.examples),
            "flags": _flags(self.examples),
            "missed": self.missed,
            "learnable": self.learnable,
        }


@dataclass
class Distilled:
    proposed: list[DraftedPattern] = field(default_factory=list)
    joined: list[Joined] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    dry_run: bool = False

    @property
    def note(self) -> str | None:
        idle = not self.proposed and not self.joined
        return "There are no flags waiting for a pattern." if idle else None

    def to_json(self) -> dict[str, Any]:
        return {
            "proposed": [draft.to_json() for draft in self.proposed],
            "joined": [joined.to_json() for joined in self.joined],
            "notices": self.notices,
            "dry_run": self.dry_run,
        } | ({"note": self.note} if self.note else {})


@dataclass(frozen=True)
class TrialScore:
    caught: int
    false: int


@dataclass(frozen=True)
class Trial:
    """Two checkers on the fine traces and new labels. The new one was fitted without the latter."""

    bad: int
    ok: int
    old: TrialScore
    new: TrialScore

    @property
    def better(self) -> bool:
        """Fewer errors, and not by giving up the rarer kind of label for the commoner."""
        caught, spared = self.new.caught - self.old.caught, self.old.false - self.new.false
        return caught + spared > 0 and caught / max(self.bad, 1) + spared / max(self.ok, 1) > 0


@dataclass(frozen=True)
class Refinement:
    old: Pattern
    why: str
    new: Pattern | None = None
    better: bool = False
    changed: bool = False
    trial: Trial | None = None
    old_backtest: Backtest | None = None
    new_backtest: Backtest | None = None
    guidance: str = ""  # For a judge: lines to add to its prompt.
    notices: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        def side(pattern: Pattern, backtest: Backtest | None) -> dict[str, Any]:
            return {
                "rule": pattern.checker.get("pattern"),
                "settings": dict(pattern.checker),
                "sentence": describe(pattern),
                "backtest": backtest.to_json() if backtest else None,
            }

        return {
            "id": self.old.id,
            "name": self.old.name,
            "checker": self.old.checker_type,
            "changed": self.changed,
            "better": self.better,
            "why": self.why,
            "old": side(self.old, self.old_backtest),
            "new": side(self.new, self.new_backtest) if self.new else None,
            "trial": asdict(self.trial) if self.trial else None,
            "guidance": self.guidance or None,
            "notices": list(self.notices),
        }


def _traces(examples: Sequence[Example]) -> list[str]:
    return list(dict.fromkeys(each.trace for each in examples))


def _flags(examples: Sequence[Example]) -> list[str]:
    return [each.flag for each in examples if each.flag]
