"""The sources' tools for `antibody mcp`. Each docstring is what the agent reads about it."""

from contextlib import closing
from typing import Annotated, Any

import msgspec
from pydantic import Field

from antibody.core.errors import AntibodyError
from antibody.workspace.workspace import Workspace


def verify(
    workspace: Workspace, citation: str = "", quote: str = "", source: str = ""
) -> dict[str, Any]:
    """Check a case's `citation`, or a `quote` against its `source` (a document's id or name).

    A citation is found, mismatch, fabricated or not_in_corpus, which does not say whether the case
    exists. A quote is verified or rejected. With several cases, `status` is the worst of `results`.
    """
    from antibody.legal.verify import WORST_FIRST, Verifier

    if bool(citation.strip()) == bool(quote.strip()):
        raise AntibodyError("Give a citation, or a quote with its source.")
    with closing(Verifier(workspace)) as verifier:
        if quote.strip():
            return msgspec.structs.asdict(verifier.quote(quote, source))
        results = verifier.citation(citation)
    worst = min(results, key=lambda each: WORST_FIRST.index(each.status))
    return msgspec.structs.asdict(worst) | {"results": results}


def search(
    workspace: Workspace,
    query: Annotated[str, Field(min_length=1, max_length=2000)],
    limit: Annotated[int, Field(ge=1, le=20)] = 5,
) -> dict[str, Any]:
    """Search this project's corpus of documents. A passage's `id` is a `source` for `verify`."""
    from antibody.legal.corpus.search import retrieve
    from antibody.legal.corpus.store import CorpusStore, require_documents

    corpus = require_documents(CorpusStore(workspace.sources))
    # Downloading a model and embedding the corpus are for a person to start.
    return retrieve(workspace, corpus, query, limit, embed_passages=0)._asdict()
