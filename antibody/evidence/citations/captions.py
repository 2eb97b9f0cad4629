"""Where a case's name begins and ends.

Capitals alone cannot say whether "Congress and Katz v. United States" names one party or two, so
a name has several readings, the likeliest first, and the lists choose among them.
"""

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from antibody.evidence.citations.parties import parties
from antibody.evidence.citations.plain import Plain
from antibody.evidence.citations.vocabulary import (
    CLOSERS,
    CONNECTORS,
    LEADS,
    PROSE,
    SUFFIXES,
    bare,
    expansions,
)

_VERSUS = re.compile(r"(?<=[^\s(]) (v\.|vs\.|Vs\.|VS\.|V\.|(?:vs?|versus|VS?)(?= )) ?(?=[\w\"(\[])")
_ONE_PARTY = re.compile(r"\b(?:(?i:in re|ex parte):?|(?:In the )?Matter of) (?=[A-Z])")
_TOKEN = re.compile(r"[\w&][\w&.'/+-]*|\S|\n")
_WINDOW = 200
_MOST_TOKENS = 24
_JOINS = ("and", "&", "in", "on", "to", "at", "by", "for")


class Reading(NamedTuple):
    start: int
    end: int
    name: str


class Caption(NamedTuple):
    readings: list[Reading]
    cite_start: int | None  # Of a cite that follows the name directly.
    tentative: bool  # "Employee vs. Contractor" is a case only if something else says so.


class _Token(NamedTuple):
    start: int
    end: int
    text: str


def find_captions(plain: Plain, cite_starts: Container[int]) -> Iterator[Caption]:
    text = plain.text
    marks = list(_VERSUS.finditer(text))
    usual = [each.start() for each in marks if each[1] == "v."]
    for mark in marks:
        if mark[1] in ("V.", "V") and any(abs(each - mark.start()) < 50 for each in usual):
            continue  # An initial.
        starts = name_starts(plain, mark.start())
        ends, cite_start = _name_ends(plain, mark.end(), cite_starts)
        tentative = mark[1] != "v." or not starts or not ends
        if mark[1] == "v.":
            starts = starts or _lowercase_bounds(text, mark.start(), forward=False)
            ends = ends or _lowercase_bounds(text, mark.end(), forward=True)
        readings = [
            Reading(start, end, f"{text[start : mark.start()]} v. {text[mark.end() : end]}")
            for start in starts
            for end in ends
        ]
        if readings:
            yield Caption(readings, cite_start, tentative)
    for mark in _ONE_PARTY.finditer(text):
        ends, cite_start = _name_ends(plain, mark.end(), cite_starts)
        if ends and not _VERSUS.match(text, max(ends)):
            readings = [Reading(mark.start(), end, text[mark.start() : end]) for end in ends]
            yield Caption(
                readings,
                cite_start,
                tentative=not mark[0].lower().startswith("in re") and mark[0] != "Ex parte ",
            )


def name_starts(plain: Plain, end: int) -> list[int]:
    """Where a name that ends at `end` may begin."""
    tokens = _tokens(plain.text, max(0, end - _WINDOW), end)[-_MOST_TOKENS:]
    likely: list[int] = []
    possible: list[int] = []
    start, following = None, ""
    for token in reversed(tokens):
        word = bare(token.text)
        if start is not None:
            if token.text in ("(", ")") and _in_short_parentheses(plain.text, token):
                continue
            if _ends_the_walk_back(token, following):
                break
            if (
                (token.text == "," and bare(following) not in SUFFIXES)
                or _is_prose(token, plain.text)
                or start in plain.line_starts
            ):
                likely.append(start)
            elif word in _JOINS or (word in CLOSERS and token.text.endswith(".")):
                possible.append(start)
        if _is_name_word(token.text) or (start is None and token.text[0].isdigit()):
            start = token.start
            if start in plain.emphasis_edges and word not in SUFFIXES:
                break
        elif start is None and word not in SUFFIXES | CONNECTORS and token.text not in (",", ")"):
            return []
        following = token.text
    if start is None:
        return []
    starts = list(dict.fromkeys([*likely, start, *possible]))
    return _informative(starts, [plain.text[each:end] for each in starts])


def _ends_the_walk_back(token: _Token, following: str) -> bool:
    word = bare(token.text)
    if (
        token.text.endswith(".")
        and not is_abbreviation(token.text)
        and bare(following) not in SUFFIXES
    ):
        return True
    if token.text[0].isupper():
        return word in LEADS and token.text != "A."
    if token.text.isdigit():
        return following == ","
    return not (word in CONNECTORS or token.text == "," or _is_name_word(token.text))


