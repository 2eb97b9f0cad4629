"""Decisions into the corpus, by court and date or by citation. A second run carries on."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import date
from hashlib import sha256
from typing import Any
from urllib.parse import urlencode

from msgspec import Struct, field

from antibody.core.errors import AntibodyError
from antibody.core.progress import Progress, no_progress
from antibody.legal.corpus.store import CorpusStore, Document
from antibody.legal.courtlistener.client import (
    Cluster,
    ClusterPage,
    CourtListener,
    Docket,
    GoneError,
    Lookup,
    Opinion,
    OutageError,
)
from antibody.legal.sources.add_corpus import store
from antibody.net import Patience
from antibody.workspace.files import write_atomic
from antibody.workspace.workspace import Workspace

Read = Callable[..., Any]  # `CourtListener.read`, with the patience that --max-wait allows.

_LOOKUP_PROBLEMS = {
    400: "CourtListener does not know this reporter",
    404: "not in CourtListener's database",
    429: "past the 250 citations that one request may hold",
}


@dataclass(frozen=True, kw_only=True)
class Wanted:
    court: str | None = None
    since: date | None = None
    until: date | None = None
    citations: Sequence[str] = ()
    limit: int | None = None
    per_minute: int = 5
    max_wait: float = 120


class Fetched(Struct):
    added: int = 0
    seen: int = 0
    ids: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)  # Of the added decisions, as `ids`.
    problems: list[str] = field(default_factory=list)
    requests: int = 0
    complete: bool = False


def fetch(
    workspace: Workspace,
    wanted: Wanted,
    announce: Callable[[str], None],
    progress: Progress = no_progress,
) -> Fetched:
    if bool(wanted.court) == bool(wanted.citations) or (
        wanted.citations and (wanted.since or wanted.until)
    ):
        raise AntibodyError("Give either --court, with --since and --until, or --citation.")
    corpus, result = CorpusStore(workspace.sources), Fetched()
    have = {record.id for record in corpus.records()}
    with closing(CourtListener(wanted.per_minute, announce)) as client:

        def read(path: str, shape: Any, form: dict[str, str] | None = None) -> Any:
            return client.read(path, shape, Patience(wanted.max_wait), form)

        clusters = (
            _by_court(workspace, client, read, wanted)
            if wanted.court
            else _by_citation(read, wanted.citations, result.problems)
        )
        try:
            for cluster in clusters:
                if cluster.document_id in have:
                    result.seen += 1
                elif result.added == wanted.limit:
                    break
                elif document := _download(read, cluster, wanted.court, result.problems):
                    store(workspace, corpus, document)
                    have.add(document.id)
                    result.added += 1
                    result.ids.append(document.id)
                    result.names.append(document.label)
                    progress(result.added, wanted.limit)
            else:
                result.complete = True
        except AntibodyError as error:
            is_limit = isinstance(error, OutageError) and error.wait
            result.problems.append(f"{error} That is past --max-wait." if is_limit else str(error))
        result.requests = client.requests
    return result


def _by_court(
    workspace: Workspace, client: CourtListener, read: Read, wanted: Wanted
) -> Iterator[Cluster]:
    filters = {
        "docket__court": wanted.court,
        "date_filed__gte": wanted.since,
        "date_filed__lte": wanted.until,
        "order_by": "id",  # Any other order ends at the hundredth page.
    }
    query = urlencode({key: value for key, value in filters.items() if value})
    address: str | None = client.address(f"clusters/?{query}")
    name = f"courtlistener-{sha256(str(address).encode()).hexdigest()[:16]}.txt"
    bookmark = workspace.local_dir("cache") / name
    with suppress(OSError, ValueError, AntibodyError):
        marked = client.address(bookmark.read_text(encoding="utf-8"))
        address = marked if "/clusters/?" in marked else address
    visited = set()
    while address:
        if address in visited:
            raise AntibodyError("CourtListener's pages go round in a circle.")
        visited.add(address)
        write_atomic(bookmark, address)
        try:
            page = read(address, ClusterPage)
        except GoneError:  # A cursor that has expired must not be tried for ever.
            bookmark.unlink(missing_ok=True)
            raise
        yield from page.results
        address = page.next and client.address(page.next)
    bookmark.unlink(missing_ok=True)


def _by_citation(read: Read, citations: Sequence[str], problems: list[str]) -> Iterator[Cluster]:
    for text in citations:
        lookups = read("citation-lookup/", list[Lookup], {"text": text})
        if not lookups:
            problems.append(f"{text}: no citation here. Give volume, reporter and page.")
        for lookup in lookups:
            # Asked for a page on which no case starts, the server offers the case before it.
            spellings = {lookup.citation, *lookup.normalized_citations}
            exact = [each for each in lookup.clusters if spellings & set(map(str, each.citations))]
            yield from exact
            if lookup.clusters and not exact:
                near = lookup.clusters[0]
                cited = ", ".join([near.case_name or "a case", *map(str, near.citations[:1])])
                problems.append(f"{lookup.citation}: no case starts there. It is inside {cited}.")
            elif not exact:
                cause = _LOOKUP_PROBLEMS.get(lookup.status, f"status {lookup.status}")
                problems.append(f"{lookup.citation}: {cause}.")


def _download(
    read: Read, cluster: Cluster, court: str | None, problems: list[str]
) -> Document | None:
    """All of a decision's opinions or none, so that a quote is never rejected for a missing one."""
    try:
        opinions = [read(address, Opinion) for address in cluster.sub_opinions]
        if not court and cluster.docket:
            court = read(cluster.docket, Docket).court_id
    except GoneError as error:
        problems.append(f"{cluster.name}: {error}")
        return None
    try:
        return cluster.document(opinions, court)
    except AntibodyError as error:
        problems.append(f"{cluster.name}: {error}")
        return None
