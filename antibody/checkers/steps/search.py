"""Finding the steps of a conversation that fit a matcher, and those related to them."""

import re
import time
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import chain
from operator import attrgetter

import msgspec

from antibody.checkers.conditions import PATH, ConditionError, KeyPath, operands, paths_in, trimmed
from antibody.checkers.folding import every_fold, fold
from antibody.checkers.literals import meets, required_strings
from antibody.checkers.near_misses import near_miss_in
from antibody.checkers.steps.shape import VARIABLES, WHOLE_CALL, Matcher, Relation, is_named
from antibody.checkers.wording import TimeLimit, Wording
from antibody.core.errors import AntibodyError
from antibody.core.limits import over_limit
from antibody.core.outcome import Subject
from antibody.core.readable import has_rewriting_markup
from antibody.core.steps import Step, Steps

_line = attrgetter("line")
_EQUALITY = re.compile(rf"({PATH})\s*==\s*({PATH})")
_SORTED = msgspec.json.Encoder(order="sorted")
_WHOLE_NUMBERS = msgspec.json.Decoder(
    float_hook=lambda digits: int(digits[:-2]) if digits.endswith(".0") else float(digits)
)
_ABSENT = object()
_WRITTEN_OUT = (dict, list, bool)
_MOST_NEEDS = 2


class UndecidedError(AntibodyError):
    """It cannot be told whether one step fits."""


class SearchTooSlowError(AntibodyError):
    """Nothing more can be told about this conversation."""


class StepTest:
    """A matcher's `text` and `where`, ready to try on any conversation."""

    def __init__(self, matcher: Matcher, seconds: float) -> None:
        self.matcher, self.seconds = matcher, seconds
        self._wording = Wording(matcher.text) if matcher.text else None
        self._needs = required_strings(matcher.text, "i")[:_MOST_NEEDS] if matcher.text else []
        self._limit = TimeLimit(seconds)
        self.is_empty = not (matcher.text or matcher.where)  # Every step fits.
        self.minds_near_misses = False
        reads = matcher.where.reads if matcher.where else {}
        self._names = [name for name in VARIABLES[:-1] if name in reads]
        self._reads_meta = "meta" in reads
        self._of_candidate = reads.get("step")
        self.compares = self._of_candidate is not None  # Its answer depends on the candidate.
        self.join = _join_in(matcher.where.source) if matcher.where and self.compares else None

    def could_fit(self, steps: Steps) -> bool:
        """A quick look at a whole conversation, which rules most out."""
        named = steps_named(steps, self.matcher)
        if not named or not self._needs:
            return bool(named)
        key = ("folds", self.matcher.pool)
        if (folds := steps.memo.get(key)) is None:
            text = "\n".join([each.text for each in named])
            if text.isascii() and not has_rewriting_markup(text):  # Then one fold serves for all.
                folds = fold(text)
            else:
                folds = b"".join([_fold_of(each, steps) for each in named])
            steps.memo[key] = folds
        return meets(self._needs, folds)

    def fits(
        self, step: Step, subject: Subject, deadline: float | None, seen: object = None
    ) -> bool:
        """`seen` is from `view_of` the candidate. Raises UndecidedError."""
        if self._wording and not self.text_span(step, subject, deadline):
            return False
        if not (where := self.matcher.where):
            return True
        variables = {name: getattr(step, name) for name in self._names}
        if self._reads_meta:
            variables["meta"] = subject.trace.meta
        if self.compares:
            variables["step"] = seen
        try:
            holds = where.holds(variables)
        except ConditionError as error:
            raise UndecidedError(
                f"{self.matcher.field}.where has no answer for message {step.line}: {error}"
            ) from None
        if not holds and self.minds_near_misses and (near := near_miss_in(where, variables)):
            raise UndecidedError(
                f"{self.matcher.field}.where all but fits message {step.line}: {near}. "
                "Write it to fit that, or add a `tests.hit` if it is as you mean."
            )
        return holds

    def text_span(
        self, step: Step, subject: Subject, deadline: float | None
    ) -> tuple[int, int] | None:
        """Raises SearchTooSlowError."""
        if not self._wording:
            return None
        memo, key = subject.steps.memo, (self.matcher.text, step.line)
        if key not in memo:
            if self._needs and not meets(self._needs, _fold_of(step, subject.steps)):
                return None
            if self._limit.has_stopped(deadline):
                raise SearchTooSlowError(
                    f"{self.matcher.field}.text kept timing out, so it was stopped. Simplify it."
                )
            timeout = self._limit.timeout(deadline)
            try:
                memo[key] = self._wording.first(step.text, timeout)
            except TimeoutError:
                slow = self._limit.timed_out(f"{self.matcher.field}.text")
                raise SearchTooSlowError(slow) from None
        span: tuple[int, int] | None = memo[key]
        return span

    def view_of(self, candidate: Step) -> object:
        """As much of the candidate as `where` reads."""
        if (reads := self._of_candidate) is None:
            return None
        return trimmed({name: getattr(candidate, name) for name in reads or VARIABLES[:-1]}, reads)


