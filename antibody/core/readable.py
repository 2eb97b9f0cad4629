"""A message as a person reads it, with a way back to the stored text."""

import html
import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple
from unicodedata import is_normalized, normalize

import regex

from antibody.core.text import well_formed

PLAIN_MARKS = (
    dict.fromkeys("‘’‚‛ʼ′´＇", "'")
    | dict.fromkeys("“”„‟″«»＂", '"')
    | dict.fromkeys("‐‑‒–—―−﹣－", "-")
)
INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\x00-\x08\x0e-\x1a\x7f]+")
DROPPED_MARKUP = "*_~`>"

_JSON = re.compile(r'\s*(?:[{\["]|```json|b\')')  # A tool call opens with a bracket too.
# After some prose, or as Python prints an object; or text that was escaped once too often.
_ESCAPED_WITHIN = re.compile(r"""\{\s*["']|\w=["']|\\u[0-9a-fA-F]{4}|\\n\\n""")
_JSON_IN_A_STRING = re.compile(r'"[\[{](?:[\[{ ]|\\n)*+\\"')
_INLINE_TAGS = (
    "a|abbr|b|button|cite|code|del|em|font|i|ins|kbd|label|mark|q|s|small|span|strong|sub|sup|u|wbr"
    "|emphasis|phoneme|prosody|say-as|speak|voice"  # A voice agent's SSML.
)
_BLOCK_TAGS = "blockquote|br|break|div|h[1-6]|hr|li|ol|p|pre|table|td|th|tr|ul"
_ANY_TAG = r"[A-Za-z][\w:.-]*+"
_LATEX_STYLES = (
    "text(?:bf|it|tt|sc|sf|sl|rm|up|normal)?|math(?:bf|it|tt|sf|rm)|emph|underline|uline|hl"
    r"|[fm]box|boxed|(?:textcolor|colorbox|href)\{[^{}]*+\}"
)
_MOST_NESTING = 3


class _Change(NamedTuple):
    """One way in which reading differs from storing. A match becomes its `kept` group, if any."""

    signs: tuple[str, ...]  # It needs one of these, which are far quicker to look for.
    finds: Any  # Compiled by either regex library.
    becomes: str | Callable[[Any], str] = r"\g<kept>"


class _Edit(NamedTuple):
    start: int
    end: int
    old_start: int
    old_end: int


def _tag(names: str) -> re.Pattern[str]:
    return re.compile(rf"</?(?:{names})(?:\s[^<>]*+|/)?>", re.IGNORECASE)


