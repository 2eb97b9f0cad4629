"""Spell phrases as a regex that a person can read and edit, and take such a regex apart."""

from collections.abc import Iterator
from itertools import pairwise

import regex

from antibody.distill import tokens
from antibody.distill.tokens import Kind, Phrase, kind

MOST_ALTERNATIVES = 8

_STAND_INS = {
    tokens.START: "^",
    tokens.NUMBER: r"\d[\d.,]*",
    tokens.CODE: r"\w*\d\w*",
    tokens.EMAIL: r"\S+@\S+",
    tokens.URL: r"https?://\S+",
    tokens.GAP: r".{1,40}?",
    tokens.ARGUMENTS: r".*",
}
_SPELLINGS = {
    **{ord(each): "\\" + each for each in r"\.^$*+?{}[]|()"},
    ord("'"): "['’ʼ‘]",
    ord('"'): '["“”]',
}
_PIECE = regex.compile(r"\\.|\[\^?\]?(?:\\.|\[:\w+:\]|[^\]])*\]|.", regex.DOTALL)


def render(phrase: Phrase, *, boundaries: bool = True) -> str:
    """Without `boundaries` for text that has no spaces, where `\\b` falls in the wrong places."""
    if phrase[0] == tokens.OPENING:
        return r"^[\s\S]{0,120}?" + render(phrase[1:], boundaries=boundaries)
    in_call = tokens.ARGUMENTS in phrase
    text = _spell(phrase[0], in_call)
    for before, token in pairwise(phrase):
        text += ("" if in_call and not _both_words(before, token) else _between(before, token)) + (
            _spell(token, in_call)
        )
    opening = r"\b" if boundaries and kind(phrase[0]) is Kind.WORD else ""
    closing = r"\b" if boundaries and kind(phrase[-1]) is Kind.WORD else ""
    return opening + text + closing


def alternatives(rule: str) -> list[str]:
    """The branches of a regex's outermost `|`."""
    return list(_branches(rule))


def _branches(rule: str) -> Iterator[str]:
    depth, branch = 0, ""
    for piece in _PIECE.findall(rule):
        depth += (piece == "(") - (piece == ")")
        if piece == "|" and depth == 0:
            yield branch
            branch = ""
        else:
            branch += piece
    yield branch


def _spell(token: str, in_call: bool) -> str:
    if token.startswith(tokens.DIGITS):
        return rf"\d{{{token.removeprefix(tokens.DIGITS)},}}"
    if token in _STAND_INS:
        return _STAND_INS[token]
    if token == '"' and in_call:
        return token
    if not token.isprintable():
        return "".join(
            each if each.isprintable() else rf"\U{ord(each):08x}" for each in token.lower()
        )
    return token.translate(_SPELLINGS)


def _both_words(before: str, after: str) -> bool:
    return {kind(before), kind(after)} <= {Kind.WORD, Kind.SLOT} and tokens.ARGUMENTS not in (
        before,
        after,
    )


def _between(before: str, after: str) -> str:
    if tokens.GAP in (before, after) or kind(before) is kind(after) is Kind.CHARACTER:
        return ""
    return r"\s+" if _both_words(before, after) else r"\s*"