def steps_named(steps: Steps, matcher: Matcher) -> Sequence[Step]:
    """Those that fit `call`, `result` and `role`, in order."""
    if only := matcher.only:
        return steps.by_kind[only[0]].get(only[1], ())
    key = matcher.pool
    found: Sequence[Step] | None = steps.memo.get(key)
    if found is None:
        lists, names = [], matcher.tools
        for kind in matcher.kinds:
            for tool, each in steps.by_kind[kind].items():
                if is_named(tool, names):
                    lists.append(each)
        if len(lists) > 1:
            lists = [sorted(chain(*lists), key=_line)]
        found = steps.memo[key] = lists[0] if lists else ()
    return found


def same_key(step: Step, names: tuple[str, ...]) -> Hashable | None:
    """What two steps must share for `same`. None if this one lacks it."""
    if not names:
        return ()
    if (args := step.args) is None:
        return None
    values: list[Hashable] = []
    for name in names:
        if name == WHOLE_CALL:
            values.append((step.tool, _hashable(args)))
            continue
        is_key = isinstance(args, dict) and name in args
        value = args[name] if is_key else _at(args, name.split("."))
        if value is None or value is _ABSENT:
            return None
        values.append(_hashable(value))
    return tuple(values)


@dataclass(slots=True)
class _Walk:
    """How far a list has been tested. Candidates come in order, so no step is tested twice."""

    reached: int = 0
    fit: Step | None = None
    doubt: tuple[int, UndecidedError] | None = None


