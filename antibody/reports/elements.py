"""Building an HTML file that needs no network and runs no script."""

from importlib.resources.abc import Traversable
from xml.etree.ElementTree import Element, tostring

from antibody.core.text import printable

Content = Element | str | None

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def tag(name: str, /, *children: Content, **attributes: str) -> Element:
    """A string always becomes text, so nothing that a user wrote can turn into markup."""
    named = {key.rstrip("_").replace("_", "-"): each for key, each in attributes.items() if each}
    element = Element(name, named)
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif child and len(element):
            element[-1].tail = (element[-1].tail or "") + printable(child)
        elif child:
            element.text = (element.text or "") + printable(child)
    return element


def whole_page(title: str, stylesheet: Traversable, main: Element) -> str:
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", stylesheet.read_text(encoding="utf-8")),
    )
    page = tag("html", head, tag("body", main), lang="en")
    return f"<!doctype html>\n{tostring(page, encoding='unicode', method='html')}\n"
