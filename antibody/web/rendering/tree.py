"""The tree that the page draws. It is data, so a transcript can never become markup."""

from collections.abc import Iterator
from typing import TypeAlias

from msgspec import Struct, field


class Text(Struct, array_like=True, gc=False):
    """Stands for `content[start:end]`, in code points.

    `text` is that very slice, except for a decoded JSON escape, which is shorter and indivisible.
    """

    start: int
    end: int
    text: str


class Element(Struct, omit_defaults=True):
    kind: str  # A name that the page looks up in its own table, such as "p" or "json-key".
    children: list["Node"] = field(default_factory=list)
    detail: str = ""  # A list item's number, or a cell's alignment.


# A bare string is layout that the message does not hold, such as indentation.
Node: TypeAlias = Text | Element | str


def verbatim(content: str, start: int, end: int) -> Text:
    return Text(start, end, content[start:end])


def append_verbatim(parent: Element, content: str, start: int, end: int) -> None:
    """Add a slice to an element, as part of its last leaf if the two touch."""
    if start == end:
        return
    last = parent.children[-1] if parent.children else None
    if isinstance(last, Text) and last.end == start:
        last.end = end
        last.text += content[start:end]
    else:
        parent.children.append(verbatim(content, start, end))


def leaves(node: Node) -> Iterator[Text]:
    if isinstance(node, Text):
        yield node
    elif isinstance(node, Element):
        for child in node.children:
            yield from leaves(child)
