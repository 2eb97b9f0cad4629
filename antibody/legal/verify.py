"""A citation or a quote, checked against the sources with no model call."""

import threading
from collections.abc import Callable, Iterator
from typing import IO, Any, Literal

import msgspec

from antibody.core.errors import AntibodyError
from antibody.core.text import one_line, well_formed
from antibody.legal.citations.cases import CitedCase, find_cases
from antibody.legal.citations.lists import (
    KINDS,
    Authorities,
    Authority,
    list_files,
)
from antibody.legal.corpus.store import CorpusStore, require_documents
from antibody.legal.courtlistener.lookup import Errand, Lookups, is_switched_on
from antibody.legal.quotes.library import Library
from antibody.legal.quotes.receipts import QuoteResult
from antibody.workspace.workspace import Workspace

MAX_QUOTE_CHARACTERS = 50_000

CitationStatus = Literal["found", "mismatch", "fabricated", "not_in_corpus", "ambiguous"]

WORST_FIRST = ("fabricated", "mismatch", "not_in_corpus", "ambiguous", "found")
_MOST_CANDIDATES = 100


class CitationResult(msgspec.Struct, frozen=True, kw_only=True):
    citation: str
    status: CitationStatus
    message: str
    receipt: dict[str, Any] | None = None
    fix: str | None = None
    candidates: tuple[dict[str, Any], ...] = ()  # The listed cases that a bare name could mean.


def verify_citations(text: str, find: Callable[[str], list[CitedCase]]) -> list[CitationResult]:
    """One for each case in the text, and never none."""
    typed = " ".join(text.split())
    cased = (
        typed.title().replace(" V. ", " v. ").replace(" V ", " v. ") if typed.islower() else typed
    )
    cases = [each for each in find(cased) if not each.repeats]
    if not cases and len(typed) < 200:
        # In prose these words might be anything. Here they were offered as a case.
        cases = find(f"See *{cased.strip('*_')}*")
    unknown = CitationResult(citation=typed, status="not_in_corpus", message=_not_in_corpus(typed))
    return [_result(each) for each in cases] or [unknown]


def _result(case: CitedCase) -> CitationResult:
    entry, message, fix = case.authority, case.reason, case.fix
    status: CitationStatus
    if case.status in ("found", "fabricated", "mismatch"):
        status = case.status
        message += f" {case.note}" if case.note and case.form == "full" else ""
    elif case.status == "not_in_corpus":
        status = "not_in_corpus"
        message = _not_in_corpus(case.text) + case.reason.partition("that it exists.")[2]
    else:
        status = "ambiguous" if case.candidates else "mismatch" if entry else "not_in_corpus"
        fix = fix or (entry.citation if entry else None)
    candidates = sorted(case.candidates, key=lambda each: each.year or 0)[-_MOST_CANDIDATES:]
    return CitationResult(
        citation=case.text,
        status=status,
        message=message,
        receipt=_receipt(entry) if entry else None,
        fix=fix,
        candidates=tuple(_receipt(each) | {"citation": each.citation} for each in candidates),
    )


def _receipt(entry: Authority) -> dict[str, Any]:
    fields = msgspec.structs.asdict(entry)
    return {"id": fields.pop("document"), **fields}


def _not_in_corpus(citation: str) -> str:
    return (
        f'"{one_line(citation)}" is not in this collection. '
        "That does not show whether the case exists."
    )


