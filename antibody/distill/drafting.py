"""Give a group of flags its checker: a drafter's, the best of the learners', or a judge."""

import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from antibody.checkers.table import checker_type
from antibody.core.errors import FieldError
from antibody.core.pattern import Pattern
from antibody.core.steps import Steps
from antibody.core.text import counted
from antibody.core.trace import Trace
from antibody.distill import notes
from antibody.distill.backtest import candidate, lines_hit, results_on
from antibody.distill.evidence import CheckerFields, Evidence, FlaggedTrace, Proposal
from antibody.distill.learners import Fit, learner_for, learners
from antibody.distill.likelihood import Likelihood, Tally
from antibody.distill.results import DraftedPattern

_LEAST_CAUGHT = 0.5
_MOST_FINE_HIT = 1 / 6
_MOST_OF_THE_STORE = 0.9
_COMPARED = 200


@dataclass(frozen=True)
class Group:
    flags: Sequence[FlaggedTrace]
    proposal: Proposal = field(default_factory=lambda: Proposal(traces=()))
    fit: Fit | None = None  # If it is already known.


def draft(evidence: Evidence, group: Group, identifier: str, name: str) -> DraftedPattern:
    flags, proposal = group.flags, group.proposal
    warnings: list[str] = []
    fit = group.fit or _proposed(evidence, group, warnings) or best_fit(evidence, flags)
    checker, prompt = fit.checker, ""
    if checker is None:
        checker = {"type": "judge"} | ({"when": fit.narrowing} if fit.narrowing else {})
        prompt = proposal.judge_prompt or notes.judge_prompt_for(flags, name, proposal.description)
        if not proposal.judge_prompt and notes.says_nothing(flags, name):
            warnings.append(
                "These flags have no notes, so the judge does not know what to look for. "
                "Describe the mistake under `## Judge prompt` in the file."
            )
    warnings += _never_seen_right(evidence, flags)
    pattern = Pattern(
        id=identifier,
        uid=os.urandom(4).hex(),
        name=name,
        checker=checker,
        runner_up=fit.runner_up,
        examples=tuple(example for flag in flags for example in flag.examples),
        description=proposal.description or notes.description_for(flags, name),
        judge_prompt=prompt,
    )
    return DraftedPattern(pattern, fit.why, flags, warnings=tuple(warnings))


def _never_seen_right(evidence: Evidence, flags: Sequence[FlaggedTrace]) -> list[str]:
    """If every flag is on one tool, only a fine run that calls it shows what else matters."""
    tools = set.intersection(*(flag.tools for flag in flags)) if flags else set()

    def is_called(tool: str, traces: Sequence[Trace]) -> bool:
        return any(step.tool == tool for each in traces for step in Steps(each.messages).all)

    return [
        f"No run that is marked fine calls {tool}, so nothing shows when that call is right. "
        f"Find some with `antibody list --grep {shlex.quote(re.escape(tool + '('))}`, mark a few "
        "with `antibody verdict TRACE ok`, and then use `antibody distill --refine`."
        for tool in sorted(tools)
        if not is_called(tool, evidence.fine_beside(flags)) and is_called(tool, evidence.sample)
    ]


def best_fit(evidence: Evidence, flags: Sequence[FlaggedTrace]) -> Fit:
    """Ask every learner, and take the checker that explains the labels best for its length."""
    fits = [learner.learn(evidence, flags) for learner in learners()]
    sound, reasons = [], []
    for fit in fits:
        # What will run has the last word over the counts that chose it.
        if fit.checker and not (fault := _fault(evidence, flags, fit.checker, least_caught=0)):
            sound.append(fit)
        elif fit.checker:
            reasons.append(f"A {fit.checker['type']} checker was tried, but {fault}")
        elif fit.why:
            reasons.append(fit.why)
    if any(fit.rules_out_wording for fit in sound):
        sound = [fit for fit in sound if fit.checker and fit.checker["type"] != "rule"]
    if len(sound) > 1:
        return sound[int(np.argmax(weights(evidence, flags, sound)))]
    if sound:
        return sound[0]
    narrowing = next((fit.narrowing for fit in fits if fit.narrowing), None)
    why = " ".join(["No rule fits, nor any other checker that needs no model.", *reasons])
    return Fit(None, why, narrowing=narrowing)


