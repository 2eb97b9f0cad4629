"""A regex from a pattern file, and how it is tried on a message. Every checker's works this way."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from unicodedata import is_normalized, normalize

import regex

from antibody.checkers.base import seconds_left
from antibody.core.errors import FieldError, not_one_of
from antibody.core.limits import LimitError, over_limit
from antibody.core.readable import Readable, composed, readable, readable_lines

# JavaScript's g and u describe what this engine does anyway.
_FLAGS = {"i": regex.I, "m": regex.M, "s": regex.S, "x": regex.X, "g": 0, "u": 0}
_MOST_UNROLLED = 200_000
_TIMEOUTS_BEFORE_STOPPING = 3
_ESCAPE_OR_SET = r"\\.|\[\^?\]?(?:\\.|\[:\^?\w++:\]|[^\]\\])*+\]?"
_STRUCTURE = re.compile(rf"{_ESCAPE_OR_SET}|\{{(?P<least>\d++)[^{{}}]*+\}}|.", re.DOTALL)
_COMMENT = rf"(?P<kept>{_ESCAPE_OR_SET})|\(\?#(?:\\.|[^)\\])*+\)?"
_VERBOSE = re.compile(r"\(\?[a-wyzLV01]*+x")
# What comes along, unseen, with words that are copied from a chat or a document.
_COPIED_ALONG = (
    (re.compile(r"(?<=\w)’(?=\w)"), "'"),
    (re.compile(r"“(\w[\w ]*)”"), r'"\1"'),
    (re.compile(r"(?<=\w)(?:\xa0| {2})(?=\w)"), " "),
    (re.compile(r"[\u200b\ufeff\xad](?=[^\W\d])"), ""),
)

_BETWEEN_SLASHES = r"/(?P<regex>(?:\\.|[^/\\])++)/"
# A programming language's own quoting. Nobody searches for text of these shapes.
_PASTED = [
    re.compile(shape, re.DOTALL)
    for shape in (
        rf"(?:m|qr|~r)?{_BETWEEN_SLASHES}(?=[gimsux]*[gi])(?!.*(?P<f>.).*(?P=f))[gimsux]{{1,4}}[;,]?",
        r"""(?:[rR]|@)(?P<q>"{3}|["'])(?P<regex>.+)(?P=q),?""",
        r"""(?:re\.\w+|regex\.\w+|(?:new )?RegExp|Pattern\.compile|regexp\.MustCompile)"""
        r"""\(r?(?P<q>["'`/])(?P<regex>.+?)(?<!\\)(?P=q).*\);?""",
        r"%r\{(?P<regex>.+)\}[imx]*",
    )
]
# Quoting that could also be meant literally, as in /etc/ or a quoted key of some JSON.
_PERHAPS_PASTED = [
    re.compile(shape, re.DOTALL)
    for shape in (
        rf"{_BETWEEN_SLASHES}[msux]{{0,2}}",
        r"""(?P<q>["'`])(?P<regex>(?:\\.|(?!(?P=q)).|(?<=\w)'(?=\w))+)(?P=q)""",
        r"[“‘](?P<regex>[^“”‘]+)[”’]",
        r"%(?P<regex>\w[^%]*)%",  # SQL's LIKE.
        r"(?P<regex>.+?)\n+",  # As YAML's `|` and `>` leave it.
    )
]
# The habits of grep, vim and plain lists, which mean something else here.
_OTHER_HABITS = (
    (re.compile(r"(?<=\w\w)\\\|(?=\w+ \w)|(?<=\w\w)(?: OR | \| )(?=\w)"), "|"),
    (re.compile(r"(?<=\w)(?:''|&#39;)(?=\w)"), "'"),
    (re.compile(r"\\<([\w ]+)\\>"), r"\\b\1\\b"),
    (re.compile(r"(?<!\[)\[:(space|digit|alpha|alnum):\](?!\])"), r"[[:\1:]]"),
    (re.compile(r"(?<![\\\[])\$(?=\d|\\d|\[0-9)"), r"\\$"),
    (re.compile(r"(?<=\S)(?:\|\n|\n\|)(?=\S)"), "|"),
    (re.compile(r"(?<=\d)–(?=\d)"), "-"),
)
_DOUBLED_ESCAPE = re.compile(r"\\\\[bdswBDSW.]")


class Wording:
    """Tried on a message as it is stored, and then, unless `exact`, as a person reads it."""

    def __init__(self, source: str, flags: str = "i", *, exact: bool = False) -> None:
        """Raises FieldError."""
        self._regex = self._for_readable = compile_rule(source, flags)
        self._exact = exact
        self._by_line = bool(self._regex.flags & regex.MULTILINE)
        if not exact and (plain := _rewritten(source, _COPIED_ALONG)) != source:
            self._for_readable = compile_rule(plain, flags)

    def first(self, content: str, timeout: float) -> tuple[int, int] | None:
        """A span of `content`. Raises TimeoutError."""
        if match := self._regex.search(content, timeout=timeout):
            return match.span()
        for compiled, form in self._further_tries(content):
            if match := compiled.search(form.text, timeout=timeout):
                return form.stored_span(*match.span())
        return None

    def every(self, content: str, timeout: float, most: int) -> Iterator[tuple[int, int]]:
        """Each place once, however many of the tries find it. Raises TimeoutError."""
        taken, found = bytearray(len(content)), 0
        for compiled, form in chain([(self._regex, None)], self._further_tries(content)):
            text = form.text if form else content
            for match in islice(compiled.finditer(text, timeout=timeout), most):
                if form and found and not match[0]:
                    break  # A rule about what is absent has been shown its place already.
                start, end = sorted(form.stored_span(*match.span()) if form else match.span())
                if found < most and taken.find(1, start, end) < 0:
                    taken[start:end] = b"\1" * (end - start)
                    found += 1
                    yield start, end

    def _further_tries(self, content: str) -> Iterator[tuple[regex.Pattern[str], Readable]]:
        # An accent saved as a separate mark does not change a trace's id, so nor may it hide a hit.
        if not is_normalized("NFC", content):
            yield self._regex, composed(content)
        if not self._exact:
            read = readable(content)
            if read.text is not content or self._for_readable is not self._regex:
                yield self._for_readable, read
                if self._by_line and "\n" in content:
                    yield self._for_readable, readable_lines(content)


