"""The `steps` checker: the step that fits a shape, or why that cannot be told."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple

from antibody.checkers.base import CheckerType, Context, Reach, Setting
from antibody.checkers.near_misses import is_misspelling, may_mean_tool
from antibody.checkers.steps import sentences
from antibody.checkers.steps.doubts import unknown_names
from antibody.checkers.steps.search import (
    RelatedSteps,
    SearchTooSlowError,
    StepTest,
    UndecidedError,
    same_key,
    steps_named,
)
from antibody.checkers.steps.shape import Matcher, Shape, is_named, read_shape
from antibody.checkers.wording import in_yaml, perhaps_meant
from antibody.core.limits import Limits
from antibody.core.outcome import PASSED, Finding, Origin, Outcome, Subject, unchecked
from antibody.core.pattern import Pattern
from antibody.core.steps import Step
from antibody.core.text import listed
from antibody.core.trace import Role

_LONGEST_QUOTE = 2000
_MOST_FINDINGS = 1000
_LOG = Origin.LOG  # In Python 3.11 an enum's member is slow to look up.
_REPLAYS = (Origin.REPLAY, Origin.REPLAY_TEXT)
_NO_CONTEXT = (
    "No user or system message comes before this step, so what it follows cannot be told. "
    "Pass the whole conversation."
)
_HOW_TO_PRINT = "Have it print its new messages as JSON, with its tool calls and their results."


class ShapeMatch(NamedTuple):
    step: Step
    related: list[Step | None]  # For each relation.
    number: int  # How many steps have fitted so far, where `min_count` asks.


class StepsChecker:
    reach = Reach.TRACE

    def __init__(self, shape: Shape, seconds: float = Limits().rule_seconds) -> None:
        self.shape = shape
        self._step_test = StepTest(shape.step, seconds)
        self._tests = [StepTest(each.matcher, seconds) for each in shape.relations]
        self._looks_ahead = any(each.forward for each in shape.relations)
        self._needs_sequel = any(each.name == "followed_by" for each in shape.relations)
        self._owes = any(each.forward and each.negated for each in shape.relations)

    def check(self, subject: Subject, deadline: float | None = None) -> Outcome:
        is_replay = subject.origin in _REPLAYS
        if not is_replay and not self._step_test.could_fit(subject.steps):
            return PASSED
        if is_replay and (gap := self._unsound_replay(subject)):
            return unchecked(gap)
        if self._owes and subject.origin is Origin.GATE and not subject.is_unfinished:
            # The turn is ending, so whatever its earlier steps left to be done is now due.
            turn = Subject.latest_reply(subject.trace)
            subject = turn if turn.first_line < subject.first_line else subject
        gaps: list[str] = []
        most = _MOST_FINDINGS if subject.every_finding and self.shape.min_count == 1 else 1
        found = list(islice(self.matches(subject, gaps, deadline), most))
        if found:
            return Outcome(tuple(self._finding(each, subject, deadline) for each in found))
        if is_replay and not gaps and (gap := self._incomplete_replay(subject)):
            return unchecked(gap)
        return unchecked(gaps[0]) if gaps else PASSED

    def matches(
        self, subject: Subject, gaps: list[str], deadline: float | None = None
    ) -> Iterator[ShapeMatch]:
        """Each step on trial that fits, from the `min_count`th on. `gaps` gets the doubts."""
        # A step in the context can count, or be made a mistake by what the agent does now.
        needs_context = self.shape.min_count > 1 or (self._needs_sequel and subject.assistant_only)
        related: list[RelatedSteps] = []
        count, earlier_doubt = 0, None
        is_whole = subject.first_line == 1 and not subject.assistant_only
        for step in steps_named(subject.steps, self.shape.step):
            on_trial = is_whole or self._is_on_trial(step, subject)
            if not (on_trial or needs_context):
                continue
            try:
                if not (self._step_test.is_empty or self._step_test.fits(step, subject, deadline)):
                    continue
                related = related or [
                    RelatedSteps(relation, test, subject, deadline)
                    for relation, test in zip(self.shape.relations, self._tests, strict=True)
                ]
                others = self._related_to(step, related, subject)
            except SearchTooSlowError as error:
                gaps.append(str(error))
                return
            except UndecidedError as error:
                if on_trial:
                    gaps.append(str(error))
                earlier_doubt = str(error)
                continue
            if others is not None:
                count += 1
                on_trial = on_trial or self._is_completed_on_trial(others, subject)
                if on_trial and count >= self.shape.min_count:
                    yield ShapeMatch(step, others, count)
                elif on_trial and earlier_doubt:  # That one may have made up the count.
                    gaps.append(earlier_doubt)

    def _is_on_trial(self, step: Step, subject: Subject) -> bool:
        if not subject.assistant_only:
            return step.line >= subject.first_line
        if step.kind in ("user", "system"):
            # The request that opens a turn is judged by what the agent does about it.
            return self._looks_ahead and step.line == subject.first_line - 1
        return step.line >= subject.first_line

    def _is_completed_on_trial(self, others: list[Step | None], subject: Subject) -> bool:
        return subject.assistant_only and any(
            other and relation.name == "followed_by" and other.line >= subject.first_line
            for relation, other in zip(self.shape.relations, others, strict=True)
        )

    def _related_to(
        self, step: Step, related: Sequence[RelatedSteps], subject: Subject
    ) -> list[Step | None] | None:
        """None if a relation does not hold. That outranks a doubt about another."""
        others: list[Step | None] = []
        doubt = None
        for search in related:
            relation = search.relation
            if (key := same_key(step, relation.matcher.same)) is None:
                self._lacks_an_argument(step, relation.matcher)
                return None
            try:
                exists, other = search.find(step, key)
            except UndecidedError as error:
                doubt = doubt or error
                continue
            if other is None and subject.origin is not _LOG:
                if subject.is_unfinished and search.may_yet_fit(step):
                    if subject.origin is Origin.GATE:
                        return None  # The gate is asked again before the turn ends.
                    doubt = doubt or UndecidedError(
                        f"The agent stopped before its turn was over, so what follows message "
                        f"{step.line} cannot be told. {_HOW_TO_PRINT}"
                    )
                    continue
                if relation.name == "after" and _lacks_context(subject):
                    doubt = doubt or UndecidedError(_NO_CONTEXT)
                    continue
            if exists == relation.negated:
                return None
            others.append(other)
        if doubt:
            raise doubt
        return others

    def _lacks_an_argument(self, step: Step, matcher: Matcher) -> None:
        """Told of a step that `same` rules out. It may raise UndecidedError."""

    def _finding(self, match: ShapeMatch, subject: Subject, deadline: float | None) -> Finding:
        step, shape = match.step, self.shape
        start, end = sorted(self._step_test.text_span(step, subject, deadline) or (0, 0))
        if start == end:
            start, end = 0, len(step.text)
        end = min(end, start + _LONGEST_QUOTE)
        related = [
            {"relation": relation.name, "line": other and other.line}
            for relation, other in zip(shape.relations, match.related, strict=True)
        ]
        return Finding(
            step.line,
            start,
            end,
            step.text[start:end],
            sentences.reason(shape, step, match.related, match.number),
            fix=sentences.remedy(shape, step),
            evidence={"related": related} | ({"tool": step.tool} if step.tool else {}),
        )

    def _unsound_replay(self, subject: Subject) -> str | None:
        """Why even a hit would prove nothing: it may rest on a step that was only not printed."""
        if subject.origin is Origin.REPLAY_TEXT and self.shape.reads_tools:
            return (
                f"This pattern reads tool calls, and the agent printed only text. {_HOW_TO_PRINT}"
            )
        missing = [each.matcher for each in self.shape.relations if each.negated]
        return _unanswered(subject, missing)

    def _incomplete_replay(self, subject: Subject) -> str | None:
        """Why finding nothing proves nothing."""
        steps = subject.steps.by_kind
        reads_results = any(each.reads_results for each in self.shape.matchers)
        if reads_results and steps["call"] and not steps["result"]:
            return f"This pattern reads tool results, and the agent printed none. {_HOW_TO_PRINT}"
        return _unanswered(subject, self.shape.matchers)


class UnprovenSteps(StepsChecker):
    """For a pattern with no example or test to show that its names and quoting are right."""

    def __init__(self, shape: Shape, seconds: float) -> None:
        super().__init__(shape, seconds)
        self._seconds = seconds
        self._needed = [shape.step, *(r.matcher for r in shape.relations if not r.negated)]
        for test in (self._step_test, *self._tests):
            test.minds_near_misses = test.matcher in self._needed
        self._twin_for = lru_cache(maxsize=4096)(self._twin)
        self._doubts_text = any(each.text and perhaps_meant(each.text) for each in self._needed)
        self._unlike: set[str] = set()  # Tools that no name here could be a slip for.

    def check(self, subject: Subject, deadline: float | None = None) -> Outcome:
        outcome = super().check(subject, deadline)
        tools = subject.steps.by_kind["call"]
        if outcome is not PASSED or (self._unlike.issuperset(tools) and not self._doubts_text):
            return outcome
        self._unlike.update(each for each in tools if not self._twin_for(frozenset([each])))
        twin = self._twin_for(frozenset(tools))
        if twin and twin[0].check(subject, deadline).hit:
            return unchecked(f"It would hit with {twin[1]}. Write that, or add a `tests.hit`.")
        return PASSED

    def _lacks_an_argument(self, step: Step, matcher: Matcher) -> None:
        args = step.args if isinstance(step.args, dict) else {}
        for name, key in product(matcher.same, args):
            if name not in args and is_misspelling(name, key):
                raise UndecidedError(
                    f"{matcher.field}.same reads {name}, and message {step.line} has {key}. "
                    "Write that, or add a `tests.hit` if it is as you mean."
                )

    def _twin(self, tools: frozenset[str]) -> tuple[StepsChecker, str] | None:
        """The checker that may have been meant for a run with these tools, and how it differs."""
        meant: dict[Matcher, Matcher] = {}
        changes = []
        for matcher in self._needed:
            unused = [n for n in matcher.tools if not any(is_named(t, (n,)) for t in tools)]
            near = sorted(t for t in tools if any(may_mean_tool(name, t) for name in unused))
            near = [each for each in near if not is_named(each, matcher.tools)]
            text = perhaps_meant(matcher.text) if matcher.text else None
            changes += [f"the tool {each} in {matcher.field}" for each in near]
            changes += [f"`text: {in_yaml(text)}` in {matcher.field}"] if text else []
            names = (*matcher.tools, *near)
            meant[matcher] = replace(matcher, tools=names, text=text or matcher.text)
        if not changes:
            return None
        relations = [
            replace(r, matcher=meant.get(r.matcher, r.matcher)) for r in self.shape.relations
        ]
        shape = Shape(meant[self.shape.step], tuple(relations), self.shape.min_count)
        return StepsChecker(shape, self._seconds), listed(changes)


def _build(pattern: Pattern, context: Context) -> StepsChecker:
    kind = StepsChecker if pattern.should_hit or pattern.examples else UnprovenSteps
    return kind(_shape(pattern), context.workspace.limits.rule_seconds)


def _unanswered(subject: Subject, matchers: Sequence[Matcher]) -> str | None:
    new = subject.steps.all[subject.first_line - 1 :]
    # An empty result is not kept, so before a later result, a missing one proves nothing.
    answered = max((step.line for step in new if step.kind == "result"), default=0)
    for step in new:
        is_open = step.kind == "call" and step.partner is None and step.line > answered
        if is_open and any(m.reads_results and is_named(step.tool, m.tools) for m in matchers):
            return (
                f"This pattern reads the result of {step.tool}, which the agent did not print. "
                f"{_HOW_TO_PRINT}"
            )
    return None


def _lacks_context(subject: Subject) -> bool:
    return not any(subject.steps.by_kind[kind] for kind in ("user", "system", "result"))


def _shape(pattern: Pattern) -> Shape:
    return read_shape(pattern.checker)


def _reads(pattern: Pattern) -> frozenset[Role]:
    kinds = _shape(pattern).step.kinds
    return frozenset(kind if kind == "user" or kind == "system" else "assistant" for kind in kinds)


TYPE = CheckerType(
    summary="What an agent did: a tool call, its arguments, and what came before or after it.",
    settings=(
        Setting(
            "step",
            "The step at fault, such as `call: refund`. "
            "Its keys, one a line: `call`, `result`, `role`, `text`, `where`.",
            "yaml",
        ),
        Setting(
            "after",
            "An earlier step that must be there. "
            "This and the next three also take `same`, `latest` and `within`.",
            "yaml",
        ),
        Setting("not_after", "An earlier step that must be missing.", "yaml"),
        Setting("followed_by", "A later step that must be there.", "yaml"),
        Setting("not_followed_by", "A later step that must be missing.", "yaml"),
        Setting("min_count", "How many steps must fit before it is a mistake.", "yaml"),
    ),
    validate=_shape,
    build=_build,
    describe=lambda pattern: sentences.sentence(_shape(pattern)),
    reads=_reads,
    looks_ahead=lambda pattern: any(each.forward for each in _shape(pattern).relations),
    learner="antibody.distill.steps.learner:LEARNER",
    doubts=lambda pattern, traces: unknown_names(_shape(pattern), traces),
)
