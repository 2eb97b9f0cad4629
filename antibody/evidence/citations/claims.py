"""What a text says about each case that it mentions, and whether that is a known misstatement."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from antibody.evidence.citations.authority import Authority
from antibody.evidence.citations.captions import is_abbreviation
from antibody.evidence.citations.parties import parties

Span = tuple[int, int]

_SENTENCE_END = re.compile(r"(?<!\S)(\S*[.?!])[\"')\]]* (?=[\"(\[]?[A-Z0-9])|\n")
_SIGNALS = r"(?:\W|\b(?:see|also|generally|cf|accord|but|compare|with|and|e\.g)\b)*"
_ONLY_SIGNALS = re.compile(_SIGNALS, re.IGNORECASE)
_PARENTHETICAL = re.compile(r"(?: ?\([^()]*\))*")
_CONTINUES = re.compile(
    r"\W*(?:There|It|That (?:case|decision)|(?:In (?:that|this) case)|Th(?:e|is) (?:Supreme )?(?:[Cc]ourt|case|decision|majority|[Jj]ustices)|Holding|Held)\b"
)
_NEGATION = re.compile(
    r"not|no|never|neither|nor|cannot|without|\w+n't|(?:reject|den|refus|declin)(?:s|y|ies|ied|e|es|ed|ing)?"
)
_FILLER = frozenset(
    [
        "a",
        "an",
        "the",
        "of",
        "to",
        "in",
        "on",
        "at",
        "for",
        "by",
        "with",
        "from",
        "that",
        "which",
        "who",
        "and",
        "or",
        "is",
        "are",
        "was",
        "were",
        "be",
        "been",
        "has",
        "have",
        "had",
        "do",
        "does",
        "did",
        "it",
        "its",
        "their",
        "his",
        "her",
        "this",
        "these",
        "held",
        "holds",
        "hold",
        "holding",
        "court",
    ]
)
_SLACK = 2  # Words that may stand between two of a misstatement's own.


def claims_about(text: str, spans: list[Span], wanted: list[bool]) -> list[str]:
    """For each wanted mention, the words that describe that case and no other."""
    if not any(wanted):
        return [""] * len(spans)
    layout = _Layout(text, spans)
    return [layout.claim(index) if each else "" for index, each in enumerate(wanted)]


class _Layout:
    def __init__(self, text: str, spans: list[Span]) -> None:
        self._text, self._spans = text, spans
        self._starts = [start for start, _ in spans]
        self._breaks = [0, *self._sentence_starts(), len(text)]

    def _sentence_starts(self) -> Iterator[int]:
        for match in _SENTENCE_END.finditer(self._text):
            before = bisect_left(self._starts, match.end()) - 1
            inside = before >= 0 and self._spans[before][1] > match.end()
            word = (match[1] or "").lstrip('(["')
            abbreviated = word.endswith(".") and (
                word.lower() in ("cf.", "v.")
                or ((word[0].isupper() or "." in word[:-1]) and is_abbreviation(word))
            )
            if not inside and not abbreviated:
                yield match.end()

    def claim(self, index: int) -> str:
        text, (start, end) = self._text, self._spans[index]
        sentence = bisect_right(self._breaks, start) - 1
        opening, closing = self._breaks[sentence], self._breaks[sentence + 1]
        members = self._mentions_in(sentence)
        following = self._spans[index + 1][0] if index + 1 in members else closing
        after = text[end:following]
        if (
            index + 1 in members
            and self._is_support(index + 1, closing)
            and not self._is_support(index, closing)
        ):
            after = after.partition(";")[0]
        elif index + 1 in members and self._is_support(index + 1, closing):
            after = _aside(after)
        # The cases of a string cite, or of "A and B held", share one claim.
        first = last = index
        while first - 1 in members and self._adjoins(first - 1):
            first -= 1
        while last + 1 in members and self._adjoins(last):
            last += 1
        if last > index:
            after += (
                text[
                    self._spans[last][1] : self._spans[last + 1][0]
                    if last + 1 in members
                    else closing
                ]
                if not self._is_support(last, closing)
                else ""
            )
        lead = self._spans[first - 1][1] if first - 1 in members else opening
        before = text[lead : self._spans[first][0]]
        if first - 1 in members and not self._is_support(index, closing):
            before = ""  # It describes the case before.
        elif first - 1 in members and ";" in before:
            before = before.rpartition(";")[2]
        if (
            lead == opening
            and sentence
            and _ONLY_SIGNALS.fullmatch(before)
            and self._is_support(last, closing)
        ):
            contrary = re.search(r"(?i)\b(?:but|contra)\b", text[opening:start])
            if not contrary and text[opening - 1] != "\n" and not self._mentions_in(sentence - 1):
                before = text[self._breaks[sentence - 1] : opening] + before
        if (
            last == members[-1]
            and sentence + 2 < len(self._breaks)
            and not self._mentions_in(sentence + 1)
        ):
            next_sentence = text[closing : self._breaks[sentence + 2]]
            is_heading = _ONLY_SIGNALS.fullmatch(re.sub(r"\d", "", before) + after)
            if is_heading or _CONTINUES.match(next_sentence):
                after += " " + next_sentence
        return " ".join(f"{before[-1500:]}{text[start:end]}{after[:1500]}".split())

    def _mentions_in(self, sentence: int) -> range:
        bounds = self._breaks[sentence : sentence + 2]
        return range(bisect_left(self._starts, bounds[0]), bisect_left(self._starts, bounds[1]))

    def _adjoins(self, index: int) -> bool:
        """Whether only signals and parentheticals part this mention from the next."""
        between = self._text[self._spans[index][1] : self._spans[index + 1][0]]
        return bool(_ONLY_SIGNALS.fullmatch(between[len(_aside(between)) :]))

    def _is_support(self, index: int, closing: int) -> bool:
        """Cited for the words before it, and not the subject of the words after."""
        after = self._text[self._spans[index][1] : closing]
        rest = after[len(_aside(after)) :]
        return not rest.strip(" .)\n") or rest.startswith(";")


def _aside(text: str) -> str:
    match = _PARENTHETICAL.match(text)
    return match[0] if match else ""


def misstatement_in(claim: str, entry: Authority) -> str | None:
    """A listed misstatement whose words the claim has, close together and not denied."""
    own = {word.text for side in parties(entry.name) for word in side.specific} | {"v"}
    words = [word for word in _content_words(claim) if word not in own]
    for misstatement in entry.misstatements:
        wanted = [word for word in _content_words(misstatement) if word not in own]
        if _asserts(words, wanted):
            return misstatement
    return None


def _asserts(words: list[str], wanted: list[str]) -> bool:
    denials = sum(word == "not" for word in wanted)
    wanted = [word for word in wanted if word != "not"]
    for first in (at for at, word in enumerate(words) if wanted and word == wanted[0]):
        last = first
        for word in wanted[1:]:
            nearby = words[last + 1 : last + 2 + _SLACK]
            if word not in nearby:
                break
            last += 1 + nearby.index(word)
        else:
            lead = words[max(0, first - 3) : first]
            lead = lead[len(lead) - lead[::-1].index(".") :] if "." in lead else lead
            if (lead + words[first : last + 1]).count("not") % 2 == denials % 2:
                return True
    return False


def _content_words(text: str) -> list[str]:
    """Stems, with every negation as "not" and every break between clauses as "."."""
    found = re.findall(
        r"[\w']+|;|\.(?= )|\bbut\b", text.lower().replace("’", "'").replace("not only", "")
    )
    return [_stem(word) for word in found if word not in _FILLER]


def _stem(word: str) -> str:
    if _NEGATION.fullmatch(word):
        return "not"
    if word in (";", "but"):
        return "."
    return re.sub(r"(?<=\w{3})(?:'s|ing|ed|es|s|e)$", "", word)