class RelatedSteps:
    """One relation in one conversation. Ask about candidates in the order of their lines."""

    def __init__(
        self, relation: Relation, test: StepTest, subject: Subject, deadline: float | None
    ) -> None:
        self.relation, self._matcher, self._forward = relation, relation.matcher, relation.forward
        self._test, self._subject, self._deadline = test, subject, deadline
        self._named = steps_named(subject.steps, relation.matcher)
        self._walks: dict[Hashable, _Walk] = defaultdict(_Walk)
        self._joined: dict[Hashable, dict[Hashable, list[Step]]] = {}
        self._last_tested: dict[Hashable, tuple[Step, bool]] = {}
        self._seconds_comparing = 0.0

    def find(self, candidate: Step, key: Hashable) -> tuple[bool, Step | None]:
        """Whether a step fits, and which; or with `latest`, which one failed the test.

        `key` is the candidate's `same_key`. Raises UndecidedError.
        """
        if not self._named:
            return False, None
        first, last = self._reach(candidate)
        if self._named[0].line > last or self._named[-1].line < first:
            return False, None
        group = self._group(key) if self._matcher.same else self._named
        if not group or group[0].line > last or group[-1].line < first:
            return False, None
        seen = self._test.view_of(candidate) if self._test.compares else None
        if self._matcher.latest or self._test.is_empty:
            start, end = bisect_left(group, first, key=_line), bisect_right(group, last, key=_line)
            if start >= end:
                return False, None
            nearest = group[start if self._forward else end - 1]
            if self._test.is_empty:
                return True, nearest
            tested = self._last_tested.get(key)
            if self._test.compares or not tested or tested[0] is not nearest:
                fits = self._test.fits(nearest, self._subject, self._deadline, seen)
                tested = self._last_tested[key] = nearest, fits
            return tested[1], nearest
        doubt = None
        for name, steps in self._lists(group, key, candidate, seen):
            walk = self._walks[key, name]
            self._advance(walk, steps, first, last, seen)
            if walk.fit and first <= walk.fit.line <= last:
                return True, walk.fit
            if walk.doubt and first <= walk.doubt[0] <= last:
                doubt = walk.doubt[1]
        if doubt:
            raise doubt.with_traceback(None)
        return False, None

    def may_yet_fit(self, candidate: Step) -> bool:
        """Whether a step added to the conversation would still be within reach."""
        return self._forward and self._reach(candidate)[1] > len(self._subject.steps.all)

    def _group(self, key: Hashable) -> Sequence[Step]:
        """The steps that have this `same_key`."""
        memo, same = self._subject.steps.memo, self._matcher.same
        groups: dict[Hashable, list[Step]] | None = memo.get((self._matcher.pool, same))
        if groups is None:
            groups = {}
            for step in self._named:
                groups.setdefault(same_key(step, same), []).append(step)
            memo[self._matcher.pool, same] = groups
        return groups.get(key, ())

    def _reach(self, candidate: Step) -> tuple[int, int]:
        """The first and last line on which a related step may be."""
        steps, line, within = self._subject.steps, candidate.line, self._matcher.within
        first, last = 1, len(steps.all) + 1
        if within == "turn":
            requests = steps.by_kind["user"].get("", [])
            earlier = candidate.turn - (candidate.kind == "user")
            first = requests[earlier - 1].line if earlier else first
            last = requests[candidate.turn].line if candidate.turn < len(requests) else last
        elif within is not None:
            first, last = line - within, line + within
        return (line + 1, last) if self._forward else (first, line - 1)

    def _lists(
        self, group: Sequence[Step], key: Hashable, candidate: Step, seen: object
    ) -> list[tuple[Hashable, Sequence[Step]]]:
        """The steps to test, each list under a name that candidates with the same answers share."""
        join = self._test.join
        if not join or (wanted := _value_of(candidate, join[1])) is _ABSENT:
            return [(_hashable(seen), group)]
        if key not in self._joined:
            self._joined[key] = defaultdict(list)
            for step in group:
                self._joined[key][_value_of(step, join[0])].append(step)
        # A step that lacks the value cannot fit, but it may leave the answer in doubt.
        return [((join, each), self._joined[key].get(each, ())) for each in (wanted, _ABSENT)]

    def _advance(
        self, walk: _Walk, steps: Sequence[Step], first: int, last: int, seen: object
    ) -> None:
        """Test the steps that have newly come within reach, nearest first, until one fits."""
        if self._forward and walk.fit and walk.fit.line >= first:
            return
        start = max(walk.reached, bisect_left(steps, first, key=_line))
        end = bisect_right(steps, last, key=_line)
        walk.reached = max(walk.reached, end)
        began = time.thread_time() if self._test.compares else None
        for index in range(start, end) if self._forward else range(end - 1, start - 1, -1):
            step = steps[index]
            try:
                if self._test.fits(step, self._subject, self._deadline, seen):
                    walk.fit = step
                    walk.reached = index + 1 if self._forward else walk.reached
                    break
            except UndecidedError as error:
                if not walk.doubt or walk.doubt[0] < step.line:
                    walk.doubt = step.line, error
        if began is not None and not self._test.join:
            self._spend(time.thread_time() - began)

    def _spend(self, seconds: float) -> None:
        """A free comparison of two steps may have to be tried on every pair, so it has a limit."""
        self._seconds_comparing += seconds
        if self._seconds_comparing > self._test.seconds:
            slow = over_limit("Its time", "rule_seconds", self._test.seconds)
            raise SearchTooSlowError(
                f"{self._matcher.field}.where compares too many pairs of steps. "
                f"Narrow it with `same`, `latest` or `within`. {slow}"
            )


def _fold_of(step: Step, steps: Steps) -> bytes:
    folded: bytes | None = steps.memo.get(step.line)
    if folded is None:
        folded = steps.memo[step.line] = every_fold(step.text)
    return folded


def _join_in(source: str) -> tuple[KeyPath, KeyPath] | None:
    """The two sides of `result.id == step.args.id`, if a condition reads `step` in no other way."""
    clauses = [c for c in operands(source, "&&") if any(p[0] == "step" for p in paths_in(c))]
    if len(clauses) != 1 or not (sides := _EQUALITY.fullmatch(clauses[0])):
        return None
    own, other = sorted((tuple(s.split(".")) for s in sides.groups()), key=lambda p: p[0] == "step")
    return (own, other[1:]) if own[0] in VARIABLES[:-1] and other[1:] else None


def _value_of(step: Step, path: KeyPath) -> Hashable:
    return _hashable(_at(getattr(step, path[0]), path[1:]))


def _at(value: object, path: Sequence[str]) -> object:
    for name in path:
        value = value.get(name, _ABSENT) if isinstance(value, dict) else _ABSENT
    return value


def _hashable(value: object) -> Hashable:
    """Equal where JSON values are: 1 is 1.0, and is neither "1" nor true."""
    if not isinstance(value, _WRITTEN_OUT):
        return value
    written = _SORTED.encode(value)
    return _SORTED.encode(_WHOLE_NUMBERS.decode(written)) if b".0" in written else written
