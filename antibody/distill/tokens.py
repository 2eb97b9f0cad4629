"""Cut text into the pieces that a rule is made of, in any script."""

from enum import Enum
from functools import lru_cache

import regex

# Scripts written without spaces, where each character has to count as a piece.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
APOSTROPHES = "'’ʼ"

# Stand-ins. Each is longer than one character and starts with a space, so no text can spell one.
START = " start"
OPENING = " opening"  # Anywhere near the start of a message.
NUMBER = " number"
CODE = " code"
EMAIL = " email"
URL = " url"
GAP = " gap"  # Where a name stood.
ARGUMENTS = " arguments"  # Any arguments of a tool call that come before the one that matters.
DIGITS = " digits"  # Followed by a count: a number with at least that many digits.

Phrase = tuple[str, ...]

_LETTER = rf"[\w--[{UNSPACED}]]"
TOKEN = regex.compile(
    r"https?://[!#-&(*-;=?-\\^-~]*[A-Za-z0-9/]"
    rf"|{_LETTER}{{1,64}}+(?:[.+\-]{_LETTER}{{1,64}}+){{0,6}}+@{_LETTER}++(?:[.\-]{_LETTER}++)++"
    rf"|\d++(?:[.,]\d++)*+(?!{_LETTER})"
    rf"|{_LETTER}++(?:[{APOSTROPHES}]{_LETTER}++)*+"
    r"|\S",
    regex.VERSION1,
)
_UNSPACED = regex.compile(rf"[[{UNSPACED}]&&\w]", regex.VERSION1)
_WORD = regex.compile(r"\w")
_NUMBER = regex.compile(r"[\d.,]+")
_DIGIT = regex.compile(r"\d")
_VERSIONED_NAME = regex.compile(r"[^\W\d]+_[^\W\d]*\d[^\W\d]*")  # Such as the tool refund_v2.
_PLAIN_QUOTES = str.maketrans({"’": "'", "ʼ": "'", "‘": "'", "“": '"', "”": '"'})


class Kind(Enum):
    WORD = "word"
    CHARACTER = "character"  # Of a script without spaces.
    MARK = "mark"
    SLOT = "slot"
    START = "start"


_WEIGHTS = {Kind.WORD: 1.0, Kind.CHARACTER: 0.5, Kind.SLOT: 0.5, Kind.MARK: 0.3, Kind.START: 0.3}


def normal(raw: str) -> str:
    """The token that a piece of text counts as. Digits and addresses never stay as they are."""
    if len(raw) > 1:
        if raw == START:
            return START
        if "://" in raw:
            return URL
        if "@" in raw:
            return EMAIL
    if _DIGIT.search(raw) and not _VERSIONED_NAME.fullmatch(raw):
        return NUMBER if _NUMBER.fullmatch(raw) else CODE
    # lower() turns the Turkish İ into two characters, which the regex would then not match.
    return raw.replace("İ", "i").lower().translate(_PLAIN_QUOTES)


@lru_cache(maxsize=1 << 16)
def kind(token: str) -> Kind:
    if token in (START, OPENING):
        return Kind.START
    if token.startswith(" "):
        return Kind.SLOT
    if _UNSPACED.match(token):
        return Kind.CHARACTER
    return Kind.WORD if _WORD.match(token) else Kind.MARK


def tokens(text: str) -> list[str]:
    return [normal(raw) for raw in TOKEN.findall(text)]


def weight(token: str) -> float:
    """About how many words a token is worth."""
    return _WEIGHTS[kind(token)]


def length(phrase: Phrase) -> float:
    return sum(map(weight, phrase))


def words(text: str) -> list[str]:
    """The words of a text. In a script without spaces, each two characters count as one."""
    pieces = tokens(text)
    kinds = [kind(each) for each in pieces]
    found = [each for each, its in zip(pieces, kinds, strict=True) if its is Kind.WORD]
    return found + [
        pieces[i] + pieces[i + 1]
        for i in range(len(pieces) - 1)
        if kinds[i] is kinds[i + 1] is Kind.CHARACTER
    ]


def stem(word: str) -> str:
    """Enough of a word to match its inflections in most languages."""
    return word[:5]
