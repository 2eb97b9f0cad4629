"""How well a written name fits a listed one. Names match tolerantly; numbers, elsewhere, never."""

from enum import IntEnum
from itertools import pairwise

from antibody.evidence.citations.parties import Party, Word, parties
from antibody.evidence.citations.vocabulary import expansions

_PLACES = ("city", "town", "village", "county")


class Fit(IntEnum):
    NONE = 0
    PARTLY = 1  # They share a telling word.
    WITHIN = 2  # The listed party has every written word, give or take a letter.
    SAME = 3  # And spelled alike, with the word that it is known by. Enough without a cite.


def name_fit(written: str, listed: str) -> Fit:
    """Of the worse party. A single party fits either side of a listed "A v. B"."""
    ours, theirs = parties(written), parties(listed)
    if len(ours) == 1:
        return max(party_fit(ours[0], each) for each in theirs)
    if len(theirs) == 1:
        return Fit.NONE
    first = party_fit(ours[0], theirs[0])
    return first and min(first, party_fit(ours[1], theirs[1]))


def reversed_fit(written: str, listed: str) -> Fit:
    """Parties change sides on appeal."""
    ours, theirs = parties(written), parties(listed)
    if len(ours) != 2 or len(theirs) != 2:
        return Fit.NONE
    return min(party_fit(ours[0], theirs[1]), party_fit(ours[1], theirs[0]))


def party_fit(written: Party, listed: Party) -> Fit:
    if not written.words or not listed.words:
        return Fit.NONE
    if written.could_be_government(listed):
        return Fit.SAME if written.government == listed.government else Fit.WITHIN
    if listed.government or written.government == ("united", "states"):
        # "Arizona" is not "Arizona Public Service", nor "United States" "United States Steel".
        relator = any("rel" in clause for clause in (*written.clauses, *listed.clauses))
        return Fit.PARTLY if relator and shared_words(written, listed) else Fit.NONE
    shared = shared_words(written, listed)
    if not shared:
        return Fit.NONE
    echoed = {word.text for word in shared_words(listed, written, typos=False)}
    if len(shared) == len(written.words):
        exact = len(shared_words(written, listed, typos=False)) == len(shared)
        only_a_state = written.government and listed.words[-1].text not in echoed
        return Fit.SAME if exact and echoed & listed.heads and not only_a_state else Fit.WITHIN
    if all(word.text in echoed for word in listed.words):
        # "Board of Education of Topeka" for "Board of Education", but not "Smith Oil" for "Smith".
        extended = (len(listed.words) > 1 or len(written.clauses) > 1) and written.words[
            0
        ] in shared
        titled = written.words[0].text in _PLACES and len(shared) == len(written.words) - 1
        return Fit.SAME if extended or titled else Fit.PARTLY
    telling = any(
        not word.common or (word.text in listed.heads & written.heads and not word.generic)
        for word in shared
    )
    mostly = len(shared) >= 2 and 3 * len(shared) >= 2 * len(written.words)
    return Fit.PARTLY if telling or mostly else Fit.NONE


def shared_words(party: Party, other: Party, typos: bool = True) -> list[Word]:
    """The words of `party` that `other` has, in full, abbreviated or as an initialism."""
    texts = {word.text for word in other.words}.union(other.initials)
    texts.update(first.text + second.text for first, second in pairwise(other.words))
    for first, second in pairwise(party.words):  # "La Roche" and "LaRoche"
        if first.text + second.text in texts:
            texts.update((first.text, second.text))
    for short in (*(word.text for word in other.words if word.capitals), *other.initials):
        if len(short) <= 7:
            texts.update(party.initialisms.get(short, ()))
    return [
        word
        for word in party.words
        if word.text in texts
        or (word.capitals and len(word.text) <= 7 and word.text in other.initialisms)
        or any(_alike(word, each, typos) for each in other.words if each.text[0] == word.text[0])
    ]


def _alike(one: Word, other: Word, typos: bool) -> bool:
    short, long = (one, other) if len(one.text) <= len(other.text) else (other, one)
    if short.abbreviated:
        meanings = expansions().get(short.text, frozenset())
        if long.text in meanings or not meanings.isdisjoint(expansions().get(long.text, ())):
            return True
        letters = iter(long.text)
        stem = short.text.removesuffix("s") if len(short.text) > 3 else short.text
        contracted = len(stem) > 2 and all(letter in letters for letter in stem)
        if long.text.startswith(stem) or (contracted and long.text.rstrip("s")[-1:] == stem[-1]):
            return True
    if long.text == short.text + "s" and (typos or short.generic or long.generic):
        return True
    return (
        typos
        and len(long.text) >= 5
        and not (one.common and other.common)
        and _one_edit(short.text, long.text)
    )


def _one_edit(short: str, long: str) -> bool:
    at = next(
        (at for at, pair in enumerate(zip(short, long, strict=False)) if pair[0] != pair[1]),
        len(short),
    )
    swapped = long[at + 1 : at + 2] + long[at : at + 1] + long[at + 2 :]
    return short[at:] in (long[at + 1 :], swapped) or short[at + 1 :] == long[at + 1 :]
