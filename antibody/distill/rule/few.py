"""Rules that need no held-out flags: the words that were selected, or a phrase that all share."""

from collections.abc import Collection, Iterator

import numpy as np

from antibody.distill.evidence import FlaggedTrace
from antibody.distill.rule.fitting import SHORT_SELECTION, Fitting
from antibody.distill.rule.placeholders import is_blank
from antibody.distill.rule.spelling import LOOSE_ENDS, USELESS, is_personal, mentions, merit
from antibody.distill.tokens import (
    GAP,
    OPENING,
    TOKEN,
    Corpus,
    Kind,
    Mask,
    Phrase,
    in_full,
    kind,
    length,
)

_LONGEST_SELECTION = 60  # A longer one points at a passage, and not at its wording.
_PART = 4.4
_FINE_HITS = 0.05
_MOST_OF_THE_STORE = 0.15
_MOST_CHANCE = 0.1
_MOST_SELECTIONS = 0.6
_EDGE_MARKS = LOOSE_ENDS | {'"', "*"}


def shared_phrase(fitting: Fitting) -> int | None:
    """A phrase that every flag holds, if that is unlikely to be chance."""
    table, corpus = fitting.table, fitting.corpus
    if not table.phrases:
        return None
    flags, fine = int(fitting.flagged.sum()), int(fitting.fine.sum())
    share = table.per_phrase(fitting.others) / (fitting.others.sum() + 4)
    usable = np.isfinite(fitting.cover.merits) & [each[0] != OPENING for each in table.phrases]
    shared = usable & (table.per_phrase(fitting.flagged) == flags)
    shared &= table.per_phrase(fitting.fine) <= _FINE_HITS * fine
    # Boilerplate would be in the fine traces. With few of those, only rarity can rule it out.
    shared &= (
        share <= min(_MOST_OF_THE_STORE + 0.03 * fine, 0.6)
        if len(corpus.traces) > 50
        else share <= 0.5
    )
    rarities = np.array(
        [_rarity(p, corpus) if u else 0 for p, u in zip(table.phrases, usable, strict=True)]
    )
    first = np.zeros(len(corpus.traces), bool)
    first[np.flatnonzero(fitting.flagged)[0]] = True
    rivals = usable & (table.per_phrase(first) > 0)

    def telling(index: int) -> float:
        return _telling(table.phrases[index], corpus, fitting.noted, share[index] > 0)

    for index in sorted(np.flatnonzero(shared).tolist(), key=telling, reverse=True)[:20]:
        phrase = table.phrases[index]
        noted = mentions(phrase, fitting.noted)
        if not (noted or length(phrase) >= 3 or rarities[index] >= _least_rarity(phrase, flags)):
            continue
        # How often does an unrelated trace have something as rare in common with a flag?
        unrelated = ~fitting.flagged & ~fitting.cover.hits([index])
        as_rare = fitting.cover.hits(
            np.flatnonzero(rivals & (rarities >= rarities[index])).tolist()
        )
        chance = (as_rare & unrelated).sum() / max(unrelated.sum(), 1)
        if chance ** (flags - 1) <= _MOST_CHANCE * (3 if noted else 1):
            return int(index)
    return None


def selected_rules(fitting: Fitting, rows: Mask, *, whole_only: bool) -> list[str]:
    """A regex for what was selected in each of these flags, unless a shorter one catches it."""
    corpus = fitting.corpus
    flags = (flag for flag in fitting.flags if rows[corpus.row_of[flag.trace.id]])
    found = [(flag, each) for flag in flags if (each := _selected(fitting, flag, whole_only))]
    rules, caught = [], set[int]()
    for flag, phrase in sorted(found, key=lambda each: length(each[1])):
        if corpus.row_of[flag.trace.id] not in caught:
            rules.append(fitting.regex(phrase))
            caught.update(corpus.holding(phrase).tolist())
    return list(dict.fromkeys(rules))


def as_selected(fitting: Fitting, phrase: int) -> str:
    """Its regex; or if all the flags that hold it have one selection, that selection's, whole."""
    rows = set(fitting.table.rows(phrase).tolist())
    if not any(fitting.pointed[row] for row in rows):
        return fitting.regex(phrase)
    holding = (flag for flag in fitting.flags if fitting.corpus.row_of[flag.trace.id] in rows)
    only, *others = {_selected(fitting, flag, whole_only=True) for flag in holding}
    return fitting.regex(only if only and not others else phrase)


