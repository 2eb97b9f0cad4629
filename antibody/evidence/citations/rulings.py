"""What the lists say about one mention."""

from dataclasses import dataclass
from typing import Literal

from antibody.core.pattern import Action
from antibody.evidence.citations.authority import Authority

Status = Literal[
    "found", "mismatch", "fabricated", "not_in_corpus", "doubtful", "misstated", "own_matter"
]

ACTIONS: dict[Status, Action] = {
    "mismatch": "block",
    "fabricated": "block",
    "misstated": "block",
    "not_in_corpus": "hold",
    "doubtful": "hold",
}


@dataclass(frozen=True)
class Ruling:
    status: Status
    reason: str
    authority: Authority | None = None
    fix: str | None = None
    name: str = ""  # The reading of the written name that this rests on.
    note: str | None = None  # What was not compared, for a reader of a pass.


def unlisted(what: str, name: str = "", remark: str = "") -> Ruling:
    reason = f"{what} is on neither list, so nobody has checked that it exists."
    return Ruling("not_in_corpus", f"{reason} {remark}".strip(), name=name)


def fabricated(entry: Authority, name: str) -> Ruling:
    source = f" Source: {entry.source.rstrip('.')}." if entry.source else ""
    return Ruling(
        "fabricated",
        f"{entry.citation} is on the list of fabricated cases.{source}",
        entry,
        "Remove this case, and whatever rests on it.",
        name,
    )
