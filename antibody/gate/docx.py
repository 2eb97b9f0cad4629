"""The words of a Word document: its body, tables, text boxes, notes, headers and comments."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from xml.etree import ElementTree

from antibody.core.errors import AntibodyError
from antibody.core.limits import MEGABYTE, Limits, over_limit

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
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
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


def docx_text(content: bytes, limits: Limits) -> str:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            names = _text_parts(archive, limits)
            paragraphs = [each for name in names for each in _paragraphs(_xml(archive, name))]
    except _DAMAGE:
        raise AntibodyError(
            "It is not a Word document that can be opened. Save it again as .docx, or as text."
        ) from None
    return "\n\n".join(each for each in paragraphs if each.strip())


def _text_parts(archive: zipfile.ZipFile, limits: Limits) -> list[str]:
    sizes = {each.filename: each.file_size for each in archive.infolist()}
    unpacked = sum(size for name, size in sizes.items() if name.lower().endswith(".xml"))
    if unpacked > limits.conversation_mb * MEGABYTE:
        raise over_limit("Its text, unpacked,", "conversation_mb", limits.conversation_mb)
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


def _xml(archive: zipfile.ZipFile, name: str) -> ElementTree.Element:
    return ElementTree.fromstring(archive.read(name))


def _paragraphs(element: ElementTree.Element) -> Iterator[str]:
    tag = _tag(element)
    if tag in _EMBEDDED:
        raise AntibodyError(
            "It embeds another file, which cannot be read. Put that text in the document itself."
        )
    if tag == "p":
        boxes: list[ElementTree.Element] = []
        yield "".join(_words(element, boxes))
        for box in boxes:
            yield from _paragraphs(box)
    elif tag not in _SKIPPED:
        for child in element:
            yield from _paragraphs(child)


def _words(element: ElementTree.Element, boxes: list[ElementTree.Element]) -> Iterator[str]:
    """A paragraph's own text. A text box is set aside, since it can be anchored in mid-word."""
    for child in element:
        tag = _tag(child)
        if tag == "t":
            yield child.text or ""
        elif tag in _CHARACTERS:
            yield _CHARACTERS[tag]
        elif tag == "p" or tag in _EMBEDDED:
            boxes.append(child)
        elif tag not in _SKIPPED:
            yield from _words(child, boxes)


def _tag(element: ElementTree.Element) -> str:
    """Without its namespace, which differs between Word's strict and transitional formats."""
    return element.tag.rpartition("}")[2]
