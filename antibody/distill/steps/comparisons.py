"""Clues that compare a call's argument with something: a refund with the total that was paid."""

import operator
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from math import log
from typing import NamedTuple

import numpy as np

from antibody.checkers.conditions import guards_for
from antibody.distill.steps.priors import stems
from antibody.distill.steps.runs import ITEM, Field, StepClass
from antibody.distill.steps.study import Study
from antibody.distill.steps.traits import Trait
from antibody.distill.tokens import Floats, Integers, Mask

Found = list[tuple[Trait, float, Mask]]  # Each with its cost, and the steps for which it holds.

_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d\S*)?")
_ORDERED = {">": (operator.gt, 0.4), "<": (operator.lt, 0.25), "!=": (operator.ne, 0.25)}
_ORDERED |= {"==": (operator.eq, 0.1)}
_UNORDERED = {"!=": (operator.ne, 0.7), "==": (operator.eq, 0.3)}
_TYPES = {"number": "type({}) in [int, double]", "size": "type({}) == list"}
_MOST_ARGUMENTS = 16
_LONGEST_VALUE = 100
_FURTHEST_BACK = 200


class _Column(NamedTuple):
    field: Field
    sort: str  # number, size, date or string.
    values: Floats  # For each row, a number that compares as its value does; else NaN.
    is_mixed: bool

    def spelt(self, prefix: str = "") -> tuple[list[str], str]:
        """Its guards, and its value, in CEL."""
        path = self.field.path
        name = prefix + ".".join(path)
        guards = guards_for(path, prefix)
        if self.is_mixed:
            guards.append(_TYPES.get(self.sort, "type({}) == string").format(name))
        return guards, f"size({name})" if self.sort == "size" else name


class Comparisons:
    def __init__(self, study: Study, rows: Integers) -> None:
        self._study, self._runs, self._rows = study, study.runs, rows
        self._codes: dict[str, int] = {}
        self._columns = cache(self._columns_of)
        self._mentioned = cache(self._mentioned_in)
        every = self._columns(StepClass("call", study.toolbox.all))
        usable = [each for each in every if study.flags_at(each.field.rows) >= study.needed]
        usable.sort(key=lambda each: -study.flags_at(each.field.rows))
        self._arguments = usable[:_MOST_ARGUMENTS]

    def within(self, anchor: StepClass) -> Found:
        """One argument against another of the same call."""
        return list(self._compare(anchor, self._rows, ""))

    def between(self, selector: StepClass, nearest: Integers) -> Found:
        """An argument against a field of the nearest linked message."""
        if self._study.flags_at(self._rows[nearest >= 0]) < self._study.needed:
            return []
        return list(self._compare(selector, nearest, "step."))

    def mentions(
        self, selector: StepClass, nearest: Integers, latest: bool, negated: bool
    ) -> Found:
        """Whether an argument's value is, or is not, anywhere in the linked messages' text."""
        found: Found = []
        strings = [each for each in self._arguments if each.sort in ("string", "date")]
        linked = self._runs.mask(selector)
        for column in strings:
            steps, sources = self._mentioned(column.field.path)
            closest = np.full(len(linked), -1)
            closest[self._rows] = nearest
            held = np.zeros(len(linked), bool)
            held[steps[closest[steps] == sources if latest else linked[sources]]] = True
            if held.any():
                guards, value = column.spelt("step.")
                has_it = ~np.isnan(column.values)
                # A negated relation holds for a call that lacks the argument, unless this does.
                test = " && ".join([*guards, f"text.contains({value})"])
                trait = Trait((), path=("text",), test=test, needs=column.field.path)
                cost = log(min(len(strings), 4)) - log(0.7 if negated else 0.3)
                found.append((trait, cost, ((held != negated) & has_it)[self._rows]))
        return found

    def _compare(
        self, selector: StepClass, other: Integers, prefix: str
    ) -> Iterator[tuple[Trait, float, Mask]]:
        theirs = self._columns(selector)
        for ours in self._arguments:
            left, pairs = ours.values[self._rows], []
            for each in theirs:
                countable = {ours.sort, each.sort} <= {"number", "size"}
                if (each.sort == ours.sort or countable) and (
                    prefix or each.field.path > ours.field.path
                ):
                    right = np.where(other >= 0, each.values[other], np.nan)
                    both = ~np.isnan(left + right)
                    # Two strings are worth comparing only if they are sometimes the same.
                    related = ours.sort != "string" or (left == right).sum() > 2
                    if related and self._study.flags_at(self._rows[both]) >= self._study.needed:
                        pairs.append((each, right, both))
            weights = [_affinity(ours, each) for each, _, _ in pairs]
            signs = _UNORDERED if ours.sort == "string" else _ORDERED
            for (each, right, both), weight in zip(pairs, weights, strict=True):
                (our_guards, ours_spelt), (guards, spelt) = ours.spelt(prefix), each.spelt()
                for sign, (holds, share) in signs.items():
                    # The linked message comes first, as the sentence for it will have it.
                    mirrored = {">": "<", "<": ">"}.get(sign, sign)
                    test = " && ".join([*guards, *our_guards, f"{spelt} {mirrored} {ours_spelt}"])
                    cost = log(min(len(self._arguments), 3)) - log(share * weight / sum(weights))
                    yield Trait((), path=("text",), test=test), cost, holds(left, right) & both

    def _columns_of(self, selector: StepClass) -> list[_Column]:
        columns = []
        for field in self._runs.fields(selector):
            if ITEM in field.path or len(field.path) == 1:
                continue
            read = [self._comparable(value) for value in field.values]
            sorts = Counter(sort for sort, _ in read)
            if sort := sorts.most_common(1)[0][0]:
                values = np.full(len(self._runs.flat), np.nan)
                values[field.rows] = [value if its == sort else np.nan for its, value in read]
                columns.append(_Column(field, sort, values, len(sorts) > 1))
        return columns

    def _comparable(self, value: object) -> tuple[str, float]:
        if isinstance(value, list):
            return "size", len(value)
        if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e15:
            return "number", value
        if not isinstance(value, str) or not 0 < len(value) <= _LONGEST_VALUE:
            return "", 0
        if _DATE.fullmatch(value):
            return "date", int(re.sub(r"\D", "", value)[:14].ljust(14, "0"))
        return "string", self._codes.setdefault(value, len(self._codes))

    def _mentioned_in(self, path: tuple[str, ...]) -> tuple[Integers, Integers]:
        """Pairs of a call, and an earlier row whose text holds this argument's value."""
        field = next(each.field for each in self._arguments if each.field.path == path)
        flat, pairs = self._runs.flat, [(0, 0)]
        for row, value in zip(field.rows, field.values, strict=True):
            if isinstance(value, str):
                earlier = range(row - min(flat[row].line - 1, _FURTHEST_BACK), row)
                pairs += [(row, each) for each in earlier if value in flat[each].text]
        steps, sources = np.array(pairs)[1:].T
        return steps, sources


def _affinity(ours: _Column, theirs: _Column) -> float:
    """Fields with a word in common are the likeliest to be compared."""
    shared = stems(ours.field.path[-1]) & stems(" ".join(theirs.field.path[1:]))
    return (4 if shared else 1) * (1 if ours.sort == theirs.sort else 0.2) / len(theirs.field.path)
