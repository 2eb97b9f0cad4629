"""Sentences that are mostly new: their content words are in none of the sources."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import prod

from antibody.checkers.grounding.sentences import sentences
from antibody.similarity.tokens import FUNCTION_WORDS, words

THRESHOLD = 0.33
# Added to a sentence's length, so that a short one needs more than a word or two to stand out.
_DOUBT = 6
_STEM_LETTERS = 6
# In any language a short word says little, and a Chinese character is only part of a word.
_SHORT_LETTERS, _SHORT_WEIGHT = 3, 0.4
_OTHERS, _OTHERS_WEIGHT = 2, 0.3

# With these a writer talks about the answer and its sources, and adds no fact.
_ABOUT_THE_ANSWER = """
according additionally alternatively answer answers article based brief briefly conclusion context
describe described describes document documents example finally first follow following follows
furthermore important information lastly mention mentioned mentions moreover note noted overall
passage passages provide provided provides question questions refer refers second source sources
state stated states step steps suggest suggests summary text third
"""
_SMALL_TALK = """
absolutely amazing annoying anytime awesome certainly cheers chat congratulations course definitely
delighted disappointing enjoy excellent excited fantastic frustrating frustration glad good goodbye
great happy hassle hear help inconvenience lovely luck moment news nice oh ok okay patience perfect
please pleasure problem sadly sorted sounds soon stressful sure talk thing things today together
totally trouble understandable unfortunately we'll wonderful worries worry wow yes
"""
# Of French, German, Italian, Portuguese and Spanish, less any that is a word in English.
_OTHER_GRAMMAR = """
au aussi aux avec avez ce ces cette dans de des du elle en est et il la le les leur mais nous ou par
peut pouvez que qui si sont sur un une vos votre vous
aber auch auf aus bei bitte dann das dass dem der diese ein eine einem einen einer es für haben
ihnen ihr ihre ihren im ist kann können mit nach noch oder sich sie sind und von wenn werden wir
wird zu zum zur
al anche che com como da del della di dentro el em esta este está las lo los más na nel os para pero
pode por puede puedes può se seu siempre sono su sua sus também también te tu tus um uma una você y
"""
_EMPTY_WORDS = FUNCTION_WORDS.union((_ABOUT_THE_ANSWER + _SMALL_TALK + _OTHER_GRAMMAR).split())

_ENDING = re.compile(r"(?<=...)(?:ings?|ies|ied|ed|es|ly|(?<!s)s|[ey])$")
_DOUBLED = re.compile(r"(?<=..)(.)\1$")
_CLITIC = re.compile(r"^(?:[dl]|qu|[dn]ell)'|'s$")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


class KnownVocabulary:
    def __init__(self) -> None:
        self._stems: set[str] = set()

    def read(self, source: str) -> None:
        # A tool's result says "delivery date" as `deliveryDate`.
        self._stems.update(map(_stem, {*words(source), *words(_CAMEL_HUMP.sub(" ", source))}))

    def claims(self, prose: str, invented: Sequence[int]) -> Iterator[tuple[int, int, float]]:
        """Each claim's span, and how new it is, up to 1. The newest is first, for a scan to show.

        `invented` has the offsets of numbers that are in no source. One makes its sentence all new.
        """
        ranked = sorted(self._shares(prose, invented), key=lambda each: -each[2])
        for rank, (start, end, share) in enumerate(ranked, 1):
            # Invention tends to fill several sentences, and a loose paraphrase to stand alone.
            others = ranked[rank : rank + _OTHERS]
            unmoved = prod(1 - _OTHERS_WEIGHT * other for _, _, other in others)
            yield start, end, share + (1 - share) * (1 - unmoved)

    def _shares(self, prose: str, invented: Sequence[int]) -> Iterator[tuple[int, int, float]]:
        for start, end, asserted in sentences(prose):
            has_invented = bisect_left(invented, start) < bisect_left(invented, end)
            weights = {_stem(each): weight for each in words(asserted) if (weight := _weight(each))}
            new = sum(weight for stem, weight in weights.items() if stem not in self._stems)
            if has_invented and any(map(str.isdigit, asserted)):
                yield start, end, 1.0
            elif new:
                yield start, end, new / (sum(weights.values()) + _DOUBT)


@lru_cache(maxsize=50_000)
def _weight(word: str) -> float:
    """How much a word says."""
    if word in _EMPTY_WORDS or _CLITIC.sub("", word) in _EMPTY_WORDS:
        return 0
    if word.isdigit():
        return len(word) > 1
    return _SHORT_WEIGHT if len(word) <= _SHORT_LETTERS else 1


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    """Crude, and so not bound to one language: most inflection is at a word's end."""
    word = _CLITIC.sub("", word)
    if not word.isalpha():
        return word
    return _DOUBLED.sub(r"\1", _ENDING.sub("", word))[:_STEM_LETTERS]
