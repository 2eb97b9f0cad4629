"""Building the search indexes ahead of the first question."""

from contextlib import closing

from msgspec import Struct

from antibody.core.errors import AntibodyError
from antibody.core.progress import Progress, no_progress
from antibody.evidence.corpus.encoder import load_encoder
from antibody.evidence.corpus.index import PassageIndex
from antibody.evidence.corpus.store import Corpus, require_documents
from antibody.workspace.workspace import Workspace


class Indexed(Struct, frozen=True):
    passages: int
    embedded: int
    problem: str | None = None  # Why there are no embeddings.


def build_indexes(workspace: Workspace, progress: Progress = no_progress) -> Indexed:
    """Stopping it loses nothing: the next run carries on."""
    from antibody.evidence.corpus.vectors import Vectors

    corpus = require_documents(Corpus(workspace.root / "sources"))
    with closing(PassageIndex(workspace.folders)) as index:
        index.update(corpus, progress)
        try:
            encoder = load_encoder(download=True)
        except AntibodyError as error:
            return Indexed(len(index.digests()), 0, str(error))
        with closing(Vectors(workspace.folders, index, encoder)) as vectors:
            coverage = vectors.update(progress=progress)
    return Indexed(coverage.passages, coverage.embedded)