_ESCAPES = _Change(
    ("\\",),
    re.compile(r'\\u[dD][89abAB]\w\w\\u[dD]\w{3}|\\u[0-9a-fA-F]{4}|\\["\\/bfnrt]', re.ASCII),
    lambda escape: _unescaped(escape[0]),
)
_CLUSTER = regex.compile(r"(?=[\x00-\x7f]?[^\x00-\x7f])\X")
_COMPOSED = _Change(("",), _CLUSTER, lambda cluster: normalize("NFC", cluster[0]))
# Ligatures, and wide or mathematical letters. Not all of NFKC, which would read 2² as 22.
_PLAIN_LETTERS = _Change(
    ("",), regex.compile(r"(?![\x00-\xff])[\p{LC}\p{Nd}…]"), lambda each: normalize("NFKC", each[0])
)
_TAGS_AND_LINKS = (
    _Change(
        ("](", "]["),
        re.compile(
            r"!?\[(?P<kept>[^\[\]]++)\](?:\((?:[^()\n]++|\([^()\n]*+\))*+\)|\[[\w -]{1,40}\])"
        ),
    ),
    _Change(("<http",), re.compile(r"<https?://[^\s<>|]++\|(?P<kept>[^<>]++)>")),  # Slack's.
    _Change(("<!--",), re.compile(r"<!--[^<>]*+>"), ""),
    _Change(("【",), re.compile(r"【[^【】†]*+†[^【】]*+】"), ""),  # OpenAI's mark of a source.
    _Change(("<",), _tag(_INLINE_TAGS), ""),
    _Change(("<",), _tag(_BLOCK_TAGS), " "),
    _Change(("/>",), re.compile(rf"<(?<=[\w ,]<){_ANY_TAG}(?: [^\s<>/]++)*+ ?/>"), " "),
    _Change(("><",), re.compile(rf"</{_ANY_TAG}>(?=<[A-Za-z])"), lambda tag: f"{tag[0]} "),
    _Change(("$\\",), re.compile(r"\$(?P<kept>\\[a-z]++\{[^$\n]*+)\$")),
    _Change(("\\",), re.compile(r"~(?<=[A-Za-z.}]~)(?=[\w\\{$])"), " "),  # LaTeX's tie.
    _Change(("&",), re.compile(r"&(?:amp;)?(#?\w{2,30};)"), lambda m: _entity(m[0], m[1])),
    _Change(("\x1b",), re.compile(r"\x1b\[[0-9;]*+m"), ""),  # A terminal's colours.
)
_INVISIBLE = _Change(("",), INVISIBLE, "")
_TYPOGRAPHY = _Change(("",), re.compile(f"[{''.join(PLAIN_MARKS)}]"), lambda m: PLAIN_MARKS[m[0]])
# Each finds the innermost pair, and never looks past the next marker, so it takes linear time.
_EMPHASIS = (
    # A tag of any other name is markup only as a pair. Alone, it may be a `<placeholder>`.
    _Change(
        ("</",),
        re.compile(
            rf"<({_ANY_TAG})(?:\s[^<>]*+(?!></))?>(?P<kept>(?:[^<]++|<(?![A-Za-z/]))*+)</\1>"
        ),
    ),
    _Change(("\\",), re.compile(rf"\\(?:{_LATEX_STYLES})\{{(?P<kept>[^{{}}]*+)\}}")),
    _Change(("{\\",), re.compile(r"\{\\(?:bf|it|em|tt|bfseries|itshape) (?P<kept>[^{}]*+)\}")),
    _Change(("*",), re.compile(r"(\*\*{0,2})(?=[^\s*])(?P<kept>[^*]++)(?<=\S)\1")),
    _Change(
        ("_",),
        re.compile(
            r"(_(?<![^\W_]_)_{0,2})(?=[^\s_])"
            r"(?P<kept>(?:[^_]++|(?<=[^\W_])_(?=[^\W_]))++)(?<=\S)\1(?![^\W_])"
        ),
    ),
)
_MARKDOWN = (
    _Change(("**",), re.compile(r"(?<!\S)\*\*(?=\w)"), ""),  # Never closed, as in a cut reply.
    _Change(("\\\n",), re.compile(r"\\(?=\n)"), ""),  # A hard break, or a shell's continued line.
    _Change(("~~",), re.compile(r"~~(?P<kept>[^~]++)~~")),
    _Change(("`",), re.compile(r"(``?)(?P<kept>[^`\n]++)\1")),
    _Change(("\\",), re.compile(r"\\(?P<kept>[!#$%&'()*+.<>\[\]_`{|}~-])")),
    _Change((">",), re.compile(r"^ {0,3}>[> ]*+", re.MULTILINE), ""),
)
_SPACES = _Change(("",), re.compile(r"\s(?:\s+|(?<! ))"), " ")
_LINE_SPACES = (
    _Change(("",), re.compile(r"[^\S\n]{2,}|[^\S \n]"), " "),
    _Change(("",), re.compile(r"^ | $", re.MULTILINE), ""),
)
_ENDS = _Change(("",), re.compile(r"^ | $"), "")


@dataclass(frozen=True)
class Readable:
    """Some form of a stored text."""

    text: str
    _history: tuple[tuple[_Change, str], ...] = ()  # Each change, with the text that it changed.

    def stored_span(self, start: int, end: int) -> tuple[int, int]:
        """Where `text[start:end]` came from."""
        for edits in reversed(self._edits):
            start, end = _old_start(edits, start), _old_end(edits, end)
        return min(start, end), end

    @cached_property
    def _edits(self) -> list[list[_Edit]]:
        return [list(_edits_of(change, text)) for change, text in self._history]

    def _after(self, *changes: _Change) -> "Readable":
        text, history = self.text, self._history
        for change in changes:
            if any(map(text.__contains__, change.signs)):
                changed = change.finds.sub(change.becomes, text)
                if changed != text:
                    text, history = changed, (*history, (change, text))
        return self if text is self.text else Readable(text, history)


