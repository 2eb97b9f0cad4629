"""A named mistake, with the checker that looks for it. The format is in spec/pattern.md."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal, get_args

from antibody.core.text import slug
from antibody.core.trace import compact_json

Status = Literal["proposed", "calibrating", "watching", "retired"]
Action = Literal["block", "hold"]
STATUSES: tuple[Status, ...] = get_args(Status)
ACTIONS: tuple[Action, ...] = get_args(Action)

PATTERN_ID = re.compile(r"FM-[0-9]+")

# One of a pattern's `tests`, as written: a text, a list of messages, or `messages` with `meta`.
Snippet = str | list[Any] | dict[str, Any]


@dataclass(frozen=True)
class Example:
    trace: str
    note: str = ""
    flag: str | None = None  # The id of the flag that it was made from.


@dataclass(frozen=True, kw_only=True)
class Pattern:
    id: str
    name: str
    checker: Mapping[str, Any]
    # A checker that fitted the flags as well. Review asks about the traces on which they differ.
    runner_up: Mapping[str, Any] | None = None
    uid: str | None = None
    status: Status = "calibrating"
    action: Action = "block"
    applies_to: str | None = None  # A CEL condition on a trace's `meta`.
    examples: tuple[Example, ...] = ()
    should_hit: tuple[Snippet, ...] = ()
    should_pass: tuple[Snippet, ...] = ()
    calibration: Mapping[str, Any] = field(default_factory=dict)
    origin: Mapping[str, Any] = field(default_factory=dict)  # If another team shared it.
    # The patterns that were merged into this one, each with its `id`, `name` and any `uid`...
    merged: tuple[dict[str, Any], ...] = ()
    overruled: tuple[str, ...] = ()  # ...and the ids of the verdicts that the merge made wrong.
    description: str = ""
    judge_prompt: str = ""
    path: Path | None = None  # None for a draft that has not been written.

    @property
    def ref(self) -> str:
        """Unique in a registry, even after two branches have each taken the same id."""
        return f"{self.id}/{self.uid}" if self.uid else self.id

    @property
    def label(self) -> str:
        return f"{self.id} {self.name}"

    @property
    def summary(self) -> str:
        """The first paragraph of its description."""
        return self.description.strip().partition("\n\n")[0]

    @cached_property
    def checker_type(self) -> str:
        return str(self.checker.get("type"))

    @property
    def active(self) -> bool:
        return self.status in ("calibrating", "watching")

    @property
    def watching(self) -> bool:
        return self.status == "watching"

    @cached_property
    def checker_hash(self) -> str:
        """Changes when the checker does, so that older labels and scores can be told apart."""
        parts = [self.checker, self.judge_prompt, *([self.applies_to] if self.applies_to else [])]
        return sha256(compact_json(parts).encode()).hexdigest()[:12]

    @cached_property
    def content_hash(self) -> str:
        """Changes with anything that a checker could read, so that outcomes can be cached."""
        content = replace(self, status="calibrating", calibration={}, path=None)
        return sha256(ascii(content).encode()).hexdigest()[:24]

    @cached_property
    def example_ids(self) -> frozenset[str]:
        return frozenset(example.trace for example in self.examples)

    @cached_property
    def rival(self) -> "Pattern | None":
        """Its runner-up as a pattern of its own, for as long as it is calibrating."""
        if not self.runner_up or self.status != "calibrating":
            return None
        return replace(self, checker=self.runner_up, runner_up=None, uid=f"{self.uid}-runner-up")

    def goes_by(self, typed: str) -> bool:
        """Whether these words, as a name, would be its name, id or ref."""
        return slug(typed) in (slug(self.name), slug(self.id), slug(self.ref))

    def is_named_by(self, identifier: str | None, uid: str | None) -> bool:
        """A uid outranks an id, which another branch may have given to another pattern."""
        if uid == self.uid if uid else identifier == self.id:
            return True
        return any(uid == old.get("uid") if uid else identifier == old["id"] for old in self.merged)
