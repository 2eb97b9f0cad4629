"""One pass over some traces that tells which of many rules could match which messages."""

import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import accumulate, chain
from typing import Protocol

from antibody.checkers.folding import every_fold
from antibody.checkers.literals import AnyOf, meets, required_counts
from antibody.checkers.needles import finder_of_all
from antibody.core.outcome import Outcome, Subject

# These occur so often that listing their places costs more than it saves.
_TOO_COMMON = re.compile(rb".|[a-z0,.]{2}", re.DOTALL)
_LONGEST_NEEDLE = 24
_LONGEST_HAYSTACK = 1_000_000  # Beyond this the list of places could outgrow memory.
_MOST_CONDITIONS = 4


class Sievable(Protocol):
    """A checker that has something to say only of messages that match one of its regexes."""

    role: str | None
    regexes: list[tuple[str, str]]  # Each with its flags.

    def check(self, subject: Subject, deadline: float | None, lines: Sequence[int]) -> Outcome: ...


class Prefilter:
    """Never leaves out a rule that matches. The rules themselves confirm the rest."""

    def __init__(self, rules: Mapping[int, Sievable]) -> None:
        by_role: dict[str | None, dict[int, Counter[AnyOf]]] = defaultdict(dict)
        for index, rule in rules.items():
            first, *others = rule.regexes
            by_role[rule.role][index] = Counter() if others else required_counts(*first)
        self._sieves = {role: _Sieve(counts) for role, counts in by_role.items()}

    def candidates(self, subjects: Sequence[Subject]) -> dict[int, dict[int, list[int]]]:
        """By a subject's position, each rule that could match, with the lines to try it on.

        Few subjects have any, so many are searched as one text.
        """
        on_trial = [
            [message for _, message in each.messages()]
            if each.first_line > 1 or each.assistant_only
            else each.trace.messages
            for each in subjects
        ]
        messages = list(chain.from_iterable(on_trial))
        starts = [0, *accumulate(map(len, on_trial))]
        lines = cache(lambda position: [line for line, _ in subjects[position].messages()])
        found: dict[int, dict[int, list[int]]] = {}
        for role, sieve in self._sieves.items():
            places = [at for at, each in enumerate(messages) if each.role == role or not role]
            for index, text in sieve.passing([every_fold(messages[at].content) for at in places]):
                position = bisect(starts, places[text]) - 1
                line = lines(position)[places[text] - starts[position]]
                found.setdefault(position, {}).setdefault(index, []).append(line)
        return found


class _Sieve:
    def __init__(self, counts: dict[int, Counter[AnyOf]]) -> None:
        self._counts = counts
        self._conditions = {index: list(own)[:_MOST_CONDITIONS] for index, own in counts.items()}
        self._always: list[int] = []
        # For each needle: the rules whose most telling strings begin with it, and those strings.
        owners: dict[bytes, dict[int, tuple[bytes, ...]]] = defaultdict(dict)
        for index, own in self._conditions.items():
            if own and not any(map(_TOO_COMMON.fullmatch, own[0])):
                for string in own[0]:
                    rules = owners[string[:_LONGEST_NEEDLE]]
                    rules[index] = (*rules.get(index, ()), string)
            else:
                self._always.append(index)
        self._owners = [list(rules.items()) for rules in owners.values()]
        self._find_needles = finder_of_all(list(owners))

    def passing(self, texts: list[bytes]) -> list[tuple[int, int]]:
        """Each rule, with the position of each text that meets its conditions, in order."""
        haystack = b"".join(texts)
        if len(haystack) > _LONGEST_HAYSTACK:
            return self._one_by_one(self._conditions, texts)
        passing = self._one_by_one(self._always, texts) if self._always else []
        if not (places := self._find_needles(haystack)):
            return passing
        if starts := [
            (index, start)
            for needle, start, _ in places
            for index, strings in self._owners[needle]
            if haystack.startswith(strings, start)
        ]:
            ends = list(accumulate(map(len, texts)))
            for index, position in sorted({(i, bisect(ends, start)) for i, start in starts}):
                if self._meets_the_rest(index, texts[position]):
                    passing.append((index, position))
        return passing

    def _meets_the_rest(self, index: int, text: bytes) -> bool:
        """A rule about saying something twice has no need of the many texts that say it once."""
        found, *others = self._conditions[index]
        times = self._counts[index][found]
        return (times == 1 or sum(map(text.count, found)) >= times) and meets(others, text)

    def _one_by_one(self, rules: Iterable[int], texts: list[bytes]) -> list[tuple[int, int]]:
        return [
            (index, position)
            for index in rules
            for position, text in enumerate(texts)
            if meets(self._conditions[index], text)
        ]
