"""See whether the `grounded` checker explains a group of flags."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from msgspec import structs

from antibody.checkers.grounded import GroundedChecker
from antibody.checkers.grounding.claims import THRESHOLD
from antibody.checkers.grounding.statements import DEFAULT_KINDS
from antibody.core.outcome import Subject
from antibody.core.trace import Trace, new_trace, parse_tool_call
from antibody.distill.backtest import candidate, results_on
from antibody.distill.evidence import CheckerFields, Evidence, FlaggedTrace
from antibody.distill.learners import Fit, Learner
from antibody.distill.likelihood import surprise
from antibody.distill.rule.placeholders import blanks_in
from antibody.distill.tokens import Floats, words
from antibody.engine.results import PatternResult

_LEAST_CAUGHT = 0.7
_MOST_FINE_HIT = 0.1
_LEAST_SURPRISE = 5.0  # Several settings are tried, so one may fit by luck.
_COMPARED = 200
_LEAST_COMPARED = 20
_MOST_MESSAGES = 600
_COST = 8.0  # In nats. Where one phrase fits as well, that is the likelier mistake.
_LAST_RESORT = 60.0  # Any sentence that a bot adds is new, its stock phrases too.
_TELLING_PAIR = 8  # In bytes. Any two sentences may share "of the".

_THRESHOLDS = (THRESHOLD, 0.25, 0.28, 0.3, 0.36, 0.4, 0.45, 0.5, 0.6)
_FEWEST_FOR_CLAIMS = 4
_LEAST_CLAIMS_CAUGHT = 0.4
_MOST_NEW = 0.6
_MOST_FINE_NEW = 0.15  # Drafting turns down a checker that hits more.
_LEAST_DEVIATIONS = 2.1
_LABELS_OF_DOUBT = 100


class GroundedLearner(Learner):
    def learn(self, evidence: Evidence, flags: Sequence[FlaggedTrace]) -> Fit:
        too_few = len(flags) == 1 and not flags[0].selections
        if too_few:
            return Fit(None)
        fit = _fit(evidence, flags, _settings(flags))
        fit = fit if fit.checker else _fit_claims(evidence, flags)
        if len(flags) < 2 or not are_inventions(flags):
            return fit
        claims = {"type": "grounded", "check": ["claims"]}
        fit = fit if fit.checker else _fit(evidence, flags, [claims])
        return replace(fit, rules_out_wording=True)


LEARNER = GroundedLearner()


def are_inventions(flags: Sequence[FlaggedTrace]) -> bool:
    """Whether most of the selections are in no source, and have no wording in common."""
    phrases = [set(_pairs(flag)) for flag in flags]
    counts = Counter(pair for each in phrases for pair in each)
    recurring = sum(any(counts[pair] > 1 for pair in each) for each in phrases)
    if recurring > len(phrases) / 2:
        return False
    return sum(map(_is_invention, flags)) >= _LEAST_CAUGHT * len(flags)


def _pairs(flag: FlaggedTrace) -> Iterator[tuple[str, str]]:
    pairs = (pair for _, text in flag.selections for pair in pairwise(words(text)))
    return (pair for pair in pairs if len("".join(pair).encode()) >= _TELLING_PAIR)


def _is_invention(flag: FlaggedTrace) -> bool:
    """Whether the selected words, said alone, would be mostly a claim that has no source."""
    if blanks_in(flag):
        return False  # No source holds a placeholder either, but its shape is the mistake.
    checker = GroundedChecker(("claims",), (), ())
    for span, text in flag.selections:
        *before, message = flag.trace.messages[: span.line]
        alone = new_trace([*before, structs.replace(message, content=text)], "selection")
        found = checker.check(Subject(alone, span.line, every_finding=True)).findings
        if sum(len(each.quote) for each in found) > len(text) / 2:
            return True
    return False


def _fit(
    evidence: Evidence, flags: Sequence[FlaggedTrace], settings: Iterable[CheckerFields]
) -> Fit:
    patterns = [candidate(checker) for checker in settings]
    tried = results_on(evidence.workspace, patterns, [flag.trace for flag in flags])
    for result in sorted(tried, key=lambda each: -_caught(each, flags)):
        caught = _caught(result, flags)
        if caught < _LEAST_CAUGHT * len(flags):
            break
        fine = evidence.fine_beside(flags)[:_COMPARED]
        compared = [*fine, *evidence.sample[:_COMPARED]]
        [elsewhere] = results_on(evidence.workspace, [result.pattern], compared)
        fine_hit = sum(trace.id in elsewhere.hits for trace in fine)
        share = np.array((len(elsewhere.hits) + 1) / (len(compared) + 2))
        unlikely = surprise(np.array(caught), len(flags), share) > _LEAST_SURPRISE
        pointed_at = all(flag.selections for flag in flags) and share < 0.3
        if fine_hit <= _MOST_FINE_HIT * len(fine) and (unlikely or pointed_at):
            what = (
                f"call {result.pattern.checker['tool']} with a value that only a tool supplied"
                if "tool" in result.pattern.checker
                else "state something that is in no earlier message"
            )
            why = f"{caught} of {len(flags)} flags {what}, and few other traces do."
            return Fit(dict(result.pattern.checker), why, _COST)
    return Fit(None)


def _fit_claims(evidence: Evidence, flags: Sequence[FlaggedTrace]) -> Fit:
    """The check is too rough to catch most flags, so ask if they rank as newer than the rest."""
    if all(flag.tools for flag in flags):
        return Fit(None)
    fine, others = _some(evidence.fine_beside(flags)), _some(evidence.sample)
    flagged = _novelties(flag.trace for flag in flags)
    if len(flags) < _FEWEST_FOR_CLAIMS or np.mean(flagged >= THRESHOLD) < _LEAST_CLAIMS_CAUGHT:
        return Fit(None)
    passed, unread = _novelties(fine), _novelties(others)
    groups = [each for each in (passed, unread) if len(each) >= _FEWEST_FOR_CLAIMS]
    # With no sources to keep to, as in open chat, nearly every reply is new.
    if not groups or np.mean(np.concatenate(groups) >= THRESHOLD) > _MOST_NEW:
        return Fit(None)
    # Mann and Whitney's test, on the mean of the two comparisons.
    lead = np.mean([np.sign(flagged[:, None] - each).mean() / 2 for each in groups])
    variance = (1 / len(flags) + sum(1 / len(each) for each in groups) / len(groups) ** 2) / 12
    if lead < _LEAST_DEVIATIONS * np.sqrt(variance):
        return Fit(None)

    def merit(threshold: float) -> tuple[bool, float]:
        false = np.sum(passed >= threshold) / max(len(passed), 1)
        # A few labels may nudge the threshold; it takes many to move it far.
        pull = abs(threshold - THRESHOLD) * _LABELS_OF_DOUBT / len(flags)
        return bool(false <= _MOST_FINE_NEW), float(np.mean(flagged >= threshold) - false - pull)

    threshold = max(_THRESHOLDS, key=merit)
    why = (
        f"{np.sum(flagged >= threshold)} of {len(flags)} flags have a sentence that is mostly in "
        "no earlier message. This finds conversations to read: expect false alarms."
    )
    return Fit({"type": "grounded", "check": ["claims"], "threshold": threshold}, why, _LAST_RESORT)


def _some(traces: Sequence[Trace]) -> Sequence[Trace]:
    """Fewer of long ones, since each reply is compared with all that came before it."""
    sizes = np.cumsum([len(each.messages) for each in traces[:_COMPARED]])
    return traces[: max(int((sizes <= _MOST_MESSAGES).sum()), _LEAST_COMPARED)]


def _novelties(traces: Iterable[Trace]) -> Floats:
    """How new each trace's newest claim is."""
    checker = GroundedChecker(("claims",), (), (), min(_THRESHOLDS) / 2)
    found = (checker.check(Subject(each, every_finding=True)).findings for each in traces)
    return np.array(
        [max([0, *((one.evidence or {})["novelty"] for one in each)]) for each in found], float
    )


