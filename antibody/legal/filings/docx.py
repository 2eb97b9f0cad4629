"""The words of a Word document: its body, tables, text boxes, notes, headers and comments."""

import io
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from antibody.core.errors import AntibodyError
from antibody.core.limits import Limits

# The ends of the content types of parts that hold words, in the order in which they are read.
_PARTS = (
    ".main+xml",
    ".footnotes+xml",
    ".endnotes+xml",
    ".header+xml",
    ".footer+xml",
    ".comments+xml",
    ".diagramData+xml",
    ".chart+xml",
)
_CHARACTERS = {
    "tab": "\t",
    "ptab": "\t",
    "br": "\n",
    "cr": "\n",
    "noBreakHyphen": "-",
    "lastRenderedPageBreak": "\f",
}
COMMENT_AUTHOR = "antibody"
_NOTES = ("footnote", "endnote")
_STYLES = "word/styles.xml"
_SET_IN_TWIPS = 500  # A third of an inch.
# Formatting (where `tab` is a tab stop), tracked deletions, and a text box's second copy.
_SKIPPED = frozenset({"pPr", "rPr", "del", "moveFrom", "Fallback"})
_EMBEDDED = frozenset({"altChunk", "object", "subDoc"})
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ElementTree.ParseError,
    EOFError,
    LookupError,
    RuntimeError,  # An encrypted member, an unknown compression, or nesting without end.
    ValueError,
)


class RunText(NamedTuple):
    """Some of the document's text, and the run that holds it, unless the reader added it."""

    text: str
    run: Element | None = None


# These repeat the mistakes that they are about, so they are not read. They hold the draft instead.
_OWN_COMMENT = RunText("", Element("comment"))
_STILL_COMMENTED = "it still has antibody's comments, which were not checked. Delete them in Word."


def read(content: bytes, limits: Limits) -> tuple[str, list[str]]:
    """For the gate. A document is read whole or not at all."""
    found = pieces(content, limits)
    problems = [_STILL_COMMENTED] if _OWN_COMMENT in found else []
    return "".join(each.text for each in found), problems


