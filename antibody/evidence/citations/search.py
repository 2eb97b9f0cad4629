"""Names as words for SQLite's full-text search, which only picks the candidates for a match."""

import re

from antibody.evidence.citations.parties import Party, parties, party, sides
from antibody.evidence.citations.vocabulary import CORPORATE, GOVERNMENT, NOISE

# Most parties are plain words, which are indexed without the cost of reading them as a party.
_PLAIN = re.compile(r"(?:(?:[a-z]{3,}+|of|et al\.|co\.|corp\.|inc\.|r\. co\.|ins\.),?(?: |$))++")
_FILLER = NOISE - CORPORATE
_MOST_TERMS = 12


def search_words(name: str) -> tuple[str, str]:
    """What to index for each side of a listed name."""
    first, *second = map(_indexed, sides(name))
    return first, "".join(second)


def search_for(name: str) -> str:
    """A query for the names that could fit this one. Empty if none could."""
    ours = parties(name)
    if not all(side.words for side in ours):
        return ""
    columns = ("first", "second") if len(ours) == 2 else ("{first second}",)
    # Words such as "Board of Education" are abbreviated in too many ways to search by.
    telling = [each for each in ours if each.specific] or ours
    return " AND ".join(
        f"{column}: ({_terms(side)})"
        for column, side in zip(columns, ours, strict=True)
        if side in telling or side.government
    )


def _indexed(side: str) -> str:
    lowercase = side.lower()
    if _PLAIN.fullmatch(lowercase):
        first_clause = lowercase.partition(",")[0].replace(".", "")
        return " ".join([lowercase, *_initialisms(first_clause.split())])
    read = party(side)
    words = (word.text for word in read.words)
    return " ".join([*words, *read.initials, *_initialisms(list(read.clauses[0]))])


def _terms(side: Party) -> str:
    # The start of a word finds its abbreviations and most misspellings.
    terms = [f'"{word.text[:5]}"*' for word in (side.specific or side.words)[:_MOST_TERMS]]
    whole = sorted(GOVERNMENT) if side.government else _initialisms(list(side.clauses[0]))
    return " OR ".join([*terms, *(f'"{each}"' for each in whole)])


def _initialisms(words: list[str]) -> list[str]:
    """DOJ counts its "of", FDIC its "Corporation", and NRDC neither."""
    if len(words) < 2:
        return []
    forms = (
        "".join([word[0] for word in words if word not in left_out])
        for left_out in ((), _FILLER, NOISE)
    )
    return [each for each in dict.fromkeys(forms) if 2 <= len(each) <= 7]
