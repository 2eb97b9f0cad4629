"""A quotation must be in the document that it is attributed to."""

import re
from collections.abc import Iterator
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import msgspec

from antibody.checkers.base import Checker, Context, Reach
from antibody.core.outcome import Finding, Outcome, Subject
from antibody.core.pattern import Pattern
from antibody.core.text import counted

if TYPE_CHECKING:
    from antibody.evidence.corpus.audit import Audit, Auditor

FIELDS: tuple[str, ...] = ()

_FENCED_OR_INLINE_CODE = re.compile(
    r"^ {0,3}```.*?^ {0,3}```|`[^`\n]*\"[^`\n]*`", re.MULTILINE | re.DOTALL
)


def validate(pattern: Pattern) -> None:
    """There is nothing to set."""


def build(pattern: Pattern, context: Context) -> Checker:
    return QuoteChecker(context.shared(_auditor))


class QuoteChecker:
    reach = Reach.WORKSPACE

    def __init__(self, auditor: "Auditor") -> None:
        self._auditor = auditor

    def check(self, subject: Subject, deadline: float | None = None) -> Outcome:
        audits = list(self._audits(subject))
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
            )
            for line, audit in audits
            if audit.action
        )
        return Outcome(findings, details=_details(audits) if audits else None)

    def _audits(self, subject: Subject) -> Iterator[tuple[int, "Audit"]]:
        for line, message in subject.messages():
            if message.role == "assistant" and not message.is_tool_call:
                prose = _FENCED_OR_INLINE_CODE.sub(lambda code: " " * len(code[0]), message.content)
                for audit in self._auditor.audit(prose):
                    yield line, audit


def _details(audits: list[tuple[int, "Audit"]]) -> dict[str, Any]:
    unattributed = sum(audit.status == "unattributed" for _, audit in audits)
    note = f"Not checked, for want of a named source: {counted(unattributed, 'quotation')}."
    return {
        "quotations": [
            {
                "line": line,
                "start": audit.start,
                "end": audit.end,
                "status": audit.status,
                "source": audit.result and audit.result.source,
            }
            for line, audit in audits
        ],
        "notes": [note] if unattributed else [],
    }


def _auditor(context: Context) -> "Auditor":
    from antibody.checkers.citation import shared_authorities
    from antibody.evidence.corpus.audit import Auditor
    from antibody.evidence.corpus.store import Corpus

    corpus = Corpus(context.workspace.root / "sources")
    # Without the `legal` extra, a corpus of cases is an error and a handbook is not.
    has_cases = any(record.is_case for record in corpus.records())
    is_legal = has_cases or (not corpus.versions and find_spec("eyecite"))
    authorities = context.shared(shared_authorities) if is_legal else None
    return Auditor(corpus, context.workspace.folders, authorities)