def pieces(
    content: bytes, limits: Limits, parsed: Mapping[str, Element] | None = None
) -> list[RunText]:
    """In the order of the text. `parsed` has the parts that the caller has open, by name."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            names, parsed = _text_parts(archive, limits), parsed or {}
            reader = _PartReader(_indented_styles(archive))
            for name in names:
                reader.read(parsed[name] if name in parsed else _xml(archive, name))
    except _DAMAGE:
        raise AntibodyError(
            "It is not a Word document that can be opened. Save it again as .docx, or as text."
        ) from None
    return reader.pieces


def _text_parts(archive: zipfile.ZipFile, limits: Limits) -> list[str]:
    sizes = {each.filename: each.file_size for each in archive.infolist()}
    unpacked = sum(size for name, size in sizes.items() if name.lower().endswith(".xml"))
    limits.enforce("conversation_mb", unpacked, "Its text, unpacked,")
    declared = {
        each.get("PartName", "").lstrip("/").lower(): each.get("ContentType", "")
        for each in (_xml(archive, "[Content_Types].xml") if "[Content_Types].xml" in sizes else ())
    }
    kinds = {name: declared.get(name.lower()) or _kind_by_name(name) for name in sorted(sizes)}
    if not any("word" in kind and kind.endswith(_PARTS[0]) for kind in kinds.values()):
        raise LookupError("no main part")
    return [name for ending in _PARTS for name, kind in kinds.items() if kind.endswith(ending)]


def _kind_by_name(name: str) -> str:
    """Small generators leave parts undeclared, and a footnote must not go unread for that."""
    if not (name.startswith("word/") and name.endswith(".xml")):
        return ""
    part = name.removeprefix("word/").removesuffix(".xml").rstrip("0123456789")
    return f"word.{'main' if part == 'document' else part}+xml"


def _xml(archive: zipfile.ZipFile, name: str) -> Element:
    return ElementTree.fromstring(archive.read(name))


def _indented_styles(archive: zipfile.ZipFile) -> set[str]:
    styles = _xml(archive, _STYLES) if _STYLES in archive.namelist() else ()
    return {
        _attribute(style, "styleId")
        for style in styles
        if _is_set_in(style, ()) or re.search("(?i)quot|block", _attribute(style, "styleId"))
    }


def _is_set_in(holder: Element, styles: Collection[str]) -> bool:
    """Whether a paragraph or a style is indented as a whole, as a long quotation is."""
    given = {_tag(each): each for own in holder if _tag(own) == "pPr" for each in own}
    if "numPr" in given or ("ind" in given and _attribute(given["ind"], "hanging").strip("0")):
        return False
    left = "ind" in given and (
        _attribute(given["ind"], "left") or _attribute(given["ind"], "start")
    )
    if left:
        return left.isdecimal() and int(left) >= _SET_IN_TWIPS
    return "pStyle" in given and _attribute(given["pStyle"], "val") in styles


class _PartReader:
    """A note is written as in Markdown, and a form feed stands where Word last ended a page."""

    def __init__(self, indented_styles: set[str]) -> None:
        self.pieces: list[RunText] = []
        self._indented_styles = indented_styles

    def read(self, element: Element) -> None:
        tag = _tag(element)
        if tag in _EMBEDDED:
            raise AntibodyError(
                "It embeds another file, which cannot be read. Put that text in the document."
            )
        if tag == "comment" and _attribute(element, "author") == COMMENT_AUTHOR:
            self.pieces.append(_OWN_COMMENT)
        elif tag in ("p", *_NOTES):
            self._paragraph(element)
        elif tag not in _SKIPPED:
            for child in element:
                self.read(child)

    def _paragraph(self, element: Element) -> None:
        boxes: list[Element] = []
        if _tag(element) in _NOTES:
            opening = f"[^{_label(_tag(element), element)}]: "
            paragraphs = [each for each in element if _tag(each) == "p"]
            boxes += [each for each in element if _tag(each) != "p"]
            words = [word for each in paragraphs for word in (RunText(" "), *_words(each, boxes))][
                1:
            ]
            words = [each._replace(text=re.sub(r"[\n\f]", " ", each.text)) for each in words]
        else:
            opening = "    " * _is_set_in(element, self._indented_styles)
            words = [
                each._replace(text=re.sub(r"(?<=[\n\f])", opening, each.text))
                for each in _words(element, boxes)
            ]
        if any(each.text.strip() for each in words):
            self.pieces += [RunText("\n\n" * bool(self.pieces) + opening), *words]
        else:
            self.pieces += [RunText("\f") for each in words if "\f" in each.text]
        for box in boxes:
            self.read(box)


def _words(element: Element, boxes: list[Element]) -> Iterator[RunText]:
    """A paragraph's own text. A text box is set aside, since it can be anchored in mid-word."""
    for child in element:
        tag = _tag(child)
        if tag == "t":
            yield RunText(child.text or "", element)
        elif tag in _CHARACTERS:
            yield RunText(_CHARACTERS[tag], element)
        elif tag.removesuffix("Reference") in _NOTES:
            yield RunText(f"[^{_label(tag, child)}]", element)
        elif tag == "p" or tag in _EMBEDDED:
            boxes.append(child)
        elif tag not in _SKIPPED:
            yield from _words(child, boxes)


def _label(tag: str, note: Element) -> str:
    return "e" * tag.startswith("endnote") + _attribute(note, "id")


def _attribute(element: Element, name: str) -> str:
    return next((value for key, value in element.items() if key.rpartition("}")[2] == name), "")


def _tag(element: Element) -> str:
    """Without its namespace, which differs between Word's strict and transitional formats."""
    return str(element.tag).rpartition("}")[2]
