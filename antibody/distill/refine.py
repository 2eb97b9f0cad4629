"""Improve a pattern from the dismissals and misses since its checker was written."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace

from antibody.checkers.table import checker_type
from antibody.core.errors import AntibodyError
from antibody.core.pattern import Pattern
from antibody.core.text import counted, one_line
from antibody.core.verdict import Label
from antibody.distill.backtest import backtests, candidate, results_on
from antibody.distill.drafting import best_fit
from antibody.distill.evidence import Evidence, FlaggedTrace, flag_of
from antibody.distill.learners import Fit, Refitter, learner_for
from antibody.distill.notes import judge_prompt_for
from antibody.distill.results import Refinement, Trial, TrialScore
from antibody.engine.pattern_tests import tests_of
from antibody.engine.results import PatternResult
from antibody.workspace.front_matter import REMOVE
from antibody.workspace.workspace import Workspace

_MOST_GUIDANCE = 10


@dataclass(frozen=True)
class _Case:
    flag: FlaggedTrace  # The trace with its notes, whichever the label.
    label: Label
    named: bool  # A verdict names the pattern. Otherwise it is an example, or fine overall.
    recent: bool  # That verdict was given under the present checker.

    def is_misjudged_in(self, result: PatternResult) -> bool:
        identifier = self.flag.trace.id
        if identifier in result.hits:
            return self.label != "bad"
        return self.label == "bad" or identifier in result.unchecked


def refine(
    workspace: Workspace, pattern: Pattern, *, allow_watching: bool = False, dry_run: bool = False
) -> Refinement:
    evidence = Evidence(workspace)
    evidence.include(
        workspace.traces.current(sorted(pattern.example_ids & {*workspace.traces.ids()}))
    )
    cases = _cases(evidence, pattern)
    [now] = results_on(workspace, [pattern], [case.flag.trace for case in cases])
    if is_stopgap(pattern):
        result = _relearned(evidence, pattern, cases, now)
    elif checker_type(pattern).uses_prompt:
        return _guidance(pattern, cases, now)
    else:
        result = _refitted(evidence, pattern, cases, now)
    if (new := result.new) is None:
        return result
    old_backtest, new_backtest = backtests(workspace, [pattern, new])
    # Counts over the few traces that a judge has answered would read as its misses.
    result = replace(
        result, old_backtest=None if now.unchecked else old_backtest, new_backtest=new_backtest
    )
    if not result.better:
        return result
    # The trial is of checkers fitted to some of the labels, and not of the one to be written.
    answered = [case for case in cases if case.flag.trace.id not in now.unchecked]
    [then] = results_on(workspace, [new], [case.flag.trace for case in answered])
    before, after = (sum(case.is_misjudged_in(each) for case in answered) for each in (now, then))
    if after > before:
        why = (
            f"The new checker is wrong about {after} of {counted(len(answered), 'labelled trace')} "
            f"and the old one about {before}, so the file is unchanged."
        )
        return replace(result, why=why, better=False)
    if broken := _failed_tests(workspace, new) - _failed_tests(workspace, pattern):
        why = f"The new checker fails the pattern's test {min(broken)}, so the file is unchanged."
        return replace(result, why=why, trial=None, better=False)
    result = replace(result, guidance="")
    merit = "does better" if result.trial else "needs no model"
    if pattern.watching and not allow_watching:
        why = f"The new checker {merit}, but the pattern is watching, so its file is unchanged."
        return replace(result, why=why)
    if dry_run:
        return replace(result, why=f"The new checker {merit}. This dry run changed nothing.")
    fields = {"checker": dict(new.checker), "runner_up": new.runner_up or REMOVE}
    written = workspace.registry.update(pattern, fields)
    why = f"The new checker {merit}, and is now in the file."
    return replace(result, new=written, changed=True, why=why)


def is_stopgap(pattern: Pattern) -> bool:
    """Whether it is a judge that distill wrote for want of a checker, and nobody has edited."""
    if pattern.checker_type != "judge" or pattern.checker.keys() - {"type", "when"}:
        return False
    notes = {"", *(each.note for each in pattern.examples)}
    drafted = "\n".join(judge_prompt_for((), pattern.name, note) for note in notes)
    return set(pattern.judge_prompt.splitlines()) <= set(drafted.splitlines())


def _relearned(
    evidence: Evidence, pattern: Pattern, cases: Sequence[_Case], now: PatternResult
) -> Refinement:
    """With the flags that have joined it since, the learners may find what they could not."""
    flags = [case.flag for case in cases if case.label == "bad"]
    fit = best_fit(evidence, flags) if flags else Fit(None)
    advice = _guidance(pattern, cases, now)
    if fit.checker is None:
        return replace(advice, why=f"{fit.why} {advice.why}".strip())
    new = replace(pattern, checker=fit.checker, runner_up=fit.runner_up)
    return Refinement(pattern, fit.why, new=new, better=True, guidance=advice.guidance)


def _not_refinable(pattern: Pattern) -> AntibodyError:
    return AntibodyError(
        f"{pattern.label} has a {pattern.checker_type} checker, which cannot be refined. "
        f"See its errors with `antibody calibrate --fm {pattern.id}`."
    )


def _failed_tests(workspace: Workspace, pattern: Pattern) -> set[str]:
    tests = list(tests_of(pattern))
    unscoped = replace(pattern, applies_to=None)
    [result] = results_on(workspace, [unscoped], [test.trace for test in tests])
    return {t.label for t in tests if (t.trace.id in result.hits) != (t.expected == "hit")}


def _cases(evidence: Evidence, pattern: Pattern) -> list[_Case]:
    judgments, cases = evidence.judgments, []
    for trace in evidence.judged.values():
        if label := judgments.label(trace.ref, pattern):
            ruling = judgments.ruling(trace.ref, pattern)
            verdicts = ruling.flags or ruling.latest or judgments.example_flags(trace.ref, pattern)
            recent = any(each.checker in (None, pattern.checker_hash) for each in ruling.latest)
            cases.append(_Case(flag_of(trace, verdicts), label, bool(ruling), recent))
    return cases


def _refitted(
    evidence: Evidence, pattern: Pattern, cases: Sequence[_Case], now: PatternResult
) -> Refinement:
    learner = learner_for(pattern.checker_type)
    if learner is None:
        raise _not_refinable(pattern)
    if now.unchecked:
        identifier, obstacle = next(iter(now.unchecked.items()))
        raise AntibodyError(f"{pattern.label} could not check {identifier}. {obstacle.cause}")
    flags = [case.flag for case in cases if case.label == "bad"]
    if not flags:
        why = "None of its examples or confirmed hits is here. Import their logs first."
        return Refinement(pattern, why)
    # The old checker was fitted to its examples, so those that it catches prove nothing about it.
    tested = [
        case
        for case in cases
        if case.label == "ok" or case.recent or (not case.named and case.is_misjudged_in(now))
    ]
    if not any(case.is_misjudged_in(now) for case in tested):
        return Refinement(pattern, "It has no dismissals or misses to learn from.")
    fine = [case.flag.trace for case in cases if case.label == "ok"]
    refit = learner.refitter(evidence, pattern, flags, fine)
    if refit is None:
        raise _not_refinable(pattern)
    bad = {case.flag.trace.id for case in tested if case.label == "bad"}
    ok = {case.flag.trace.id for case in tested} - bad

    def trial_of(hits: Set[str]) -> Trial:
        old, new = (TrialScore(len(each & bad), len(each & ok)) for each in (now.hits.keys(), hits))
        return Trial(len(bad), len(ok), old, new)

    fit, tried = refit(()), []
    if fit.checker and fit.checker != pattern.checker:
        new = replace(pattern, checker=fit.checker, runner_up=fit.runner_up)
        # A fine trace that the old one was fitted to spare is one that the new may be fitted to.
        fresh = [case for case in tested if case.recent or case.is_misjudged_in(now)]
        hits = _held_out_hits(evidence.workspace, refit, fresh, learner.folds)
        seen = [case.flag.trace for case in tested if case not in fresh]
        hits.update(results_on(evidence.workspace, [new], seen)[0].hits)
        tried.append((new, trial_of(hits)))
    if pattern.runner_up:  # It was fitted before these answers, so they all count as held out.
        new = replace(pattern, checker=pattern.runner_up, runner_up=None)
        [result] = results_on(evidence.workspace, [new], [case.flag.trace for case in tested])
        if (trial := trial_of(result.hits.keys())).better and not result.unchecked:
            tried.append((new, trial))
    if not tried and not fit.checker:
        why = "Nothing fits these labels. Consider a judge: set `type: judge`, and add a prompt."
        return Refinement(pattern, why)
    if not tried:
        return Refinement(pattern, "No better checker was found, so the file is unchanged.")
    new, trial = max(tried, key=lambda each: each[1].new.caught - each[1].new.false)
    return Refinement(
        pattern,
        "The new checker does no better on those labels, so the file is unchanged.",
        new=new,
        trial=trial,
        better=trial.better,
        notices=tuple(evidence.notices),
    )


def _held_out_hits(
    workspace: Workspace, refit: Refitter, tested: Sequence[_Case], folds: int
) -> set[str]:
    """The traces that are hit by a checker which was fitted without them."""
    ordered = [case.flag.trace for case in sorted(tested, key=lambda case: case.label)]
    hits: set[str] = set()
    for start in range(min(folds, len(ordered))):
        fold = ordered[start::folds]
        if checker := refit({trace.id for trace in fold}).checker:
            hits.update(results_on(workspace, [candidate(checker)], fold)[0].hits)
    return hits


def _guidance(pattern: Pattern, cases: Sequence[_Case], now: PatternResult) -> Refinement:
    """From the judge's stored answers. The lines can quote a trace, so a person copies them."""
    lines, unknown = [], 0
    for case in cases:
        identifier = case.flag.trace.id
        hit = now.hits.get(identifier)
        if not hit and identifier in now.unchecked:
            unknown += case.named or case.label == "bad"
        elif hit and case.label == "ok" and case.named:
            lines.append(_advice("no", hit.finding.quote, case.flag.note))
        elif not hit and case.label == "bad":
            lines.append(_advice("yes", _excerpt(case.flag), case.flag.note))
    notices = [
        f"The judge has no stored answer for {counted(unknown, 'labelled trace')}. "
        f"Run `antibody calibrate --fm {pattern.id}` with a model first."
    ] * bool(unknown)
    if lines:
        why = (
            f"The judge was wrong about {counted(len(lines), 'trace')}. The file is unchanged: "
            "these lines quote conversations, so check them for personal data."
        )
    elif now.unchecked.keys() - now.hits.keys() >= {case.flag.trace.id for case in cases}:
        why = "The judge has answered for no labelled trace, so its errors are unknown."
    else:
        why = "The judge is not known to have been wrong about any labelled trace."
    guidance = "\n".join(lines[-_MOST_GUIDANCE:])
    return Refinement(pattern, why, guidance=guidance, notices=tuple(notices))


def _advice(answer: str, quote: str, note: str) -> str:
    reason = f": {one_line(note)}" if note else ""
    return f'- Answer {answer} for a case like "{one_line(quote)}"{reason}'


def _excerpt(flag: FlaggedTrace) -> str:
    replies = [each.content for each in flag.trace.messages if each.role == "assistant"]
    return next((text for _, text in flag.selections), replies[-1] if replies else "")
