"""A mistake that has many wordings: which traces read like the flags, and where that stops.

A linear model ranks the traces. Each label is ranked by a model that never saw it, so the labels'
ranks show both whether the model has learned anything, and how far down the mistake reaches.
"""

import numpy as np

from antibody.distill.rule.phrases import Guess, PhraseTable
from antibody.distill.tokens import ARGUMENTS, OPENING, Floats, Integers, Mask

_FOLDS = 10
_MOST_FITTED = 80  # Of flags, and of fine traces.
_MOST_FEATURES = 1500
_LONGEST_FEATURE = 2
_OPENING_WEIGHT = 2.0  # How a reply opens says most about its stance.
_PRIOR_FINE = 5  # How many fine traces count as much as the store's average.
_STRESS = 1.25
_STORE_LABEL = 0.15
_SLACK = 0.5
_KIN = 0.15  # About this share of the store joins the flags for the second fit,
_KIN_WEIGHT = 0.65  # and has this much of the say.

# The chance of the mistake falls with the rank, and is even at one of these, as log odds.
_CUTS = np.linspace(-4.5, 1.25, 24)[:, None]
_HOPEFUL_CUT = -1.8
_STEEPNESS = 3.0
_RATE_PRIOR = 0.75
_STRAY_LABEL = 0.05
_FINE_FOR_A_FLAG = 4  # More would outvote the flags on whether they are alike.
_BY_LIKENESS = 0.02  # The chance that the fine traces were read for resembling the flags.


class Resemblance:
    def __init__(self, table: PhraseTable) -> None:
        self._table = table
        opening = np.array([each[0] == OPENING for each in table.phrases], bool)
        size = np.array([0 if ARGUMENTS in each else len(each) for each in table.phrases])
        self._columns = np.flatnonzero(size - opening <= _LONGEST_FEATURE)
        rarity = np.log((len(table.corpus.traces) + 1) / table.counts[self._columns])
        self._weights = rarity * np.where(opening[self._columns], _OPENING_WEIGHT, 1)
        self._scale = (table.corpus.sizes + 20.0) ** -0.4
        self._average = table.per_phrase(self._scale)[self._columns] / len(self._scale)

    def guess(self, flagged: Mask, fine: Mask) -> Guess:
        folds = min(int(flagged.sum()), _FOLDS)
        # There must be a flag to hold out, and something to rank it by and against.
        if folds < 2 or flagged.all() or not len(self._columns):
            return Guess(np.zeros(len(flagged)), -np.inf)
        every, fold = np.arange(len(flagged)), np.zeros(len(flagged), np.intp)
        for members in (flagged, fine, ~flagged & ~fine):
            fold[members] = np.arange(members.sum()) % folds
        fitted = np.concatenate([every[each][:_MOST_FITTED] for each in (flagged, fine)])
        held = self._table.dense(fitted, self._columns)
        scores = np.zeros((folds, len(flagged)))
        for number in range(folds):
            shown = fold[fitted] != number
            scores[number] = self._scores(fitted[shown], held[shown], flagged, ~flagged & ~fine)
        held_out = scores[fold, every]
        ranks = _ranks(held_out, ~flagged)
        cuts = _cuts(ranks[flagged], ranks[fine])
        final = _ranks(scores.mean(axis=0), ~flagged)
        chances = np.exp(cuts - np.logaddexp.reduce(cuts)) @ _chances(final, _CUTS)
        # Long replies hold more of every wording, so flags are set against replies as long.
        fair = _ranks(held_out, ~flagged, self._table.corpus.as_long_as(flagged))
        evidence = np.logaddexp.reduce(_cuts(fair[flagged], ranks[fine]))
        # Ranks among a few traces are rough.
        evidence *= (~flagged).mean()
        # Flags that were found by their likeness make the mistake seem rarer than it is. The sign
        # of that is fine traces that rank high too.
        at_random = min(1.0, 2 * float(np.median(ranks[fine]))) ** 2 if fine.any() else 0
        return Guess(chances, float(evidence), (1 - at_random) * _chances(final, _HOPEFUL_CUT))

    def _scores(self, rows: Integers, held: Floats, flagged: Mask, others: Mask) -> Floats:
        """Fitted to these rows, then again with the unlabelled traces that it ranks highest."""
        bad, scale = flagged[rows], self._scale[rows]
        vectors, usual = held * scale[:, None], self._scale.mean()
        source = np.isin(np.arange(len(flagged)), rows[bad])
        weights = self._weights * self._table.drawn_from(source)[self._columns]
        in_fine = vectors[~bad].sum(axis=0) + _PRIOR_FINE * self._average
        in_fine /= scale[~bad].sum() + _PRIOR_FINE * usual

        def fit(in_bad: Floats) -> Floats:
            # Stressed, the few phrases that many flags share outweigh the many stray ones.
            stress = np.abs(in_bad**0.5 - in_fine**0.5) ** _STRESS * weights**0.5
            best = np.argsort(-stress, kind="stable")[:_MOST_FEATURES]
            # The averages of the store and of the mistake are two more examples, and weighty ones.
            known = np.vstack([vectors[:, best], self._average[best], in_bad[best] * scale.mean()])
            known *= stress[best]
            kernel = known @ known.T
            kernel = kernel / max(np.diag(kernel)[:-2][bad].mean(), 1e-30) + 1
            slack = np.append(np.full(len(rows), _SLACK), [_SLACK / 10] * 2)
            lean = np.linalg.solve(kernel + np.diag(slack), np.append(bad, [_STORE_LABEL, 1]))
            return (
                self._table.per_trace(self._columns[best], lean @ known * stress[best])
                * self._scale
            )

        in_flags = vectors[bad].sum(axis=0) / scale[bad].sum()
        scores = fit(in_flags)
        if others.any():
            kin = np.exp(-_ranks(scores, others) / _KIN) * others * self._scale
            in_kin = self._table.per_phrase(kin)[self._columns] / kin.sum()
            scores = fit((1 - _KIN_WEIGHT) * in_flags + _KIN_WEIGHT * in_kin)
        return np.asarray((scores - scores.mean()) / max(scores.std(), 1e-30))


