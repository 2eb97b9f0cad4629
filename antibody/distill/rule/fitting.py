"""What a rule is fitted to: one group of flags, among the fine and the unlabelled traces."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from antibody.core.trace import Role, Trace
from antibody.distill.evidence import FlaggedTrace
from antibody.distill.privacy import Privacy
from antibody.distill.rule.cover import Cover
from antibody.distill.rule.phrases import PhraseTable
from antibody.distill.rule.spelling import render
from antibody.distill.tokens import Corpus, Mask, Phrase, length, stem, tokens, words
from antibody.similarity.tokens import FUNCTION_WORDS

SHORT_SELECTION = 6.5  # In words. From a longer selection, the most telling part is taken.

_MOST_FLAGS = 60  # More add time, and little that eight phrases could use.
_COMMON_WORD = 0.15


class Fitting:
    def __init__(
        self, corpus: Corpus, flags: Sequence[FlaggedTrace], fine: Sequence[Trace]
    ) -> None:
        self.corpus = corpus
        self.flagged = self.mask(flag.trace for flag in flags)
        self.fine = self.mask(fine) & ~self.flagged
        self.others: Mask = ~self.flagged & ~self.fine
        self.flags = sorted(flags, key=lambda flag: (not flag.spans, flag.trace.id))[:_MOST_FLAGS]
        self.pointed = self.mask(flag.trace for flag in self.flags if _picks_out_words(flag))
        self.privacy = Privacy(corpus, flags)
        self.noted = noted_stems(corpus, flags)
        self._spaced = corpus.is_spaced(self.flagged)

    @cached_property
    def table(self) -> PhraseTable:
        return PhraseTable(self.corpus, self.flags, self.privacy)

    @cached_property
    def cover(self) -> Cover:
        return Cover(self.table, self.others, self.noted, self.pointed)

    def regex(self, phrase: Phrase | int) -> str:
        """Of a phrase, or of its position in the table."""
        spelt = self.table.phrases[phrase] if isinstance(phrase, int) else phrase
        return render(spelt, boundaries=self._spaced)

    def mask(self, traces: Iterable[Trace]) -> Mask:
        found = np.zeros(len(self.corpus.traces), bool)
        found[[self.corpus.row_of[trace.id] for trace in traces]] = True
        return found


def noted_stems(corpus: Corpus, flags: Sequence[FlaggedTrace]) -> frozenset[str]:
    """The words that the reviewer stressed: in half of the notes, or in two short selections."""

    def is_telling(word: str) -> bool:
        is_long = len(word.encode()) > 4 or corpus.is_acronym(word)
        return is_long and corpus.rarity(word) > _COMMON_WORD

    def counts(texts: Iterable[Iterable[str]]) -> Counter[str]:
        return Counter(each for text in texts for each in set(map(stem, filter(is_telling, text))))

    notes = [words(flag.note) for flag in flags if flag.notes]
    picked = (set(words(" ".join(_short_selections(flag)))) - FUNCTION_WORDS for flag in flags)
    in_notes, selected = counts(notes), counts(picked)
    return frozenset(
        [each for each, count in in_notes.items() if count >= len(notes) / 2]
        + [each for each, count in selected.items() if count > 1]
    )


def _short_selections(flag: FlaggedTrace) -> list[str]:
    return [text for _, text in flag.selections if length(tuple(tokens(text))) <= SHORT_SELECTION]


def _picks_out_words(flag: FlaggedTrace) -> bool:
    """Whoever selects a whole sentence has not said which of its words matter."""
    return any(text.rstrip()[-1] not in ".!?。！？" for text in _short_selections(flag))


def role_of(flags: Sequence[FlaggedTrace]) -> Role:
    """Whose messages the rule is about: the assistant's, unless the selections lie elsewhere."""
    roles = Counter(
        flag.trace.messages[span.line - 1].role for flag in flags for span, _ in flag.selections
    )
    role, count = max(roles.items(), key=lambda each: each[1], default=("assistant", 0))
    return role if count > roles["assistant"] else "assistant"
