"""Choose the few phrases that together catch the flags, and the traces that are like them."""

from collections.abc import Collection, Sequence

import numpy as np

from antibody.distill.corpus import Corpus, Floats, Integers, Mask
from antibody.distill.render import MOST_ALTERNATIVES
from antibody.distill.resemblance import Resemblance
from antibody.distill.table import Table
from antibody.distill.tokens import ARGUMENTS, OPENING, START, Kind, Phrase, kind, length, stem
from antibody.distill.tuning import T

_LOOSE_ENDS = frozenset(".,;!?-'。，、！？；")


class Cover:
    def __init__(
        self, table: Table, flags: Integers, fine: Integers, others: Mask, noted: Collection[str]
    ) -> None:
        self._table = table
        self._others = others
        self.resemblance = Resemblance(table, flags, fine, others)
        self._elsewhere = table.per_phrase(others)
        # A phrase that only one trace holds can say nothing about any other.
        self.merits = np.array(
            [
                merit(phrase, table.corpus, noted) if count > 1 else -np.inf
                for phrase, count in zip(table.phrases, table.counts.tolist(), strict=True)
            ]
        )

    def choose(self, flagged: Mask, fine: Mask, kept: Sequence[Mask] = ()) -> list[int]:
        """Positions in the table. `kept` has the hits of alternatives that the rule has already."""
        table = self._table
        in_flags = table.per_phrase(flagged)
        eligible = table.drawn_from(flagged) & np.isfinite(self.merits)
        eligible &= (in_flags > 1) | (in_flags + self._elsewhere >= T["sup"])
        if not eligible.any():
            return []
        merits = np.where(eligible, self.merits, 0)
        guess = self.resemblance.guess(flagged, fine)
        share = (self._elsewhere + 1) / (self._others.sum() + 2)
        marked = surprise(in_flags, flagged.sum(), share) > T["sig"]
        okc = T["okc"]
        if T["oks"] and fine.any():
            okc = T["c"] + (okc - T["c"]) * min(1, 2 * np.median(guess.ranks[fine])) ** T["oks"]
        labelled = flagged * T["al"] * (1 - T["c"]) - fine * okc
        worth = labelled + self._others * (guess.chances() - T["c"])
        # Flags that were found by their likeness make the mistake seem rarer than it is, so a
        # phrase that is plainly typical of them is given the benefit of the doubt.
        hopeful = labelled + self._others * (guess.chances(T["fl"]) - T["c"])
        unhit = flagged | fine | self._others
        for hits in kept:
            unhit &= ~hits
        chosen: list[int] = []
        while len(chosen) + len(kept) < MOST_ALTERNATIVES:
            added = table.per_phrase(unhit)
            gain = np.where(
                marked, table.per_phrase(hopeful * unhit), table.per_phrase(worth * unhit)
            )
            gain += (
                added
                * (
                    merits
                    + T["fb"] * (in_flags - 1) / flagged.sum() * (marked | T["fba"])
                    - T["one"] * (in_flags == 1)
                )
                - T["pen"]
            )
            # By gain for each hit, so that the precise phrases come first.
            score = np.where(eligible, gain / (added + T["m"]) ** T["gam"], 0)
            best = int(score.argmax())
            if score[best] <= 0:
                break
            chosen.append(best)
            unhit[table.rows(best)] = False
        return self._without_spares(chosen, flagged | self._others)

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


def merit(phrase: Phrase, corpus: Corpus, noted: Collection[str]) -> float:
    """How much to trust a phrase before any count, as an addition to its precision."""
    if phrase[0] == OPENING:
        return merit(phrase[1:], corpus, noted) - T["opc"]
    spoken = [token for token in phrase if kind(token) in (Kind.WORD, Kind.CHARACTER)]
    size = length(phrase)
    if not spoken and (size < 0.8 or kind(phrase[0]) is Kind.START):
        # An emoji or an address can be the mistake. A comma or a number cannot.
        if len(phrase) > 1 or not (phrase[0] in (" email", " url") or _is_symbol(phrase[0])):
            return -np.inf
    elif size < 1 or phrase[0] in _LOOSE_ENDS or phrase[-1] in _LOOSE_ENDS:
        return -np.inf
    value = -T["w1"] if size < 1.25 else -T["w2"] if size < 2.25 else 0.0
    value += T["note"] * mentions(phrase, noted)
    # The rest only breaks ties: rare words, about three of them, anywhere in a message.
    value += T["tie"] * max((corpus.rarity(token) for token in spoken), default=0)
    return (
        value - 0.002 * (0 if ARGUMENTS in phrase else abs(size - 2.8)) - 0.004 * (START in phrase)
    )


def mentions(phrase: Phrase, noted: Collection[str]) -> bool:
    """Whether a phrase holds one of the telling words of the notes, given as stems."""
    if not noted:
        return False
    pairs = (first + second for first, second in zip(phrase, phrase[1:], strict=False))
    parts = (part for token in phrase for part in token.split("_"))
    return any(stem(each) in noted for each in parts) or any(each in noted for each in pairs)


def surprise(found: Floats, among: int, share: Floats) -> Floats:
    """How unlikely it is, in nats, that so many flags hold what `share` of all traces hold."""
    seen = np.clip(found / among, 1e-9, 1 - 1e-9)
    divergence = seen * np.log(seen / share) + (1 - seen) * np.log((1 - seen) / (1 - share))
    return np.asarray(np.where(seen > share, among * divergence, 0))


def _is_symbol(token: str) -> bool:
    return len(token) == 1 and ord(token) >= 0x2190 and not 0x3000 <= ord(token) <= 0xFFEF
