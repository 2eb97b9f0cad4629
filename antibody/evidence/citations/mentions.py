"""A place where a text mentions a case, before it is compared with the lists."""

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from antibody.evidence.citations.cites import Cite
from antibody.evidence.citations.parties import parties
from antibody.evidence.citations.vocabulary import LEADS, PROSE

Form = Literal["full", "name", "short_cite", "short_name", "id"]

_ONE_PARTY_CAPTION = re.compile(r"in re|ex parte|(?:in the )?matter of", re.IGNORECASE)


class Reading(NamedTuple):
    """Capitals alone cannot say where "Congress and Katz v. United States" begins."""

    start: int
    end: int
    name: str


@dataclass
class Mention:
    start: int
    end: int
    form: Form
    readings: list[Reading] = field(default_factory=list)  # The likeliest first.
    cites: list[Cite] = field(default_factory=list)
    pins: list[tuple[Cite | None, int]] = field(default_factory=list)
    year: int | None = None
    court: str = ""
    docket: bool = False
    garbled: bool = False  # Something like a cite follows the name, and cannot be read.
    history: bool = False  # "cert. denied, 500 U.S. 950", or an order: lists seldom hold those.
    tentative: bool = False  # It counts only if a list, or the text, knows the name.
    italic: bool = False
    cued: bool = False  # The words around a short name treat it as a decision.
    hinted: bool = False  # They may do so.

    @property
    def names(self) -> list[str]:
        return [reading.name for reading in self.readings]

    @property
    def is_short(self) -> bool:
        return bool(self.readings) and is_short_name(self.readings[0].name)


def is_short_name(name: str) -> bool:
    """One party, without the "In re" that would make that a whole name."""
    return len(parties(name)) == 1 and not _ONE_PARTY_CAPTION.match(name)


def could_name_a_case(name: str) -> bool:
    party = parties(name)[0]
    words = [
        each.text for each in party.words if each.text not in LEADS and not each.text.isdigit()
    ]
    if name.endswith(" Cases") or len(parties(name)) > 1:
        return bool(words)
    is_prose = (
        not words
        or words[-1] in PROSE
        or (len(words) == 2 and len(words[1]) < 4 and words[0] in PROSE)
    )
    return not is_prose and party.government != ("state",)
