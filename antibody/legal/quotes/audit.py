"""Every quotation in a reply, checked against the document that the reply gives as its source."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from antibody.core.locate import TokenRow
from antibody.core.pattern import Action
from antibody.core.text import one_line
from antibody.legal.citations.cases import CitedCase, Pin, find_cases
from antibody.legal.citations.lists import Authorities, cites_of
from antibody.legal.corpus.passages import PassageIndex
from antibody.legal.corpus.store import CorpusStore
from antibody.legal.filings.furniture import Prose, unwrapped
from antibody.legal.quotes.alignment import Difference
from antibody.legal.quotes.attribution import Attribution, SourceMention
from antibody.legal.quotes.library import Library
from antibody.legal.quotes.match import is_negation, word_count
from antibody.legal.quotes.naming import Names
from antibody.legal.quotes.opinions import Decided
from antibody.legal.quotes.placing import Credit, Placing, pins_in, place, place_second_hand
from antibody.legal.quotes.quotations import find_announced, find_indented, find_quotations
from antibody.legal.quotes.quoted import QuotedPassage, attributed, credit_for, is_cited_next
from antibody.legal.quotes.receipts import CLOSE, Nearest, QuoteResult
from antibody.legal.quotes.second_hand import QuotingDecisions
from antibody.workspace.folders import Folders

if TYPE_CHECKING:
    from antibody.legal.courtlistener.lookup import Errand, Lookups


FEWEST_WORDS = 3  # Fewer are a term, and not something that was said.
_PHRASE_WORDS = 5  # So few may be in quotation marks for emphasis or irony.
_MOST_DOCUMENTS = 5
_UNMISTAKABLE = 0.7  # The share of words in common that chance does not give.

_MARKS_OMITTED = re.compile(
    r"[\"”’']*+[^\"“”\n]{0,250}\((?:cleaned up|[a-z, ]{0,40}quot\w+ (?:[a-z,]+ ){0,5}omitted)"
)
_INNER_MARK = re.compile(r"[\"“”]|(?<!\w)['‘’]|['‘’](?!\w)")
_BRACKETED = re.compile(r"(?<!\w)\w*+(?:\[[^\[\]]*+\]\w*+)++")


class QuoteAudit(NamedTuple):
    start: int
    end: int
    status: Literal["verified", "rejected", "not_in_corpus", "unattributed", "record"]
    action: Action | None = None
    reason: str = ""
    fix: str | None = None
    result: QuoteResult | None = None
    words: str = ""  # On one line, without page furniture.
    cited_at: int | None = None  # Where the text names its source.
    cited_as: str = ""
    pin: bool | None = None  # Whether it is on the cited page, if that can be told.
    second_hand: bool = False  # Found only as another decision quotes it.


class Auditor:
    def __init__(
        self,
        corpus: CorpusStore,
        folders: Folders,
        authorities: Authorities | None,
        lookups: "Lookups | None" = None,
    ) -> None:
        self._library = Library(corpus)
        self._names = Names(corpus.records())
        self._index = PassageIndex(folders)
        self._authorities, self._lookups = authorities, lookups
        self._quoting = authorities and QuotingDecisions(self._library, folders, authorities)
        self._decided = lru_cache(64)(lambda identifier: Decided(self._library.open(identifier)[0]))

    def close(self) -> None:
        self._index.close()
        if self._quoting:
            self._quoting.close()

    def audit(self, text: str, errand: "Errand | None" = None) -> Iterator[QuoteAudit]:
        """With an errand, the opinions that the corpus lacks are fetched."""
        prose = Prose(text)
        marked, indented = find_quotations(prose.text), find_indented(prose.text)
        announced = find_announced(prose.text)
        if not (marked or indented or announced):
            return
        cases = {
            prose.position(each.start): each for each in _ids_pinned(self._cases(text, errand))
        }
        named = [
            _mention_of(case, start, prose.position(case.end - 1) + 1)
            for start, case in cases.items()
        ]
        mentions = self._names.mentions(unwrapped(prose.text), named)
        indented += [each for each in announced if is_cited_next(prose.text, each, mentions)]
        quoted = [
            each
            for each in attributed(prose.text, marked, indented, mentions)
            if not self._is_term(each.words)
        ]
        if self._lookups and errand:  # In one request, and not one for each quotation.
            sources = [cases.get(each.source.mention.start) for each in quoted if each.source]
            entries = [each.authority for each in sources if each and each.authority]
            self._lookups.answers(
                (cite for each in entries if not each.document for cite in cites_of(each)[:1]),
                errand,
            )
        for each in quoted:
            mention = each.source.mention if each.source else None
            audit = self._judge(
                prose.text, each, mentions, cases.get(mention.start if mention else -1), errand
            )
            start, end = prose.span(audit.start, audit.end)
            if mention and audit.status != "unattributed":
                cited_as = " ".join(prose.text[mention.start : mention.end].split())
                audit = audit._replace(
                    cited_at=prose.span(mention.start, mention.end)[0], cited_as=cited_as
                )
            yield audit._replace(start=start, end=end, words=" ".join(each.words.split()))

    def _is_term(self, words: str) -> bool:
        """Or a document's title."""
        return word_count(TokenRow(words)) < FEWEST_WORDS or bool(self._library.named(words))

    def _judge(
        self,
        prose: str,
        quoted: QuotedPassage,
        mentions: list[SourceMention],
        case: CitedCase | None,
        errand: "Errand | None",
    ) -> QuoteAudit:
        start, end, quote, source, is_indented = quoted
        words = word_count(TokenRow(quote))
        if source and source.mention.is_record:
            return QuoteAudit(start, end, "record")
        said = source and source.said and (case or words > FEWEST_WORDS)
        is_phrase = words <= _PHRASE_WORDS and not said
        if source is None or (is_phrase and not source.firm):
            return self._unattributed(start, end, quote, mentions if words > _PHRASE_WORDS else [])
        entry = case.authority if case and case.status in ("found", "doubtful") else None
        credit = credit_for(prose, quoted, source)
        pins = (case.pins or pins_in(credit, case)) if case and not source.implied else ()
        if case and entry and not source.mention.documents:
            if found := self._quoting and self._quoting.find(quote, entry):
                placing = place_second_hand(found, case, pins, credit)
                audit = _verified(prose, start, end, found[0].result)
                return _placed(audit, placing)._replace(second_hand=True)
            if document := self._lookups and errand and self._lookups.opinion(entry, errand):
                lent = source.mention._replace(documents=(self._library.lend(document),))
                source = source._replace(mention=lent)
        audit = self._audit(prose, start, end, quote, source)
        if case and audit.status == "verified" and audit.result:
            return self._with_place(audit, audit.result, pins, credit, source)
        if is_indented and audit.action == "block" and audit.result and not _is_close(audit.result):
            return audit._replace(action="hold")  # It may be the writer's own, set in for emphasis.
        return audit

    def _with_place(
        self,
        audit: QuoteAudit,
        result: QuoteResult,
        pins: Sequence[Pin],
        credit: Credit,
        source: Attribution,
    ) -> QuoteAudit:
        everywhere = self._library.occurrences(result.quote, result.source) or [result]
        found = [each.receipt for each in everywhere if each.receipt]
        pins = pins if result.source in source.mention.documents else ()
        return _placed(audit, place(found, self._decided(result.source), pins, credit))

    def _audit(
        self, prose: str, start: int, end: int, quote: str, source: Attribution
    ) -> QuoteAudit:
        mention = source.mention
        result = self._check(quote, self._likeliest(quote, mention))
        if result and result.nearest and _MARKS_OMITTED.match(prose, end):
            result = self._with_inner_marks(quote, result)
        if not (result and result.receipt):
            elsewhere = [key for each in source.others for key in each.documents]
            other = self._check(quote, list(dict.fromkeys(elsewhere))[:_MOST_DOCUMENTS])
            if other and other.receipt and not source.firm:
                result = other
            elif result and other and other.receipt:
                reason = (
                    f"These words are from {other.receipt.label}, but seem credited to another."
                )
                return QuoteAudit(start, end, "rejected", "hold", reason, None, other)
        if result and result.receipt:
            return _verified(prose, start, end, result)
        if result is None or (mention.vague and not _is_close(result)):
            named = one_line(prose[mention.start : mention.end], 80)
            reason = f"Attributed to “{named}”, which is not in the corpus, so it was not checked."
            return QuoteAudit(
                start, end, "not_in_corpus", "hold", reason, "Check it, or add the source."
            )
        sure = source.firm and not mention.vague and _is_misquoted(quote, result)
        sure = sure and not self._is_bracketed(quote, result.source)
        action: Action = "block" if sure else "hold"
        return QuoteAudit(start, end, "rejected", action, result.message, _fix(result), result)

    def _unattributed(
        self, start: int, end: int, quote: str, mentions: list[SourceMention]
    ) -> QuoteAudit:
        """Words that all but match a document which the reply names are meant as a quote of it."""
        nearby = sorted(mentions, key=lambda each: abs(each.start - start))
        named = dict.fromkeys(key for each in nearby for key in each.documents)
        result = self._check(quote, list(named)[:_MOST_DOCUMENTS])
        if result and result.receipt:
            reason = result.warnings[0] if result.warnings else ""
            return QuoteAudit(
                start, end, "verified", "hold" if reason else None, reason, None, result
            )
        if result and result.nearest and result.nearest.likeness >= _UNMISTAKABLE:
            return QuoteAudit(start, end, "rejected", "hold", result.message, _fix(result), result)
        return QuoteAudit(start, end, "unattributed")

    def _check(self, quote: str, identifiers: Sequence[str]) -> QuoteResult | None:
        return self._library.check(quote, identifiers) if identifiers else None

    def _with_inner_marks(self, quote: str, result: QuoteResult) -> QuoteResult:
        """The result for the document's own words, if only its quotation marks were left out."""
        written = _written(result)
        same = _INNER_MARK.sub("", written).split() == _INNER_MARK.sub("", quote).split()
        return self._library.check(written, [result.source]) if same else result

    def _is_bracketed(self, quote: str, identifier: str) -> bool:
        """Whether all is right but for changes that brackets own up to, and none negates."""
        edited = " ".join(_BRACKETED.findall(quote))
        if not edited or any(map(is_negation, re.findall(r"[\w']+", edited))):
            return False
        rest = self._library.check(_BRACKETED.sub(" … ", quote), [identifier])
        return bool(rest.receipt) and not rest.warnings

    def _likeliest(self, quote: str, mention: SourceMention) -> Sequence[str]:
        """Where a name fits many documents, as "the handbook" does, those that share most words."""
        corpus = self._library.corpus
        vague = [each.id for each in corpus.records() if not each.is_case] if mention.vague else []
        possible = vague or mention.documents
        if len(possible) <= _MOST_DOCUMENTS:
            return possible
        self._index.update(corpus)
        passages = filter(None, map(self._index.passage, self._index.best_by_words(quote, 200)))
        ranked = dict.fromkeys(each.document for each in passages if each.document in possible)
        return list(ranked)[:_MOST_DOCUMENTS] or possible[:1]

    def _cases(self, text: str, errand: "Errand | None") -> list[CitedCase]:
        if self._authorities is None:
            return []
        if self._lookups and errand:
            cases = self._lookups.cases(text, self._authorities, errand)
        else:
            cases = find_cases(text, self._authorities)
        return [each for each in cases if each.status != "own_matter"]


