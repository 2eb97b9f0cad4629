"""One pass over a trace that tells which of many rules could match which of its messages."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import accumulate, product
from unicodedata import is_normalized, normalize

from ahocorasick_rs import BytesAhoCorasick, Implementation

from antibody.checkers.rule import Rule
from antibody.core.outcome import Subject
from antibody.engine.folding import fold
from antibody.engine.literals import AnyOf, required_strings

# These occur so often that listing their places costs more than it saves.
_TOO_COMMON = re.compile(rb".|[a-z0 ,.]{2}", re.DOTALL)
_LONGEST_NEEDLE = 24
_LONGEST_HAYSTACK = 1_000_000  # Beyond this the list of places could outgrow memory.
_MOST_CONDITIONS = 4


class Prefilter:
    """Never leaves out a rule that matches. The rules themselves confirm the rest."""

    def __init__(self, rules: Mapping[int, Rule]) -> None:
        by_role: dict[str | None, dict[int, list[AnyOf]]] = defaultdict(dict)
        for index, rule in rules.items():
            by_role[rule.role][index] = required_strings(rule.source, rule.flags)[:_MOST_CONDITIONS]
        self._sieves = {role: _Sieve(conditions) for role, conditions in by_role.items()}

    def candidates(self, subject: Subject) -> dict[int, list[int]]:
        """For each rule that could match, the numbers of the messages to try it on, in order."""
        found: dict[int, list[int]] = {}
        for role, sieve in self._sieves.items():
            lines, texts = [], []
            for line, message in subject.messages():
                if not role or message.role == role:
                    text = message.content
                    if not is_normalized("NFC", text):  # A rule tries both forms.
                        text += normalize("NFC", text)
                    lines.append(line)
                    texts.append(fold(text))
            for index, position in sieve.passing(texts):
                found.setdefault(index, []).append(lines[position])
        return found


class _Sieve:
    def __init__(self, conditions: dict[int, list[AnyOf]]) -> None:
        self._conditions = conditions
        self._always: list[int] = []
        self._unsettled: dict[int, list[AnyOf]] = {}  # What finding a rule's needle leaves open.
        rules_of: dict[bytes, set[int]] = defaultdict(set)
        for index, own in conditions.items():
            if own and not any(map(_TOO_COMMON.fullmatch, own[0])):
                for string in own[0]:
                    rules_of[string[:_LONGEST_NEEDLE]].add(index)
                is_whole = max(map(len, own[0])) <= _LONGEST_NEEDLE
                self._unsettled[index] = own[1:] if is_whole else own
            else:
                self._always.append(index)
        self._rules_of = list(rules_of.values())
        self._automaton = BytesAhoCorasick(list(rules_of), implementation=Implementation.DFA)

    def passing(self, texts: list[bytes]) -> Iterator[tuple[int, int]]:
        """Each rule, with the position of each text that meets its conditions, in order."""
        haystack = b"".join(texts)
        is_searched = len(haystack) <= _LONGEST_HAYSTACK
        if is_searched and (
            places := self._automaton.find_matches_as_indexes(haystack, overlapping=True)
        ):
            ends = list(accumulate(map(len, texts)))
            found = {
                (index, bisect(ends, start))
                for needle, start, _ in places
                for index in self._rules_of[needle]
            }
            for index, position in sorted(found):
                if _meets(self._unsettled[index], texts[position]):
                    yield index, position
        if unsearched := self._always if is_searched else self._conditions:
            for index, position in product(unsearched, range(len(texts))):
                if _meets(self._conditions[index], texts[position]):
                    yield index, position


def _meets(conditions: list[AnyOf], text: bytes) -> bool:
    for strings in conditions:  # noqa: SIM110 - a generator would double the cost
        if not any(map(text.__contains__, strings)):
            return False
    return True
