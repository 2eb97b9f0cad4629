"""A case's name as its parties, and a party as the words that identify it."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from antibody.evidence.citations.vocabulary import (
    CORPORATE,
    GENERIC,
    GIVEN_NAMES,
    GOVERNMENT,
    NOISE,
    SURNAMES,
    expansions,
    states,
)

_VERSUS = re.compile(r" (?:vs?\.? |vs?\.|versus )")
_SHOUTED_VERSUS = re.compile(r" (?:VS?\.?|Vs\.?|VERSUS) ")
_TOKEN = re.compile(r"(?P<initials>(?:[^\W\d_]\. ?){2,}(?:[A-Z]\b)?)|[^\W_]+(?:'[^\W_]+)*\.?|,")
_AMPERSAND_IN_INITIALS = re.compile(r"\b([A-Z]{1,2}) ?& ?(?=[A-Z]\b(?!\.))")  # AT&T
_ANY_STATE = ("state",)


class Word(NamedTuple):
    text: str
    abbreviated: bool = False
    capitals: bool = False  # So it may be an initialism.

    @property
    def generic(self) -> bool:
        meanings = expansions().get(self.text, ()) if self.abbreviated else ()
        return (
            self.text in GENERIC
            or self.text in _state_words()
            or not GENERIC.isdisjoint(meanings)
            or self.text.isdigit()
        )

    @property
    def common(self) -> bool:
        return self.generic or self.text in SURNAMES or self.text in GIVEN_NAMES


@dataclass(frozen=True)
class Party:
    words: tuple[Word, ...]
    initials: tuple[str, ...]  # The "dh" of "D. H. Holmes", which a writer may leave out.
    clauses: tuple[tuple[str, ...], ...]  # Every word, between commas.

    @cached_property
    def government(self) -> tuple[str, ...] | None:
        """The name of the state or nation that this party is, and nothing more."""
        texts = [word.text for word in self.words]
        name = tuple(text for text in texts if text not in GOVERNMENT)
        if name in _state_names():
            return name
        return _ANY_STATE if texts and not name and "america" not in texts else None

    @cached_property
    def specific(self) -> tuple[Word, ...]:
        return tuple(word for word in self.words if not word.generic)

    @cached_property
    def heads(self) -> frozenset[str]:
        """The words by which a lawyer would shorten it: its first, or a person's surname."""
        lead = [word for word in self.words if word.text in self.clauses[0]] or self.words
        first = next((word for word in lead if word.text not in GIVEN_NAMES), None)
        named = next((word for word in self.specific if word.text not in GIVEN_NAMES), None)
        last = lead[-1] if lead and (lead[-1].text not in GENERIC or len(lead) == 1) else None
        return frozenset(word.text for word in (first, named, last) if word)

    @cached_property
    def initialisms(self) -> dict[str, tuple[str, ...]]:
        """Each initialism that a run of its words makes, with that run."""
        found: dict[str, tuple[str, ...]] = {}
        for clause in self.clauses:
            content = tuple(each for each in clause if each not in NOISE or each in CORPORATE)
            for words in {content[:12], clause[:12]}:
                for start in range(len(words) - 1):
                    # Two letters suit "General Electric", but would fit any two-word name.
                    shortest = 2 if len(self.words) == 2 and not self.specific else 3
                    for stop in range(start + shortest, min(len(words), start + 7) + 1):
                        found["".join(each[0] for each in words[start:stop])] = words[start:stop]
        return found

    def could_be_government(self, other: "Party") -> bool:
        """A state's own courts call it "State" or "People"."""
        pair = {self.government, other.government}
        if None in pair:
            return False
        return len(pair) == 1 or (_ANY_STATE in pair and ("united", "states") not in pair)


@lru_cache(maxsize=20_000)
def parties(name: str) -> tuple[Party, ...]:
    """Two for "A v. B", and one for "In re A" or a short name."""
    return tuple(map(party, sides(name)))


def sides(name: str) -> list[str]:
    name = " ".join(name.replace("’", "'").split())[:600]
    if not name.isascii():
        name = "".join(
            c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c)
        )
    versus = _VERSUS if _VERSUS.search(name) else _SHOUTED_VERSUS
    return versus.split(name, maxsplit=1)


@lru_cache(maxsize=2_000)
def party(text: str) -> Party:
    words: list[Word] = []
    initials: list[str] = []
    clauses: list[list[str]] = [[]]
    if "&" in text:
        text = _AMPERSAND_IN_INITIALS.sub(r"\1", text)
    for match in _TOKEN.finditer(text.replace("W. Va.", "West Virginia")):
        token = match[0]
        if token.lower() in (",", "aka", "dba"):
            clauses.append([])
            continue
        bare = token.lower().replace(".", "").replace(" ", "").removesuffix("'s").replace("'", "")
        abbreviated = token.endswith(".") or "'" in token[2:-1] or bool(match["initials"])
        if bare in states() and (abbreviated or token == "US") and bare not in ("me", "or"):
            words += map(Word, states()[bare])
            clauses[-1] += states()[bare]
            continue
        clauses[-1].append(bare)
        if bare in NOISE:
            continue
        if len(bare) == 1 or match["initials"]:
            initials.append(bare)
        else:
            words.append(Word(bare, abbreviated, token.isupper()))
    if not words and initials:  # "N.L.R.B.", "T. L. O."
        words, initials = [Word("".join(initials), capitals=True)], []
    return Party(tuple(words), tuple(initials), tuple(map(tuple, clauses)))


@lru_cache(maxsize=1)
def _state_names() -> frozenset[tuple[str, ...]]:
    return frozenset(states().values())


@lru_cache(maxsize=1)
def _state_words() -> frozenset[str]:
    return frozenset(word for name in states().values() for word in name)
