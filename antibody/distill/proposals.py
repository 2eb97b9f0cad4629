"""What a drafter is given, and what it hands back. A drafter is a model or a coding agent."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from antibody.core.pattern import Pattern
from antibody.core.trace import Role, Trace
from antibody.core.verdict import Span


@dataclass(frozen=True)
class Flag:
    """A trace that people called bad, with all that they wrote and selected."""

    trace: Trace
    notes: tuple[str, ...] = ()
    spans: tuple[Span, ...] = ()

    @property
    def note(self) -> str:
        return "; ".join(self.notes)

    @property
    def selections(self) -> list[tuple[Span, str]]:
        """The spans that hold some text of this trace, each with that text."""
        messages = self.trace.messages
        inside = (span for span in self.spans if span.line <= len(messages))
        texts = ((span, messages[span.line - 1].content[span.start : span.end]) for span in inside)
        return [(span, text) for span, text in texts if text.strip()]


@dataclass(frozen=True)
class Material:
    flags: tuple[Flag, ...]  # Those that no pattern has yet.
    fine: tuple[Trace, ...]
    patterns: tuple[Pattern, ...]  # Those that a flag could join.


@dataclass(frozen=True, kw_only=True)
class Proposal:
    """One group of flags. Nothing in it is trusted: it is checked before it becomes a pattern."""

    traces: tuple[str, ...]
    name: str = ""
    description: str = ""
    rule: str | None = None
    role: Role = "assistant"
    judge_prompt: str = ""  # Used if there is no rule, or the rule fails its backtest.
    joins: str | None = None  # The id of the existing pattern that these flags belong to.


Drafter = Callable[[Material], Sequence[Proposal]]
