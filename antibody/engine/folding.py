"""The alphabet in which the prefilter compares text: no case, one digit, one kind of space.

Folding works on each character alone. So if a text holds a string, its fold holds that string's
fold, and a search among folds can miss nothing.
"""

from functools import cache

import regex

_DIGIT = regex.compile(r"\d")
_SPACE = regex.compile(r"\s")
_CASED = regex.compile(r"[\p{Cased}\p{Changes_When_Casemapped}]+")
_ASCII = bytes(range(128))
_TURKISH_I = "İı"  # The regex library pairs these with i and I; str.casefold does not.


class _Folds(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        if _DIGIT.match(character):
            folded = "0"
        elif _SPACE.match(character):
            folded = " "
        else:
            folded = "i" if character in _TURKISH_I else character.casefold()
        self[code] = folded
        return folded


_FOLDS = _Folds()
_ASCII_FOLDS = bytes(ord(_FOLDS[code]) if code < 128 else code for code in range(256))


def fold(text: str) -> bytes:
    if text.isascii():
        return text.encode().translate(_ASCII_FOLDS)
    data = text.encode("utf-8", "surrogatepass")
    # Usually the others are curly quotes and the like, and the far faster byte table is enough.
    others = data.translate(None, _ASCII).decode("utf-8", "surrogatepass")
    if others.translate(_FOLDS) != others:
        data = text.translate(_FOLDS).encode("utf-8", "surrogatepass")
    return data.translate(_ASCII_FOLDS)


@cache
def folds_matching(character: str) -> frozenset[bytes]:
    """The folds of every character that this literal can match, in any letter case."""
    if character.isascii() or not _CASED.match(character):
        return frozenset({fold(character)})
    # Ask the library, whose Unicode tables are newer than Python's.
    cases = regex.findall(regex.escape(character), _cased_characters(), regex.IGNORECASE)
    return frozenset(fold(each) for each in (character, *cases))


@cache
def _cased_characters() -> str:
    first_two_planes = "".join(map(chr, range(0x20000)))
    return "".join(_CASED.findall(first_two_planes))
