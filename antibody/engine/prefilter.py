"""One pass over a trace that tells which of many rules could match it."""

import re
from collections import defaultdict
from collections.abc import Mapping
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

    def candidates(self, subject: Subject) -> list[int]:
        messages = subject.trace.messages[subject.first_line - 1 :]
        found: list[int] = []
        for role, sieve in self._sieves.items():
            text = "\n".join([each.content for each in messages if not role or each.role == role])
            if not is_normalized("NFC", text):  # A rule tries both forms.
                text += normalize("NFC", text)
            found += sieve.passing(fold(text))
        return found


class _Sieve:
    def __init__(self, conditions: dict[int, list[AnyOf]]) -> None:
        self._conditions = conditions
        self._always: set[int] = set()
        rules_of: dict[bytes, set[int]] = defaultdict(set)
        for index, own in conditions.items():
            if own and not any(map(_TOO_COMMON.fullmatch, own[0])):
                for string in own[0]:
                    rules_of[string[:_LONGEST_NEEDLE]].add(index)
            else:
                self._always.add(index)
        self._rules_of = list(rules_of.values())
        self._automaton = BytesAhoCorasick(list(rules_of), implementation=Implementation.DFA)

    def passing(self, text: bytes) -> list[int]:
        if len(text) > _LONGEST_HAYSTACK:
            likely = set(self._conditions)
        elif places := self._automaton.find_matches_as_indexes(text, overlapping=True):
            needles = {place[0] for place in places}
            likely = self._always.union(*[self._rules_of[needle] for needle in needles])
        else:
            likely = self._always
        return [index for index in likely if _meets(self._conditions[index], text)]


def _meets(conditions: list[AnyOf], text: bytes) -> bool:
    return all(any(map(text.__contains__, strings)) for strings in conditions)
