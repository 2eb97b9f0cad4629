"""Which stretches of a text are quotations, and to whom the text credits each."""

import re
from typing import NamedTuple

from antibody.legal.filings.furniture import has_citation, unwrapped
from antibody.legal.quotes.attribution import MARK, REACH, Attribution, SourceMention, attribute
from antibody.legal.quotes.placing import Credit
from antibody.legal.quotes.speakers import announces_a_court, is_someone_elses

Offsets = tuple[int, int]
_MARKDOWN = re.compile(
    r"^ {0,3}> ?|(?<![\w*])([*_]{1,3})(?=[^\s*\d])([^*_\n]+)\1(?!\w)", re.MULTILINE
)
_CLOSES_BLOCK = re.compile(r"[*_]*(?:\s*\([^()]*\))*[.)\]\s]*")
_SIGNAL = re.compile(r"[\s(\[—–*_-]*+(?P<signal>(?:See(?: also)?|Accord|Cf\.)[\s*_]*+)?\Z")
_CALLS_NOTE = re.compile(rf"(?<=[.?!])(?:{MARK})\Z")
_EDITORS_NOTE = re.compile(
    r"(?i)(?<=[.?!\"”])(?:\s+[(\[][a-z ,;]{0,60}"
    r"(?:added|omitted|supplied|in original)\.?[)\]]\.?)+\Z"
)
_OUR = re.compile(r"\b(?i:our|my|we)\b")
_LEANS = re.compile(r"\b(?:[Ii]d\.|[Ii]bid\.|(?i:he|she|his|her)\b)")


class QuotedPassage(NamedTuple):
    start: int
    end: int
    words: str
    source: Attribution | None
    is_indented: bool


def is_cited_next(prose: str, block: Offsets, mentions: list[SourceMention]) -> bool:
    return any(each.is_citation and each.start == block[1] + len("\n\n") for each in mentions)


def attributed(
    prose: str, marked: list[Offsets], indented: list[Offsets], mentions: list[SourceMention]
) -> list[QuotedPassage]:
    """An indented passage is a quotation if it has a source. If not, those inside it still are."""

    def read(blocks: list[Offsets]) -> list[QuotedPassage]:
        outside = [
            each for each in marked if not any(a < each[1] and each[0] < b for a, b in blocks)
        ]
        spans = sorted([*outside, *blocks])
        return [
            QuotedPassage(start, end, _as_quoted(prose[start:end]), source, (start, end) in blocks)
            for (start, end), source in zip(
                spans, attribute(unwrapped(prose), spans, mentions), strict=True
            )
        ]

    quoted = read([_before_its_citation(prose, each, mentions) for each in indented])
    sourced = [each[:2] for each in quoted if each.is_indented and _is_introduced(prose, each)]
    return quoted if len(sourced) == len(indented) else read(sourced)


def _before_its_citation(prose: str, block: Offsets, mentions: list[SourceMention]) -> Offsets:
    """A writer may set the citation in with the passage, or call a footnote that has it."""
    start, end = block
    if call := _CALLS_NOTE.search(prose, start, end):
        return start, call.start()
    if any(end <= each.start and not prose[end : each.start].strip() for each in mentions):
        return block
    for each in mentions:
        if (
            start < each.start < end
            and each.is_citation
            and _CLOSES_BLOCK.fullmatch(prose, each.end, end)
        ):
            gap = _SIGNAL.search(prose, max(start, each.start - 80), each.start)
            if not gap or (gap["signal"] and not announces_a_court(prose[:start].rstrip())):
                return block
            words = prose[start : gap.start()]
            return (start, start + len(words)) if words.endswith((".", "?", "!", "]")) else block
    return block


def _is_introduced(prose: str, block: QuotedPassage) -> bool:
    """By a lead-in that names its source, or by a citation that stands by itself straight after."""
    if block.source is None:
        return False
    mention = block.source.mention
    lead_in = prose[max(0, block.start - REACH) : block.start].rstrip()
    if mention.start >= block.end:
        return block.source.said or (lead_in.endswith(":") and not block.source.implied)
    if block.source.implied and not block.source.said:
        between = prose[mention.end : block.start].rstrip()
        # A paragraph with a citation of its own, or one that follows a heading, is the writer's.
        is_own = has_citation(block.words) or not lead_in.endswith((".", ":"))
        return not (
            is_own or "\n\n" in between or is_someone_elses(between) or _OUR.search(between)
        )
    return not lead_in.endswith((".", ")"))


def credit_for(prose: str, quoted: QuotedPassage, source: Attribution) -> Credit:
    opening, closing = source.sentence
    mention = source.mention
    sentence = prose[opening : quoted.start] + prose[quoted.end : max(quoted.end, closing)]
    if mention.start >= closing:  # The next sentence may say whose they are.
        sentence += prose[closing : mention.start]
    paragraph = prose[max(0, opening - REACH) : opening].rpartition("\n\n")[2]
    leans = source.implied or bool(
        _LEANS.search(f"{sentence} {prose[mention.start : mention.end]}")
    )
    parts = (sentence, prose[mention.end : mention.end + 400], paragraph if leans else "")
    return Credit(*(" ".join(each.split()) for each in parts))


def _as_quoted(written: str) -> str:
    """Without Markdown, or the comma or full stop that belongs to the sentence around it."""
    quote = _EDITORS_NOTE.sub("", _MARKDOWN.sub(lambda match: match[2] or "", written))
    quote = quote.strip("'‘’\"“” \r\n")
    return quote if re.search(r"\.\s?\.\s?\.\Z", quote) else quote.rstrip(".,;'’\"” ")
