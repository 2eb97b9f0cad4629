"""Where a case's name may begin and end, among the words on either side of its "v."."""

import re
from collections.abc import Container
from typing import NamedTuple

from antibody.legal.citations.names import parties
from antibody.legal.citations.plain import Plain
from antibody.legal.citations.vocabulary import (
    CLOSERS,
    CONNECTORS,
    LEADS,
    PROSE,
    SUFFIXES,
    bare,
    is_abbreviation,
)

# A footnote's number can be stuck to its first word.
_TOKEN = re.compile(r"\d\d?(?=[A-Z][a-z]+\b)|[\w&][\w&.'/+-]*|\([A-Z][A-Za-z. ]{1,14}\)|\S|\n")
_SENTENCE_OPENS = re.compile(r"(?:^|\n|[.:?!\"#-] )$")
_ADVERB_OR_PARTICIPLE = re.compile(r"[A-Z][a-z]{3,}(?:ing|ly)")
_PREPOSITIONS = ("in", "on", "to", "at", "by", "for")
_NUMBERED = ("no", "local", "district", "dist", "#")
_WINDOW = 200
_MOST_TOKENS = 24
_MOST_READINGS = 4


class _Token(NamedTuple):
    start: int
    end: int
    text: str
    word: str  # Lowercase, without punctuation.

    @property
    def is_aside(self) -> bool:
        """Such as the "(USA)" of "Acme (USA), Inc."."""
        return self.text[0] == "(" and len(self.text) > 1

    @property
    def is_name(self) -> bool:
        """Capitalised, or like "eBay", "al-Kidd" and "3M"."""
        return not self.is_aside and (self.text != self.text.lower() or self.text in ("al.", "ux."))

    @property
    def is_link(self) -> bool:
        return self.word in CONNECTORS or self.text in (",", "#") or self.is_aside

    @property
    def ends_sentence(self) -> bool:
        return self.text.endswith(".") and not is_abbreviation(self.text)

    @property
    def may_end_sentence(self) -> bool:
        return self.text.endswith(".") and self.word in CLOSERS


_NO_TOKEN = _Token(0, 0, " ", "")


def name_starts(plain: Plain, end: int) -> list[int]:
    likely: list[int] = []
    possible: list[int] = []
    start, following = None, _NO_TOKEN
    for token in reversed(_tokens(plain.text, max(0, end - _WINDOW), end)[-_MOST_TOKENS:]):
        if start is None:
            if not (
                token.is_name or token.is_link or token.text[0].isdigit() or token.word in SUFFIXES
            ):
                return []
        elif _precedes_name(token, following):
            break
        elif (
            _parts_clauses(token, following)
            or _is_prose(token, plain.text)
            or start in plain.line_starts
        ):
            likely.append(start)
        elif (
            token.word in ("and", "&", *_PREPOSITIONS)
            or token.may_end_sentence
            or start in plain.wraps
        ):
            possible.append(start)
        if token.is_name or (start is None and token.text[0].isdigit()):
            start = token.start
            if start in plain.emphasis_edges and token.word not in SUFFIXES:
                break
        following = token
    if start is None:
        return []
    return _informative({each: plain.text[each:end] for each in (*likely, start, *possible)})