def _ids_pinned(cases: list[CitedCase]) -> list[CitedCase]:
    """A bare "id." cites the same page again."""
    pinned = cases[:1]
    for case in cases[1:]:
        is_bare = case.form == "id" and not case.pins and case.group == pinned[-1].group
        pinned.append(replace(case, pins=pinned[-1].pins) if is_bare else case)
    return pinned


def _mention_of(case: CitedCase, start: int, end: int) -> SourceMention:
    document = case.authority.document if case.authority else None
    formal = case.form in ("full", "short_cite", "id")
    return SourceMention(start, end, (document,) if document else (), formal)


def _verified(prose: str, start: int, end: int, result: QuoteResult) -> QuoteAudit:
    if result.warnings and not _keeps_negation(prose, start, end, result):
        return QuoteAudit(start, end, "verified", "hold", result.warnings[0], None, result)
    return QuoteAudit(start, end, "verified", result=result)


def _placed(audit: QuoteAudit, placing: Placing) -> QuoteAudit:
    if placing.fault and not audit.action:
        audit = audit._replace(action="hold", reason=placing.fault, fix=placing.fix)
    return audit._replace(pin=placing.pin)


def _is_close(result: QuoteResult) -> bool:
    return bool(result.nearest and result.nearest.likeness >= CLOSE)


