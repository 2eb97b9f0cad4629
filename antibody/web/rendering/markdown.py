"""Markdown as a tree in which every piece of text is a slice of the message.

markdown-it reports lines but no columns, so the columns are recovered by following its tokens
through the source. That is exact because every rule that rewrites or hides text (entities,
references, HTML, images) is off, which a reviewer wants anyway: a link shows where it points.
"""

import re
from itertools import accumulate

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, link
from markdown_it.token import Token

from antibody.web.rendering.tree import Element, append_verbatim, leaves, verbatim

_DEEPEST = 40
_LINE_BREAK = re.compile(r"\\? *\n[ \t]*")
# All that may go unshown: the marks of blocks and emphasis, and the numbers of lists.
_ONLY_MARKUP = re.compile(r"(?:[\s>#*_~`|:+=\[\]\\-]|[0-9]{1,9}[.)])*+")


class _LostPlaceError(Exception):
    """The tokens do not line up with the source."""


def markdown_tree(content: str) -> Element | None:
    """None if drawing it as Markdown would lose or misplace any of its text."""
    try:
        tree = _Builder(content).build()
    except _LostPlaceError:
        return None
    shown_to = 0
    for leaf in leaves(tree):
        if leaf.start < shown_to or not _ONLY_MARKUP.fullmatch(content, shown_to, leaf.start):
            return None
        shown_to = leaf.end
    return tree if _ONLY_MARKUP.fullmatch(content, shown_to) else None


def _link_with_end(state: StateInline, silent: bool) -> bool:
    matched = link(state, silent)
    if matched and not silent:
        state.tokens[-1].meta["end"] = state.pos
    return matched


_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_PARSER.disable(["autolink", "entity", "html_block", "html_inline", "image", "reference"])
_PARSER.inline.ruler.at("link", _link_with_end)
_PARSER.parse("*a*")  # Rules are compiled on first use, which must not race between threads.


class _Builder:
    def __init__(self, content: str) -> None:
        self._content = content
        # The parser's own clean-up would shift offsets. This one keeps the length.
        self._source = content.replace("\r", " ").replace("\0", "\ufffd")
        self._lines = self._source.split("\n")
        self._line_starts = [0, *accumulate(len(line) + 1 for line in self._lines)]
        self._open = [Element("markdown")]
        self._cell_cursor = 0

    def build(self) -> Element:
        tokens: list[Token] = []
        _PARSER.block.parse(self._source, _PARSER, {}, tokens)
        for position, token in enumerate(tokens):
            if token.type == "inline":
                self._add_inline(*self._locate(token, opener=tokens[position - 1]))
            elif token.type in ("fence", "code_block"):
                self._add_code_block(token)
            elif not token.hidden:  # The paragraphs of a tight list are hidden.
                self._nest(token)
        return self._open[0]

    def _nest(self, token: Token) -> None:
        if token.nesting < 0:
            self._open.pop()
            return
        alignment = str(token.attrs.get("style", "")).removeprefix("text-align:")
        element = Element(token.tag, detail=alignment or token.info)
        self._open[-1].children.append(element)
        if token.nesting > 0:
            self._open.append(element)
        if len(self._open) > _DEEPEST:
            raise _LostPlaceError

    def _locate(self, inline: Token, opener: Token) -> tuple[str, int]:
        """An inline token's text, laid out so that its offsets are the source's, and its start."""
        first = _first_line(inline)
        line_start, line_end = self._line_starts[first], self._line_starts[first + 1]
        if opener.tag in ("td", "th"):
            text = inline.content.replace("|", "\\|")
            start = self._find(text, max(self._cell_cursor, line_start), line_end)
            self._cell_cursor = start + len(text)
            return text, start
        if opener.markup.startswith("#"):
            after_marks = self._find(opener.markup, line_start, line_end) + len(opener.markup)
            return inline.content, self._find(inline.content, after_marks, line_end)
        # Blanks stand in for the `>` and indentation of enclosing blocks.
        laid_out = []
        for number, line in enumerate(inline.content.split("\n"), first):
            words = line.strip(" \t")
            column = self._lines[number].rfind(words)
            if column < 0:
                raise _LostPlaceError
            laid_out.append(" " * column + self._lines[number][column:])
        text = "\n".join(laid_out)
        return text.strip(" \t"), line_start + len(text) - len(text.lstrip(" \t"))

    def _find(self, text: str, start: int, end: int) -> int:
        found = self._source.find(text, start, end)
        if found < 0:
            raise _LostPlaceError
        return found

    def _add_inline(self, text: str, base: int) -> None:
        tokens: list[Token] = []
        _PARSER.inline.parse(text, _PARSER, {}, tokens)
        at = 0
        for token in tokens:
            at = self._add_inline_token(token, text, base, at)

    def _add_inline_token(self, token: Token, text: str, base: int, at: int) -> int:
        """Add the token that starts at `text[at]`, and return where it ends."""
        parent = self._open[-1]
        match token.type:
            case "text" | "text_special":
                end = _past(token.markup or token.content, text, at)
                append_verbatim(parent, self._content, base + end - len(token.content), base + end)
                return end
            case "softbreak" | "hardbreak":
                gap = _LINE_BREAK.match(text, at)
                if gap is None:
                    raise _LostPlaceError
                newline = base + text.index("\n", at)
                append_verbatim(parent, self._content, newline, newline + 1)
                return gap.end()
            case "code_inline":
                start = _past(token.markup, text, at)
                padding = 0 if text.startswith(token.markup, start + len(token.content)) else 1
                start += padding
                end = start + len(token.content)
                code = Element("code", [verbatim(self._content, base + start, base + end)])
                parent.children.append(code)
                return _past(token.markup, text, end + padding)
            case "link_open":
                self._nest(token)
                return _past("[", text, at)
            case "link_close":
                self._nest(token)
                start, end = _past("]", text, at), int(token.meta["end"])
                target = verbatim(self._content, base + start, base + end)
                self._open[-1].children.append(Element("link-target", [target]))
                return end
        self._nest(token)
        return _past(token.markup, text, at)

    def _add_code_block(self, token: Token) -> None:
        number = _first_line(token)
        block, code = Element("code-block"), Element("pre")
        if token.type == "fence":
            if language := token.info.strip():
                start = self._line_starts[number] + self._lines[number].rindex(language)
                label = verbatim(self._content, start, start + len(language))
                block.children.append(Element("code-label", [label]))
            number += 1
        lines = token.content.removesuffix("\n").split("\n") if token.content else []
        for row, line in enumerate(lines, number):
            # Part of a tab can come back as spaces, which the source does not hold.
            kept = line if self._lines[row].endswith(line) else line.lstrip(" ")
            end = self._line_starts[row + 1] - 1
            newline = int(row < number + len(lines) - 1)
            append_verbatim(code, self._content, end - len(kept), end + newline)
        block.children.append(code)
        self._open[-1].children.append(block)


def _first_line(token: Token) -> int:
    if token.map is None:
        raise _LostPlaceError
    return token.map[0]


def _past(expected: str, text: str, at: int) -> int:
    if not text.startswith(expected, at):
        raise _LostPlaceError
    return at + len(expected)
