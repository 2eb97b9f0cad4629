"""An accurate quote can still mislead, by leaving out a "not". These find one, in English."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from antibody.evidence.quotes.tokens import Tokens

NEGATIONS = frozenset(
    {"not", "no", "never", "nor", "neither", "none", "nothing", "nobody", "nowhere", "cannot"}
    | {"without", "unless", "except", "hardly", "scarcely"}
)
_SENTENCE_TOKENS = 60


def is_negation(word: str) -> bool:
    word = word.lower().replace("[", "").replace("]", "")
    return word in NEGATIONS or word.endswith("n't")


def negation_in(source: Tokens, passed: Sequence[int]) -> str | None:
    """The text of these tokens, if one of them negates."""
    if not any(_negates(source, index) for index in passed):
        return None
    pieces = (" " * (not source.touches_previous(each)) + source.raw(each) for each in passed)
    return "".join(pieces).strip()


def negation_before(source: Tokens, first: int, whole_sentence: bool) -> str | None:
    """In the word before a quote, or after a leading ellipsis in the start of its sentence."""
    passed = _sentence(source, _backwards(source, first), whole_sentence)[::-1]
    return negation_in(source, passed[1:] if passed and _ends(source, passed[0]) else passed)


def negation_after(source: Tokens, stop: int, whole_sentence: bool) -> str | None:
    if _ends(source, stop - 1):
        return None
    return negation_in(source, _sentence(source, _forwards(source, stop), whole_sentence))


def _negates(source: Tokens, index: int) -> bool:
    if source.keys[index : index + 2] == ["No", "."]:  # As in No. 12-345.
        return False
    words = source.joins.get(index) or source.readings(index)
    return any(is_negation(word) for word, _ in words)


def _sentence(source: Tokens, indexes: Iterable[int], whole: bool) -> list[int]:
    passed = []
    for index in islice(indexes, _SENTENCE_TOKENS):
        passed.append(index)
        # A quotation mark is not a word, so look past it.
        if _ends(source, index) or not (whole or source.keys[index] in ("'", '"')):
            break
    return passed


def _ends(source: Tokens, index: int) -> bool:
    """Whether a token ends a sentence, and not an abbreviation such as "U. S." or "v."."""
    return source.keys[index] in ("?", "!") or (
        source.keys[index] == "." and not (index and _is_initial(source.keys[index - 1]))
    )


def _is_initial(key: str) -> bool:
    return len(key) == 1 and key.isalpha()


def _forwards(source: Tokens, position: int) -> Iterator[int]:
    while (position := source.onward(position)) < len(source):
        yield position
        position += 1


def _backwards(source: Tokens, position: int) -> Iterator[int]:
    while position > 0:
        if position not in source.origins:
            yield position - 1
        position = source.origins.get(position, position - 1)