def _is_misquoted(quote: str, result: QuoteResult) -> bool:
    """False where the writer may have done nothing wrong, which is for a person to say."""
    if not (result.nearest and _is_close(result)):
        return word_count(TokenRow(quote)) > _PHRASE_WORDS
    nearest = result.nearest
    editorial = [_is_editorial(each, nearest) for each in nearest.differences]
    return not editorial or not all(editorial)


def _is_editorial(difference: Difference, nearest: Nearest) -> bool:
    """A change of case or punctuation, or a footnote's mark left out."""
    quoted, written = difference.quoted.lower(), difference.written.lower()
    if not quoted and (mark := re.fullmatch(r"(\[|\^ ?)?\d{1,2}\]?", written)):
        before = nearest.text[: difference.start - nearest.start]
        return bool(mark[1] or re.search(r"[a-z][.,;:”)]+\Z", before))
    if re.fullmatch(r"(?:[a-z]+|(?:1[789]|20)\d\d\.)\d{1,2}", written):  # The mark is set close.
        written = written.rstrip("0123456789")
    return re.findall(r"\w+", quoted) == re.findall(r"\w+", written)


def _keeps_negation(prose: str, start: int, end: int, result: QuoteResult) -> bool:
    """As in: the Act does not "require a hearing". The "not" is there, outside the marks."""
    if any("ellipsis" in warning for warning in result.warnings):
        return False
    around = [*prose[max(0, start - 60) : start].split()[-4:], *prose[end : end + 40].split()[:2]]
    return any(is_negation(word.strip('"“”,.').replace("’", "'")) for word in around)


def _fix(result: QuoteResult) -> str:
    if not (result.nearest and _is_close(result)):
        return "Remove the quotation, or name the document that it is from."
    return f"The document reads: “{one_line(_written(result), 600)}”"


def _written(result: QuoteResult) -> str:
    pieces = result.nearest.marked if result.nearest else []
    return "".join(piece.text for piece in pieces if piece.mark != "quoted")
