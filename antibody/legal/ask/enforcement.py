"""Checking a draft. Nothing that the model wrote reaches an enforced answer except through here.

Its own sentences may bring in no case, quotation, name, date or link of their own.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from antibody.core.text import one_line
from antibody.legal.ask.drafting import MIN_QUOTE_WORDS, DraftAnswer, DraftClaim, QuotedClaim
from antibody.legal.corpus.search import FoundPassage
from antibody.legal.corpus.store import Document
from antibody.legal.quotes.library import Library
from antibody.legal.quotes.match import find_quote, parts_of, read_quote, word_count
from antibody.legal.quotes.naming import CASE_NAME, REPORTED
from antibody.legal.quotes.quotations import find_quotations
from antibody.legal.quotes.receipts import Receipt, without_closing_mark, without_enclosure

# The cases in a text: each as written, with the id of the corpus document that it rightly cites.
CaseFinder = Callable[[str], list[tuple[str, str | None]]]

# Other ways in which a model sets words off as a source's own.
_SET_OFF = re.compile(
    r"[‹「『《‚]([^›」』》‘’]{15,})[›」』》‘’]|`+([^`']{15,})[`']"
    r"|(?<!\w)[*_]+([^*_]+(?: [^*_ ]+){5})[*_]+"
    r"|\b(?:wrote|writes|said|says|reads|stated|states|words|put it|quote)"
    r"\s*[:—]\s*+(?![\"“'‘])([^.]{15,})"
)
_LINK = re.compile(
    r"(?:[a-z]+://|www\.)\S*[\w/]|\b[\w-]+\.(?:com|org|gov|net|edu|io)\b[\w/-]*", re.I
)
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
_DATE = re.compile(rf"\b(?:1[6-9]|20)\d\d(?:-\d\d-\d\d)?\b|\b{_MONTH} \d\d?\b|\b\d\d? {_MONTH}")
_COURT = re.compile(r"\b(?:\w+(?:st|nd|rd|th)|Federal|D\.C\.) Cir(?:cuit|\.)|\bSupreme Court")
_WORD = re.compile(r"[^\W_]+")
_SENTENCE_START = re.compile(r"(?:\A|[.?!:][\"”’)]*\s)[\s\"“‘(]*\Z")
_SPEAKS = re.compile(
    r"['’]s\b|,? (?:supra|at \d)| \(|(?: also| later| then| \w+ly)? "
    r"(?:h[eo]lds?|says|said|found|teaches|taught"
    r"|(?:rul|overrul|decid|agre|stat|recogniz|conclud|not|declar|requir|reiterat)e[sd]"
    r"|(?:confirm|extend|support|explain|follow|(?:re)?affirm|reject|adopt|govern)(?:s|ed)"
    r"|establishe[sd]|controls|upheld|stands for|is (?:on point|in accord|controlling))\b"
)
_PLAIN_WORDS = frozenset(
    {"court", "i", "it", "this", "that", "he", "she", "they", "the", "a", "as", "both", "each"}
    | {"nothing", "none", "neither", "evidence", "precedent", "law"}
)


class Support(NamedTuple):
    quote: str
    document: Document


def intrusions(
    prose: str, supports: Sequence[Support], find_cases: CaseFinder | None = None
) -> list[str]:
    """What the prose has that neither the verified quotes nor their records have."""
    found = [*_unsupported(prose, supports)]
    for written, identifier in find_cases(prose) if find_cases else ():
        ours = any(identifier == each.document.id for each in supports)
        if not ours and not any(_has(each.quote, written) for each in supports):
            found.append(f"the case {written}")
    return [one_line(each, 100) for each in dict.fromkeys(found or _strangers(prose, supports))]


def words_of(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


def _unsupported(prose: str, supports: Sequence[Support]) -> Iterator[str]:
    quotes = [each.quote for each in supports]
    documents = [each.document for each in supports]
    known = [*quotes, *(fact for each in documents for fact in _facts(each))]
    for start, end in (
        *find_quotations(prose),
        *(each.span(each.lastindex or 0) for each in _SET_OFF.finditer(prose)),
    ):
        quoted = prose[start:end].rstrip(".,;")
        if not any(find_quote(quoted.lower(), read_quote(each.lower())) for each in known):
            yield f"the quotation “{quoted}”"
    for match in CASE_NAME.finditer(prose):
        # The words beside the "v.", since a capital further out may only open the sentence.
        parties = words_of(" ".join(filter(None, match.groups()[1:])))
        named = any(parties <= words_of(each.name) for each in documents)
        if not named and not any(_has(each, match["nub"]) for each in quotes):
            yield f"the case {match[0]}"
    for kind, pattern in (
        ("citation", REPORTED),
        ("link", _LINK),
        ("date", _DATE),
        ("court", _COURT),
    ):
        for match in pattern.finditer(prose):
            if not any(_has(each, match[0]) for each in known):
                yield f"the {kind} {match[0]}"


def _strangers(prose: str, supports: Sequence[Support]) -> Iterator[str]:
    """Names that the cited documents never use, such as a case that is called by one party."""
    known: set[str] | None = None
    for match in _WORD.finditer(prose):
        if not match[0][0].isupper() or match[0].lower() in _PLAIN_WORDS:
            continue
        opens = _SENTENCE_START.search(prose[: match.start()])
        if opens and not _SPEAKS.match(prose, match.end()):
            continue
        if known is None:
            texts = [text for each in supports for text in (each.document.text, each.quote)]
            facts = [fact for each in supports for fact in _facts(each.document)]
            known = words_of(" ".join({*texts, *facts}))
        if match[0].lower() not in known:
            yield f"the name {match[0]}"


def _facts(document: Document) -> list[str]:
    given = (document.name, document.year, document.date, document.court, document.url)
    spelled = ["U.S. Supreme Court"] if document.court == "scotus" else []
    return [*(str(each) for each in given if each), *document.citations, *spelled]


def _has(text: str, part: str) -> bool:
    return (
        f" {' '.join(_WORD.findall(part.lower()))} " in f" {' '.join(_WORD.findall(text.lower()))} "
    )


@dataclass(frozen=True)
class CheckedDraft:
    draft: DraftAnswer
    claims: list[QuotedClaim]
    summary_problem: str | None
    limits_problem: str | None

    @property
    def survivors(self) -> list[QuotedClaim]:
        return [claim for claim in self.claims if claim.verified]

    @property
    def failures(self) -> list[QuotedClaim]:
        return [claim for claim in self.claims if not claim.verified]

    def violations(self) -> list[str]:
        """For the model, which is told what failed and not shown its first reply."""
        named = [f"{each.problem} The quote was: {one_line(each.quote)}" for each in self.failures]
        return named + ([self.summary_problem] if self.summary_problem and self.survivors else [])


@dataclass(frozen=True)
class Inspector:
    library: Library
    shown: Sequence[FoundPassage]
    find_cases: CaseFinder | None = None

    def check(self, draft: DraftAnswer) -> CheckedDraft:
        claims = [self._check_claim(each) for each in dict.fromkeys(draft.claims)]
        supports = [self._support(each.quote, each.receipt) for each in claims if each.verified]
        return CheckedDraft(
            draft,
            claims,
            self._intrusion("The summary", draft.summary, supports),
            self._intrusion("The note on what is left open", draft.cannot_answer, supports),
        )

    def _check_claim(self, drafted: DraftClaim) -> QuotedClaim:
        bare = without_enclosure(drafted.quote).strip()
        receipt, problem = self._check_quote(bare, drafted.document)
        if receipt and not receipt.text.endswith(bare[-1]):
            bare = without_closing_mark(bare)
        if receipt:
            problem = self._intrusion("The claim", drafted.text, [self._support(bare, receipt)])
        return QuotedClaim(
            text=drafted.text.strip(),
            grade=drafted.grade,
            quote=" ".join(bare.split()) if "-\n" not in bare else bare,
            verified=problem is None,
            problem=problem,
            receipt=receipt,
        )

    def _check_quote(self, quote: str, identifier: str) -> tuple[Receipt | None, str | None]:
        passages = [each for each in self.shown if each.id == identifier.strip()]
        if not passages:
            return None, f"No passage has the id {one_line(identifier, 60)!r}."
        if max(map(word_count, parts_of(quote)), default=0) < MIN_QUOTE_WORDS:
            return None, f"A quote needs {MIN_QUOTE_WORDS} words in a row to prove anything."
        result = self.library.check(quote, [passages[0].id])
        if not result.receipt:
            return None, result.message
        if not any(
            find_quote(without_closing_mark(quote), read_quote(each.text)) for each in passages
        ):
            return None, "The quote is not in the passages that were given."
        if result.warnings:
            return None, result.warnings[0]
        return result.receipt, None

    def _support(self, quote: str, receipt: Receipt | None) -> Support:
        assert receipt is not None  # A verified claim has one.
        return Support(quote, self.library.open(receipt.id)[0])

    def _intrusion(self, what: str, prose: str, supports: Sequence[Support]) -> str | None:
        found = intrusions(prose, supports, self.find_cases)
        return f"{what} brings in {', '.join(found)}, which the quotes lack." if found else None


def leans_on(
    summary: str, dropped: Sequence[QuotedClaim], kept: Sequence[QuotedClaim], question: str
) -> bool:
    """Whether a summary still uses what only a dropped claim said: a number, or two long words."""
    safe = words_of(" ".join([question, *(f"{each.text} {each.quote}" for each in kept)]))
    for claim in dropped:
        echoes = (words_of(f"{claim.text} {claim.quote}") - safe) & words_of(summary)
        if any(map(str.isdigit, echoes)) or sum(len(word) > 3 for word in echoes) >= 2:
            return True
    return False
