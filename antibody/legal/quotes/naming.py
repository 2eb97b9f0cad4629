"""Where a text names a source, and which documents of the corpus it means."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from antibody.checkers.needles import finder_of_longest
from antibody.legal.corpus.store import DocumentRecord
from antibody.legal.quotes.attribution import SourceMention
from antibody.legal.quotes.speakers import RECORD_CITATION

_PARTY = r"[A-Z][\w'’&-]{0,40}+\.?"
# The groups are the words that stand next to the "v.", or after "In re".
CASE_NAME = re.compile(
    rf"\b(?:{_PARTY},? ){{0,4}}?(?P<nub>({_PARTY})[*_]? (?:v|vs)\.? [*_]?({_PARTY})"
    rf"|(?:In re|Ex parte|Matter of) ({_PARTY}))(?:(?<!\.) {_PARTY}){{0,4}}"
)
REPORTED = re.compile(
    r"\b\d{1,4} (?:[A-Z][A-Za-z']{0,12}\. ?|[A-Z]{2,4} ){1,4}(?:\d(?:d|th) )?§?\s?\d{1,9}\b"
)
# A kind of document, with up to four words that say which: "our Refund Policy".
NAMED_DOCUMENT = re.compile(
    r"""\b(?i:the|our|your|its|their)\ [*_]{0,2}
        (?P<which>(?:(?!(?i:the|our|your|of|in|to|and|that|this|a)\ )[\w'’&-]{1,30}+\ ){0,4}?)
        (?P<kind>(?i:handbook|policy|policies|manual|guide|guidelines|agreement|contract|terms
          |faq|article|documentation|docs|help\ cent(?:er|re)|statute|regulation)|Act|Code)\b""",
    re.VERBOSE,
)
# A statute, a rule or a paper in the record, where a citation would stand.
OTHER_CITATION = re.compile(
    r"(?:\b\d{1,4} )?(?:\b[A-Z][A-Za-z]{0,12}+\.?+ ?+){0,6}+§§? ?\d[\w.()–-]*"
    r"|\b\d{1,4} (?:Stat\.|Fed\. Reg\.|CFR|C\. ?F\. ?R\.) \d+"
    r"|\b(?:Rule|Fed\. R\w*\.|U\. ?S\. Const\.|Art\.)"
    r"(?: [A-Za-z.]{1,12}){0,6},? (?:\d+\w?|[IVX]+)\b"
)


_WORD = re.compile(r"[^\W_]+")
_LAWS = ("statute", "regulation", "act", "code")
_FILLER = frozenset({"own", "official", "current", "company", "s"})


class Names:
    def __init__(self, records: Sequence[DocumentRecord]) -> None:
        self._documents: dict[str, list[str]] = defaultdict(list)
        for record in records:
            file_name = record.id.rpartition("/")[2]
            # A plain word such as "Returns" is more often meant as a word.
            names = {record.name, record.id, file_name, record.url or ""}
            for name in names:
                if len(name) > 4 and not name.isalpha() and not name.isdigit():
                    self._documents[_lowered(name)].append(record.id)
        self._names = list(self._documents)
        self._find_names = finder_of_longest(self._names)
        self._words = {
            record.id: _stems(f"{record.name} {record.id}")
            for record in records
            if not record.is_case
        }

    def mentions(self, prose: str, cases: Iterable[SourceMention]) -> list[SourceMention]:
        """In order. Where two readings overlap, the surer one stands."""
        taken = bytearray(len(prose))
        kept = []
        for mention in (
            *cases,
            *self._by_name(prose),
            *_record(prose),
            *self._by_kind(prose),
            *_unknown(prose),
        ):
            if not any(taken[mention.start : mention.end]):
                taken[mention.start : mention.end] = b"\1" * (mention.end - mention.start)
                kept.append(mention)
        return sorted(kept)

    def _by_name(self, prose: str) -> Iterator[SourceMention]:
        for index, start, end in self._find_names(_lowered(prose)):
            if not prose[start - 1 : start].isalnum() and not prose[end : end + 1].isalnum():
                yield SourceMention(start, end, tuple(self._documents[self._names[index]]))

    def _by_kind(self, prose: str) -> Iterator[SourceMention]:
        """ "Our refunds policy" means a document whose name or path has "refund" in it."""
        for match in NAMED_DOCUMENT.finditer(prose):
            which = _stems(match["which"]) - _FILLER
            wanted = which or _stems(match["kind"])
            fitting = tuple(key for key, words in self._words.items() if wanted <= words)
            # Beside a corpus of opinions alone, "the contract" is the one in dispute.
            is_record = not self._words and match["kind"].lower() not in _LAWS
            vague = not (which or fitting)
            yield SourceMention(
                *match.span(), fitting, needs_speech=True, vague=vague, is_record=is_record
            )


def _record(prose: str) -> Iterator[SourceMention]:
    for match in RECORD_CITATION.finditer(prose):
        if not re.search(
            r"\b(?:Fed|Evid|Civ|Crim|F)\. ?\Z", prose[max(0, match.start() - 7) : match.start()]
        ):
            yield SourceMention(*match.span(), (), is_citation=True, is_record=True)


def _unknown(prose: str) -> Iterator[SourceMention]:
    for match in CASE_NAME.finditer(prose):
        yield SourceMention(*match.span(), ())
    for match in OTHER_CITATION.finditer(prose):
        yield SourceMention(*match.span(), (), is_citation=True)


def _stems(text: str) -> set[str]:
    return {re.sub("(?<=..)(?:ies|y|s)$", "", word) for word in _WORD.findall(text.lower())}


def _lowered(text: str) -> str:
    """Of the same length, so that offsets hold: İ alone would become two characters."""
    return text.replace("İ", "i").lower().replace("’", "'").replace("\n", " ")
