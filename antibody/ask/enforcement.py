"""Checking a draft. Nothing that the model wrote reaches an enforced answer except through here."""

from collections.abc import Sequence
from dataclasses import dataclass

from antibody.ask.answers import Claim
from antibody.ask.drafting import MIN_QUOTE_WORDS, Draft, DraftClaim
from antibody.ask.screening import CaseFinder, Support, intrusions, words_of
from antibody.core.text import one_line
from antibody.evidence.corpus.search import Found
from antibody.evidence.corpus.shelf import Shelf
from antibody.evidence.quotes.match import find_quote, parts_of, word_count
from antibody.evidence.quotes.printed import read_quote
from antibody.evidence.quotes.receipts import Receipt, without_enclosure


@dataclass(frozen=True)
class Checked:
    draft: Draft
    claims: list[Claim]
    summary_problem: str | None
    limits_problem: str | None

    @property
    def survivors(self) -> list[Claim]:
        return [claim for claim in self.claims if claim.verified]

    @property
    def failures(self) -> list[Claim]:
        return [claim for claim in self.claims if not claim.verified]

    def violations(self) -> list[str]:
        """For the model, which is told what failed and not shown its first reply."""
        named = [f"{each.problem} The quote was: {one_line(each.quote)}" for each in self.failures]
        return named + ([self.summary_problem] if self.summary_problem and self.survivors else [])


@dataclass(frozen=True)
class Inspector:
    shelf: Shelf
    shown: Sequence[Found]
    find_cases: CaseFinder | None = None

    def check(self, draft: Draft) -> Checked:
        claims = [self._check_claim(each) for each in dict.fromkeys(draft.claims)]
        supports = [self._support(each.quote, each.receipt) for each in claims if each.verified]
        return Checked(
            draft,
            claims,
            self._intrusion("The summary", draft.summary, supports),
            self._intrusion("The note on what is left open", draft.cannot_answer, supports),
        )

    def _check_claim(self, drafted: DraftClaim) -> Claim:
        # A model ends a clause with a full stop, as any writer would.
        bare = without_enclosure(drafted.quote).strip()
        receipt, problem = self._check_quote(bare, drafted.document)
        if not receipt and bare.endswith((".", ",")) and not bare.endswith(("..", ". .")):
            shorter, _ = self._check_quote(bare[:-1], drafted.document)
            if shorter:
                receipt, problem, bare = shorter, None, bare[:-1]
        if receipt:
            problem = self._intrusion("The claim", drafted.text, [self._support(bare, receipt)])
        return Claim(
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
        result = self.shelf.check(quote, [passages[0].id])
        if not result.receipt:
            return None, result.message
        if not any(find_quote(quote, read_quote(each.text)) for each in passages):
            return None, "The quote is not in the passages that were given."
        if result.warnings:
            return None, result.warnings[0]
        return result.receipt, None

    def _support(self, quote: str, receipt: Receipt | None) -> Support:
        assert receipt is not None  # A verified claim has one.
        return Support(quote, self.shelf.open(receipt.id)[0])

    def _intrusion(self, what: str, prose: str, supports: Sequence[Support]) -> str | None:
        found = intrusions(prose, supports, self.find_cases)
        return f"{what} brings in {', '.join(found)}, which the quotes lack." if found else None


def leans_on(summary: str, dropped: Sequence[Claim], kept: Sequence[Claim], question: str) -> bool:
    """Whether a summary still uses what only a dropped claim said: a number, or two long words."""
    safe = words_of(" ".join([question, *(f"{each.text} {each.quote}" for each in kept)]))
    for claim in dropped:
        echoes = (words_of(f"{claim.text} {claim.quote}") - safe) & words_of(summary)
        if any(map(str.isdigit, echoes)) or sum(len(word) > 3 for word in echoes) >= 2:
            return True
    return False
