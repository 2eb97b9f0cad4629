"""Mentions that lean on another: a name that the text cites elsewhere, and "id."."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace

from antibody.evidence.citations.bare_names import goes_by
from antibody.evidence.citations.details import compare
from antibody.evidence.citations.index import Authorities, cites_of
from antibody.evidence.citations.mentions import Mention, is_short_name
from antibody.evidence.citations.names import Fit, name_fit
from antibody.evidence.citations.parties import parties
from antibody.evidence.citations.rulings import Ruling

# Signs that a statute, a brief or the record was cited since the last case.
_OTHER_CITATION = re.compile(
    r"[§¶]|\b(?!(?:1[6-9]|20)\d\d\b)\d|\b(?:supra|[Aa]nte|[Pp]ost|Const|App|Ex|Br|Tr|Dkt|Compl)\b[.,]"
)
_QUOTATION = re.compile(r'"[^"]*"')
_REACH_OF_ID = 2000  # Characters.
_MOST_CANDIDATES = 12


@dataclass
class Ruled:
    mention: Mention
    ruling: Ruling
    repeats: bool = False

    @property
    def names(self) -> list[str]:
        """As written, and as listed."""
        entry = self.ruling.authority
        return [name for name in (self.ruling.name, entry.name if entry else "") if name]


Candidate = tuple[str, Ruled]  # A reading of a name, and a fuller mention that it fits.


class Antecedents:
    """The cases that a text names or cites in full. Lookups give the nearest earlier one first."""

    def __init__(self) -> None:
        self._known: set[tuple[object, ...]] = set()
        self._by_word: dict[str, list[Ruled]] = defaultdict(list)
        self._by_volume: dict[tuple[int, str], list[Ruled]] = defaultdict(list)

    def add(self, ruled: Ruled) -> None:
        key = (ruled.ruling.name, ruled.ruling.status, *ruled.mention.cites)
        if key in self._known:
            return
        self._known.add(key)
        sides = [side for name in ruled.names for side in parties(name)]
        for word in {word.text for side in sides for word in side.words}:
            self._by_word[word].append(ruled)
        listed = cites_of(ruled.ruling.authority) if ruled.ruling.authority else []
        for volume in {cite[:2] for cite in (*ruled.mention.cites, *listed)}:
            self._by_volume[volume].append(ruled)

    def named(self, mention: Mention) -> list[Candidate]:
        return [
            (name, each)
            for name in mention.names
            for each in _nearest(mention, self._sharing_a_word(name))
            if any(_is_name_of(name, whole) for whole in each.names)
        ]

    def in_volume(self, mention: Mention) -> list[Ruled]:
        return _nearest(mention, self._by_volume.get(mention.cites[0][:2], []))

    def _sharing_a_word(self, name: str) -> list[Ruled]:
        words = [word for side in parties(name) for word in side.specific] or parties(name)[0].words
        groups = [self._by_word[word.text] for word in words if word.text in self._by_word]
        return min(groups, key=len, default=[])


def _nearest(mention: Mention, others: list[Ruled]) -> list[Ruled]:
    def distance(other: Ruled) -> tuple[bool, int]:
        return other.mention.start > mention.start, abs(mention.start - other.mention.start)

    return sorted(others, key=distance)[:_MOST_CANDIDATES]


def _is_name_of(name: str, whole: str) -> bool:
    if is_short_name(name):
        return goes_by(name, whole)
    return len(parties(name)) == len(parties(whole)) and name_fit(name, whole) == Fit.SAME


def refer_to(candidates: list[Candidate], mention: Mention, authorities: Authorities) -> Ruled:
    """A candidate's ruling, unless this mention adds a mistake of its own."""
    mistaken = []
    for name, antecedent in candidates:
        ruling = replace(antecedent.ruling, name=name, note=None)
        if ruling.authority and ruling.status in ("found", "doubtful"):
            ruling = replace(compare(mention, ruling.authority, name, authorities), note=None)
            if ruling.status != "found":
                mistaken.append(Ruled(mention, ruling))
                continue
        return Ruled(mention, ruling, repeats=True)
    return mistaken[0]


def rule_on_id(
    mention: Mention, earlier: list[Ruled], text: str, authorities: Authorities
) -> Ruled | None:
    """None when it may refer to something other than a case."""
    end = mention.start
    named_since: list[Candidate] = []  # "In Terry, the Court said so. Id. at 21."
    for each in reversed(earlier[-_MOST_CANDIDATES:]):
        other = each.mention
        if mention.start - other.end > _REACH_OF_ID:
            return None
        if _OTHER_CITATION.search(_QUOTATION.sub("", text[other.end : end])):
            return None
        since, end = text[other.end : mention.start], other.start
        if other.history or since.count(")") > since.count("("):  # "(quoting ...)"
            continue
        if other.cites or other.pins or other.form == "id":
            return refer_to([("", each), *named_since], mention, authorities)
        if each.ruling.authority or each.repeats:
            named_since.append(("", each))
    return None
