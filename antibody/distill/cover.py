"""Choose the few phrases that together catch the flags, and the traces that are like them."""

from collections.abc import Collection, Sequence

import numpy as np

from antibody.distill.corpus import Floats, Integers, Mask
from antibody.distill.merit import merit
from antibody.distill.render import MOST_ALTERNATIVES
from antibody.distill.resemblance import Resemblance
from antibody.distill.table import Table

# A hit is worth the chance that it is right, less this. So this is the least useful precision.
_COST_OF_A_HIT = 0.4
_COST_OF_A_FINE_HIT = 1.6  # It stands for others like it that nobody has read.
_COST_OF_A_PHRASE = 0.3
_DOUBT_OF_ONE_FLAG = 0.1
_STRAY = 0.85
_TYPICAL = 11.0  # In nats of surprise.
_HOPEFUL_RATE = 0.09


class Cover:
    def __init__(
        self, table: Table, flags: Integers, fine: Integers, others: Mask, noted: Collection[str]
    ) -> None:
        self._table = table
        self._others = others
        self._elsewhere = table.per_phrase(others)
        self.resemblance = Resemblance(table, flags, fine, others)
        self.merits = np.array([merit(phrase, table.corpus, noted) for phrase in table.phrases])

    def choose(self, flagged: Mask, fine: Mask, kept: Sequence[Mask] = ()) -> list[int]:
        """Positions in the table. `kept` has the hits of alternatives that the rule has already."""
        table = self._table
        in_flags = table.per_phrase(flagged)
        eligible = table.drawn_from(flagged) & np.isfinite(self.merits)
        eligible &= (in_flags > 1) | (self._elsewhere > 1)
        if not eligible.any():
            return []
        phrase, row, worth = self._hits_and_worths(flagged, fine, in_flags, eligible)
        unhit = np.logical_and.reduce([flagged | fine | self._others, *(~each for each in kept)])

        def totals(rows: Mask) -> Floats:
            """For each phrase, among these traces: its hits, their worth, and its flags."""
            pairs = np.flatnonzero(rows[row])
            holder, parts = phrase[pairs], (None, worth[pairs], flagged[row[pairs]])
            return np.array([np.bincount(holder, each, len(eligible)) for each in parts], float)

        left = totals(unhit)
        chosen: list[int] = []
        while len(chosen) + len(kept) < MOST_ALTERNATIVES:
            added, gain, flags_added = left
            # Nearly by gain for each hit, so that the precise phrases come first.
            score = (gain - _COST_OF_A_PHRASE) / (added + 3) ** 0.9
            # A phrase that adds no flag, and whose traces the rule all but never hits, is a stray.
            apart = added > _STRAY * self._elsewhere
            score[(flags_added == 0) & apart & (in_flags < 3)] = 0
            best = int(score.argmax())
            if score[best] <= 0:
                break
            chosen.append(best)
            newly = unhit & self.hits([best])
            left -= totals(newly)
            unhit &= ~newly
        return self._without_spares(chosen, flagged | self._others)

    def _hits_and_worths(
        self, flagged: Mask, fine: Mask, in_flags: Floats, eligible: Mask
    ) -> tuple[Integers, Integers, Floats]:
        """Each pair of an eligible phrase and a trace that holds it, and what that hit is worth."""
        guess = self.resemblance.guess(flagged, fine)
        # Fine traces that were read for resembling the flags stand only for themselves.
        at_random = min(1.0, 2 * float(np.median(guess.ranks[fine]))) ** 2 if fine.any() else 1
        labels: Floats = flagged - fine * at_random * (_COST_OF_A_FINE_HIT - _COST_OF_A_HIT)
        # Flags that were found by their likeness make the mistake seem rarer than it is, so a
        # phrase that is plainly typical of them is given the benefit of the doubt.
        chances = np.where(self._others, [guess.chances(), guess.chances(_HOPEFUL_RATE)], labels)
        share = (self._elsewhere + 1) / (self._others.sum() + 2)
        typical = (surprise(in_flags, int(flagged.sum()), share) > _TYPICAL).astype(np.intp)
        trust = self.merits - _DOUBT_OF_ONE_FLAG * (in_flags == 1) - _COST_OF_A_HIT
        wanted = np.repeat(eligible, self._table.counts)
        phrase, row = self._table.phrase[wanted], self._table.row[wanted]
        worth = chances[typical[phrase], row] + trust[phrase]
        # A phrase with no hit worth having can never be chosen, and common words are most pairs.
        hopeful = np.bincount(phrase, np.maximum(worth, 0), len(eligible)) > _COST_OF_A_PHRASE
        wanted = hopeful[phrase]
        return phrase[wanted], row[wanted], worth[wanted]

    def hits(self, chosen: Sequence[int]) -> Mask:
        hit = np.zeros(len(self._others), bool)
        for phrase in chosen:
            hit[self._table.rows(phrase)] = True
        return hit

    def _without_spares(self, chosen: list[int], wanted: Mask) -> list[int]:
        for phrase in list(chosen):
            rest = [each for each in chosen if each != phrase]
            if (self.hits(rest) | ~wanted)[self._table.rows(phrase)].all():
                chosen = rest
        return chosen


def surprise(found: Floats, among: int, share: Floats) -> Floats:
    """How unlikely it is, in nats, that so many flags hold what `share` of all traces hold."""
    seen = np.clip(found / among, 1e-9, 1 - 1e-9)
    divergence = seen * np.log(seen / share) + (1 - seen) * np.log((1 - seen) / (1 - share))
    return np.asarray(np.where(seen > share, among * divergence, 0))
