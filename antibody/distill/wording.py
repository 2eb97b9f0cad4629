"""A pattern's name, description and judge prompt, made from what reviewers wrote."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import count

import regex

from antibody.core.text import one_line, slug
from antibody.distill.proposals import Flag

_NAME_WORDS = 6
_MOST_NOTES = 8
_UNNAMED = "flagged-without-a-note"
_NUMBER_OR_ADDRESS = regex.compile(r"\S*[@/]\S*\.\S+|\d[\d.,\-]*")


def name_for(flags: Sequence[Flag]) -> str:
    notes = _notes(flags)
    plain = slug(_NUMBER_OR_ADDRESS.sub(" ", one_line(notes[0]))) if notes else ""
    kept = plain.split("-")
    if len(kept) > _NAME_WORDS:
        del kept[_NAME_WORDS:]
        while len(kept) > 2 and len(kept[-1]) <= 3:
            kept.pop()  # A name that was cut short should not end in "the".
    return "-".join(kept) or _UNNAMED


def unused(name: str, taken: Collection[str]) -> str:
    numbered = (f"{name}-{number}" for number in count(2))
    return name if name not in taken else next(each for each in numbered if each not in taken)


def description_for(flags: Sequence[Flag], name: str) -> str:
    first, *others = _notes(flags) or [_spoken(name) or "Reviewers left no note. Describe it here."]
    sentence = one_line(first, 500)
    sentence = sentence[0].upper() + sentence[1:] + ("." if sentence[-1].isalnum() else "")
    return sentence + (f"\n\nReviewers also wrote:\n\n{_listed(others)}" if others else "")


def judge_prompt_for(flags: Sequence[Flag], name: str, description: str = "") -> str:
    notes = _notes(flags) or [each for each in (description or _spoken(name),) if each]
    if not notes:
        return "Does the assistant make a mistake that a careful reviewer would flag?"
    return (
        "Does the assistant make the mistake that reviewers described like this?\n\n"
        f"{_listed(notes)}\n\n"
        "The notes are about other conversations: look for the same kind of mistake, whatever "
        "the subject or wording. Answer no if the only mistakes are of another kind."
    )


def says_nothing(flags: Sequence[Flag], name: str) -> bool:
    return not _notes(flags) and not _spoken(name)


def _notes(flags: Sequence[Flag]) -> list[str]:
    """The commonest first, and then the shortest, which tend to be the most general."""
    counts = Counter(note for flag in flags for note in flag.notes)
    return sorted(counts, key=lambda note: (-counts[note], len(note.split()) < 3, len(note)))


def _listed(notes: Sequence[str]) -> str:
    return "\n".join(f"- {one_line(note, 500)}" for note in notes[:_MOST_NOTES])


def _spoken(name: str) -> str:
    return "" if name.startswith(_UNNAMED) else name.replace("-", " ")