class Verifier:
    """Safe to share between threads, and to keep while the sources change."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._lock = threading.Lock()
        self._library = Library(CorpusStore(workspace.sources))
        self._opened: Authorities | None = None
        self._lookups = Lookups(workspace) if is_switched_on() else None

    def close(self) -> None:
        if self._lookups:
            self._lookups.close()
        if self._opened:
            self._opened.close()

    def citation(self, text: str) -> list[CitationResult]:
        """One result for each case in the text, or for the text itself if it cites none."""
        text = well_formed(text).strip()
        if not text:
            raise AntibodyError("Give a case's name or citation.")
        library = self._current_library()
        titled = [each for each in library.named(text) if not each.is_case or each.id == text]
        if titled:
            message = f"{titled[0].label} is in this collection."
            receipt = msgspec.to_builtins(titled[0])
            return [CitationResult(citation=text, status="found", message=message, receipt=receipt)]

        return verify_citations(text, self._cases)

    def quote(self, quote: str, source: str) -> QuoteResult:
        """`source` is a document's id, or else its name, file name or citation."""
        return self._quote(self._current_library(), quote, source)

    def quotes(self, stream: IO[bytes], file: str) -> Iterator[QuoteResult | str]:
        """A result for each record of `{quote, source}`, or else what is wrong with the record."""
        from antibody.logs.base import Problem
        from antibody.logs.files.records import read_records

        library = self._current_library()
        if not self._lookups:
            require_documents(library.corpus)
        for row in read_records(stream, file, self._workspace.limits):
            if isinstance(row, Problem):
                if row.is_loss:
                    yield str(row)
                continue
            fields, place = row
            try:
                yield self._quote(library, *_quote_and_source(fields))
            except AntibodyError as error:
                yield f"{place}: {error}"

    def _quote(self, library: Library, quote: str, source: str) -> QuoteResult:
        quote, source = well_formed(quote), well_formed(source).strip()
        if not source:
            raise AntibodyError("Name the quote's source: a document's id, name or citation.")
        if len(quote) > MAX_QUOTE_CHARACTERS:
            raise AntibodyError(f"A quote may have {MAX_QUOTE_CHARACTERS:,} characters. Split it.")
        if records := library.named(source):
            return library.check(quote, [each.id for each in records])
        case = self._cited(source)
        if case and case.status in ("fabricated", "mismatch", "ambiguous"):
            message = f"{case.message} {case.fix or ''}".strip()
            return QuoteResult(
                quote=quote,
                source=source,
                status="rejected",
                message=message,
                source_status=case.status,
            )
        if case and case.receipt and (identifier := self._text_of(case.receipt, library)):
            return library.check(quote, [identifier])
        if not self._lookups:
            require_documents(library.corpus)
        return QuoteResult(
            quote=quote,
            source=source,
            status="rejected",
            message=f"{one_line(source, 100)!r} is not in this collection, "
            "so the quote could not be confirmed. That does not show it to be false.",
        )

    def _cited(self, source: str) -> CitationResult | None:
        """The case that a name or citation means, however it is abbreviated."""
        knows_cases = any(list_files(self._workspace.sources, kind) for kind in KINDS) or any(
            each.is_case for each in self._library.corpus.records()
        )
        if " " not in source or not (knows_cases or self._lookups):
            return None
        results = verify_citations(source, self._cases)
        return min(results, key=lambda each: WORST_FIRST.index(each.status))

    def _text_of(self, receipt: dict[str, Any], library: Library) -> str | None:
        identifier: str | None = receipt["id"]
        if identifier or not self._lookups:
            return identifier
        errand = Errand()
        document = self._lookups.opinion(Authority(receipt["name"], receipt["citations"]), errand)
        if errand.failure:
            raise errand.failure
        return library.lend(document) if document else None

    def _cases(self, text: str) -> list[CitedCase]:
        with self._lock:
            authorities = self._opened = self._opened or Authorities(self._workspace)
        if not self._lookups:
            return find_cases(text, authorities)
        errand = Errand()
        cases = self._lookups.cases(text, authorities, errand)
        if errand.failure:
            raise errand.failure
        return cases

    def _current_library(self) -> Library:
        now = CorpusStore(self._workspace.sources)
        with self._lock:
            if now.versions != self._library.corpus.versions:
                self._library = Library(now)
            return self._library


def _quote_and_source(record: object) -> tuple[str, str]:
    fields = record if isinstance(record, dict) else {}
    named = {str(key).strip().lower(): value for key, value in fields.items()}
    quote, source = named.get("quote"), named.get("source")
    if not isinstance(quote, str) or not isinstance(source, str | int):
        raise AntibodyError('write each line as {"quote": "…", "source": "a document\'s id"}.')
    return quote, str(source)
