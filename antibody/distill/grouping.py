"""Group flags whose notes are plainly alike. A wrong merge is worse than two groups."""

from collections.abc import Sequence
from functools import lru_cache

from antibody.core.pattern import Pattern
from antibody.distill.proposals import Flag
from antibody.distill.tokens import stem, words

_ALIKE = 0.55
_CONTAINED = 0.85
_WORD = 1.0
_LONG_WORD = 1.25
# Any note may have these, whatever the mistake.
_FILLER = frozenset(
    {"agent", "assistant", "model", "user", "customer", "reply", "response", "answer"}
    | {"that", "this", "with", "about", "from", "when", "their", "should", "have"}
)


def group(flags: Sequence[Flag]) -> list[list[Flag]]:
    """Largest first. Flags without notes form one group."""
    by_note: dict[tuple[str, ...], list[Flag]] = {}
    for flag in flags:
        by_note.setdefault(flag.notes, []).append(flag)
    groups: list[list[tuple[str, ...]]] = []
    for notes in sorted(by_note, key=lambda each: (-len(by_note[each]), len("".join(each)))):
        # Alike to half of the group, and not to just one member, so that groups cannot drift.
        shares = [sum(_any_alike(notes, other) for other in each) / len(each) for each in groups]
        if max(shares, default=0) >= 0.5:
            groups[shares.index(max(shares))].append(notes)
        else:
            groups.append([notes])
    merged = [[flag for notes in each for flag in by_note[notes]] for each in groups]
    return sorted(merged, key=len, reverse=True)


def described_by(flag: Flag, pattern: Pattern) -> bool:
    """Whether a flag's note says what the notes of a pattern's examples say."""
    notes = {example.note for example in pattern.examples if example.note}
    agreeing = sum(_any_alike((*flag.notes, flag.note), (note,)) for note in notes)
    return flag.note in notes or (agreeing > 0 and agreeing >= len(notes) / 2)


def related(flag: Flag, pattern: Pattern) -> bool:
    """Whether a flag's note shares a telling word with the notes of a pattern's examples."""
    theirs = {term for example in pattern.examples for term in _terms(example.note)}
    return any(term in theirs and weight >= _WORD for term, weight in _terms(flag.note).items())


def alike(first: str, second: str) -> bool:
    ours, theirs = _terms(first), _terms(second)
    shared = ours.keys() & theirs.keys()
    if not shared or ours.keys() == theirs.keys():
        return bool(shared) or first == second != ""
    common = sum(min(ours[term], theirs[term]) for term in shared)
    sizes = sum(ours.values()), sum(theirs.values())
    telling = [ours[term] for term in shared if ours[term] >= _WORD]
    if common / min(sizes) >= _CONTAINED and len(telling) > 1:
        return common / max(sizes) >= 0.3  # One note only adds detail to the other.
    # "Wrong delivery date" and "wrong delivery address" differ in the one word that matters.
    return sum(telling) >= 2 * _LONG_WORD and 2 * common / sum(sizes) >= _ALIKE


def _any_alike(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    return any(alike(first, second) for first in ours for second in theirs)


@lru_cache(maxsize=4096)
def _terms(note: str) -> dict[str, float]:
    """Stems with weights. In any language, the shortest words say the least."""
    return {stem(word): _weight(word) for word in words(note)}


def _weight(word: str) -> float:
    size = len(word.encode())
    if size <= 3 or word in _FILLER:
        return 0.2
    return _WORD if size <= 5 else _LONG_WORD
