"""Rework a rule for new labels: keep the parts that serve, and replace or add the rest."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import regex

from antibody.checkers.rule import compile_rule
from antibody.core.errors import FieldError
from antibody.core.pattern import Pattern
from antibody.distill.backtest import results_on
from antibody.distill.corpus import Mask
from antibody.distill.induce import selected_rules
from antibody.distill.learner import Learner
from antibody.distill.render import MOST_ALTERNATIVES, alternatives
from antibody.workspace.workspace import Workspace

# Splitting at `|` would change what these mean: numbered references, and flags for the whole.
_ENTANGLED = regex.compile(r"\\[1-9gk]|\(\?(?:P[=>]|&|\d|[a-zA-Z]+\))")
_ROOM_FOR_MISSES = 2


class Refit:
    def __init__(self, workspace: Workspace, pattern: Pattern, learner: Learner) -> None:
        self._workspace = workspace
        self._pattern = pattern
        self._learner = learner
        given = pattern.checker.get("flags")
        self._flags = "i" if given is None else str(given)
        self._parts = {
            part: self.hits(part, np.ones_like(learner.others)) for part in self._split()
        }

    def rule(self, shown: Mask) -> str:
        """Fitted to the labelled traces in `shown`. Empty if nothing is left."""
        learner = self._learner
        flagged, fine = learner.flagged & shown, learner.fine & shown
        kept = self._worth_keeping(flagged, fine)
        chosen = learner.cover.choose(flagged, fine, list(kept.values()))
        caught = np.logical_or.reduce([learner.cover.hits(chosen), *kept.values()])
        missed = flagged & ~caught
        selected = [flag for flag in learner.flags if missed[learner.corpus.row_of[flag.trace.id]]]
        added = [learner.regex(each) for each in chosen]
        added += selected_rules(learner, selected, whole_only=True)
        if "i" not in self._flags:
            added = [f"(?i:{each})" for each in added]
        return "|".join(list(dict.fromkeys([*kept, *added]))[: max(MOST_ALTERNATIVES, len(kept))])

    def with_rule(self, rule: str) -> Pattern:
        role = self._pattern.checker.get("role") or self._learner.corpus.role
        return replace(
            self._pattern, checker={**self._pattern.checker, "role": role, "pattern": rule}
        )

    def hits(self, rule: str, among: Mask) -> Mask:
        corpus = self._learner.corpus
        traces = [corpus.traces[row] for row in np.flatnonzero(among).tolist()] if rule else []
        [result] = results_on(self._workspace, [self.with_rule(rule)], traces)
        return self._learner.mask(trace for trace in traces if trace.id in result.hits)

    def _split(self) -> Sequence[str]:
        rule = str(self._pattern.checker["pattern"])
        if "x" in self._flags or "(?x" in rule:
            return [f"(?:{rule}\n)"]  # It may end in a comment.
        parts = [rule] if _ENTANGLED.search(rule) else alternatives(rule)
        try:
            for part in parts:
                compile_rule(part, self._flags)
        except FieldError:
            return [rule]
        return [part for part in parts if part]

    def _worth_keeping(self, flagged: Mask, fine: Mask) -> dict[str, Mask]:
        """A harmless part stays even if it never hits: a person may have written it."""
        kept = dict(self._parts)

        def needed_for(part: str) -> int:
            rest = [hits for other, hits in kept.items() if other != part]
            return int((kept[part] & ~np.logical_or.reduce([~flagged, *rest])).sum())

        for part in sorted(kept, key=lambda each: -int((kept[each] & fine).sum())):
            false, true = (int((kept[part] & labels).sum()) for labels in (fine, flagged))
            if false > true / 2 or (false > 1 and not needed_for(part)):
                del kept[part]
        if not np.logical_or.reduce([~flagged, *kept.values()]).all():
            for part in sorted(kept, key=lambda each: int((kept[each] & flagged).sum())):
                full = MOST_ALTERNATIVES - _ROOM_FOR_MISSES < len(kept) <= MOST_ALTERNATIVES
                if full and (kept[part] & flagged).any() and not needed_for(part):
                    del kept[part]
        return kept
