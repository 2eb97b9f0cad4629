"""The words of a text that describe one case, and whether they are a known misstatement of it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property

from antibody.legal.citations.lists import Authority
from antibody.legal.citations.names import parties
from antibody.legal.citations.vocabulary import is_abbreviation

Offsets = tuple[int, int]

_SENTENCE_END = re.compile(r"(?<!\S)[(\[\"]?(\S*[.?!])[\"')\]]* (?=[\"(\[]?[A-Z0-9])|\n")
_ONLY_SIGNALS = re.compile(
    r"(?:\W|\b(?:see|also|generally|cf|accord|but|compare|with|and|e\.g)\b)*+", re.IGNORECASE
)
_CONTRARY = re.compile(r"\b(?:but|contra)\b", re.IGNORECASE)
_PARENTHETICALS = re.compile(r"(?: ?\([^()]*\))*")
_SAME_SUBJECT = re.compile(
    r"\W*(?:There,|It|That (?:case|decision)|In (?:that|this) case|Holding|Held"
    r"|Th(?:e|is) (?:Supreme )?(?:[Cc]ourt|case|decision|majority|[Jj]ustices))\b"
)
_LONGEST = 1500  # Characters on either side of a mention.
_LONGEST_STRING_CITE = 30
_MOST_SENTENCES = 3  # That may go on about a case after the one that names it.


class Claims:
    """`spans` are the mentions in `text`, in order, and are named here by their index."""

    def __init__(self, text: str, spans: list[Offsets]) -> None:
        self._text, self._spans = text, spans
        self._starts = [start for start, _ in spans]

    def about(self, index: int) -> str:
        start, end = self._spans[index]
        sentence = bisect_right(self._breaks, start) - 1
        members = self._mentions_in(sentence)
        # The cases of a string cite, or of "A and B held", share one claim.
        first = last = index
        while (
            first - 1 in members
            and index - first < _LONGEST_STRING_CITE
            and self._adjoins(first - 1)
        ):
            first -= 1
        while last + 1 in members and last - index < _LONGEST_STRING_CITE and self._adjoins(last):
            last += 1
        before = self._before(first, last, sentence)[-_LONGEST:]
        own = _parentheticals(self._after(index, sentence)) if index < last else ""
        after = self._after(last, sentence)
        if index < last:
            after = after.removeprefix(_parentheticals(after))
        if last == members[-1]:
            for offset in range(_MOST_SENTENCES):
                if not (more := self._continuation(sentence + offset, before + after)):
                    break
                after += more
        return " ".join(f"{before}{self._text[start:end]}{own}{after[:_LONGEST]}".split())

    def _before(self, first: int, last: int, sentence: int) -> str:
        start, opening = self._starts[first], self._breaks[sentence]
        supports = self._is_support(last, sentence)
        if first - 1 in self._mentions_in(sentence):
            # In "A held this, while B held that", what comes before B is about A.
            between = self._text[self._spans[first - 1][1] : start]
            return between.rpartition(";")[2] if supports else ""
        before = self._text[max(opening, start - _LONGEST) : start]
        stands_alone = supports and _ONLY_SIGNALS.fullmatch(before) and not _CONTRARY.search(before)
        if (
            stands_alone
            and sentence
            and self._text[opening - 1] != "\n"
            and not self._mentions_in(sentence - 1)
        ):
            return self._sentence(sentence - 1) + before
        return before

    def _after(self, index: int, sentence: int) -> str:
        end = self._spans[index][1]
        if index + 1 not in self._mentions_in(sentence):
            return self._text[end : min(self._breaks[sentence + 1], end + _LONGEST)]
        after = self._text[end : self._starts[index + 1]]
        if not self._is_support(index + 1, sentence):
            return after
        own = _parentheticals(after)
        return own if after[len(own) :].startswith((";", ", and")) else after.partition(";")[0]

    def _continuation(self, sentence: int, said: str) -> str:
        """The next sentence, under a heading or when it goes on about "the Court"."""
        if sentence + 2 >= len(self._breaks) or self._mentions_in(sentence + 1):
            return ""
        following = self._sentence(sentence + 1)
        is_heading = re.fullmatch(r"[\W\d]*", said) and not said.rstrip().endswith(".")
        has_own_cite = not following.endswith("\n") and self._is_citation(sentence + 2)
        return (
            f" {following}"
            if (is_heading or _SAME_SUBJECT.match(following)) and not has_own_cite
            else ""
        )

    def _is_citation(self, sentence: int) -> bool:
        members = self._mentions_in(sentence) if sentence + 1 < len(self._breaks) else range(0)
        if not members or not self._is_support(members[0], sentence):
            return False
        return bool(
            _ONLY_SIGNALS.fullmatch(self._text, self._breaks[sentence], self._starts[members[0]])
        )

    def _is_support(self, index: int, sentence: int) -> bool:
        """Cited for the words before it, and not the subject of the words after."""
        end = self._spans[index][1]
        after = self._text[end : min(self._breaks[sentence + 1], end + _LONGEST)]
        rest = after.removeprefix(_parentheticals(after))
        return not rest.strip(" .)\n") or rest.startswith(";")

    def _adjoins(self, index: int) -> bool:
        """Whether only signals and parentheticals part this mention from the next."""
        between = self._text[self._spans[index][1] : self._starts[index + 1]]
        return bool(_ONLY_SIGNALS.fullmatch(between.removeprefix(_parentheticals(between))))

    def _mentions_in(self, sentence: int) -> range:
        start, end = self._breaks[sentence : sentence + 2]
        return range(bisect_left(self._starts, start), bisect_left(self._starts, end))

    def _sentence(self, number: int) -> str:
        return self._text[self._breaks[number] : self._breaks[number + 1]]

    @cached_property
    def _breaks(self) -> list[int]:
        return [0, *self._sentence_starts(), len(self._text)]

    def _sentence_starts(self) -> Iterator[int]:
        for match in _SENTENCE_END.finditer(self._text):
            before = bisect_left(self._starts, match.end()) - 1
            inside_mention = before >= 0 and self._spans[before][1] > match.end()
            if not inside_mention and not _is_short_form(match[1] or ""):
                yield match.end()


def _is_short_form(word: str) -> bool:
    """Lowercase "all." and "found." end sentences, though names abbreviate to them."""
    if word.lower() in ("cf.", "v.", "e.g.", "i.e."):
        return True
    return word.endswith(".") and word[0].isupper() and is_abbreviation(word)


def _parentheticals(text: str) -> str:
    match = _PARENTHETICALS.match(text)
    return match[0] if match else ""


_WORD = re.compile(r"[\w']+|;|\.(?= )")
_NEGATION = re.compile(r"not|no|never|neither|nor|cannot|without|\w+n't")
_REFUSAL = re.compile(r"(?:reject|den|refus|declin|overrul)(?:s|y|ies|ied|e|es|ed|ing)?")
_ENDING = re.compile(r"(?<=\w{3})(?:'s|ing|ed|es|s|e)$")
_FILLER = frozenset(
    re.findall(
        r"\w+",
        """a an the of to in on at for by with from that which who and or is are was were be been
        has have had do does did it its their his her this these held holds hold holding court v
        there""",
    )
)
_NOT, _BREAK = "not", "."
_SLACK = 2  # Words that may stand between two of a misstatement's own.
_REACH = 3  # Words before it, among which a negation denies it.


def misstatement_in(claim: str, entry: Authority) -> str | None:
    """One whose words the claim has, in order, close together and not denied."""
    name = {_stem(word.text) for side in parties(entry.name) for word in side.specific}

    def content(text: str) -> list[str]:
        found = _WORD.findall(text.lower().replace("’", "'").replace("not only", ""))
        return [stem for word in found if word not in _FILLER and (stem := _stem(word)) not in name]

    words = content(claim)
    return next((each for each in entry.misstatements if _asserts(words, content(each))), None)


def _asserts(words: list[str], misstatement: list[str]) -> bool:
    wanted = [word for word in misstatement if word != _NOT]
    for first in (at for at, word in enumerate(words) if wanted and word == wanted[0]):
        last = first
        for word in wanted[1:]:
            nearby = words[last + 1 : last + 2 + _SLACK]
            if word not in nearby:
                break
            last += 1 + nearby.index(word)
        else:
            lead = " ".join(words[max(0, first - _REACH) : first]).rpartition(_BREAK)[2].split()
            denials = (lead + words[first : last + 1]).count(_NOT)
            if denials % 2 == misstatement.count(_NOT) % 2:
                return True
    return False


def _stem(word: str) -> str:
    if _NEGATION.fullmatch(word) or _REFUSAL.fullmatch(word):
        return _NOT
    return _BREAK if word in (";", "but") else _ENDING.sub("", word)
