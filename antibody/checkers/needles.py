"""Searching a text for many strings at once.

The library that does it in one pass has no wheel for the newest Pythons, and only saves time.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import AnyStr

Places = list[tuple[int, int, int]]  # Each is a needle's number, its start and its end.


def finder_of_all(needles: Sequence[bytes]) -> Callable[[bytes], Places]:
    """It gives every place, those that overlap too."""
    try:
        from ahocorasick_rs import BytesAhoCorasick, Implementation
    except ImportError:
        return partial(_all_in_turn, needles)
    automaton = BytesAhoCorasick(needles, implementation=Implementation.DFA)
    return partial(automaton.find_matches_as_indexes, overlapping=True)


def finder_of_longest(needles: Sequence[str]) -> Callable[[str], Places]:
    """It reads from the left, and takes the longest needle at each place."""
    try:
        from ahocorasick_rs import AhoCorasick, MatchKind
    except ImportError:
        return partial(_longest_in_turn, needles)
    return AhoCorasick(needles, matchkind=MatchKind.LeftmostLongest).find_matches_as_indexes


def _all_in_turn(needles: Sequence[AnyStr], haystack: AnyStr) -> Places:
    places = []
    for number, needle in enumerate(needles):
        start = -1
        while (start := haystack.find(needle, start + 1)) >= 0:
            places.append((number, start, start + len(needle)))
    return places


def _longest_in_turn(needles: Sequence[str], haystack: str) -> Places:
    kept: Places = []
    for place in sorted(_all_in_turn(needles, haystack), key=lambda each: (each[1], -each[2])):
        if not kept or place[1] >= kept[-1][2]:
            kept.append(place)
    return kept
