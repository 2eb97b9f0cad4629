"""The drafts in a file: text, Markdown, a document or conversations."""

import re
import sys
from dataclasses import dataclass, field, replace
from io import BufferedReader, BytesIO
from pathlib import Path
from typing import Any, BinaryIO, Literal

from antibody.core.errors import AntibodyError
from antibody.core.limits import MEGABYTE, Limits
from antibody.core.plugins import PluginTable
from antibody.core.stand_ins import is_stand_in
from antibody.core.trace import Message, Trace, new_trace
from antibody.gate.inputs import draft_of
from antibody.logs.events import opens_as_events
from antibody.workspace.decoding import decode_text, is_text
from antibody.workspace.workspace import Workspace

STDIN = "-"

_TEXT_SUFFIXES = frozenset({".txt", ".md", ".markdown"})
_LOG_SUFFIXES = frozenset({".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".xlsx"})
_PAGE_SUFFIXES = frozenset({".html", ".htm", ".xhtml"})
_OPENS_AS_A_PAGE = re.compile(
    r"\s*(<\?xml[^>]*>\s*|<!--[^>]*>\s*)*<(!doctype html|html|head|body)[\s>]", re.IGNORECASE
)
_ENCODED_MAIL = re.compile(r"^Content-Transfer-Encoding: *(quoted-printable|base64)", re.I | re.M)
_PACKED = (b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ", b"BZh91AY", b"PAR1\x15")
# Each takes (content, limits), and gives the text and a sentence for each part left unread.
DOCUMENT_READERS: PluginTable[Any] = PluginTable(
    "antibody.documents",
    object,
    {
        ".pdf": "antibody.legal.filings.pdf:read",
        **dict.fromkeys((".docx", ".docm", ".dotx"), "antibody.legal.filings.docx:read"),
    },
)
_SIGNATURES = {b"%PDF-": ".pdf", b"PK\x03\x04": ".docx"}
_OPENS_AS_JSON = re.compile(r'[\s\[]*\{\s*"')
# Some of these decode as text, in which the words are encoded and no pattern would find them.
_OTHER_FORMATS = {
    b"{\\rtf": "an RTF document",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office document",
}

ReadAs = Literal["text", "conversation"]


@dataclass
class Drafts:
    traces: list[Trace] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    lacks_a_reply: bool = False  # One of them ended in an empty reply, which reading drops.


def read_content(name: str, limits: Limits) -> bytes:
    """Read once, so that what is checked is one version of the file."""
    try:
        if name == STDIN:
            return _read_within_limit(sys.stdin.buffer, limits)
        if Path(name).is_dir():
            raise AntibodyError("It is a folder. Name the files in it.")
        with Path(name).open("rb") as file:
            return _read_within_limit(file, limits)
    except FileNotFoundError:
        raise AntibodyError("There is no such file. Check the path.") from None
    except OSError as error:
        raise AntibodyError(f"{error.strerror or error}.") from None


def _read_within_limit(stream: BinaryIO, limits: Limits) -> bytes:
    content = bytearray()
    while chunk := stream.read(MEGABYTE):
        content += chunk
        limits.enforce("document_mb", len(content), "It")
    return bytes(content)


def drafts_in(name: str, content: bytes, workspace: Workspace, read_as: ReadAs | None) -> Drafts:
    """Raises AntibodyError if nothing in it can be read."""
    suffix, limits = Path(name).suffix.lower(), workspace.limits
    if read_as == "conversation" or (
        read_as is None and (suffix in _LOG_SUFFIXES or content.startswith(_PACKED))
    ):
        return _conversations(name, content, workspace)
    for mark, kind in _OTHER_FORMATS.items():
        if content.startswith(mark):
            raise AntibodyError(f"It is {kind}. Save it as .docx or as text.")
    kind = next((kind for mark, kind in _SIGNATURES.items() if content.startswith(mark)), suffix)
    if kind and kind not in _TEXT_SUFFIXES and kind in DOCUMENT_READERS:
        text, problems = DOCUMENT_READERS[kind](content, limits)
        return Drafts([draft_of(text, name, limits)], problems)
    text = decode_text(content)
    if "\0" in text or not is_text(text):
        raise AntibodyError("It is not text. Save it as .docx, or as text in UTF-8.")
    if read_as is None:
        if suffix == ".eml" or _ENCODED_MAIL.search(text):
            raise AntibodyError(
                "A mail's encoding can hide words. Give its text, or use --as text."
            )
        if suffix in _PAGE_SUFFIXES or _OPENS_AS_A_PAGE.match(text):
            return Drafts([_page(text, name, limits)])
        if opens_as_events(text) or (suffix not in _TEXT_SUFFIXES and _OPENS_AS_JSON.match(text)):
            return _conversations(name, content, workspace)
    return Drafts([draft_of(text, name, limits)])


def _page(markup: str, name: str, limits: Limits) -> Trace:
    """What a browser shows, and then the words that are only in scripts, links and captions."""
    from antibody.workspace.web_pages import read_html

    if is_stand_in(markup):
        raise AntibodyError("This is a server's error page. Give the reply itself.")
    page = read_html(markup, mark_quotes=True)
    if not page.text.strip():
        raise AntibodyError("This page shows no text. Give the reply itself, or use --as text.")
    messages = [Message("assistant", each) for each in (page.text, page.unseen) if each.strip()]
    return draft_of(new_trace(messages, name), name, limits)


def _conversations(name: str, content: bytes, workspace: Workspace) -> Drafts:
    from antibody.logs.reading import Reading, ReadOptions

    drafts = Drafts()
    options = replace(ReadOptions.for_workspace(workspace), keep_partial=True)
    for found in Reading(workspace.limits, options).content(name, content):
        if isinstance(found, Trace):
            drafts.traces.append(new_trace(found.messages, name, found.meta))
        elif found.is_loss:
            where = "" if found.line is None else f"line {found.line}: "
            drafts.problems.append(where + found.message)
    if not drafts.traces:
        problem = drafts.problems[0] if drafts.problems else "found no conversation."
        raise AntibodyError(f"{problem} If the file is the reply itself, use --as text.")
    drafts.lacks_a_reply = _ends_empty(drafts.traces, name, content, workspace.limits)
    return drafts


def _ends_empty(traces: list[Trace], name: str, content: bytes, limits: Limits) -> bool:
    """Without its empty reply, a turn that used a tool looks like one that is still going on."""
    from antibody.logs.reading import records_of
    from antibody.logs.turns import latest_first

    ends = (trace.messages[-1] for trace in traces)
    steps = {
        (each.call_id, each.content) for each in ends if each.role == "tool" or each.is_tool_call
    }
    if not steps:
        return False
    records = [each for each, _ in records_of(name, BufferedReader(BytesIO(content)), limits)]
    return any(
        is_empty and (each.call_id, each.content) in steps
        for each, is_empty in latest_first(records)
    )
