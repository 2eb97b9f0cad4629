"""Guess which unlabelled traces have the mistake, so that they can vote on phrases."""

from dataclasses import dataclass

import numpy as np

from antibody.distill.corpus import Floats, Integers, Mask
from antibody.distill.table import Table
from antibody.distill.tuning import T

_MOST_FOLDS = 10


@dataclass(frozen=True)
class Guess:
    ranks: Floats  # For each trace, the share of the unlabelled ones that resemble the flags more.
    rate: float  # The share of the unlabelled traces that is taken to have the mistake.

    def chances(self, least_rate: float = 0.0) -> Floats:
        """For each trace, the chance that it has the mistake."""
        rate = max(self.rate, least_rate)
        odds_against = (self.ranks / (1 - self.ranks)) / (rate / (1 - rate))
        return np.asarray(1 / (1 + odds_against ** T["soft"]))


class Resemblance:
    def __init__(self, table: Table, flags: Integers, others: Mask) -> None:
        self._table = table
        self._others = others
        height = len(table.corpus.traces)
        short = np.array([len(each) <= T["n"] or " arguments" in each for each in table.phrases])
        self._weights = np.log((height + 1) / np.maximum(table.counts, 1)) ** T["idf"]
        self._weights *= short & (table.counts > 1)
        self._scale = (table.corpus.sizes + T["sz"]) ** -T["nrm"]
        self._typical = table.per_phrase(self._scale) * self._weights / height
        place = np.full(height, -1)
        place[flags] = np.arange(len(flags))
        self._flags = flags
        self._vectors = np.zeros((len(flags), len(table.phrases)))
        held = place[table.row] >= 0
        self._vectors[place[table.row[held]], table.phrase[held]] = 1
        self._vectors *= self._weights * self._scale[flags, None]
        products = self._vectors @ self._vectors.T
        norms = np.sqrt(np.diag(products)) + 1e-9
        self._cosines = products / norms / norms[:, None]

    def guess(self, flagged: Mask, fine: Mask) -> Guess:
        shown = flagged[self._flags]
        # Near-copies share one vote, or the rule would describe only them.
        if not shown.any():
            return Guess(np.full(len(flagged), 0.5), 1e-4)
        votes = shown / np.maximum(self._cosines ** T["dup"] @ shown, 1.0)
        baseline = self._typical
        if fine.any():
            of_fine = self._table.per_phrase(self._scale * fine) * self._weights / fine.sum()
            trust = fine.sum() / (fine.sum() + T["okn"])
            baseline = trust * of_fine + (1 - trust) * baseline
        allowed = self._table.drawn_from(flagged)
        held_out = []
        members = np.flatnonzero(shown)
        for fold in range(min(len(members), _MOST_FOLDS) if len(members) > 1 else 0):
            left = members[fold::_MOST_FOLDS]
            rest = votes.copy()
            rest[left] = 0
            held_out += self._ranks(rest, baseline, allowed)[self._flags[left]].tolist()
        # Half of the traces with the mistake rank above a typical flag that was held out.
        lo = np.quantile(held_out or [0.0], np.linspace(T["q0"], T["q1"], 5))
        rate = float(np.exp(np.log(lo / np.linspace(T["q0"], T["q1"], 5) + 1e-9).mean()))
        # So do some without it, and the fewer the flags, the more of those.
        rate *= T["mult"] * len(members) / (len(members) + T["kk"])
        return Guess(self._ranks(votes, baseline, allowed), min(max(rate, 1e-4), T["cap"]))

    def _ranks(self, votes: Floats, baseline: Floats, allowed: Mask) -> Floats:
        lean = (votes @ self._vectors / votes.sum() - baseline) * allowed
        # Above 1, the power lets a few phrases that many flags share outweigh many stray ones.
        lean = np.sign(lean) * np.abs(lean) ** T["p"]
        scores = self._table.per_trace(lean * self._weights) * self._scale
        ordered = np.sort(scores[self._others])
        below = (np.searchsorted(ordered, scores) + np.searchsorted(ordered, scores, "right")) / 2
        return np.asarray((len(ordered) - below + 0.5) / (len(ordered) + 1))
