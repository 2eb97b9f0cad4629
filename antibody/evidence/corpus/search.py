"""Passages for a question: by their words, by their meaning, or both."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Literal

from msgspec import structs

from antibody.evidence.corpus.documents import Record
from antibody.evidence.corpus.index import Indexed, PassageIndex
from antibody.evidence.corpus.store import Corpus

Search = Literal["bm25", "embeddings"]

DEPTH = 100  # How many passages each search puts forward.
# Reciprocal rank fusion. Its usual 60 suits long lists, and here only the first few are read.
_FUSION_OFFSET = 5


class Found(Record, frozen=True, kw_only=True):
    """`text` is the stretch from `start` to `end`, without running heads or line-end hyphens."""

    start: int
    end: int
    text: str
    found_by: tuple[Search, ...]


def fuse(
    rankings: Mapping[Search, Sequence[int]], index: PassageIndex, corpus: Corpus, limit: int
) -> list[Found]:
    """Documents are ranked first, because two searches often like different parts of one."""
    passages: dict[int, Indexed] = {}
    document_scores: dict[str, float] = defaultdict(float)
    passage_scores: dict[int, float] = defaultdict(float)
    for numbers in rankings.values():
        ranked: set[str] = set()
        for rank, number in enumerate(numbers, 1):
            if not (indexed := index.passage(number)):
                continue
            passages[number] = indexed
            passage_scores[number] += 1 / (_FUSION_OFFSET + rank)
            if indexed.document not in ranked:
                ranked.add(indexed.document)
                document_scores[indexed.document] += 1 / (_FUSION_OFFSET + len(ranked))
    taken: dict[str, int] = defaultdict(int)
    worth: dict[int, float] = {}
    for number in sorted(passages, key=lambda each: -passage_scores[each]):
        document = passages[number].document
        taken[document] += 1  # Each further passage of a document is worth less.
        worth[number] = document_scores[document] / taken[document]
    return [
        Found(
            **structs.asdict(record),
            **passages[number].passage._asdict(),
            found_by=tuple(search for search, numbers in rankings.items() if number in numbers),
        )
        for number in sorted(worth, key=lambda each: -worth[each])[:limit]
        if (record := corpus.record(passages[number].document))
    ]
