"""The verdict on a quote, with the passage that confirms it, or the one that comes closest."""

import re
from typing import Any, Literal

from msgspec import Struct, structs

from antibody.core.locate import TokenRow
from antibody.core.text import one_line
from antibody.legal.corpus.store import Document, DocumentRecord
from antibody.legal.quotes.alignment import Alignment, Difference, Piece, closest_passage
from antibody.legal.quotes.match import (
    MAX_OMITTED_WORDS,
    QuoteMatch,
    find_part,
    find_quote,
    parts_of,
)

CONTEXT_CHARACTERS = 200
CLOSE = 0.5  # Below this likeness, the differences are no use as a correction.

_ENCLOSED = re.compile(r"""\s*+(?:["“„«]([^"]+)["”“»]|['‘](.+)['’])\s*""", re.DOTALL)


class Receipt(DocumentRecord, frozen=True, kw_only=True):
    """`text` is exactly the stored document's, from `start` to `end` in code points."""

    start: int
    end: int
    text: str
    before: str
    after: str


class Nearest(Receipt, frozen=True, kw_only=True):
    likeness: float
    differences: list[Difference]
    marked: list[Piece]


class QuoteResult(Struct, frozen=True, kw_only=True):
    quote: str
    source: str
    status: Literal["verified", "rejected"]
    message: str
    receipt: Receipt | None = None
    nearest: Nearest | None = None
    warnings: tuple[str, ...] = ()
    source_status: str | None = None  # What is wrong with the source, as `verify` says of a case.


def check_quote(quote: str, document: Document, tokens: TokenRow) -> QuoteResult:
    bare = without_enclosure(quote)
    # A writer ends a clause with a full stop or a comma, which need not be the source's.
    for words in dict.fromkeys((quote, bare, without_closing_mark(bare))):
        if match := find_quote(words, tokens):
            return verified(quote, document, match)
    closest = closest_passage(without_enclosure(quote), tokens)
    return QuoteResult(
        quote=quote,
        source=document.id,
        status="rejected",
        message=_why_rejected(quote, document, tokens, closest),
        nearest=closest and _nearest(document, closest),
    )


def verified(quote: str, document: Document, match: QuoteMatch) -> QuoteResult:
    caution = ", but it leaves out a negation" if _warnings(match) else ""
    return QuoteResult(
        quote=quote,
        source=document.id,
        status="verified",
        message=f"Found word for word in {document.label}{caution}.",
        receipt=Receipt(**_located(document, match.start, match.end)),
        warnings=_warnings(match),
    )


def without_closing_mark(quote: str) -> str:
    return re.sub(r"(?<![.\s])[.,]\s*\Z", "", quote)


def without_enclosure(quote: str) -> str:
    """Without the marks that were put round the whole of it."""
    enclosed = _ENCLOSED.fullmatch(quote)
    return enclosed[1] or enclosed[2] if enclosed else quote


def describe(difference: Difference) -> str:
    quoted, written = one_line(difference.quoted, 60), one_line(difference.written, 60)
    if quoted and written:
        return f"has “{quoted}” for “{written}”"
    return f"adds “{quoted}”" if quoted else f"leaves out “{written}”"


def _located(document: Document, start: int, end: int) -> dict[str, Any]:
    text = document.text
    before = text[max(0, start - CONTEXT_CHARACTERS) : start]
    after = text[end : end + CONTEXT_CHARACTERS]
    return structs.asdict(document.record) | {
        "start": start,
        "end": end,
        "text": text[start:end],
        # Half a word could mislead.
        "before": re.sub(r"^\S{1,30}\s", "", before) if start > len(before) else before,
        "after": re.sub(r"\s\S{1,30}\Z", "", after) if end + len(after) < len(text) else after,
    }


def _nearest(document: Document, closest: Alignment) -> Nearest:
    return Nearest(
        **_located(document, closest.start, closest.end),
        likeness=round(closest.likeness, 3),
        differences=closest.differences,
        marked=closest.marked,
    )


def _warnings(match: QuoteMatch) -> tuple[str, ...]:
    return (
        *(f"An ellipsis hides a negation: “{each}”." for each in match.omitted_negations),
        *(
            f"The quote stops just short of a negation: “{each}”."
            for each in match.adjoining_negations
        ),
    )


def _why_rejected(
    quote: str, document: Document, tokens: TokenRow, closest: Alignment | None
) -> str:
    parts = parts_of(quote)
    if len(parts) > 1 and all(find_part(part, tokens) for part in parts):
        return (
            f"Each part is in {document.label}, but not as quoted. Parts must be in order and near "
            f"each other ({MAX_OMITTED_WORDS} words at most), and may not widen an ellipsis there."
        )
    if closest is None or closest.likeness < CLOSE:
        return f"Not in {document.label}, and no passage there is close to it."
    if not closest.differences:
        return f"Not in {document.label} as quoted: it cuts a word, number or running head."
    listed = [describe(each) for each in closest.differences[:3]]
    more = "; and more" if len(closest.differences) > len(listed) else ""
    return f"Not in {document.label} as quoted: the quote {'; '.join(listed)}{more}."
