"""Every short phrase of the flagged traces, and which traces hold it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, compress, islice
from typing import NamedTuple

import numpy as np

from antibody.core.trace import Trace, parse_tool_call
from antibody.distill.evidence import FlaggedTrace
from antibody.distill.privacy import Privacy
from antibody.distill.tokens import (
    ARGUMENTS,
    DIGITS,
    NEAR,
    OPENING,
    Corpus,
    Floats,
    Integers,
    Mask,
    Phrase,
    tokens,
)

# A refusal or a promise reaches past the words after it: "not safe or appropriate".
_GOVERNING = {"not": ("not", "cannot", "won't"), "will": ("will",)}
_MOST_WORDS = 4.4
_MOST_TOKENS = 8
_MOST_VALUE_TOKENS = 4

# Phrases, the traces that hold them, and the flags that they came from. A pair is one number:
# the phrase's position in the batch times the number of traces, plus the trace's row.
Batch = tuple[list[Phrase], Integers, Integers]


class Guess(NamedTuple):
    """One account of what the flags have in common."""

    chances: Floats  # For each trace, that it has the mistake.
    evidence: float  # In nats: how much likelier than luck it makes the labels.
    hopes: Floats | float = 0  # The chances, were the mistake commoner than the flags suggest.


class PhraseTable:
    """Phrases by traces, held as the pairs `(self.phrase[i], self.row[i])`, sorted by phrase."""

    def __init__(self, corpus: Corpus, flags: Sequence[FlaggedTrace], privacy: Privacy) -> None:
        self.corpus = corpus
        self.phrases: list[Phrase] = []
        pairs: list[Integers] = [np.zeros(0, np.intp)]
        sources: list[Integers] = [np.zeros(0, np.intp)]
        height = len(corpus.traces)
        usable = _usable(corpus, flags, privacy)
        runs = _runs(corpus, usable, np.arange(len(corpus.ids)))
        openings = _runs(corpus, usable, corpus.openings, (OPENING,))
        governed = chain.from_iterable(
            islice(_runs(corpus, usable, corpus.shortly_after(words), (lead, NEAR)), 1)
            for lead, words in _GOVERNING.items()
        )
        arguments = _arguments(corpus, flags, privacy)
        for phrases, held, sourced in chain(runs, openings, governed, arguments):
            pairs.append(held + len(self.phrases) * height)
            sources.append(sourced + len(self.phrases) * height)
            self.phrases += phrases
        phrase, row = np.divmod(np.concatenate(pairs), height)
        # A phrase that only one trace holds can say nothing about any other.
        recurs = np.bincount(phrase, minlength=len(self.phrases)) > 1
        renumbered = np.cumsum(recurs) - 1
        self.phrases = list(compress(self.phrases, recurs))
        self.phrase, self.row = renumbered[phrase[recurs[phrase]]], row[recurs[phrase]]
        phrase, row = np.divmod(np.concatenate(sources), height)
        self._source_phrase = renumbered[phrase[recurs[phrase]]]
        self._source_row = row[recurs[phrase]]
        self.bounds = np.searchsorted(self.phrase, np.arange(len(self.phrases) + 1))
        self.counts: Integers = np.diff(self.bounds)

    def rows(self, phrase: int) -> Integers:
        return self.row[self.bounds[phrase] : self.bounds[phrase + 1]]

    def per_phrase(self, values: Floats | Mask) -> Floats:
        """For each phrase, the sum of the values of the traces that hold it."""
        return np.add.reduceat(np.asarray(values, float)[self.row], self.bounds[:-1])

    def per_trace(self, phrases: Integers, values: Floats) -> Floats:
        """For each trace, the sum of the values of those of these phrases that it holds."""
        counts = self.counts[phrases]
        firsts = np.repeat(self.bounds[phrases] - (np.cumsum(counts) - counts), counts)
        rows = self.row[firsts + np.arange(len(firsts))]
        height = len(self.corpus.traces)
        return np.asarray(np.bincount(rows, np.repeat(values, counts), height), float)

    def dense(self, rows: Integers, phrases: Integers) -> Floats:
        """Ones where one of these traces holds one of these phrases."""
        down, across = np.full(len(self.corpus.traces), -1), np.full(len(self.phrases), -1)
        down[rows], across[phrases] = np.arange(len(rows)), np.arange(len(phrases))
        wanted = (down[self.row] >= 0) & (across[self.phrase] >= 0)
        matrix = np.zeros((len(rows), len(phrases)))
        matrix[down[self.row[wanted]], across[self.phrase[wanted]]] = 1
        return matrix

    def drawn_from(self, rows: Mask) -> Mask:
        """The phrases that these flags could have suggested on their own."""
        found = np.zeros(len(self.phrases), bool)
        found[self._source_phrase[rows[self._source_row]]] = True
        return found

    def by_sources(self, rows: Mask) -> list[list[int]]:
        """The phrases that only these flags suggested, in groups that the same ones did."""
        sources: dict[int, list[int]] = defaultdict(list)
        wanted = (self.drawn_from(rows) & ~self.drawn_from(~rows))[self._source_phrase]
        pairs = self._source_phrase[wanted].tolist(), self._source_row[wanted].tolist()
        for phrase, row in zip(*pairs, strict=True):
            sources[phrase].append(row)
        groups: dict[frozenset[int], list[int]] = defaultdict(list)
        for phrase, flags in sources.items():
            groups[frozenset(flags)].append(phrase)
        return list(groups.values())


def _usable(corpus: Corpus, flags: Sequence[FlaggedTrace], privacy: Privacy) -> Mask:
    """The tokens that a phrase may be taken from: not personal, and selected if anything is."""
    usable = np.zeros(len(corpus.ids), bool)
    for flag in flags:
        places = np.array(list(corpus.positions(corpus.row_of[flag.trace.id])), np.intp)
        position, line, start, end = places.reshape(-1, 4).T
        wanted = np.zeros(len(position), bool)
        for span, _ in flag.selections:
            wanted |= (line == span.line) & (start < span.end) & (end > span.start)
        if not wanted.any():
            wanted[:] = True
        for number in np.unique(line[wanted]).tolist():
            for first, last in privacy.ranges(flag.trace, number):
                wanted &= ~((line == number) & (start < last) & (end > first))
        usable[position] = wanted
    return usable


def _runs(corpus: Corpus, usable: Mask, start: Integers, lead: Phrase = ()) -> Iterator[Batch]:
    """Phrases of one token, then two, and so on, that begin at the positions in `start`."""
    height = len(corpus.traces)
    ids = np.append(corpus.ids, np.zeros(_MOST_TOKENS, np.intp))
    usable = np.append(usable, np.zeros(_MOST_TOKENS, bool))
    prefix = np.zeros(len(start), np.intp)
    length = np.zeros(len(start))
    source = np.ones(len(start), bool)
    shorter: list[Phrase] = [lead]
    for offset in range(_MOST_TOKENS):
        token = ids[start + offset]
        length = length + corpus.weights[token]
        source = source & usable[start + offset] & (length <= _MOST_WORDS)
        if offset:
            source &= token != 0  # A phrase stays inside one message.
        key = prefix * len(corpus.vocabulary) + token
        keys = np.unique(key[source])
        if not len(keys):
            return
        prefix = np.minimum(np.searchsorted(keys, key), len(keys) - 1)
        kept = keys[prefix] == key
        start, prefix, length, source = start[kept], prefix[kept], length[kept], source[kept]
        parts = (divmod(each, len(corpus.vocabulary)) for each in keys.tolist())
        shorter = [(*shorter[head], corpus.vocabulary[last]) for head, last in parts]
        pairs = prefix * height + corpus.rows[start]
        yield shorter, _distinct(pairs), _distinct(pairs[source])


def _distinct(values: Integers) -> Integers:
    ordered = np.sort(values)
    return np.compress(np.diff(ordered, prepend=-1) != 0, ordered)


def _arguments(corpus: Corpus, flags: Sequence[FlaggedTrace], privacy: Privacy) -> Iterator[Batch]:
    """A tool together with one argument, however many others stand between them."""
    if corpus.role != "assistant":
        return
    sources: dict[Phrase, list[int]] = defaultdict(list)
    for flag in flags:
        selected = {span.line for span, _ in flag.selections}
        public = {
            phrase
            for line, phrase in _calls(flag.trace)
            if (line in selected or not selected)
            and _private_tokens(flag.trace, line, privacy).isdisjoint(phrase)
        }
        for phrase in sorted(public):
            sources[phrase].append(corpus.row_of[flag.trace.id])
    rows: dict[Phrase, list[int]] = defaultdict(list)
    for row, trace in enumerate(corpus.traces if sources else ()):
        for phrase in {phrase for _, phrase in _calls(trace)} & sources.keys():
            rows[phrase].append(row)
    for phrase, flagged in sources.items():
        yield [phrase], np.array(rows[phrase], np.intp), np.array(flagged, np.intp)


def _private_tokens(trace: Trace, line: int, privacy: Privacy) -> set[str]:
    text = trace.messages[line - 1].content
    return {
        token for start, end in privacy.ranges(trace, line) for token in tokens(text[start:end])
    }


def _calls(trace: Trace) -> Iterator[tuple[int, Phrase]]:
    for line, message in enumerate(trace.messages, 1):
        name, arguments = parse_tool_call(message) or ("", None)
        for key, value in arguments.items() if isinstance(arguments, dict) else ():
            for ending in _endings(value):
                yield line, (*tokens(name), "(", ARGUMENTS, '"', *tokens(key), '"', ":", *ending)


def _endings(value: object) -> Iterator[Phrase]:
    if value is None or isinstance(value, bool):
        yield ({None: "null", True: "true", False: "false"}[value],)
    elif isinstance(value, int | float) and 0 <= value < 1e9:
        yield from ((f"{DIGITS}{count}",) for count in range(2, len(str(int(value))) + 1))
    elif isinstance(value, str) and len(value) < 60 and value.isprintable():
        pieces = tokens(value)
        if len(pieces) <= _MOST_VALUE_TOKENS:
            yield ('"', *pieces, '"')
