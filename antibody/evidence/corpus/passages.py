"""A document cut into passages for searching. The document itself is never changed."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from hashlib import sha256
from typing import NamedTuple

from antibody.evidence.corpus.documents import Document
from antibody.evidence.quotes.layout import find_asides

# About 250 tokens, which is as much as a small embedding model reads.
PASSAGE_CHARACTERS = 1100

_SENTENCE_END = re.compile(
    r"(?:(?<=[a-z)\]]{3})[.?!][\"”’)]*\s+(?=[\"“]?[A-Z])|[。！？]|\n\n(?=#))"
)
_BROKEN_WORD = re.compile(r"\b([^\W\d_]{1,40}+)[-\xad][ \t\r]*\n\s*([^\W\d_]+)")
_WORD = re.compile(r"[^\W\d_]+")


class Passage(NamedTuple):
    start: int
    end: int
    text: str  # For reading: on one line, without running heads or line-end hyphens.

    @property
    def digest(self) -> bytes:
        return sha256(self.text.encode()).digest()[:16]


def cut(document: Document) -> list[Passage]:
    text = _without_margins(document)
    words = set(_WORD.findall(_BROKEN_WORD.sub(" ", text).lower()))

    def mend(match: re.Match[str]) -> str:
        head, tail = match.groups()
        is_compound = (head + tail).lower() not in words and {head.lower(), tail.lower()} <= words
        return f"{head}-{tail}" if is_compound else head + tail

    passages = (
        Passage(start, end, " ".join(_BROKEN_WORD.sub(mend, text[start:end]).split()))
        for start, end in _bounds(text)
    )
    return [each for each in passages if each.text]


def _without_margins(document: Document) -> str:
    """Blanked out and not removed, so that offsets still hold."""
    kept, position = [], 0
    for aside in find_asides(document.text, markdown=document.format == "markdown"):
        if aside.kind in ("running head", "star page") and aside.start >= position:
            kept += [document.text[position : aside.start], " " * (aside.end - aside.start)]
            position = aside.end
    return "".join([*kept, document.text[position:]])


def _bounds(text: str) -> Iterator[tuple[int, int]]:
    """End at a sentence where one is near, and else between words."""
    sentence_ends = [0, *(match.end() for match in _SENTENCE_END.finditer(text))]
    start = 0
    while (limit := start + PASSAGE_CHARACTERS) < len(text):
        earliest = start + PASSAGE_CHARACTERS // 3
        end = sentence_ends[bisect_right(sentence_ends, limit) - 1]
        if end < earliest:
            end = max(text.rfind(space, earliest, limit) for space in " \n") + 1 or limit
        yield start, end
        start = end
    yield start, len(text)
