"""One group of flags among the runs: what is labelled how, and what is worth testing."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from math import log

import numpy as np

from antibody.checkers.conditions import KeyPath
from antibody.checkers.steps.search import same_key
from antibody.checkers.steps.shape import WHOLE_CALL
from antibody.distill.evidence import FlaggedTrace
from antibody.distill.likelihood import Likelihood
from antibody.distill.steps.literals import Literals
from antibody.distill.steps.priors import Hints, Toolbox, Tools, stems
from antibody.distill.steps.runs import Runs, StepClass
from antibody.distill.steps.terms import AGREEMENT
from antibody.distill.steps.traits import Trait, traits_of
from antibody.distill.tokens import Floats, Integers, Mask

_COMMONEST_TRAITS = 100  # Tried whether or not the flags have them: a lack can be the mistake.
_FLAGGED_TRAITS = 200
_MOST_PAIRS = 40
_SECOND_WORD = 1.5
_NAMED_VALUE = log(20)  # A note is far likelier to name a value if the mistake turns on it.
_MOST_TOOLS = 30
_MOST_FAMILIES = 4
_MOST_ANCHOR_TOOLS = 10
_ARGUMENTS_OF_A_RESULT = 30
_STEP_KINDS = {"call": 0.62, "result": 0.16, "assistant": 0.17, "user": 0.05, "system": 0.01}
_RELATED_KINDS = {"call": 0.33, "result": 0.33, "assistant": 0.12, "user": 0.22, "any": 0.5}
_THE_SAME_TOOLS = 0.25  # How often a relation names the step's own tools.
_THE_SAME_CALL = 0.7
_UNFINISHED_LIST = 4.0  # The most that the flags' own tools cost before the list is settled.


class Survey:
    """What can be worked out once for all groups of flags."""

    def __init__(self, runs: Runs) -> None:
        self.runs = runs
        self.traits = cache(lambda selector: traits_of(runs, selector))
        self.keys = cache(self._keys)

    def _keys(self, same: str) -> list[Hashable | None]:
        return [same_key(step, (same,)) if step.tool else None for step in self.runs.flat]


class Study:
    def __init__(
        self, survey: Survey, flags: Sequence[FlaggedTrace], fine: Collection[str]
    ) -> None:
        self._survey, self.keys = survey, survey.keys
        self.runs = runs = survey.runs
        self.flags = flags
        self.ids = range(len(flags))
        self.flag_runs: Integers = np.array([runs.index[flag.trace.id] for flag in flags])
        self.flagged: Mask = np.isin(np.arange(len(runs.traces)), self.flag_runs)
        self.fine: Mask = np.array([trace.id in fine for trace in runs.traces]) & ~self.flagged
        self.others: Mask = ~self.flagged & ~self.fine
        self.needed = len(flags) - len(flags) // 4  # The rest may be about something else.
        # The rows at which each flag may be: its step, or else any in its run.
        self.places: list[Integers] = [
            np.array([runs.row(flag.trace, line) for line in sorted(flag.lines)])
            if flag.lines
            else np.arange(runs.starts[run], runs.starts[run + 1])
            for flag, run in zip(flags, self.flag_runs.tolist(), strict=True)
        ]
        self.place: Integers = np.full(len(runs.flat), -1)
        for index, rows in enumerate(self.places):
            self.place[rows] = index
        others = [runs.steps[run] for run in np.flatnonzero(self.others).tolist()]
        self.likelihood = Likelihood(flags, int(self.fine.sum()), others)
        self.hints = Hints(flags)
        self.toolbox = Toolbox(runs, self.hints)
        self.literals = Literals(runs, flags)
        self.traits = cache(self._traits)
        self.has_field = cache(self._has_field)
        self.selector_cost = cache(self._selector_cost)
        self._tools_cost = cache(self.toolbox.cost)
        self._company = cache(self._company_of)

    def targets(self, rows: Integers, flag: int) -> Mask:
        return np.asarray(self.place[rows] == flag)

    def flags_at(self, rows: Integers | Sequence[int]) -> int:
        """How many flags could be on one of these rows."""
        return len(set(self.place[rows].tolist()) - {-1})

    def flags_near(self, rows: Integers | Sequence[int]) -> int:
        """How many flags share a run with one of these rows."""
        runs = self.runs.run[rows]
        return len(set(runs[self.flagged[runs]].tolist()))

    def every_tool(self, kind: str) -> Tools:
        return self.toolbox.all if kind in ("call", "result") else frozenset({""})

    def anchors(self) -> dict[StepClass, float]:
        """The kinds of step that the flags could be on, each with its cost."""
        rows = np.flatnonzero(self.place >= 0).tolist()
        own = frozenset(self.runs.flat[row].tool for row in rows) - {""}
        located = all(flag.lines for flag in self.flags)
        sets = [
            *self._by_use(own)[:_MOST_ANCHOR_TOOLS],
            *self._likeliest_families(2 * _MOST_FAMILIES),
        ]
        sets += [own] * (located and bool(own))
        selectors = [StepClass(kind, tools) for tools in sets for kind in ("call", "result")]
        selectors += [StepClass("assistant"), StepClass("user")]
        found = {}
        for each in selectors:
            if self.flags_at(self.runs.rows(each)) >= self.needed:
                unsettled = located and each.tools == own and len(own) > 1
                found[each] = min(self.anchor_cost(each), _UNFINISHED_LIST if unsettled else np.inf)
        return found

    def anchor_cost(self, anchor: StepClass) -> float:
        tools = 0 if anchor.is_prose else self._tools_cost(anchor.tools)
        return tools - log(_STEP_KINDS[anchor.kind])

    def selectors(self) -> Iterator[StepClass]:
        """The kinds of message that a step could be related to."""
        families = self._likeliest_families(_MOST_FAMILIES)
        own = [each.tools for each in self.anchors() if not each.is_prose and len(each.tools) > 1]
        sets = dict.fromkeys([*self._by_use(self.toolbox.all)[:_MOST_TOOLS], *families, *own[-1:]])
        named = (StepClass(kind, tools) for tools in sets for kind in ("call", "result"))
        for each in (StepClass("user"), StepClass("assistant"), *named):
            if self.runs.spread(self.runs.rows(each)) > 1:
                yield each

    def _selector_cost(self, selector: StepClass, anchor: StepClass) -> float:
        cost = -log(_RELATED_KINDS[selector.kind])
        if selector.is_prose:
            return cost
        chance = np.exp(-self._tools_cost(selector.tools))
        if len(selector.tools) == 1:
            chance *= self._company(anchor)[min(selector.tools)]
        same = selector.tools == anchor.tools
        return cost - log((1 - _THE_SAME_TOOLS) * chance + _THE_SAME_TOOLS * same)

    def _company_of(self, anchor: StepClass) -> dict[str, float]:
        """How much likelier each tool is to matter to a step, for being used with it."""
        runs = self.runs
        with_anchor = np.bincount(runs.run[runs.rows(anchor)], minlength=len(runs.traces)) > 0
        named = stems(" ".join(anchor.tools)) if len(anchor.tools) == 1 else frozenset()
        weights = {}
        for tool in runs.tools:
            used = np.unique(runs.run[runs.rows(StepClass("call", frozenset({tool})))])
            share = with_anchor[used].sum() / max(with_anchor.sum(), 1)
            weights[tool] = (0.1 + share) * (2 if stems(tool) & named else 1)
        return {tool: w * len(weights) / sum(weights.values()) for tool, w in weights.items()}

    def shared_keys(self, selector: StepClass) -> list[tuple[str, float]]:
        """What `same` could name, likeliest first, each with its share of the belief."""
        if selector.is_prose:
            return []
        theirs = {key for tool in selector.tools for key in self.toolbox.arguments[tool]}
        calls = self.runs.rows(StepClass("call", self.toolbox.all))
        every_call = calls.tolist()
        calls, weights = calls[self.place[calls] >= 0].tolist(), {}
        for key in (WHOLE_CALL, *sorted(theirs - {WHOLE_CALL})):
            named = (row for row in calls if self.runs.flat[row].tool in selector.tools)
            rows = [r for r in (named if key == WHOLE_CALL else calls) if self.keys(key)[r]]
            if self.flags_at(rows) >= self.needed:
                # What names a record takes many values, and is given to several tools.
                values = len({self.keys(key)[row] for row in every_call})
                tools = sum(key in each for each in self.toolbox.arguments.values())
                weights[key] = min(values / 20, 1) * min(tools, 4) ** 2
        whole = [(WHOLE_CALL, _THE_SAME_CALL)] if weights.pop(WHOLE_CALL, None) is not None else []
        ranked = sorted(weights, key=lambda key: -weights[key])
        return whole + [(key, weights[key] / max(sum(weights.values()), 1)) for key in ranked]

    def _likeliest_families(self, most: int) -> list[Tools]:
        """Those that the flagged runs use come first."""

        def rank(tools: Tools) -> tuple[bool, float]:
            used = self.flags_near(self.runs.rows(StepClass("call", tools))) >= self.needed
            return not used and tools != self.toolbox.changing, self._tools_cost(tools)

        return sorted(self.toolbox.families, key=rank)[:most]

    def _by_use(self, tools: Tools) -> list[Tools]:
        """Each tool alone, those that the most flagged runs use first."""

        def use(tool: str) -> tuple[int, int, str]:
            rows = self.runs.rows(StepClass("call", frozenset({tool})))
            return -self.flags_near(rows), -len(rows), tool

        return [frozenset({tool}) for tool in sorted(tools, key=use)]

    def _has_field(self, selector: StepClass, path: KeyPath) -> Mask:
        found = np.zeros(len(self.runs.flat), bool)
        for kind in {selector.kind, "call"}:
            for field in self.runs.fields(StepClass(kind, selector.tools)):
                if field.path == path:
                    found[field.rows] = True
        return found

    def _traits(self, selector: StepClass) -> tuple[list[Trait], Floats]:
        """Those worth a column, and their costs."""
        rows = self.runs.rows(selector)
        if not self.flags_near(rows):
            return [], np.zeros(0)
        every = self._survey.traits(selector)
        costs = self.hints.costs([t.weight for t in every], [*map(self._mentions, every)])
        costs -= _NAMED_VALUE * np.array([*map(self._is_named, every)], bool)
        near = set(rows[self.flagged[self.runs.run[rows]]].tolist())
        ranked = sorted(zip(every, costs.tolist(), strict=True), key=lambda each: each[1])
        shared = [each for each in ranked[_COMMONEST_TRAITS:] if not near.isdisjoint(each[0].rows)]

        def promise(priced: tuple[Trait, float]) -> float:
            held = priced[0].rows
            flags = self.flags_near(list(near.intersection(held)))
            return flags * log(len(rows) / len(held)) * (flags > 1) - priced[1]

        kept = ranked[:_COMMONEST_TRAITS] + sorted(shared, key=promise)[-_FLAGGED_TRAITS:]
        kept += sorted(self._pairs(ranked, near), key=promise)[-_MOST_PAIRS:]
        kept = [each for each in kept if self._is_impersonal(each[0])]
        if selector.kind == "result" and len(selector.tools) == 1:
            kept += self._of_its_call(selector)
        return [trait for trait, _ in kept], np.array([cost for _, cost in kept])

    def _is_named(self, trait: Trait) -> bool:
        return bool(trait.choices) and self._named_values.issuperset(map(stems, trait.choices))

    @cached_property
    def _named_values(self) -> set[frozenset[str]]:
        """Those that the notes give in full. "Basic economy" does not name `economy` too."""
        of_tools = stems(" ".join(self.toolbox.all))  # "Cancelled it" names the act, not a status.
        named = {
            stems(value)
            for selector in self.selectors()
            if len(selector.tools) == 1 and self.flags_near(self.runs.rows(selector))
            for trait in self._survey.traits(selector)
            for value in trait.choices
            if self.hints.mention(value) == len(stems(value)) and stems(value) - of_tools
        }
        return {each for each in named if not any(each < other for other in named)}

    def _mentions(self, trait: Trait) -> int:
        if trait.terms == AGREEMENT:
            return self.hints.mention("confirm consent approve permission agree ask") > 0
        key = self.hints.mention(" ".join(trait.path[1:])) > 0
        values = self.hints.mention(" ".join((*trait.terms, *trait.choices)))
        return key * (not trait.terms) + 2 * (values + (trait.number in self.hints.numbers))

    def _pairs(
        self, ranked: Sequence[tuple[Trait, float]], near: set[int]
    ) -> Iterator[tuple[Trait, float]]:
        """Two words together, as in "git push", where several flagged runs have them."""
        words = {(t.path, t.terms[0]): (t, cost) for t, cost in ranked if len(t.terms) == 1}
        for path, wording in {t.path: t.wording for t, _ in ranked if t.wording}.items():
            for pair, rows in wording.pairs(near).items():
                parts = [words[path, word] for word in pair.split() if (path, word) in words]
                if len(parts) == 2 and self.flags_near(rows) >= max(self.needed / 2, 2):
                    trait = replace(parts[0][0], rows=wording.holding(pair), terms=(pair,))
                    if trait.rows:
                        yield trait, min(cost for _, cost in parts) + _SECOND_WORD

    def _of_its_call(self, selector: StepClass) -> Iterator[tuple[Trait, float]]:
        """A result can be tested on its call's arguments, too."""
        traits, costs = self.traits(selector._replace(kind="call"))
        for index in np.argsort(costs, kind="stable")[:_ARGUMENTS_OF_A_RESULT].tolist():
            steps = ((row, self.runs.flat[row]) for row in traits[index].rows)
            rows = [row - step.line + step.partner for row, step in steps if step.partner]
            if rows and traits[index].path[1:] and not traits[index].terms:
                yield replace(traits[index], rows=rows), float(costs[index]) + log(6)

    def _is_impersonal(self, trait: Trait) -> bool:
        rows, allows = list(trait.rows), self.literals.allows
        terms = () if trait.terms == AGREEMENT else trait.terms
        return all(allows(each, rows) for each in terms) and all(
            allows(each, rows, is_choice=True) for each in trait.choices
        )
