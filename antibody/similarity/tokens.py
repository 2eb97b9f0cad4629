"""Words, in any language."""

import re
from unicodedata import normalize

import regex

# Scripts that put no space between words. Each of their characters is a token.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"

_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]"
_WORD = regex.compile(rf"[{UNSPACED}]\p{{M}}*|{_LETTER}+(?:'{_LETTER}+)*", regex.V1)
_ASCII_WORD = re.compile(r"[a-z0-9]+(?:'[a-z0-9]+)*")
_APOSTROPHE = re.compile("[’‘ʼ]")


def words(text: str) -> list[str]:
    """Case-folded words, with every kind of apostrophe made plain."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    return _WORD.findall(_APOSTROPHE.sub("'", normalize("NFKC", text).casefold()))
