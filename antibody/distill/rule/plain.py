"""A mistake that is a few set phrases: how well short rules explain the labels, and what they hit.

If a rule is the mistake, most flags are draws from its hits, so a rule that seldom fires and yet
fires on the flags is good evidence. A beam search sums that over the likeliest rules.
"""

import numpy as np

from antibody.distill.likelihood import surprise
from antibody.distill.rule.phrases import Guess, PhraseTable
from antibody.distill.tokens import Floats, Integers, Mask

_CANDIDATES = 400
_USUAL_RATE = 0.03
_BEAM = 12
_MOST_PHRASES = 5
_ANOTHER_PHRASE = 0.6  # The prior chance that a rule goes on.
_RECALLS = (0.97, 0.85, 0.7)  # Wording that fewer of the flags have is not the mistake.
_UNFINISHED = (0.62,)  # The recall by which a rule is judged while it may still grow.
# How often a fine trace is hit, as against any trace, and the prior chance of that. The last is
# for fine traces that were read because they resemble the flags.
_FALSE_ALARMS = ((0.03, 0.75), (0.25, 0.24), (1.0, 0.01))
_FINE_HIT = 2.0  # In nats. It serves only to pick the candidates.


def plain_guess(table: PhraseTable, appeal: Floats, flagged: Mask, fine: Mask) -> Guess:
    flags, height = int(flagged.sum()), len(flagged)
    held, prior = _candidates(table, appeal * table.drawn_from(flagged), flagged, fine)
    # Long replies hold more of every wording, so flags are set against replies as long.
    measures = np.array([flagged, fine, table.corpus.as_long_as(flagged), np.ones(height) / height])
    rules, priors = [frozenset[int]()], np.array([np.log1p(-_ANOTHER_PHRASE)])
    hits = np.zeros((1, height))
    chances, evidence = np.zeros(height), -np.inf
    for size in range(1, _MOST_PHRASES + 1):
        # Each rule of the beam is a row, and each phrase that might join it is a column.
        before = (measures @ hits.T)[:, :, None]
        caught, false, fair_share, share = before + (measures[:, None] * (1 - hits)) @ held.T
        useful = (caught > before[0]) & ~_repeats(rules, len(held))
        if not useful.any():
            break
        longer = priors[:, None] + prior
        rest = np.where(useful, longer + _on_fine(false, int(fine.sum()), share), -np.inf)
        scores = rest + _on_flags(caught, flags, fair_share, _RECALLS)
        total = np.logaddexp(evidence, np.logaddexp.reduce(scores, axis=None))
        belief = np.exp(scores - total)
        chances *= np.exp(evidence - total)
        chances += belief.sum(axis=1) @ hits + (belief @ held * (1 - hits)).sum(axis=0)
        evidence = total
        promise = rest + _on_flags(caught, flags, fair_share, _UNFINISHED)
        growing = np.flatnonzero(useful & (caught < flags))
        best = growing[np.argsort(-promise.ravel()[growing], kind="stable")[:_BEAM]]
        rule, phrase = np.divmod(best, len(held))
        rules = [rules[i] | {j} for i, j in zip(rule.tolist(), phrase.tolist(), strict=True)]
        hits = np.maximum(hits[rule], held[phrase])
        priors = longer[rule, phrase] + np.log(_ANOTHER_PHRASE * (size + 1))  # In any order.
    return Guess(chances, float(evidence))


def _candidates(
    table: PhraseTable, appeal: Floats, flagged: Mask, fine: Mask
) -> tuple[Floats, Floats]:
    """The traces that each promising phrase hits, and the logarithm of its prior.

    The prior is the chance of meeting the phrase by opening a trace at random and picking one of
    its phrases by their appeal. Phrases with the same hits count as one.
    """
    flags, height = int(flagged.sum()), len(flagged)
    # A mistake that was found so many times is seldom a phrase that only two or three traces have.
    appeal = appeal * np.minimum(1, table.counts / max(2 * flags, _USUAL_RATE * height))
    usable: Integers = np.flatnonzero(appeal)
    caught, false = (table.per_phrase(each)[usable] for each in (flagged, fine))
    share = table.counts[usable] / (height + 1)
    prior = appeal[usable] * share * flags / (appeal[usable] @ caught)
    promise = np.log(prior) + surprise(caught, flags, share)
    promise -= _FINE_HIT * false + (fine.sum() - false) * np.log1p(-share)
    alike: dict[bytes, float] = {}
    for index in np.argsort(-promise, kind="stable")[:_CANDIDATES]:
        rows = table.rows(usable[index]).tobytes()
        alike[rows] = alike.get(rows, 0) + prior[index]
    held = np.zeros((len(alike), height))
    for hits, rows in zip(held, alike, strict=True):
        hits[np.frombuffer(rows, np.intp)] = 1
    return held, np.log(list(alike.values()))


def _repeats(rules: list[frozenset[int]], phrases: int) -> Mask:
    """Where adding a phrase makes a rule that an earlier one of the beam also leads to."""
    repeats = np.zeros((len(rules), phrases), bool)
    for index, rule in enumerate(rules):
        for earlier in rules[:index]:
            if len(lacking := earlier - rule) == 1:
                repeats[index, min(lacking)] = True
    return repeats


def _on_flags(caught: Floats, flags: int, share: Floats, recalls: tuple[float, ...]) -> Floats:
    share = np.clip(share, 1e-6, 1 - 1e-3)
    each = [
        caught * np.log(recall / share) + (flags - caught) * np.log((1 - recall) / (1 - share))
        for recall in recalls
    ]
    return np.asarray(np.logaddexp.reduce(each) - np.log(len(recalls)))


def _on_fine(false: Floats, fine: int, share: Floats) -> Floats:
    share = np.minimum(share, 1 - 1e-3)
    each = [
        np.log(prior)
        + false * np.log(odds)
        + (fine - false) * np.log((1 - odds * share) / (1 - share))
        for odds, prior in _FALSE_ALARMS
    ]
    return np.asarray(np.logaddexp.reduce(each))
