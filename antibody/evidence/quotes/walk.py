"""Follow a quote through a text, token by token."""

from collections.abc import Callable, Iterator
from itertools import compress, count
from typing import NamedTuple

from antibody.core.errors import AntibodyError
from antibody.evidence.quotes.tokens import Tokens

# Prose takes a few thousand steps. Only a text that repeats one phrase for pages comes near this.
MAX_STEPS = 1_000_000

Same = Callable[[str, str], bool]


class Stretch(NamedTuple):
    """Tokens from `first` up to, and not including, `stop`."""

    first: int
    stop: int


class TooRepetitiveError(AntibodyError):
    def __init__(self) -> None:
        super().__init__("The text repeats itself too much to search. Check a shorter quote.")


def occurrences(quote: Tokens, source: Tokens, same: Same = str.__eq__) -> Iterator[Stretch]:
    """Every place where the source reads as the whole quote, in order."""
    if not quote:
        return
    steps = 0
    for first in _openings(quote, source, same):
        pending = [(0, first)]
        seen = set(pending)
        while pending:
            steps += 1
            if steps > MAX_STEPS:
                raise TooRepetitiveError
            matched, position = pending.pop()
            if matched == len(quote):
                yield Stretch(first, position)
                continue
            for resumed in source.resumptions(position) if matched else [position]:
                for written, after in source.readings(resumed):
                    for quoted, following in quote.readings(matched):
                        if same(quoted, written) and (following, after) not in seen:
                            seen.add((following, after))
                            pending.append((following, after))


def _openings(quote: Tokens, source: Tokens, same: Same) -> list[int]:
    wanted = [key for key, _ in quote.readings(0)]
    joined = [(index, key) for index, words in source.joins.items() for key, _ in words]
    fitting = {key for quoted in wanted for key in source.vocabulary if same(quoted, key)}
    whole = set(compress(count(), map(fitting.__contains__, source.keys)))
    return sorted(whole | {index for index, key in joined if key in fitting})
