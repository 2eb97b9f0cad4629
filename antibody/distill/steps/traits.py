"""The tests that can be made on one message, drawn from the values that the runs hold."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, pairwise
from math import floor, isfinite, log10
from typing import Any

import numpy as np

from antibody.checkers.conditions import KeyPath, guards_for
from antibody.distill.steps.literals import is_personal
from antibody.distill.steps.runs import ITEM, Field, Runs, StepClass
from antibody.distill.steps.terms import AGREEMENT, TermIndex, as_regex, weight_of

_MOST_CHOICES = 12
_MOST_PAIRED_CHOICES = 6
_LONGEST_CHOICE = 40
_CUTS = 16
_NESTED = 0.2  # The weight of a field, for each level that it lies deeper.
_LETTERS = re.compile(r"[^\W\dA-Z_]{3}")
_FAILURE_KEYS = frozenset({"error", "errors", "ok", "success", "status", "exit_code", "returncode"})


@dataclass(frozen=True, eq=False)
class Trait:
    rows: Collection[int]  # The messages that have it.
    weight: float = 1.0
    path: KeyPath = ()  # What it reads. Empty for the message's text.
    test: str = ""  # CEL, with {} for the value at `path`.
    guards: tuple[str, ...] = ()  # CEL that keeps the test from raising.
    terms: tuple[str, ...] = ()  # In place of `test`: any of these words is there.
    wording: TermIndex | None = None  # Where the terms were found.
    choices: tuple[str, ...] = ()  # The strings that `test` holds.
    number: float | None = None  # The one that `test` holds.
    needs: KeyPath = ()  # An argument of the candidate, without which the test means nothing.

    def presence(self) -> str:
        return " && ".join(guards_for(self.needs))

    def matcher(self, *, negated: bool = False, in_cel: bool = False) -> dict[str, str]:
        """Its `text` or its `where`."""
        if self.terms and not self.path and not (negated or in_cel):
            return {"text": as_regex(self.terms)}
        test = f"{{}}.{self.wording.method(self.terms)}" if self.wording else self.test
        path = self.path or ("text",)
        if ITEM in path:
            at = path.index(ITEM)
            item = ("x", *path[at + 1 :])
            inner = [*guards_for(item), *self.guards, test]
            body = " && ".join(each.replace("{}", ".".join(item), 1) for each in inner)
            path, clauses = path[:at], ["type({}) == list", f"{{}}.exists(x, {body})"]
        else:
            clauses = [*self.guards, test]
        clauses[-1] = "!" * negated + clauses[-1]
        clauses = [*guards_for(path), *(each.replace("{}", ".".join(path), 1) for each in clauses)]
        return {"where": " && ".join(dict.fromkeys(clauses))}


def traits_of(runs: Runs, selector: StepClass) -> list[Trait]:
    rows = runs.rows(selector).tolist()
    if selector.is_prose:
        wording = TermIndex(rows, [runs.flat[row].text for row in rows], is_data=False)
        found = list(_scaled(_worded(runs, wording, (), ()), 1))
        if selector.kind == "user":
            agreeing = {row for term in AGREEMENT for row in wording.holding(term)}
            found.append(Trait(agreeing, 0.08, terms=AGREEMENT, wording=wording))
        return found
    found = []
    for field in runs.fields(selector):
        # Tools of one family seldom share the inside of their results.
        if len(selector.tools) == 1 or selector.kind == "call" or _tells_failure(field.path):
            weight = _NESTED ** max(len(field.path) - 2, 0)
            weight *= 3 if selector.kind == "result" and _tells_failure(field.path) else 1
            found += _scaled(_of_field(runs, field, rows), weight)
    failed = [row for row in rows if runs.flat[row].error and selector.kind == "result"]
    if failed:
        weight = max(sum(each.weight for each in found), 1) / 4
        found.append(Trait(failed, weight, ("error",), "{}"))
        found.append(Trait(set(rows) - set(failed), weight / 2, ("error",), "!{}"))
    return [each for each in found if 0 < len(each.rows) < len(rows)]


def _tells_failure(path: KeyPath) -> bool:
    return len(path) == 1 or (path[1] in _FAILURE_KEYS and ITEM not in path)


def _of_field(runs: Runs, field: Field, all_rows: Sequence[int]) -> Iterator[Trait]:
    path = field.path
    by_type: dict[type, Field] = defaultdict(lambda: Field(path))
    for row, value in zip(field.rows, field.values, strict=True):
        sort = float if type(value) is int else type(value)
        by_type[sort].rows.append(row)
        by_type[sort].values.append(value)
    is_mixed = len(by_type) > 1 or len(path) == 1

    def guard(test: str) -> tuple[str, ...]:
        return (test,) if is_mixed else ()

    if len(path) == 2 and ITEM not in path:
        yield Trait(field.rows, 0.15, path, "has({})")
        yield Trait(set(all_rows) - set(field.rows), 0.15, path[:1], f"!has({{}}.{path[1]})")
    if len(path) > 1:
        yield from _scaled(_choices(runs, field), 1)
    if numbers := by_type.get(float):
        yield from _scaled(_thresholds(numbers, "{}", guard("type({}) in [int, double]")), 1)
    if (lists := by_type.get(list)) and ITEM not in path:
        sizes = Field(path, lists.rows, [len(each) for each in lists.values])
        yield from _scaled(_thresholds(sizes, "size({})", guard("type({}) == list")), 1)
    if strings := by_type.get(str):
        wording = TermIndex(strings.rows, strings.values, is_data=len(path) > 1)
        # What is not JSON is the message's own text.
        worded = _worded(runs, wording, path if len(path) > 1 else (), guard("type({}) == string"))
        yield from _scaled(worded, 0.1 if _is_choice(field) else _weight_of_words(strings))


def _weight_of_words(strings: Field) -> float:
    """Mistakes lie in commands and messages, sometimes in addresses and paths, seldom in codes."""
    if len(strings.path) == 1 or any(" " in each for each in strings.values):
        return 1.5
    return 0.5 if any(_LETTERS.search(each) for each in strings.values) else 0.05


def _scaled(traits: Iterable[Trait], total: float) -> Iterator[Trait]:
    kept = [each for each in traits if each.rows]
    scale = total / (sum(each.weight for each in kept) or 1)
    return (replace(each, weight=each.weight * scale) for each in kept)


def _worded(
    runs: Runs, wording: TermIndex, path: KeyPath, guards: tuple[str, ...]
) -> Iterator[Trait]:
    for term, rows in wording.terms():
        if len(rows) > 1:
            weight = weight_of(term, min(len(rows), len(runs.traces)))
            yield Trait(rows, weight, path, "", guards if path else (), (term,), wording)


def _is_choice(field: Field) -> bool:
    """Whether it takes a few values again and again, as a status does."""
    if is_personal(field.path) or any(isinstance(each, list | dict) for each in field.values):
        return False
    distinct = set(field.values)
    few = len(distinct) <= min(_MOST_CHOICES, max(len(field.values) / 2.5, 2))
    return few and all(len(str(each)) <= _LONGEST_CHOICE for each in distinct)


def _choices(runs: Runs, field: Field) -> Iterator[Trait]:
    holding: dict[str, set[int]] = defaultdict(set)
    is_choice = _is_choice(field)
    for row, value in zip(field.rows, field.values, strict=True):
        # Of an amount or a code, only nought is worth naming.
        small = type(value) is int and abs(value) < 1000
        if value in (None, 0, "") or (is_choice and (small or isinstance(value, str | bool))):
            holding[json.dumps(value, ensure_ascii=False)].add(row)
    values = sorted(each for each, rows in holding.items() if runs.spread(list(rows)) > 1)

    def trait(rows: set[int], weight: float, test: str, *named: str) -> Trait:
        strings = tuple(json.loads(each) for each in named if each.startswith('"'))
        return Trait(rows, weight, field.path, test, choices=strings)

    for value in values:
        yield trait(holding[value], 1, f"{{}} == {value}", value)
        if (len(holding) != 2 or not is_choice) and ITEM not in field.path:
            yield trait(set(field.rows) - holding[value], 0.5, f"{{}} != {value}", value)
    if is_choice and 3 < len(values) <= _MOST_PAIRED_CHOICES:
        for first, second in combinations(values, 2):
            either = holding[first] | holding[second]
            yield trait(either, 0.5 / len(values), f"{{}} in [{first}, {second}]", first, second)


def _thresholds(field: Field, measure: str, guards: tuple[str, ...]) -> Iterator[Trait]:
    kept = [i for i, each in enumerate(field.values) if abs(each) < 1e15 and isfinite(each)]
    rows, values = np.array(field.rows)[kept], np.array(field.values, object)[kept].astype(float)
    if is_personal(field.path) or len(distinct := np.unique(values)) < 2:
        return
    for cut in _cuts(distinct):
        digits = f"{abs(cut):g}".replace(".", "").strip("0")
        # People set limits at 100 or 500 more often than at 700, and seldom at 730.
        weight = (
            3 if digits in ("", "1", "5") else 1.5 if len(digits) == 1 or digits == "25" else 0.3
        )
        limit = f"{cut:.10g}" if abs(cut) < 1e9 else str(int(cut))
        tests = [(">", values > cut, 1.0), ("<", values < cut, 0.4)]
        if cut in distinct and len(distinct) > _CUTS:
            tests += [(">=", values >= cut, 0.3), ("<=", values <= cut, 0.15)]
        for sign, passing, share in tests:
            test = f"{measure} {sign} {limit}"
            held = set(rows[passing].tolist())
            yield Trait(held, weight * share, field.path, test, guards, number=cut)


def _cuts(distinct: Any) -> list[float]:
    """Round numbers between the values. None of them is one record's own figure."""
    low, high = float(distinct[0]), float(distinct[-1])
    marks = np.unique(np.quantile(distinct, np.linspace(0, 1, _CUTS + 1), method="nearest"))
    cuts = {_roundest(a, b) for a, b in pairwise(marks.tolist())} | {_roundest(high, high)}
    top = floor(log10(max(abs(low), abs(high))))
    cuts |= {float(n * 10**power) for power in (top, top - 1) for n in range(1, 10) if power >= 0}
    return sorted(cut for cut in cuts if cut is not None and low <= cut <= high)


def _roundest(low: float, high: float) -> float | None:
    """A number of at most two significant digits in the range, if there is one."""
    if low <= 0 <= high:
        return 0.0
    top = floor(log10(max(abs(low), abs(high))))
    for unit in (10.0**top * 5, 10.0**top, 10.0**top / 2, 10.0**top / 10):
        cut = round(float(np.ceil(low / unit - 1e-9)) * unit, 10)
        if cut < high or cut == low:
            return cut
    return None
