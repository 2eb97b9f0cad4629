"""What print and markup put among a document's words. A quote may leave these out, each whole."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from antibody.evidence.quotes.pages import read_pages

Kind = Literal["star page", "running head", "footnotes", "rest of the page", "markup"]


class Aside(NamedTuple):
    start: int
    end: int
    kind: Kind


_STAR_PAGE = re.compile(r"\*\*?([0-9]{1,5})(?![0-9*%]|[.,][0-9])")
_PIN_OR_PRODUCT = re.compile(r"(?:\bat\s*|[0-9] ?)\Z")
_MARKUP = re.compile(
    r"""(?<![\w*])(?P<open>\*{1,3}|_{1,3}|`)(?=[^\s*_])[^\n]{1,500}?(?<=\S)(?P<close>(?P=open))(?!\w)
      | (?P<label>\[)[^\[\]\n]{1,500}(?P<target>\]\([^()\s]{0,2000}\))
      | ^[ ]{0,3}(?P<quoted>>[> ]*)(?<=[ ])(?![0-9])""",
    re.VERBOSE | re.MULTILINE,
)


def find_asides(text: str, *, markdown: bool = False) -> list[Aside]:
    markup = list(_markup(text)) if markdown else []
    emphasis = {each.start for each in markup}
    stars = [each for each in _star_pages(text) if each.start not in emphasis]
    return sorted([*markup, *stars, *_page_breaks(text)])


def _star_pages(text: str) -> Iterator[Aside]:
    """The reporter's page numbers, such as *154."""
    found = [
        (match, int(match[1]), _is_doubtful(text, match.start()))
        for match in _STAR_PAGE.finditer(text)
    ]
    certain = {page for _, page, doubtful in found if not doubtful}
    for match, page, doubtful in found:
        if not doubtful or (
            page not in certain and certain.intersection(range(page - 3, page + 4))
        ):
            start, end = match.span()
            bracketed = text[start - 1 : start] + text[end : end + 1] == "[]"
            yield Aside(start - bracketed, end + bracketed, "star page")


def _is_doubtful(text: str, start: int) -> bool:
    """In "at *3" and "5 *3" the number is content, unless the pages around it say otherwise."""
    return bool(_PIN_OR_PRODUCT.search(text, max(0, start - 5), start))


def _page_breaks(text: str) -> Iterator[Aside]:
    pages = read_pages(text)
    for page, following in zip(pages, [*pages[1:], None], strict=True):
        if page.body > page.start:
            yield Aside(page.start, page.body, "running head")
        if page.foot < page.end:
            yield Aside(page.foot, page.end, "running head")
        if page.notes and following:
            yield Aside(page.notes[0], following.body, "footnotes")
            if following.notes:  # A long footnote goes on at the foot of the next page.
                yield Aside(page.foot, following.notes[1], "rest of the page")


def _markup(text: str, start: int = 0, end: int | None = None) -> Iterator[Aside]:
    for match in _MARKUP.finditer(text, start, len(text) if end is None else end):
        marks = [match.span(name) for name, found in match.groupdict().items() if found]
        yield from (Aside(first, last, "markup") for first, last in marks)
        if len(marks) == 2:
            yield from _markup(text, marks[0][1], marks[1][0])
