"""A quotation must be in the document that it is attributed to."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import msgspec

from antibody.checkers.base import Checker, CheckerType, Context, Reach, Setting
from antibody.core.errors import FieldError, not_one_of
from antibody.core.outcome import Finding, Outcome, Subject
from antibody.core.pattern import Pattern
from antibody.core.readable import unescaped
from antibody.core.text import counted
from antibody.core.trace import Message
from antibody.legal.corpus.store import CorpusStore, require_documents

if TYPE_CHECKING:
    from antibody.legal.courtlistener.lookup import Errand
    from antibody.legal.quotes.audit import Auditor, QuoteAudit

_WITHOUT_CORPUS = ("unchecked", "skip")

_JSON_STRING = re.compile(r'"((?:[^"\\]++|\\.)*+)"')
_FENCED_OR_INLINE_CODE = re.compile(
    r"^ {0,3}```.*?^ {0,3}```|`[^`\n]*\"[^`\n]*`", re.MULTILINE | re.DOTALL
)


def validate(pattern: Pattern) -> None:
    if (given := pattern.checker.get("without_corpus", "unchecked")) not in _WITHOUT_CORPUS:
        raise FieldError("checker.without_corpus", not_one_of(given, _WITHOUT_CORPUS))


def build(pattern: Pattern, context: Context) -> Checker:
    from antibody.legal.courtlistener.lookup import is_switched_on

    if is_switched_on():
        return QuoteChecker(context.shared(_auditor), Reach.NETWORK)
    corpus = CorpusStore(context.workspace.sources)
    if pattern.checker.get("without_corpus") == "skip" and not corpus.versions:
        return _Skipping()
    require_documents(corpus)
    return QuoteChecker(context.shared(_auditor), Reach.WORKSPACE)


class _Skipping:
    reach = Reach.WORKSPACE

    def check(self, subject: Subject, deadline: float | None = None) -> Outcome:
        return Outcome(details={"notes": ["Quotations were not checked: there is no corpus yet."]})


@dataclass(frozen=True)
class QuoteChecker:
    auditor: "Auditor"
    reach: Reach

    def check(self, subject: Subject, deadline: float | None = None) -> Outcome:
        from antibody.legal.courtlistener.lookup import Errand

        errand = Errand.until(deadline)
        audits = [
            (line, audit)
            for line, message in subject.messages()
            if message.role == "assistant"
            for audit in self._audits(message, errand)
        ]
        findings = tuple(
            Finding(
                line,
                audit.start,
                audit.end,
                subject.trace.messages[line - 1].content[audit.start : audit.end],
                audit.reason,
                audit.action,
                audit.fix,
                msgspec.to_builtins(audit.result),
                about=_about(audit),
            )
            for line, audit in audits
            if audit.action
        )
        return Outcome(findings, errand.unchecked, _details(audits) if audits else None)

    def _audits(self, message: Message, errand: "Errand") -> Iterator["QuoteAudit"]:
        if not message.is_tool_call:
            yield from self.auditor.audit(_without_code(message.content), errand)
            return
        # A memo can be a tool's argument. Each string is read alone, so JSON's marks quote nothing.
        for string in _JSON_STRING.finditer(message.content):
            text, shift = unescaped(string[1]), string.start(1)
            for audit in self.auditor.audit(_without_code(text.text), errand):
                start, end = text.stored_span(audit.start, audit.end)
                cited = audit.cited_at
                cited = None if cited is None else shift + text.stored_span(cited, cited + 1)[0]
                yield audit._replace(start=shift + start, end=shift + end, cited_at=cited)


def _about(audit: "QuoteAudit") -> str:
    """True words can be held for several reasons, and a person who clears one has not seen all."""
    fault = audit.reason if audit.status == "verified" else audit.status
    return f"{fault} {audit.words} {audit.cited_as}".replace("- ", "").replace("-", "")


def _without_code(content: str) -> str:
    return _FENCED_OR_INLINE_CODE.sub(lambda code: " " * len(code[0]), content)


def _details(audits: list[tuple[int, "QuoteAudit"]]) -> dict[str, Any]:
    counts = {
        "Not checked, for want of a named source": sum(
            each.status == "unattributed" for _, each in audits
        ),
        "Not checked, being from the record": sum(each.status == "record" for _, each in audits),
        "Verified only as another decision quotes them": sum(
            each.second_hand for _, each in audits
        ),
    }
    return {
        "quotations": [
            {
                "line": line,
                "start": audit.start,
                "end": audit.end,
                "text": audit.words,
                "status": audit.status,
                "source": audit.result and audit.result.source,
                "cited_at": audit.cited_at,
                "on_cited_page": audit.pin,
                "second_hand": audit.second_hand,
            }
            for line, audit in audits
        ],
        "notes": [f"{what}: {counted(n, 'quotation')}." for what, n in counts.items() if n],
    }


def _auditor(context: Context) -> "Auditor":
    from antibody.legal.citation_checker import shared_authorities
    from antibody.legal.courtlistener.lookup import shared_lookups
    from antibody.legal.quotes.audit import Auditor

    corpus = CorpusStore(context.workspace.sources)
    lookups = context.shared(shared_lookups)
    # A handbook needs no extra.
    reads_cases = lookups or any(record.is_case for record in corpus.records())
    authorities = context.shared(shared_authorities) if reads_cases else None
    return Auditor(corpus, context.workspace.folders, authorities, lookups)


TYPE = CheckerType(
    summary="Quotations, against the documents in your corpus.",
    settings=(
        Setting("without_corpus", "What to do while there is no corpus.", choices=_WITHOUT_CORPUS),
    ),
    validate=validate,
    build=build,
    describe=lambda pattern: "A quotation is not in the document that it is attributed to.",
    reach=Reach.NETWORK,
    extras=("legal",),  # To tell which case a quotation is from.
)
