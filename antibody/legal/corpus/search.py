"""Passages for a question: by their words, by their meaning, or both."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Literal, NamedTuple

from msgspec import Struct, structs

from antibody.core.errors import AntibodyError
from antibody.core.progress import Progress, no_progress
from antibody.legal.corpus.embeddings import Embeddings, load_encoder
from antibody.legal.corpus.passages import IndexedPassage, PassageIndex
from antibody.legal.corpus.store import CorpusStore, DocumentRecord, require_documents
from antibody.workspace.workspace import Workspace

Search = Literal["bm25", "embeddings"]

DEPTH = 100  # How many passages each search puts forward.
# Reciprocal rank fusion. Its usual 60 suits long lists, and here only the first few are read.
_FUSION_OFFSET = 5


class FoundPassage(DocumentRecord, frozen=True, kw_only=True):
    """`text` is the stretch from `start` to `end`, without running heads or line-end hyphens."""

    start: int
    end: int
    text: str
    found_by: tuple[Search, ...]


def fuse(
    rankings: Mapping[Search, Sequence[int]], index: PassageIndex, corpus: CorpusStore, limit: int
) -> list[FoundPassage]:
    """Documents are ranked first, because two searches often like different parts of one."""
    passages: dict[int, IndexedPassage] = {}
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
        FoundPassage(
            **structs.asdict(record),
            **passages[number].passage._asdict(),
            found_by=tuple(search for search, numbers in rankings.items() if number in numbers),
        )
        for number in sorted(worth, key=lambda each: -worth[each])[:limit]
        if (record := corpus.record(passages[number].document))
    ]


class Retrieved(NamedTuple):
    passages: list[FoundPassage]
    notices: list[str]


def retrieve(
    workspace: Workspace,
    corpus: CorpusStore,
    question: str,
    limit: int,
    embed_passages: int,
    progress: Progress = no_progress,
) -> Retrieved:
    """With no `embed_passages`, nothing is downloaded and no passage is embedded."""
    notices = []
    with closing(PassageIndex(workspace.folders)) as index:
        index.update(corpus, progress)
        rankings: dict[Search, list[int]] = {"bm25": index.best_by_words(question, DEPTH)}
        try:
            encoder = load_encoder(download=embed_passages > 0)
        except AntibodyError as error:
            notices.append(f"Searched by words only, so a paraphrase may be missed. {error}")
        else:
            with closing(Embeddings(workspace.folders, index, encoder)) as vectors:
                embedded, total = vectors.update(embed_passages, progress)
                rankings["embeddings"] = vectors.best_by_meaning(question, DEPTH)
            if embedded < total:
                notices.append(
                    f"The search by meaning covered {embedded:,} of {total:,} passages. "
                    "Run `antibody sources index` to embed the rest."
                )
        return Retrieved(fuse(rankings, index, corpus, limit), notices)


class IndexReport(Struct, frozen=True):
    passages: int
    embedded: int
    problem: str | None = None  # Why there are no embeddings.


def build_indexes(workspace: Workspace, progress: Progress = no_progress) -> IndexReport:
    """Stopping it loses nothing: the next run carries on."""
    corpus = require_documents(CorpusStore(workspace.sources))
    with closing(PassageIndex(workspace.folders)) as index:
        index.update(corpus, progress)
        try:
            encoder = load_encoder(download=True)
        except AntibodyError as error:
            return IndexReport(len(index.digests()), 0, str(error))
        with closing(Embeddings(workspace.folders, index, encoder)) as vectors:
            coverage = vectors.update(progress=progress)
    return IndexReport(coverage.passages, coverage.embedded)
