"""What `ask` returns. These are the keys of its JSON."""

from typing import Literal

from msgspec import Struct

from antibody.evidence.corpus.search import Found
from antibody.evidence.quotes.receipts import Receipt

Grade = Literal["direct quote", "supported", "related"]


class Claim(Struct, frozen=True, kw_only=True):
    text: str
    grade: Grade  # The model's own opinion of how well the quote bears out the text.
    quote: str
    verified: bool  # False only under --observe.
    problem: str | None = None
    receipt: Receipt | None = None


class Cost(Struct, frozen=True):
    calls: int = 0
    usd: float = 0.0


class Answer(Struct, frozen=True, kw_only=True):
    question: str
    status: Literal["answered", "withheld", "passages_only"]
    enforced: bool
    summary: str | None = None
    claims: tuple[Claim, ...] = ()
    stripped: int = 0
    retried: bool = False
    cannot_answer: str | None = None
    notices: tuple[str, ...] = ()
    passages: tuple[Found, ...] = ()
    passages_cut: int = 0  # So many of the last passages did not fit in the model's context.
    model: str | None = None
    cached: bool = False
    uncached: bool = False  # A model could answer, but this run was not allowed to call one.
    usage: Cost = Cost()