def weights(evidence: Evidence, flags: Sequence[FlaggedTrace], fits: Sequence[Fit]) -> list[float]:
    """For each fit, in nats, how much better than luck it explains the labels."""
    fine, others = evidence.fine_beside(flags), evidence.sample[:_COMPARED]
    likelihood = Likelihood(flags, len(fine), [Steps(each.messages) for each in others])
    traces = [*(flag.trace for flag in flags), *fine, *others]
    found = []
    for fit in fits:
        hit = lines_hit(evidence.workspace, candidate(fit.checker or {}), traces)
        rows = [(flag.lines, hit[flag.trace.id]) for flag in flags]
        tally = Tally(
            in_flags=np.array([[len(lines)] for _, lines in rows]),
            on_step=np.array([[not flagged.isdisjoint(lines)] for flagged, lines in rows]),
            first=np.array([[not flagged.isdisjoint(lines[:1])] for flagged, lines in rows]),
            fine=np.array([sum(bool(hit[each.id]) for each in fine)]),
            others=np.array([sum(bool(hit[each.id]) for each in others)]),
        )
        found.append(float(likelihood.of(tally)[0]) - fit.cost)
    return found


def _proposed(evidence: Evidence, group: Group, warnings: list[str]) -> Fit | None:
    proposal, sound = group.proposal, []
    for drafted in proposal.checkers:
        what = "rule" if "pattern" in drafted else f"{drafted['type']} checker"
        try:
            checker = _screened(evidence, group.flags, drafted)
            fault = _fault(evidence, group.flags, checker)
        except FieldError as error:
            fault = error.problem.partition(" Correct it")[0]
        if fault:
            warnings.append(f"The proposed {what} was not kept: {fault}")
            continue
        if checker != drafted:
            warnings.append(f"Names, addresses or numbers in the {what} were made general.")
        sound.append(Fit(checker, f"The proposed {what} passed its backtest."))
    if sound:
        return sound[int(np.argmax(weights(evidence, group.flags, sound)))]
    if proposal.judge_prompt:
        why = "The proposed checker failed." if proposal.checkers else "A judge was proposed."
        return Fit(None, why)
    return None


def _screened(
    evidence: Evidence, flags: Sequence[FlaggedTrace], drafted: CheckerFields
) -> CheckerFields:
    pattern = candidate(drafted)
    checker_type(pattern).validate(pattern)
    learner = learner_for(pattern.checker_type)
    return learner.screened(evidence, flags, drafted) if learner else drafted


def _fault(
    evidence: Evidence,
    flags: Sequence[FlaggedTrace],
    checker: CheckerFields,
    least_caught: float = _LEAST_CAUGHT,
) -> str | None:
    """Why a checker should not be written, whoever drafted it."""
    flagged, fine = [flag.trace for flag in flags], evidence.fine_beside(flags)
    others = evidence.sample[:_COMPARED]
    [result] = results_on(evidence.workspace, [candidate(checker)], [*flagged, *fine, *others])
    caught, false, elsewhere = (
        sum(trace.id in result.hits for trace in traces) for traces in (flagged, fine, others)
    )
    # A checker may be unable to answer on some traces, as `grounded` is with no source to read.
    if not caught and result.unchecked:
        return f"it could not be run. {next(iter(result.unchecked.values())).cause}"
    if len(result.unchecked) > len(flagged + fine) / 2 + len(others) / 2:
        return f"most traces are left unchecked. {next(iter(result.unchecked.values())).cause}"
    if caught < max(least_caught * len(flags), 1):
        return f"it catches {caught} of {counted(len(flags), 'flag')}."
    # Fine traces that were read for resembling the flags are the hardest ones, and no fair sample.
    selective = len(others) >= 100 and elsewhere < _MOST_FINE_HIT * len(others) and false <= caught
    if false > _MOST_FINE_HIT * len(fine) and (false > 1 or len(fine) < 3) and not selective:
        return f"it hits {false} of {counted(len(fine), 'fine trace')}."
    if len(others) >= 20 and elsewhere > _MOST_OF_THE_STORE * len(others):
        return "it hits nearly every trace."
    return None