def _ranks(scores: Floats, among: Mask, weights: Floats | None = None) -> Floats:
    """For each trace, the share of those in `among` that score higher."""
    order = np.flatnonzero(among)[np.argsort(scores[among], kind="stable")]
    counts = np.ones(len(order)) if weights is None else weights[order] / weights[order].mean()
    below = np.append(0, np.cumsum(counts))
    lower, level = (below[np.searchsorted(scores[order], scores, s)] for s in ("left", "right"))
    return np.asarray((len(order) - (lower + level) / 2 + 0.5) / (len(order) + 1))


def _chances(ranks: Floats, cuts: Floats | float) -> Floats:
    """For each cut and each rank, the chance of the mistake."""
    return np.asarray(1 / (1 + np.exp(_STEEPNESS * (np.log(ranks / (1 - ranks)) - cuts))))


def _cuts(flags: Floats, fine: Floats) -> Floats:
    """For each cut, in nats: its prior, and how much likelier than luck it makes these ranks."""
    rate = _chances(np.linspace(0, 1, 401)[1::2], _CUTS).mean(axis=1, keepdims=True)
    prior = (rate * (1 - rate))[:, 0] ** _RATE_PRIOR

    def explained(lift: Floats) -> Floats:
        return np.asarray(np.log(_STRAY_LABEL + (1 - _STRAY_LABEL) * lift).sum(axis=1))

    on_fine = explained((1 - _chances(fine, _CUTS)) / (1 - rate))
    on_fine *= min(1, _FINE_FOR_A_FLAG * len(flags) / max(len(fine), 1))
    on_fine = np.logaddexp(np.log1p(-_BY_LIKENESS) + on_fine, np.log(_BY_LIKENESS))
    return np.asarray(
        np.log(prior / prior.sum()) + explained(_chances(flags, _CUTS) / rate) + on_fine
    )
