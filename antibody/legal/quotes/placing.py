"""True words can still be miscited: to the wrong page, or to the court when a dissent said them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from antibody.legal.citations.cases import CitedCase, Pin
from antibody.legal.citations.cites import Cite, parse_cites
from antibody.legal.citations.lists import cites_of
from antibody.legal.quotes.opinions import Decided, Stance, Writing
from antibody.legal.quotes.receipts import Receipt
from antibody.legal.quotes.second_hand import SecondHand

_STANCES: dict[Stance, str] = {
    "dissent": r"dissent|\bdis\. opn",
    "concurrence": r"concur(?!rent)|\bconc\. (?:& dis\. )?opn",
    "separate opinion": r"separate (?:opinion|statement)|wr\w+ separately|Justices? disagreed"
    r"|(?:opinion|statement) of \w+, (?:C\. ?)?J\.",
}
_JUDGE = re.compile(
    r"(?:Justice|Judge|JUSTICE|JUDGE) (?:[A-Z][\w.]* )?(?P<titled>[A-Z][\w'’]+?)(?:['’]s)?\b"
    r"|(?P<signed>[A-Z][\w'’]+), (?:C\. ?)?JJ?\."
)
_PAGE_IN_WORDS = re.compile(
    r"(?:\b(?i:at|on) (?:pages?|pp?\.)|, at) (?P<page>\d{1,4}+)(?P<more>[-–]\d++)?+"
    r"(?=[,.;:)]| that | of (?:[A-Z]|(?:the|its) (?:opinion|decision)))(?![.:]\d)"
)
_PARENTHETICALS = re.compile(r"[*_]*(?:\s*\((?:[^()]|\([^()]*\))*\))*")
_THE_COURT_SPEAKS = re.compile(
    r"\b(?:Court|majority)(?:['’]s (?:holding|words|opinion)|(?: (?:has|had|then|also|\w+ly))*"
    r" (?:h[eo]lds?|rule[sd]|said|says|wr[io]t\w+|\w+ed|made clear|put it))\b"
)
_FOR_THE_COURT = re.compile(
    r"\b(?:for (?:the|a \w+) (?:Court|majority)|['’]s (?:majority|unanimous) opinion)\b"
)
# It tells of a separate opinion without giving it the words: "Over a dissent, the Court held".
_IN_PASSING = re.compile(
    r"(?i)\b(?:over|despite|notwithstanding|rejecting|whatever|unlike|contrary to|with only)"
    r" [^,]{0,50}?(?:dissent|concurr)[^,]{0,40}"
)
_SIGNS_AFTERWARDS = re.compile(
    r"\. (?:Th[eo]se|Th(?:at|is)|The words) (?:is|are|was|were|come)\b[^.]*"
)


class Placing(NamedTuple):
    pin: bool | None = None  # Whether the words are on the cited page, if that can be told.
    fault: str = ""
    fix: str | None = None


class Credit(NamedTuple):
    """What a draft says about whose words a quotation is."""

    sentence: str  # The quotation's own, without the quoted words.
    after_citation: str
    earlier: str  # The rest of the paragraph so far, on which "id." and "he" lean.

    @property
    def signature(self) -> str:
        """The "(Douglas, J., dissenting)" after a citation, but not that of a case it quotes."""
        parentheticals = _PARENTHETICALS.match(self.after_citation)
        return re.split(r"\((?:quot|cit)ing|[\"“]", parentheticals[0] if parentheticals else "")[0]


def place(
    found: Sequence[Receipt], decided: Decided, pins: Sequence[Pin], credit: Credit
) -> Placing:
    """The words may stand in several places. One that is as cited is enough."""
    pins = _pins_to(parse_cites(decided.citation or ""), pins)
    placings = []
    for words in found:
        pages = decided.pages(words.start, words.end)
        on_page = _is_on(pages, pins) if pages and pins else None
        if fault := _miscredit(decided.writing_at(words.start), credit):
            placings.append(Placing(on_page, *fault))
        elif on_page is False and pages:
            placings.append(_wrong_page(pages, pins, "in the reporter"))
        else:
            placings.append(Placing(on_page))
    return min(placings, key=lambda each: (bool(each.fault), not each.pin))


def place_second_hand(
    found: Sequence[SecondHand], case: CitedCase, pins: Sequence[Pin], credit: Credit
) -> Placing:
    """Against the page and the writer that the quoting decision gives."""
    official = cites_of(case.authority)[:1] if case.authority else []
    placings = []
    for each in found:
        signature = Credit("", each.following, "").signature
        authors = _authors(signature)
        writing = (
            Writing(min(authors, default=""), stances) if (stances := _stances(signature)) else None
        )
        ours, theirs = _pins_to(official, pins), _pins_to(official, each.cited.pins)
        pages = [range(pin.first, pin.last + 1) for pin in theirs]
        # A decision may cite one page for several quotations, so a page either side is let pass.
        near = any(_is_on(range(own.start - 1, own.stop + 1), ours) for own in pages)
        if writing and (fault := _miscredit(writing, credit)):
            placings.append(Placing(None, *fault))
        elif ours and pages and not near:
            placings.append(_wrong_page(pages[0], ours, "by the decision that quotes them"))
        else:
            placings.append(Placing(any(_is_on(own, ours) for own in pages) or None))
    return min(placings, key=lambda each: (bool(each.fault), not each.pin))


def _pins_to(cites: Sequence[Cite], pins: Sequence[Pin]) -> list[Pin]:
    """Those that are pages of these volumes, or name none."""
    return [pin for pin in pins if not pin.cite or any(pin.cite[:2] == at[:2] for at in cites)]


def _is_on(pages: range, pins: Sequence[Pin]) -> bool:
    return any(pin.first < pages.stop and pages.start <= pin.last for pin in pins)


def _wrong_page(pages: range, pins: Sequence[Pin], according_to: str) -> Placing:
    right = f"{pages[0]}" if len(pages) == 1 else f"{pages[0]}-{pages[-1]}"
    cited = ", ".join(str(pin.first) for pin in pins)
    reason = f"The words are right, but are put at page {right} {according_to}, not at {cited}."
    return Placing(False, reason, f"Cite page {right}.")


def _miscredit(writing: Writing | None, credit: Credit) -> tuple[str, str] | None:
    signed = _stances(credit.signature)
    if writing is None:
        if signed and "plurality" not in credit.signature:
            reason = (
                "These words are from the opinion of the court, but are cited to a separate one."
            )
            return reason, "Remove the parenthetical that names another opinion."
        return None
    sentence = _IN_PASSING.sub("", credit.sentence)
    is_the_court = not signed and _gives_to_the_court(sentence)
    said = credit.signature if signed else sentence
    if not (signed or _stances(said) or _authors(said) or is_the_court):
        afterwards = _SIGNS_AFTERWARDS.match(credit.after_citation)
        said = _IN_PASSING.sub("", f"{credit.earlier}, {afterwards[0] if afterwards else ''}")
    stances, authors = _stances(said), _authors(said)
    right_author = not (authors and writing.author) or writing.author in authors
    right_stance = (
        not stances.isdisjoint(writing.stances)
        or "separate opinion" in stances | writing.stances
        or not stances
    )
    if (
        (stances or writing.author in authors)
        and right_author
        and right_stance
        and not is_the_court
    ):
        return None
    what = " and ".join(sorted(writing.stances))
    whose = f"the {what} of {writing.author}, J." if writing.author else f"a {what}"
    credited = "as cited" if stances and not is_the_court else "from the opinion of the court"
    return (
        f"These words are from {whose}, not {credited}.",
        f"Say that they are from {whose.rstrip('.')}.",
    )


def _gives_to_the_court(sentence: str) -> bool:
    if _FOR_THE_COURT.search(sentence) and not _stances(sentence):
        return True
    court = _THE_COURT_SPEAKS.search(sentence)
    if not court or _authors(sentence):
        return False
    _, turns, then = sentence[court.end() :].partition(", but ")
    return not (turns and _stances(then))


def pins_in(credit: Credit, case: CitedCase) -> tuple[Pin, ...]:
    """Pages that are given in words, apart from the citation: "At page 475 of Miranda"."""
    cites = cites_of(case.authority) if case.authority else []
    first = cites[0].page if cites else None
    trailing = _PAGE_IN_WORDS.match(credit.after_citation.removeprefix(", "))
    return tuple(
        Pin(None, page, page + bool(each["more"]))
        for each in ([trailing] if trailing else _PAGE_IN_WORDS.finditer(credit.sentence))
        if first and first <= (page := int(each["page"]))
    )


def _stances(text: str) -> frozenset[Stance]:
    return frozenset(
        stance for stance, said in _STANCES.items() if re.search(said, text, re.IGNORECASE)
    )


def _authors(text: str) -> set[str]:
    return {(each["titled"] or each["signed"]).title() for each in _JUDGE.finditer(text)}
