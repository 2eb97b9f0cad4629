"""The passages for a question, with a word on whatever the search could not cover."""

from contextlib import closing
from typing import NamedTuple

from antibody.core.errors import AntibodyError
from antibody.core.progress import Progress, no_progress
from antibody.evidence.corpus.encoder import load_encoder
from antibody.evidence.corpus.index import PassageIndex
from antibody.evidence.corpus.search import DEPTH, Found, Search, fuse
from antibody.evidence.corpus.store import Corpus
from antibody.workspace.workspace import Workspace


class Retrieved(NamedTuple):
    passages: list[Found]
    notices: list[str]


def retrieve(
    workspace: Workspace,
    corpus: Corpus,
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
            from antibody.evidence.corpus.vectors import Vectors

            with closing(Vectors(workspace.folders, index, encoder)) as vectors:
                embedded, total = vectors.update(embed_passages, progress)
                rankings["embeddings"] = vectors.best_by_meaning(question, DEPTH)
            if embedded < total:
                notices.append(
                    f"The search by meaning covered {embedded:,} of {total:,} passages. "
                    "Run `antibody sources index` to embed the rest."
                )
        return Retrieved(fuse(rankings, index, corpus, limit), notices)