def _is_prose(token: _Token, text: str) -> bool:
    """A capitalised word that more likely belongs to the sentence than to the name."""
    opens_sentence = bool(
        re.search(r"(?:^|\n|[.:?!\"] |[-#] )$", text[max(0, token.start - 2) : token.start])
    )
    if opens_sentence and re.fullmatch(r"[A-Z][a-z]{3,}(?:ing|ly)", token.text):
        return True
    return (token.text.endswith("'s") and bare(token.text[:-2]) in PROSE) or bare(
        token.text
    ) in PROSE


def _name_ends(
    plain: Plain, start: int, cite_starts: Container[int]
) -> tuple[list[int], int | None]:
    text = plain.text
    likely: list[int] = []
    possible: list[int] = []
    end, previous = None, ""
    tokens = _tokens(text, start, start + _WINDOW)[:_MOST_TOKENS]
    certain_end = None  # Past this, words belong to the name only if a cite follows them.
    for token, following in zip(tokens, [*(each.text for each in tokens[1:]), ""], strict=True):
        word = bare(token.text)
        if end is not None and token.start in cite_starts:
            return [end, *likely[:1]], token.start
        if token.text in ("(", ")") and _in_short_parentheses(text, token):
            continue
        if end is not None:
            continues = word in SUFFIXES or (token.text == "," and bare(following) in SUFFIXES)
            full_stop = previous.endswith(".") and token.text != ","
            if (
                token.text[0].isupper()
                and word in LEADS
                and word not in ("of", "for", "and")
                and len(token.text.rstrip(".")) > 1
                and (full_stop or not token.text.isupper())
            ):
                break
            if not continues and certain_end is None:
                if end in plain.emphasis_edges or (full_stop and not is_abbreviation(previous)):
                    certain_end = end
                elif token.text == "," or word in _JOINS[2:] or token.start in plain.line_starts:
                    likely.append(end)
                elif word in _JOINS or word in PROSE or (full_stop and bare(previous) in CLOSERS):
                    possible.append(end)
        if word in ("v", "vs") and token.text.islower() and end is not None:
            # The last words were the next case's first party.
            certain_end = certain_end or max(likely + possible, default=end)
            break
        if token.text in ("No.", "Nos.") and previous == ",":
            break
        if _is_name_word(token.text) or (
            token.text[0].isdigit()
            and (end is None or bare(previous) in ("no", "local", "district", "dist"))
        ):
            end = token.end
        elif not (word in CONNECTORS or token.text == "," or (token.text == '"' and end is None)):
            break
        previous = token.text
    if end is None:
        return [], None
    longest = certain_end or end
    ends = [
        _without_full_stop(text, start, each)
        for each in (*likely, longest, *possible)
        if each <= longest
    ]
    ends = list(dict.fromkeys(ends))
    return _informative(ends, [text[start:each] for each in ends]), None


def _informative(bounds: list[int], names: list[str]) -> list[int]:
    """Drop a shortened reading such as "Bank", which would fit any bank."""
    longest = max(names, key=len)
    return [
        bound
        for bound, name in zip(bounds, names, strict=True)
        if name == longest
        or (party := parties(name)[0]).specific
        or party.government
        or len(party.words) > 1
    ][:4]


def _without_full_stop(text: str, start: int, end: int) -> int:
    last = text[start:end].rpartition(" ")[2]
    if last.endswith(".") and not is_abbreviation(last):
        return end - len(last) + len(last.rstrip(".'"))
    return end - 2 if last.endswith("'s") else end


def _lowercase_bounds(text: str, position: int, forward: bool) -> list[int]:
    if not forward:
        word = re.search(r"[^\W\d][\w'-]*$", text[max(0, position - 40) : position])
        return [position - len(word[0])] if word else []
    words = re.match(r"(?:[^\W\d][\w'-]* ?){1,5}", text[position : position + 100])
    ends = re.finditer(r"[\w'-]+", words[0] if words else "")
    return [position + each.end() for each in ends][::-1]


def is_abbreviation(token: str) -> bool:
    word = bare(token)
    return (
        (len(word) == 1 and word.isalpha())
        or "." in token[:-1]
        or word in expansions()
        or word in SUFFIXES
    )


def _is_name_word(token: str) -> bool:
    """Capitalised, or like "eBay", "al-Kidd" and "3M"."""
    return token != token.lower() or token in ("al.", "ux.")


def _in_short_parentheses(text: str, token: _Token) -> bool:
    """Such as the "(USA)" of "Acme (USA), Inc."."""
    if token.text == "(":
        return bool(re.match(r"\([A-Z][A-Za-z. ]{1,14}\)", text[token.start : token.start + 18]))
    return bool(
        re.search(r"\w\.? \([A-Z][A-Za-z. ]{1,14}\)$", text[max(0, token.end - 22) : token.end])
    )


def _tokens(text: str, start: int, end: int) -> list[_Token]:
    return [_Token(*match.span(), match[0]) for match in _TOKEN.finditer(text, start, end)]
