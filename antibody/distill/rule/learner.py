"""Find a rule for a group of flags, or rework one. A junk rule is worse than none."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence

import numpy as np
import regex

from antibody.checkers.wording import compile_rule
from antibody.core.errors import FieldError
from antibody.core.pattern import Pattern
from antibody.core.trace import ROLES, Role, Trace
from antibody.distill.backtest import candidate, results_on
from antibody.distill.evidence import CheckerFields, Evidence, FlaggedTrace
from antibody.distill.learners import Fit, Learner, Refitter
from antibody.distill.privacy import Privacy
from antibody.distill.rule.few import (
    as_selected,
    selected_rules,
    selections_are_wording,
    shared_phrase,
)
from antibody.distill.rule.fitting import Fitting, role_of
from antibody.distill.rule.placeholders import Placeholder, placeholder_rule
from antibody.distill.rule.spelling import MOST_ALTERNATIVES, alternatives
from antibody.distill.tokens import Mask, as_read, passages
from antibody.workspace.workspace import Workspace

_FEW = 3
_FEW_FINE = 5
_COMPARED = 200
# In nats, to weigh a rule against other checkers: a flag has some hundreds of phrases to pick from.
_COST_OF_A_PHRASE = 7.0
_COST_OF_A_SELECTION = 3.0

# Splitting at `|` would change what these mean: numbered references, and flags for the whole.
_ENTANGLED = regex.compile(r"\\[1-9gk]|\(\?(?:P[=>]|&|\d|[a-zA-Z]+\))")
_ROOM_FOR_MISSES = 2


class RuleLearner(Learner):
    def learn(self, evidence: Evidence, flags: Sequence[FlaggedTrace]) -> Fit:
        if len(flags) == 1 and not flags[0].selections:
            return Fit(None, _why_too_few(flags))
        if all(flag.tools and not flag.selections for flag in flags):
            return Fit(None)  # What was flagged is a tool's data, and not anyone's words.
        if blank := placeholder_rule(
            flags, evidence.fine_beside(flags), evidence.sample[:_COMPARED]
        ):
            checker = {"type": "rule", "role": "assistant", "pattern": blank.rule}
            return Fit(checker, blank.why, _COST_OF_A_SELECTION)
        role = role_of(flags)
        read = [flag.as_read(role) for flag in flags]
        fit = _induced(Fitting(evidence.corpus(role), read, evidence.fine), read)
        if not fit.checker and _may_be_markup(evidence, role, flags):
            return _induced(Fitting(evidence.corpus(role, exact=True), flags, evidence.fine), flags)
        return fit

    def screened(
        self, evidence: Evidence, flags: Sequence[FlaggedTrace], checker: CheckerFields
    ) -> CheckerFields:
        rule = Privacy(evidence.corpus(checker["role"], exact=True), flags).screened(
            checker["pattern"]
        )
        try:
            if compile_rule(rule).search("", timeout=1):
                raise FieldError("pattern", "it matches any text, even none.")
        except TimeoutError:
            raise FieldError("pattern", "it is too slow.") from None
        return checker | {"pattern": rule}

    def refitter(
        self,
        evidence: Evidence,
        pattern: Pattern,
        flags: Sequence[FlaggedTrace],
        fine: Sequence[Trace],
    ) -> Refitter:
        role = next((each for each in ROLES if each == pattern.checker.get("role")), role_of(flags))
        exact = bool(pattern.checker.get("exact"))
        seen = flags if exact else [flag.as_read(role) for flag in flags]
        fitting = Fitting(evidence.corpus(role, exact=exact), seen, fine)
        spared = [*fine, *evidence.fine_beside(flags)]

        def blanks(left_out: Collection[str]) -> Placeholder | None:
            shown = [each for each in flags if each.trace.id not in left_out]
            harmless = [each for each in spared if each.id not in left_out]
            return placeholder_rule(shown, harmless, evidence.sample[:_COMPARED])

        return Refit(evidence.workspace, pattern, fitting, evidence.judged, blanks).fit


LEARNER = RuleLearner()


def _may_be_markup(evidence: Evidence, role: Role, flags: Sequence[FlaggedTrace]) -> bool:
    """Whether the mistake could be what reading drops, such as a dash or a tag."""

    def dropped(trace: Trace) -> set[str]:
        texts = (text for _, text in passages(trace, role))
        return {mark for text in texts for mark in set(text) - set(as_read(text))}

    counts = Counter(mark for flag in flags for mark in dropped(flag.trace))
    shared = [mark for mark, count in counts.items() if count >= 0.8 * len(flags)]
    others = [dropped(each) for each in (*evidence.fine[:20], *evidence.sample[:20]) if shared]
    return any(sum(mark in each for each in others) <= len(others) / 2 for mark in shared)


def _induced(fitting: Fitting, flags: Sequence[FlaggedTrace]) -> Fit:
    few = len(flags) <= _FEW
    chosen, convincing = ([], False) if few else fitting.cover.choose(fitting.flagged, fitting.fine)
    if convincing:
        why = "The flags share this wording, far more than luck would explain."
        return _completed(fitting, chosen, why, _COST_OF_A_PHRASE, whole_only=True)
    if len(flags) > 1 and (phrase := shared_phrase(fitting)) is not None:
        why = "Every flag has this phrase, and it is distinctive."
        return _completed(fitting, [phrase], why, _COST_OF_A_PHRASE, whole_only=True)
    if few or selections_are_wording(fitting):
        why = "It is made from the words that were selected."
        fit = _completed(fitting, chosen, why, _COST_OF_A_SELECTION, whole_only=False)
        if fit.checker:
            return fit
    if few:
        return Fit(None, _why_too_few(flags))
    hint = " Marking some conversations fine may help." * int(fitting.fine.sum() < _FEW_FINE)
    return Fit(None, f"No wording sets these flags apart more than luck would.{hint}")


def _completed(
    fitting: Fitting, chosen: Sequence[int], why: str, cost_of_each: float, *, whole_only: bool
) -> Fit:
    """These phrases, and what was selected in the flags that they miss."""
    missed = fitting.flagged & ~fitting.cover.hits(chosen) if chosen else fitting.flagged
    selected = selected_rules(fitting, missed, whole_only=whole_only)
    needed = _needed(fitting, chosen, fitting.flagged & ~missed)
    cost = cost_of_each * needed + _COST_OF_A_SELECTION * len(selected)
    parts = dict.fromkeys([*(as_selected(fitting, each) for each in chosen), *selected])
    rule = "|".join(list(parts)[:MOST_ALTERNATIVES])
    checker = {"type": "rule", "role": fitting.corpus.role, "pattern": rule}
    return Fit(checker if rule else None, why, cost)


def _needed(fitting: Fitting, chosen: Sequence[int], caught: Mask) -> int:
    """How many phrases it takes to catch these flags. Unlabelled traces suggested the others."""
    hits = [fitting.cover.hits([phrase]) for phrase in chosen]
    left, count = caught, 0
    while left.any():
        left, count = min((left & ~each for each in hits), key=np.sum), count + 1
    return count


def _why_too_few(flags: Sequence[FlaggedTrace]) -> str:
    if any(flag.selections for flag in flags):
        return (
            "What was selected cannot be a rule: it is a name, a number or a long passage, "
            "or fine traces say it too."
        )
    if len(flags) == 1:
        return (
            "One flag does not show which words matter. Select them when you flag, to get a rule."
        )
    return f"The {len(flags)} flags share no distinctive phrase."


class Refit:
    """Reworks a rule for new labels: it keeps the parts that serve, and replaces the rest."""

    def __init__(
        self,
        workspace: Workspace,
        pattern: Pattern,
        fitting: Fitting,
        stored: Mapping[str, Trace],
        blanks: Callable[[Collection[str]], Placeholder | None],
    ) -> None:
        self._blanks = blanks
        self._stored = stored
        self._workspace = workspace
        self._pattern = pattern
        self._fitting = fitting
        given = pattern.checker.get("flags")
        self._flags = "i" if given is None else str(given)
        self._parts = {
            part: self._hits(part, np.ones_like(fitting.others)) for part in self._split()
        }

    def fit(self, left_out: Collection[str]) -> Fit:
        hidden = np.array([trace.id in left_out for trace in self._fitting.corpus.traces])
        rule = self._rule(~self._fitting.others & ~hidden, self._blanks(left_out))
        return Fit(self._with_rule(rule) if rule else None)

    def _rule(self, shown: Mask, blanks: Placeholder | None) -> str:
        """Fitted to the labelled traces in `shown`. Empty if nothing is left."""
        fitting = self._fitting
        flagged, fine = fitting.flagged & shown, fitting.fine & shown
        kept = self._worth_keeping(flagged, fine)
        if blanks:
            added, caught = alternatives(blanks.rule), self._hits(blanks.rule, shown)
            kept = {
                part: hits
                for part, hits in kept.items()
                if not (hits & fine).any() and not (hits & caught).any()
            }
        else:
            chosen = fitting.cover.choose(flagged, fine, list(kept.values())).phrases
            caught = np.logical_or.reduce([fitting.cover.hits(chosen), *kept.values()])
            added = [as_selected(fitting, each) for each in chosen]
            added += selected_rules(fitting, flagged & ~caught, whole_only=True)
        if "i" not in self._flags:
            added = [f"(?i:{each})" for each in added]
        return "|".join(list(dict.fromkeys([*kept, *added]))[: max(MOST_ALTERNATIVES, len(kept))])

    def _with_rule(self, rule: str) -> CheckerFields:
        role = self._pattern.checker.get("role") or self._fitting.corpus.role
        return {**self._pattern.checker, "role": role, "pattern": rule}

    def _hits(self, rule: str, among: Mask) -> Mask:
        corpus = self._fitting.corpus
        seen = [corpus.traces[row] for row in np.flatnonzero(among).tolist()] if rule else []
        traces = [self._stored.get(each.id, each) for each in seen]
        [result] = results_on(self._workspace, [candidate(self._with_rule(rule))], traces)
        return self._fitting.mask(trace for trace in traces if trace.id in result.hits)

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