def _selected(fitting: Fitting, flag: FlaggedTrace, whole_only: bool) -> Phrase | None:
    """What a reviewer selected, made general, unless fine traces say the same."""
    corpus = fitting.corpus
    best: tuple[float, Phrase] | None = None
    for selection in _selections(fitting, flag):
        short = length(selection) <= SHORT_SELECTION
        if length(selection) > _LONGEST_SELECTION or (whole_only and not short):
            continue
        for phrase in [selection] if short else _parts(selection):
            rows = corpus.holding(phrase)
            if merit(phrase, corpus, ()) == USELESS and not short:
                continue
            # One such trace among several may be a reviewer's oversight.
            false, fine = int(fitting.fine[rows].sum()), int(fitting.fine.sum())
            if false > max(_FINE_HITS * fine, fine >= 5):
                continue
            recurs = 0 < (~fitting.fine[rows]).sum() - 1 <= len(corpus.traces) / 4
            score = _telling(phrase, corpus, fitting.noted, bool(recurs)) + short - false
            if best is None or score > best[0]:
                best = score, phrase
    return best[1] if best else None


def selections_are_wording(fitting: Fitting) -> bool:
    """Whether most selections are turns of phrase, and not statements that happen to be false.

    One is short, and is personal, or is said elsewhere, or shares a word with others or the notes.
    """

    def is_wording(selection: Phrase) -> bool:
        recurs = fitting.others[fitting.corpus.holding(selection)].any()
        familiar = recurs or is_personal(selection) or mentions(selection, fitting.noted)
        return length(selection) <= SHORT_SELECTION and bool(familiar)

    count = sum(any(map(is_wording, _selections(fitting, flag))) for flag in fitting.flags)
    return count > _MOST_SELECTIONS * len(fitting.flags)


def _selections(fitting: Fitting, flag: FlaggedTrace) -> Iterator[Phrase]:
    for span, text in flag.selections:
        message = flag.trace.messages[span.line - 1]
        if message.role != fitting.corpus.role:
            continue
        # With some text around it, so that a word that the selection cuts is taken whole.
        around = message.content, max(span.start - 100, 0), span.end + 100
        private = fitting.privacy.ranges(flag.trace, span.line, max(span.start - 500, 0))
        private = [] if is_blank(text.strip(), flag.trace) else private
        phrase: list[str] = []
        for piece in TOKEN.finditer(*around):
            if piece.start() < span.end and piece.end() > span.start:
                hidden = any(start < piece.end() and end > piece.start() for start, end in private)
                if not hidden or phrase[-1:] != [GAP]:
                    phrase += [GAP] if hidden else in_full(piece[0])
        trimmed = _trimmed(tuple(phrase))
        if GAP in trimmed and {Kind.WORD, Kind.CHARACTER}.isdisjoint(map(kind, trimmed)):
            continue  # With the name left out, there would be only brackets.
        if any(kind(token) is not Kind.SLOT for token in trimmed) or (
            trimmed and merit(trimmed, fitting.corpus, ()) > USELESS
        ):
            yield trimmed


def _trimmed(phrase: Phrase) -> Phrase:
    kept = [i for i, token in enumerate(phrase) if token != GAP and token not in _EDGE_MARKS]
    return phrase[kept[0] : kept[-1] + 1] if kept else ()


def _parts(selection: Phrase) -> Iterator[Phrase]:
    for start in range(len(selection)):
        for end in range(start + 1, len(selection) + 1):
            part = selection[start:end]
            if length(part) > _PART or part[-1] == GAP:
                break
            if length(part) >= 2.5 and part == _trimmed(part):
                yield part


def _least_rarity(phrase: Phrase, flags: int) -> float:
    long_word = max(map(len, phrase)) >= 6
    return 0.45 if flags > 2 and long_word else 0.9


def _rarity(phrase: Phrase, corpus: Corpus) -> float:
    return sum(corpus.rarity(token) * length((token,)) ** 0.5 for token in phrase)


def _telling(phrase: Phrase, corpus: Corpus, noted: Collection[str], recurs: bool) -> float:
    """How likely a phrase is to be the mistake itself, and to be said again."""
    spoken = tuple(token for token in phrase if kind(token) is not Kind.SLOT)
    rarity = _rarity(spoken, corpus) / max(length(phrase), 2.5)
    return rarity + 0.5 * mentions(phrase, noted) + 0.3 * recurs - 0.03 * abs(length(phrase) - 3)
