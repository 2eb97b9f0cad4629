"""What a checker module provides, and what it is given."""

import threading
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeVar, cast

from antibody.core.outcome import Finding, Outcome, Subject
from antibody.core.pattern import Pattern
from antibody.core.spending import Spending
from antibody.core.trace import Role, Trace
from antibody.workspace.workspace import Workspace

if TYPE_CHECKING:
    from antibody.llm.session import ModelSession

Shared = TypeVar("Shared")


class Reach(IntEnum):
    """What a checker needs besides the trace, which decides where the engine may run it."""

    TRACE = 0  # Nothing: any process, on any machine.
    WORKSPACE = 1  # Files such as source lists: any process on this machine.
    NETWORK = 2  # A model or a service: threads of the main process, side by side.


@dataclass
class Context:
    """What the checkers of one engine share."""

    workspace: Workspace
    spending: Spending = field(default_factory=Spending)
    _shared: dict[object, Any] = field(default_factory=dict, repr=False)
    _lock: threading.RLock = field(default_factory=threading.RLock, repr=False)

    def shared(self, build: Callable[["Context"], Shared]) -> Shared:
        """Build something costly, such as a client or an index, once for all checkers."""
        with self._lock:
            if build not in self._shared:
                self._shared[build] = build(self)
            return cast(Shared, self._shared[build])

    @property
    def models(self) -> "ModelSession":
        """One session for all checkers, and with it one budget."""
        return self.shared(_model_session)

    def close(self) -> None:
        with self._lock:
            for resource in self._shared.values():
                if hasattr(resource, "close"):
                    resource.close()
            self._shared.clear()


def _model_session(context: Context) -> "ModelSession":
    from antibody.llm.session import ModelSession

    return ModelSession(context.workspace, context.spending)


class Checker(Protocol):
    """It may also have a `hindrance`: a sentence on what it lacks here, such as a key, or None."""

    @property
    def reach(self) -> Reach: ...

    def check(self, subject: Subject, deadline: float | None = None) -> Outcome:
        """Called from several threads at once. An exception becomes an unchecked outcome.

        `deadline` is a `time.monotonic()` reading after which nobody waits for the answer.
        """


@dataclass(frozen=True)
class Setting:
    """One key under `checker:`, as an editor offers it."""

    name: str
    help: str
    # `code` is one line of text in which every character counts; `yaml` is any other value.
    form: Literal["text", "code", "yaml"] = "text"
    choices: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class CheckerType:
    """All that the rest of antibody knows about a type of checker. `table.py` lists them."""

    summary: str  # What it is for, to a person who is choosing a type.
    settings: tuple[Setting, ...]  # Any other key under `checker:` is taken for a misspelling.
    # Raises FieldError for a bad setting. Quick, with no I/O.
    validate: Callable[[Pattern], object]
    # Raises AntibodyError if it cannot run here: all its checks are then unchecked.
    build: Callable[[Pattern, Context], Checker]
    describe: Callable[[Pattern], str]  # When it hits, as a plain sentence.
    # The most that a check can need, and so cost. At TRACE, an outcome holds as long as the trace.
    reach: Reach = Reach.TRACE
    # The roles that it reads. Input that has none of them is not a pass.
    reads: Callable[[Pattern], frozenset[Role]] = lambda pattern: frozenset({"assistant"})
    uses_prompt: bool = False  # It puts `## Judge prompt` to a model, so an agent can answer too.
    explains_hits: bool = True  # If not, a finding's reason only repeats the checker's settings.
    extras: tuple[str, ...] = ()  # Of this package, that it needs installed.
    learner: str | None = None  # The `module:attribute` with which distill learns one from flags.
    # For gate: the `module:attribute` that gives further keys, each a list, for (trace, result).
    gate_keys: str | None = None
    # For doctor: why it may never hit on traces like these.
    doubts: Callable[[Pattern, Iterable[Trace]], Iterable[str]] = lambda pattern, traces: ()
    # For scan: why these findings may not be what the pattern's author meant.
    hit_warning: Callable[[Pattern, Iterable[Finding]], str | None] = lambda pattern, found: None
    # For a merge: one checker that hits whatever any of these does, if the type can express it.
    combine: Callable[[Sequence[Pattern]], dict[str, Any] | None] = lambda patterns: None
    # For gate: whether the reply bears on a hit, although the hit is on another role's message.
    looks_ahead: Callable[[Pattern], bool] = lambda pattern: False

    @property
    def fields(self) -> tuple[str, ...]:
        return tuple(each.name for each in self.settings)

    @property
    def runs_here(self) -> bool:
        """Whether it can be tried at no cost, with no model or service."""
        return self.reach < Reach.NETWORK


def seconds_left(deadline: float | None, at_most: float) -> float:
    return at_most if deadline is None else max(0.0, min(at_most, deadline - time.monotonic()))


def with_headroom(deadline: float | None, seconds: float) -> float | None:
    """A little earlier, to hand back what was found locally before the caller stops waiting."""
    return None if deadline is None else deadline - seconds_left(deadline, 4 * seconds) / 4
