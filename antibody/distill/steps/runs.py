"""The steps of many runs in one table, with the fields of their arguments and results."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, Literal, NamedTuple

import numpy as np

from antibody.checkers.conditions import KeyPath
from antibody.core.steps import StepKind, Steps
from antibody.core.trace import Trace
from antibody.distill.tokens import Integers, Mask

ITEM = "*"  # In a path: any item of a list.

_DEEPEST = 4
_MOST_ITEMS = 25
_MOST_KEYS = 60
# A key such as card_4421 is one customer's data, and CEL cannot name one that it reserves.
_KEY = re.compile(r"(?!(?:in|true|false|null)$)(?!.*\d\d)[A-Za-z_][A-Za-z0-9_]{0,40}")


class StepClass(NamedTuple):
    """The messages that a matcher's `call`, `result` or `role` names."""

    kind: StepKind | Literal["any"]
    tools: frozenset[str] = frozenset({""})  # Prose has the tool "".

    @property
    def is_prose(self) -> bool:
        return self.kind not in ("call", "result")


ANY_MESSAGE = StepClass("any")


@dataclass
class Field:
    """The values found at one path. A row occurs once for each item, if the path has a list."""

    path: KeyPath  # It starts with `args` or `result`.
    rows: list[int] = field(default_factory=list)
    values: list[Any] = field(default_factory=list)


class Runs:
    """A row is one message, numbered through all the runs."""

    def __init__(self, traces: Sequence[Trace]) -> None:
        self.traces = traces
        self.index = {trace.id: run for run, trace in enumerate(traces)}
        self.steps = [Steps(trace.messages) for trace in traces]
        self.flat = [step for each in self.steps for step in each.all]
        sizes = [len(each.all) for each in self.steps]
        self.starts: Integers = np.cumsum([0, *sizes])
        self.run: Integers = np.repeat(np.arange(len(traces)), sizes)
        opens = [step.kind == "user" or step.line == 1 for step in self.flat]
        self.turn: Integers = np.cumsum(opens)
        self._named: dict[tuple[str, str], list[int]] = defaultdict(list)
        for row, step in enumerate(self.flat):
            self._named[step.kind, step.tool].append(row)
        self.tools = sorted({tool for _, tool in self._named if tool})
        self._rows: dict[StepClass, Integers] = {ANY_MESSAGE: np.arange(len(self.flat))}
        self._fields: dict[tuple[str, str], dict[KeyPath, Field]] = {}

    def rows(self, selector: StepClass) -> Integers:
        if selector not in self._rows:
            lists = (self._named.get((selector.kind, tool), ()) for tool in selector.tools)
            self._rows[selector] = np.sort(np.fromiter(chain(*lists), np.intp))
        return self._rows[selector]

    def mask(self, selector: StepClass) -> Mask:
        found = np.zeros(len(self.flat), bool)
        found[self.rows(selector)] = True
        return found

    def row(self, trace: Trace, line: int) -> int:
        return int(self.starts[self.index[trace.id]]) + line - 1

    def spread(self, rows: Integers | Sequence[int]) -> int:
        """In how many runs these rows lie."""
        return len(set(self.run[rows].tolist()))

    def fields(self, selector: StepClass) -> list[Field]:
        """Of the arguments of calls, or of what results hold."""
        parts = [self._fields_of(selector.kind, tool) for tool in sorted(selector.tools)]
        merged: dict[KeyPath, Field] = {}
        for each in chain.from_iterable(part.values() for part in parts):
            whole = merged.setdefault(each.path, Field(each.path))
            whole.rows += each.rows
            whole.values += each.values
        # A key that only one run has may be that run's data.
        return [each for each in merged.values() if self.spread(each.rows) > 1]

    def _fields_of(self, kind: str, tool: str) -> dict[KeyPath, Field]:
        if (kind, tool) not in self._fields:
            found: dict[KeyPath, Field] = {}
            variable = "args" if kind == "call" else "result"
            for row in self._named.get((kind, tool), ()):
                for path, value in _values_in((variable,), getattr(self.flat[row], variable)):
                    each = found.get(path) or found.setdefault(path, Field(path))
                    each.rows.append(row)
                    each.values.append(value)
            self._fields[kind, tool] = {
                path: each
                for path, each in found.items()
                if all(key == ITEM or _KEY.fullmatch(key) for key in path)
            }
        return self._fields[kind, tool]


def _values_in(path: KeyPath, value: Any) -> Iterator[tuple[KeyPath, Any]]:
    """Every value, with its path. Only the outermost list is entered."""
    if isinstance(value, dict):
        if path[1:] and path[-1] != ITEM:
            yield path, value
        if len(path) < _DEEPEST and len(value) <= _MOST_KEYS:
            for key, inner in value.items():
                if isinstance(inner, dict | list):
                    yield from _values_in((*path, key), inner)
                else:
                    yield (*path, key), inner
        return
    yield path, value
    if isinstance(value, list) and ITEM not in path:
        for inner in value[:_MOST_ITEMS]:
            yield from _values_in((*path, ITEM), inner)
