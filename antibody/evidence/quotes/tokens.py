"""Text as a row of words and marks, so that "notable" is never taken for "not able"."""

import unicodedata
from bisect import bisect_left
from collections.abc import Callable
from functools import lru_cache
from itertools import accumulate

import regex

_INVISIBLE = "\xad\u200b\u2060\ufeff"
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]"
_TOKEN = regex.compile(
    rf"""(
        [A-Za-z]++(?=[ \n,.;])                     # Most words, quickly.
      | \*{{1,2}}[0-9]++(?![.,][0-9])              # A star page, which may sit inside a word.
      | [0-9]++(?=\p{{Lu}}\p{{Ll}})                # A footnote's number, set close to its text.
      | (?:\[\p{{L}}\]|{_WORD})
        (?: {_WORD}
          | (?<=\d)[.,](?=\d)                      # 1,000.50 is one number,
          | (?<=[\p{{L}}\]])['’](?=\p{{L}})        # and "can't" is one word.
          | [{_INVISIBLE}]++(?={_WORD})
        )*+
      | [^\s{_INVISIBLE}]\p{{M}}*+
      | \xad(?=\s)                                 # A soft hyphen that ended a line.
    )""",
    regex.VERBOSE | regex.VERSION1,
)

_QUOTE_MARKS = str.maketrans(
    dict.fromkeys("‘’‚‛‹›ʼ", "'") | dict.fromkeys("“”„‟«»", '"') | dict.fromkeys(_INVISIBLE, "")
)
_PRINT = str.maketrans(
    # U+0096 and U+0097 are what Windows dashes become when they are read as Latin-1.
    dict.fromkeys("‐‑‒–—―−\x96\x97", "-")
    | {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"}
    | {"æ": "ae", "œ": "oe", "Æ": "Ae", "Œ": "Oe", "ĳ": "ij"}
)


@lru_cache(maxsize=1 << 16)
def typed_key(token: str) -> str:
    """What a token is compared by, when only the shape of quotation marks is forgiven."""
    return unicodedata.normalize("NFC", token.translate(_QUOTE_MARKS)) or "-"


@lru_cache(maxsize=1 << 16)
def printed_key(token: str) -> str:
    """As `typed_key`, and forgiving ligatures and the length of a dash too."""
    # Not NFKC, which would read 2² as 22.
    return typed_key(token).translate(_PRINT)


def is_word(key: str) -> bool:
    return key[0].isalnum() or (key[0] == "[" and len(key) > 1)


class Tokens:
    """A text's tokens and their offsets, with other ways to read them where print allows any."""

    def __init__(self, text: str, key: Callable[[str], str] = printed_key) -> None:
        pieces = _TOKEN.split(text)
        offsets = list(accumulate(map(len, pieces)))
        self.text = text
        self.keys: list[str] = list(map(key, pieces[1::2]))
        self.starts = offsets[0:-1:2]
        self.ends = offsets[1::2]
        # From a token, the later ones at which a reader may resume.
        self.skips: dict[int, list[int]] = {}
        # From a token, the whole words that it is the first piece of, and the token after each.
        self.joins: dict[int, list[tuple[str, int]]] = {}
        # The tokens that a quote may not start at, or stop before, because of the layout.
        self.no_start: set[int] = set()
        self.no_stop: set[int] = set()

    def __len__(self) -> int:
        return len(self.keys)

    def at(self, offset: int) -> int:
        """The first token that starts at or after an offset."""
        return bisect_left(self.starts, offset)

    def raw(self, index: int) -> str:
        return self.text[self.starts[index] : self.ends[index]] if 0 <= index < len(self) else ""

    def touches_previous(self, index: int) -> bool:
        return 0 < index < len(self) and self.ends[index - 1] == self.starts[index]

    def resumptions(self, index: int) -> list[int]:
        """A token, and those that can be reached from it by skipping alone."""
        found, known = [index], {index}
        for each in found:
            fresh = [later for later in self.skips.get(each, ()) if later not in known]
            found += fresh
            known.update(fresh)
        return [each for each in found if each < len(self)]

    def readings(self, index: int) -> list[tuple[str, int]]:
        """What can be read at a token, each with the token that follows."""
        return [(self.keys[index], index + 1), *self.joins.get(index, ())]
