"""Choose the few phrases that together catch the flags, and the traces that are like them.

Two accounts of the flags each guess which unlabelled traces have the mistake: that it is a few set
phrases, and that it is a manner of speaking. Each has a say as far as it explains the labels.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from antibody.distill.likelihood import surprise
from antibody.distill.rule.phrases import PhraseTable
from antibody.distill.rule.plain import plain_guess
from antibody.distill.rule.resemblance import Resemblance
from antibody.distill.rule.spelling import (
    MOST_ALTERNATIVES,
    USELESS,
    appeal,
    is_refusal,
    mentions,
    merit,
    spoken_length,
)
from antibody.distill.tokens import Floats, Kind, Mask, kind

# In nats. Failures that have no wording of their own seldom reach these.
_ALIKE_A_FLAG, _SURE_A_FLAG = 0.33, 1.05
_PLAIN_FIRST = 1.5  # Of two accounts that do equally well, set phrases are the simpler.
_NOTABLE, _TYPICAL = 4.5, 6.0

_MAJORITY = 0.6
_BELIEVED = 0.4  # The chance, on average, that a set phrase's hits have the mistake.

_FALSE_ALARM = 2.25  # A point of TNR is worth this many of TPR.
_PRECISION_RANGE = (0.33, 0.6)  # Outside these a hit is wanted or not, whatever the rate.
_COST_OF_A_FINE_HIT = 0.8  # It stands for others like it that nobody has read.
_COST_OF_A_PHRASE = 0.4
_COST_OF_ONE_FLAG = 2.5  # A phrase that one flag has is mostly about that flag's subject.
_COST_OF_A_PLACE = 1.0  # A phrase is tied to a message's opening only for a clear gain.
_APPEAL = 0.02
_STRAY = 0.7


class Choice(NamedTuple):
    phrases: list[int]  # Positions in the table.
    convincing: bool


class Cover:
    def __init__(
        self, table: PhraseTable, others: Mask, noted: Collection[str], pointed: Mask
    ) -> None:
        """`pointed` are the flags in which a few words were picked out of a sentence."""
        self._table = table
        self._others = others
        self._noted = noted
        self._placed = np.array([kind(each[0]) is Kind.START for each in table.phrases], bool)
        self._elsewhere = table.per_phrase(others)
        self._resemblance = Resemblance(table)
        self.merits = np.array([merit(phrase, table.corpus, noted) for phrase in table.phrases])
        # Of "can't lose money", "lose money" is no mistake. Only other selections can shorten one.
        for group in table.by_sources(pointed):
            sizes = np.array([spoken_length(table.phrases[each]) for each in group])
            longest = sizes[np.isfinite(self.merits[group])].max(initial=0)
            self.merits[np.compress(sizes < longest, group)] = USELESS
        self._appeal = np.zeros(len(self.merits))
        for each in np.flatnonzero(np.isfinite(self.merits)).tolist():
            count = int(table.counts[each])
            self._appeal[each] = appeal(table.phrases[each], count, table.corpus, noted)

    def choose(self, flagged: Mask, fine: Mask, kept: Sequence[Mask] = ()) -> Choice:
        """`kept` has the hits of the rule's present alternatives."""
        if not (self._table.drawn_from(flagged) * self._appeal).any():
            return Choice([], convincing=False)
        plain = plain_guess(self._table, self._appeal, flagged, fine)
        alike = self._resemblance.guess(flagged, fine)
        lead = plain.evidence + _PLAIN_FIRST
        say = np.exp(lead - np.logaddexp(lead, alike.evidence))
        chances = say * plain.chances + (1 - say) * alike.chances
        hopes = np.maximum(chances, alike.hopes)
        believed = plain.chances * (plain.evidence > 0)
        chosen = self._cover(chances, hopes, believed, flagged, fine, kept)
        flags, caught = int(flagged.sum()), int((self.hits(chosen) & flagged).sum())
        set_phrases = plain.evidence > 0 and caught > _MAJORITY * flags
        # Wording that only goes with the mistake is in half of the flags, give or take luck.
        manner = alike.evidence > _ALIKE_A_FLAG * flags and caught > (flags + flags**0.5) / 2
        sure = caught > flags / 2 and max(plain.evidence, alike.evidence) > _SURE_A_FLAG * flags
        return Choice(chosen, set_phrases or manner or sure)

    def _cover(
        self,
        chances: Floats,
        hopes: Floats,
        believed: Floats,
        flagged: Mask,
        fine: Mask,
        kept: Sequence[Mask],
    ) -> list[int]:
        table, flags, others = self._table, int(flagged.sum()), int(self._others.sum())
        in_flags = table.per_phrase(flagged)
        eligible = table.drawn_from(flagged) & np.isfinite(self.merits)
        eligible &= (in_flags > 1) | (self._elsewhere > 1)
        unusual = surprise(in_flags, flags, (self._elsewhere + 1) / (others + 2))
        recognisable = self._recognisable(eligible, in_flags, flags, unusual)
        wanted = np.repeat(eligible, table.counts)
        phrase, row = table.phrase[wanted], table.row[wanted]
        # A hit is worth the chance that it is right, less the least precision that is of use.
        rate = chances[self._others].sum() / max(others, 1)
        odds = _FALSE_ALARM * rate
        least = np.clip(odds / (odds + 1 - rate), *_PRECISION_RANGE)
        # A phrase that is plainly typical of the flags is given the benefit of the doubt.
        typical = unusual > _TYPICAL
        right = np.where(self._others, [chances, hopes], flagged - _COST_OF_A_FINE_HIT * fine)
        style = self.merits[phrase] + _APPEAL * np.log(self._appeal[phrase])
        worth = right[typical[phrase].astype(np.intp), row] + style - least
        cost = _COST_OF_A_PHRASE + _COST_OF_ONE_FLAG * (in_flags == 1) / (1 + self._appeal)
        cost += _COST_OF_A_PLACE * self._placed
        unhit = np.logical_and.reduce([flagged | fine | self._others, *(~each for each in kept)])

        def gains(beside: Sequence[int]) -> tuple[Floats, Floats]:
            """What each phrase would add to these, and with how many hits."""
            pairs = np.flatnonzero((unhit & ~self.hits(beside))[row])
            added, gain, flags_added, belief = (
                np.bincount(phrase[pairs], each, len(eligible))
                for each in (None, worth[pairs], flagged[row[pairs]], believed[row[pairs]])
            )
            # It adds no flag, and the rule seldom hits its traces: it is about something else.
            stray = (flags_added == 0) & (added > _STRAY * self._elsewhere) & (in_flags < 3)
            is_another_wording = (flags_added > 1) & (belief > _BELIEVED * added)
            fits = ~stray & (recognisable | is_another_wording)
            return np.where(fits, gain, 0) - cost, added.astype(float)

        chosen: list[int] = []
        while len(chosen) + len(kept) < MOST_ALTERNATIVES:
            gain, added = gains(chosen)
            if gain.max() <= 0:
                break
            chosen.append(int((gain / (added + 3) ** 0.25).argmax()))  # Precise phrases first.
        for early in list(chosen):  # It may not be the best, or needed, beside the later ones.
            gain, _ = gains([each for each in chosen if each != early])
            place = chosen.index(early)
            if gain.max() <= 0:
                del chosen[place]
            elif gain.max() > gain[early]:
                chosen[place] = int(gain.argmax())
        return chosen

    def _recognisable(self, among: Mask, in_flags: Floats, flags: int, unusual: Floats) -> Mask:
        """The phrases that a person would take for the mistake, and not for what is said near it.

        Such a phrase marks the flags out, or has a word that does or that was noted, or refuses.
        """
        marks = (in_flags > 1) & ((unusual > _NOTABLE) | (in_flags > self._elsewhere))
        found = among & (marks | (in_flags >= max(3, _MAJORITY * flags)))
        phrases = self._table.phrases
        words = {phrases[each][0] for each in np.flatnonzero(found) if len(phrases[each]) == 1}
        for each in np.flatnonzero(among & ~found).tolist():
            phrase = phrases[each]
            found[each] = (
                not words.isdisjoint(phrase) or mentions(phrase, self._noted) or is_refusal(phrase)
            )
        return found

    def hits(self, chosen: Sequence[int]) -> Mask:
        hit = np.zeros(len(self._others), bool)
        for phrase in chosen:
            hit[self._table.rows(phrase)] = True
        return hit
