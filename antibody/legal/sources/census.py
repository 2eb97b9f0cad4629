"""What the sources hold, counted from the files."""

from collections import Counter

from msgspec import Struct

from antibody.core.text import counted
from antibody.legal.corpus.store import CorpusStore
from antibody.legal.sources.add_lists import count_lists
from antibody.workspace.workspace import Workspace


class Census(Struct, frozen=True, kw_only=True):
    documents: int
    courts: dict[str, int]  # Largest first.
    first_year: int | None
    last_year: int | None
    undated: int
    trusted: int
    fabricated: int
    summary: str


def census(workspace: Workspace) -> Census:
    records = CorpusStore(workspace.sources).records()
    courts = Counter(sorted(record.court for record in records if record.court))
    years = sorted(record.year for record in records if record.year)
    lists = count_lists(workspace)
    corpus = counted(len(records), "document")
    if courts:
        corpus += f" from {counted(len(courts), 'court')}"
    if years:
        corpus += f", {years[0]}" + (f" to {years[-1]}" if years[-1] > years[0] else "")
    parts = [f"The corpus holds {corpus}." if records else "The corpus is empty."]
    if lists.trusted or lists.fabricated:
        parts.append(
            f"The lists hold {lists.trusted:,} trusted and "
            f"{counted(lists.fabricated, 'fabricated case')}."
        )
    return Census(
        documents=len(records),
        courts=dict(courts.most_common()),
        first_year=min(years, default=None),
        last_year=max(years, default=None),
        undated=len(records) - len(years),
        trusted=lists.trusted,
        fabricated=lists.fabricated,
        summary=" ".join(parts),
    )