def _caught(result: PatternResult, flags: Sequence[FlaggedTrace]) -> int:
    """The flags that it hits, at the place that was selected if one was."""
    caught = 0
    for flag in flags:
        if hit := result.hits.get(flag.trace.id):
            found = hit.finding
            on_step = not flag.lines or found.line in flag.lines
            caught += (on_step and not flag.selections) or any(
                span.line == found.line and span.start < found.end and found.start < span.end
                for span, _ in flag.selections
            )
    return caught


def _settings(flags: Sequence[FlaggedTrace]) -> Iterator[CheckerFields]:
    """The narrowest first, which wins a tie."""
    arguments: Counter[tuple[str, str]] = Counter()
    for flag in flags:
        calls = filter(None, map(parse_tool_call, flag.trace.messages))
        named = {(tool, key) for tool, given in calls if isinstance(given, dict) for key in given}
        arguments.update(sorted(named))
    for (tool, key), count in arguments.most_common(20):
        if count >= _LEAST_CAUGHT * len(flags) and tool and key.strip():
            yield {"type": "grounded", "tool": tool, "args": [key]}
    for kind in DEFAULT_KINDS:
        yield {"type": "grounded", "check": [kind]}
    yield {"type": "grounded", "check": list(DEFAULT_KINDS)}