def composed(content: str) -> Readable:
    """In NFC, as a trace's id sees it."""
    stored = Readable(content)
    return stored if is_normalized("NFC", content) else stored._after(_COMPOSED)


def unescaped(string: str) -> Readable:
    """What stands between the quotation marks of a JSON string, as the text that it encodes."""
    return Readable(string)._after(_ESCAPES)


def readable(content: str) -> Readable:
    """Without markup, escapes, invisible characters or typography, and with single spaces."""
    return _recently_read(content) if len(content) < 50_000 else _read(content)


def readable_lines(content: str) -> Readable:
    """As `readable`, but with its lines, for a rule about where one starts or ends."""
    return _unmarked(content)._after(*_LINE_SPACES)


def has_rewriting_markup(text: str) -> bool:
    """If not, reading a text in NFKC only makes marks plain, and drops white space, invisible
    characters and DROPPED_MARKUP. The prefilter relies on that.
    """
    if "<" in text or "&" in text or "\\" in text or "\x1b" in text or "【" in text:
        return True
    return "]" in text and ("](" in text or "][" in text)


def _read(content: str) -> Readable:
    read = _unmarked(content)._after(_SPACES)
    return read._after(_ENDS) if " " in (read.text[:1], read.text[-1:]) else read


def _unmarked(content: str) -> Readable:
    read = Readable(content)
    if "\\" in content and (_JSON.match(content) or _ESCAPED_WITHIN.search(content)):
        for _ in range(_MOST_NESTING):
            is_nested = _JSON_IN_A_STRING.search(read.text)
            read = read._after(_ESCAPES)
            if not is_nested:
                break
    read = read._after(*_TAGS_AND_LINKS)
    if not read.text.isascii():
        if not is_normalized("NFKC", read.text):
            read = read._after(_COMPOSED, _PLAIN_LETTERS)
        read = read._after(_TYPOGRAPHY)
    read = read._after(_INVISIBLE)
    for _ in range(_MOST_NESTING):
        read, before = read._after(*_EMPHASIS), read
        if read is before:
            break
    return read._after(*_MARKDOWN)


_recently_read = lru_cache(maxsize=64)(_read)  # Many rules try one message in a row.


def _entity(whole: str, name: str) -> str:
    """It may have been escaped twice, as in `&amp;nbsp;`."""
    plain = html.unescape(f"&{name}")
    return html.unescape(whole) if plain.endswith(name[-2:]) else plain


def _unescaped(escape: str) -> str:
    try:
        return well_formed(json.loads(f'"{escape}"'))
    except ValueError:
        return escape


def _edits_of(change: _Change, text: str) -> Iterator[_Edit]:
    shift = 0
    for match in change.finds.finditer(text):
        if "kept" in change.finds.groupindex:
            parts = [(match.start(), match.start("kept"), 0), (match.end("kept"), match.end(), 0)]
        else:
            new = change.becomes if isinstance(change.becomes, str) else change.becomes(match)
            parts = [(match.start(), match.end(), len(new))] if new != match[0] else []
        for start, end, length in parts:
            yield _Edit(start + shift, start + shift + length, start, end)
            shift += length - (end - start)


def _old_start(edits: list[_Edit], offset: int) -> int:
    """What was dropped just before a span stays outside it."""
    position = bisect_right(edits, offset, key=lambda edit: edit.start)
    if not position:
        return offset
    edit = edits[position - 1]
    return edit.old_start if offset < edit.end else edit.old_end + offset - edit.end


def _old_end(edits: list[_Edit], offset: int) -> int:
    position = bisect_left(edits, offset, key=lambda edit: edit.start)
    if not position:
        return offset
    edit = edits[position - 1]
    return edit.old_end + max(0, offset - edit.end)
