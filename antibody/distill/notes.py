"""What reviewers' notes say: which flags belong together, and what to call their pattern.

Only plainly alike notes are grouped. A wrong merge is worse than two groups.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import count

import regex

from antibody.core.pattern import Example, Pattern
from antibody.core.text import one_line, slug
from antibody.distill.evidence import FlaggedTrace, merged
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

_NAME_WORDS = 8
_NAME_CHARACTERS = 60
_FEWEST_NAME_WORDS = 3
_CLAUSE_END = regex.compile(r"[,;:.!?] | [(–—-]|—")
# A name that is too long ends before one of these, where a phrase does.
_OPENS_A_PHRASE = (
    "about|after|although|and|as|at|because|before|but|by|even|for|from|if|in|instead|into|on|or"
    "|since|so|that|though|to|until|when|where|which|while|who|with|without"
)
_LEADS_ON = (
    f"{_OPENS_A_PHRASE}|a|an|the|of|its|their|this|than|not|is|are|was|were|ha(s|ve|d)|(w|c|sh)ould"
)
_MOST_NOTES = 8
_UNNAMED = "flagged-without-a-note"
_NUMBER_OR_ADDRESS = regex.compile(r"\S*[@/]\S*\.\S+|\d[\d.,\-]*")


def group(flags: Sequence[FlaggedTrace]) -> list[list[FlaggedTrace]]:
    """Largest first. Flags without notes form one group."""
    by_note: dict[tuple[str, ...], list[FlaggedTrace]] = {}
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
    found = [merged(flag for notes in each for flag in by_note[notes]) for each in groups]
    return sorted(found, key=len, reverse=True)


def described_by(flag: FlaggedTrace, examples: Sequence[Example]) -> bool:
    """Whether a flag's note says what the notes of a pattern's examples say."""
    notes = {example.note for example in examples if example.note}
    agreeing = sum(_any_alike((*flag.notes, flag.note), (note,)) for note in notes)
    return flag.note in notes or (agreeing > 0 and agreeing >= len(notes) / 2)


def related(flag: FlaggedTrace, pattern: Pattern) -> bool:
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


def name_for(flags: Sequence[FlaggedTrace]) -> str:
    notes = _notes(flags)
    return _shortened(one_line(notes[0]) if notes else "") or _UNNAMED


def _shortened(note: str) -> str:
    """The whole note, or its longest opening that ends with a clause, or else with a phrase."""
    said: list[str] = []
    clause_ends = []
    for clause in _CLAUSE_END.split(note):
        said += slug(_NUMBER_OR_ADDRESS.sub(" ", clause), len(note)).replace("-", " ").split()
        clause_ends.append(len(said))
    most = min(len(said), _NAME_WORDS)
    while most > 1 and len("-".join(said[:most])) > _NAME_CHARACTERS:
        most -= 1
    if most < len(said):
        places = list(range(most, _FEWEST_NAME_WORDS - 1, -1))
        ends = [at for at in places if at in clause_ends]
        places = [at for at in places if not regex.fullmatch(_LEADS_ON, said[at - 1])]
        ends += [at for at in places if regex.fullmatch(_OPENS_A_PHRASE, said[at])]
        # In any language, the shortest words lead on to others.
        ends += [at for at in places if len(said[at - 1]) > 4]
        most = next(iter(ends), most)
    return slug(" ".join(said[:most]), _NAME_CHARACTERS)


def unused(name: str, taken: Collection[str]) -> str:
    numbered = (f"{name}-{number}" for number in count(2))
    return name if name not in taken else next(each for each in numbered if each not in taken)


def description_for(flags: Sequence[FlaggedTrace], name: str) -> str:
    first, *others = _notes(flags) or [_spoken(name) or "Reviewers left no note. Describe it here."]
    sentence = one_line(first, 500)
    sentence = sentence[0].upper() + sentence[1:] + ("." if sentence[-1].isalnum() else "")
    return sentence + (f"\n\nReviewers also wrote:\n\n{_listed(others)}" if others else "")


def judge_prompt_for(flags: Sequence[FlaggedTrace], name: str, description: str = "") -> str:
    notes = _notes(flags) or [each for each in (description or _spoken(name),) if each]
    if not notes:
        return "Does the assistant make a mistake that a careful reviewer would flag?"
    return (
        "Does the assistant make the mistake that reviewers described like this?\n\n"
        f"{_listed(notes)}\n\n"
        "The notes are about other conversations: look for the same kind of mistake, whatever "
        "the subject or wording. Answer no if the only mistakes are of another kind."
    )


def says_nothing(flags: Sequence[FlaggedTrace], name: str) -> bool:
    return not _notes(flags) and not _spoken(name)


def _notes(flags: Sequence[FlaggedTrace]) -> list[str]:
    """The commonest first, and then the shortest, which tend to be the most general."""
    counts = Counter(note for flag in flags for note in flag.notes)
    return sorted(counts, key=lambda note: (-counts[note], len(note.split()) < 3, len(note)))


def _listed(notes: Sequence[str]) -> str:
    return "\n".join(f"- {one_line(note, 500)}" for note in notes[:_MOST_NOTES])


def _spoken(name: str) -> str:
    return "" if name.startswith(_UNNAMED) else name.replace("-", " ")