def name_ends(
    plain: Plain, start: int, cite_starts: Container[int]
) -> tuple[list[int], int | None]:
    """With the start of a cite, if one follows directly and so settles where the name ends."""
    likely: list[int] = []
    possible: list[int] = []
    end, previous = None, _NO_TOKEN
    limit = None  # Words past this belong to the name only if a cite follows them.
    tokens = _tokens(plain.text, start, start + _WINDOW)[:_MOST_TOKENS]
    for token, following in zip(tokens, [*tokens[1:], _NO_TOKEN], strict=False):
        if end is not None:
            if token.start in cite_starts:
                return [end, *likely[:1]], token.start
            if token.text in ("v.", "v", "vs.", "vs"):  # The last words began the next name.
                limit = limit or max(likely + possible, default=end)
                break
            if _follows_name(token, previous):
                if not previous.is_name or previous.text.endswith("."):
                    break
                limit = limit or end  # "People Against Nuclear Energy"
            is_suffix = token.word in SUFFIXES or (token.text == "," and following.word in SUFFIXES)
            if limit is None and not is_suffix:
                if end in plain.emphasis_edges or (previous.ends_sentence and token.text != ","):
                    limit = end
                elif token.word in (",", *_PREPOSITIONS) or token.start in plain.line_starts:
                    likely.append(end)
                elif (
                    token.word in ("and", "&")
                    or token.word in PROSE
                    or previous.may_end_sentence
                    or token.start in plain.wraps
                ):
                    possible.append(end)
        if token.is_name or (
            token.text[0].isdigit() and (end is None or previous.word in _NUMBERED)
        ):
            end = token.end
        elif not (token.is_link or _is_filler(token, previous)):
            break
        previous = token
    if end is None:
        return [], None
    longest = limit or end
    ends = [
        _trimmed(plain.text, start, at) for at in (*likely, longest, *possible) if at <= longest
    ]
    return _informative({each: plain.text[start:each] for each in ends}), None


def _precedes_name(token: _Token, following: _Token) -> bool:
    if token.ends_sentence and following.word not in SUFFIXES and not _goes_on(token, following):
        return True
    if token.text[0].isupper():
        return token.word in LEADS
    if token.text.isdigit():
        return following.text == "," or following.start == token.end
    return not (token.is_link or token.is_name)


def _follows_name(token: _Token, previous: _Token) -> bool:
    if token.text in ("No.", "Nos."):
        return previous.text == ","
    opens_sentence = (
        token.text[0].isupper() and token.word in LEADS and token.word not in ("of", "for", "and")
    )
    return (opens_sentence and not token.text.isupper()) or (
        token.word in LEADS and previous.ends_sentence and not _goes_on(previous, token)
    )


def _goes_on(token: _Token, following: _Token) -> bool:
    """No sentence opens with "of" or "&", so the stop in "Off. of" marks an abbreviation."""
    return token.is_name and following.text in CONNECTORS


def _is_filler(token: _Token, previous: _Token) -> bool:
    """An opening quotation mark, or the "a" of "Citizens for a Better Environment"."""
    return (
        token.text == '"' if previous is _NO_TOKEN else token.text == "a" and previous.text == "for"
    )


def _parts_clauses(token: _Token, following: _Token) -> bool:
    return token.text == "," and following.word not in SUFFIXES


def _is_prose(token: _Token, text: str) -> bool:
    """A capitalised word that more likely belongs to the sentence than to the name."""
    opens_sentence = _SENTENCE_OPENS.search(text[max(0, token.start - 2) : token.start])
    if opens_sentence and _ADVERB_OR_PARTICIPLE.fullmatch(token.text):
        return True
    return bare(token.text.removesuffix("'s")) in PROSE


def _informative(names: dict[int, str]) -> list[int]:
    """Drop a shortened reading such as "Bank", which would fit any bank."""
    longest = max(names.values(), key=len)

    def tells(name: str) -> bool:
        party = parties(name)[0]
        return bool(name == longest or party.specific or party.government or len(party.words) > 1)

    return [bound for bound, name in names.items() if tells(name)][:_MOST_READINGS]


def _trimmed(text: str, start: int, end: int) -> int:
    """Without the sentence's full stop, or a possessive."""
    last = text[start:end].rpartition(" ")[2]
    if last.endswith(".") and not is_abbreviation(last):
        return end - len(last) + len(last.rstrip(".'"))
    return end - 2 if last.endswith("'s") else end


def _tokens(text: str, start: int, end: int) -> list[_Token]:
    found = _TOKEN.finditer(text, start, end)
    return [_Token(match.start(), match.end(), match[0], bare(match[0])) for match in found]
