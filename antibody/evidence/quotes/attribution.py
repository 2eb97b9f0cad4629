"""Which of the sources that a text mentions a quotation is said to come from."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

REACH = 1500  # Characters on either side of a quotation in which its source is looked for.

_MARKS = r"[\"“”‘’'«»*_]"
_ONLY_PUNCTUATION = re.compile(
    rf"{_MARKS}*[.,;]?[0-9]{{0,2}}[\s>]*(?:[(\[—–-]+\s*)?(?P<signal>(?:[Ss]ee|Accord|also|e\.g\.|from|in),?\s+)*[*_]*"
)
_OPENS_PARENTHETICAL = re.compile(r"[*_]*(?:[\s,]|at|[\d–-]|n\.|\([^()]{0,80}\))*+\([^()]{0,200}")
_ENDS_CITATION = re.compile(r"[*_]*[ \t]*(?:[.,;()\]\n]|\Z)")
_SENTENCE_END = re.compile(
    r"(?:(?<=[a-z]{3})|(?<=[\d)#”\"]))[.?!][\"”’)]*\d{0,2}\s+(?![a-z\d])|;\s|\n\s*(?:[-*•]|\d+\.)\s"
)
_PARAGRAPH_END = re.compile(r"(?<![:\s])[ \t\r]*\n[ \t\r]*\n")
_SPEECH = re.compile(
    r"\b(?:sa(?:id|ys)|stat(?:e[sd]|ing)|wr(?:ote|ites|iting)|h(?:eld|olds|olding)|read[s]?"
    r"|provid(?:e[sd]|ing)|explain\w*|not(?:e[sd]|ing)|observ\w+|conclud\w+|declar\w+|reason\w+"
    r"|emphasi[sz]\w+|rul(?:ed|ing)|add(?:s|ed|ing)|puts? it|words|quot\w+|according|per|under"
    r"|requires|specifies|promises|guarantees|clear)\b|:",
    re.IGNORECASE,
)
_SAME_SPEAKER = re.compile(
    r"\b(?:(?:[Tt]he|[Tt]hat|[Tt]his) (?:Court|court|opinion|majority|dissent|case|document|policy)"
    r"|Justice|Judge|It)\b"
)


class Mention(NamedTuple):
    start: int
    end: int
    documents: tuple[str, ...]  # The ids that it may mean. Empty for a source that we lack.
    is_citation: bool = False  # It names its source formally, and is not part of a sentence.
    needs_speech: bool = False  # "The contract" is a source only if it is said to say something.
    vague: bool = False  # "Our policy" may be any document.


class Attribution(NamedTuple):
    mention: Mention
    firm: bool  # Otherwise the words may be someone else's, and a person should look.
    others: tuple[Mention, ...]  # Named in the same sentence.


def attribute(
    prose: str, quotations: Sequence[tuple[int, int]], mentions: Sequence[Mention]
) -> Iterator[Attribution | None]:
    """One answer for each quotation. A source that is named inside a quotation is quoted too."""
    bare = _masked(prose, quotations)
    mentions = [each for each in mentions if bare[each.start] == prose[each.start]]
    # With names masked, the full stops in "v." and "U. S." cannot pass for a sentence's end.
    bare = _masked(bare, [(each.start, each.end) for each in mentions])
    starts = [each.start for each in mentions]
    for start, end in quotations:
        first, split, last = (bisect_left(starts, at) for at in (start - REACH, start, end + REACH))
        yield _attribution(bare, start, end, mentions[first:split][::-1], mentions[split:last])


def _attribution(
    bare: str, start: int, end: int, earlier: Sequence[Mention], later: Sequence[Mention]
) -> Attribution | None:
    opening, closing = _sentence(bare, start, end)
    speaks = bool(_SPEECH.search(bare, opening, closing))
    before = [
        each for each in earlier if each.start >= opening and (speaks or not each.needs_speech)
    ]
    after = [each for each in later if each.start < closing and (speaks or not each.needs_speech)]
    others = (*before, *after)
    cited = next((each for each in earlier if each.is_citation), None)
    if cited and _OPENS_PARENTHETICAL.fullmatch(bare, cited.end, start):
        return Attribution(cited, True, others)
    # A citation stands straight after the quotation, or after the sentence that holds it.
    for edge in (end, closing):
        following = next((each for each in later if each.start >= edge), None)
        gap = following and _ONLY_PUNCTUATION.fullmatch(bare, edge, following.start)
        if not (following and gap):
            continue
        if following.is_citation or _ENDS_CITATION.match(bare, following.end):
            # "See" offers support, and need not be where the words are from.
            if gap["signal"] and before and speaks:
                return Attribution(before[0], True, (*others, following))
            return Attribution(following, edge == end or speaks, others)
    if others:
        return Attribution(others[0], speaks, others)
    if earlier and speaks and _SAME_SPEAKER.search(bare, opening, closing):
        return Attribution(earlier[0], False, tuple(earlier))
    return None


def _sentence(bare: str, start: int, end: int) -> tuple[int, int]:
    floor, ceiling = max(0, start - REACH), min(len(bare), end + REACH)
    opening, closing = floor, ceiling
    for pattern in (_SENTENCE_END, _PARAGRAPH_END):
        for match in pattern.finditer(bare, floor, ceiling):
            if match.end() <= start:
                opening = max(opening, match.end())
            elif match.start() >= end - 1:
                closing = min(closing, match.end())
                break
    return opening, closing


def _masked(text: str, spans: Sequence[tuple[int, int]]) -> str:
    """Each span as a row of #, but for a last mark that may end the sentence."""
    pieces, position = [], 0
    for start, end in spans:
        start = max(start, position)
        end -= text[end - 1] in ".?!" and not text[end : end + 1].isspace()
        if end > start:
            pieces += [text[position:start], "#" * (end - start)]
            position = end
    return "".join([*pieces, text[position:]])