class TimeLimit:
    """How long one regex may take on a message, and whether it has been too slow too often."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._timeouts = 0

    def has_stopped(self, deadline: float | None) -> bool:
        # A live gate outlasts any run, so there one bad input must not stop a regex for good.
        return deadline is None and self._timeouts >= _TIMEOUTS_BEFORE_STOPPING

    def timeout(self, deadline: float | None) -> float:
        # A slow neighbour must not use up the time in which a quick regex could still block.
        return max(seconds_left(deadline, self.seconds), min(self.seconds, 0.05))

    def timed_out(self, what: str) -> LimitError:
        """Count a timeout, and put it into words."""
        self._timeouts += 1
        return over_limit(f"{what} timed out: its time", "rule_seconds", self.seconds)


@lru_cache(maxsize=4096)
def compile_rule(
    source: str, flags: str = "i", field: str = "checker.pattern"
) -> regex.Pattern[str]:
    """Compile a regex from a pattern file, or raise a FieldError that says what to change."""
    if unknown := set(flags) - set(_FLAGS):
        raise FieldError("checker.flags", not_one_of(min(unknown), _FLAGS))
    if "\b" in source:
        raise FieldError(
            field, "holds a backspace: YAML reads \\b so in double quotes. Use single quotes."
        )
    if pasted := _unwrapped(source.strip(), _PASTED):
        raise FieldError(
            field,
            f"has a programming language's quoting, so it would never match. Write only the "
            f"regex, in single quotes: {in_yaml(pasted)}. It ignores case unless `flags` says so.",
        )
    if max(map(_unrolled_size, _without_comments(source, flags))) > _MOST_UNROLLED:
        raise FieldError(field, "has repeat counts too large to compile. Use smaller {n} counts.")
    try:
        return regex.compile(source, sum({_FLAGS[flag] for flag in flags}))
    except Exception as error:  # The library raises more than its own error on odd input.
        raise FieldError(
            field,
            f"the regex does not compile ({error}). "
            "Correct it; put a backslash before a bracket that is meant literally.",
        ) from None


def perhaps_meant(source: str) -> str | None:
    """The regex without the quoting or the habits of wherever it was copied from, if it has any."""
    meant = _unwrapped(source, _PERHAPS_PASTED) or source
    if _DOUBLED_ESCAPE.search(meant) and "\\" not in meant.replace("\\\\", ""):
        meant = meant.replace("\\\\", "\\")
    if not _VERBOSE.search(meant):
        meant = normalize("NFC", _rewritten(meant, _OTHER_HABITS))
        if source.endswith("\n"):  # A YAML block with a phrase on each line.
            meant = "|".join(filter(None, meant.split("\n")))
    if meant == source or not re.search(r"[^\W\d]{3}|\\d|\\\$", meant):
        return None
    try:
        compile_rule(meant)
    except FieldError:
        return None
    return meant


def _rewritten(source: str, changes: Sequence[tuple[re.Pattern[str], str]]) -> str:
    for finds, becomes in changes:
        source = finds.sub(becomes, source)
    return source


def in_yaml(source: str) -> str:
    return "'" + source.replace("'", "''") + "'"


def _unwrapped(source: str, shapes: list[re.Pattern[str]]) -> str | None:
    short = source if len(source) < 2000 else ""
    return next((found["regex"] for shape in shapes if (found := shape.fullmatch(short))), None)


def _without_comments(source: str, flags: str) -> Iterator[str]:
    """As the library may read it: with its spaces, and without if any part of it is verbose."""
    yield re.sub(_COMMENT, r"\g<kept>", source, flags=re.DOTALL)
    if "x" in flags or _VERBOSE.search(source):
        yield re.sub(rf"{_COMMENT}|#[^\n]*|\s", r"\g<kept>", source, flags=re.DOTALL)


def _unrolled_size(source: str) -> int:
    """Roughly how large a regex gets when compiled: the library writes each {n} out n times."""
    groups, last = [0], 0
    for token in _STRUCTURE.finditer(source):
        if token[0] == "(":
            groups.append(0)
            continue
        if token["least"]:
            repeated = last * max(1, int(token["least"][:12]))
            groups[-1] += repeated - last
            last = repeated
        else:
            last = groups.pop() if token[0] == ")" and len(groups) > 1 else 1
            groups[-1] += last
    return sum(groups)
