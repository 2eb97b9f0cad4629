"""A model's own sentences may bring in no case, quotation, name, date or link of their own."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from antibody.core.text import one_line
from antibody.evidence.corpus.documents import Document
from antibody.evidence.quotes.match import find_quote
from antibody.evidence.quotes.mentions import CASE_NAME, REPORTED
from antibody.evidence.quotes.printed import read_quote
from antibody.evidence.quotes.quotations import find_quotations

# The cases in a text: each as written, with the id of the corpus document that it rightly cites.
CaseFinder = Callable[[str], list[tuple[str, str | None]]]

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
    for start, end in find_quotations(prose):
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
