"""The records in a file, whose syntax is told from its content and never from its name."""

import io
import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import IO

from antibody.core.limits import MEGABYTE, Limits, over_limit
from antibody.logs.base import Place, Problem, Suspect, problem_at
from antibody.logs.events import opens_as_events
from antibody.logs.fields import as_list, as_name, fold, objects
from antibody.logs.files import sheets
from antibody.logs.files.finding import is_media, is_named_as_a_log, is_no_log
from antibody.logs.files.json_documents import json_documents
from antibody.logs.files.json_lines import (
    LENIENT,
    LOGGER_PREFIX,
    Row,
    json_lines,
    server_sent_events,
)
from antibody.logs.files.tables import layout_of, table_rows
from antibody.logs.formats.transcripts import opens_a_transcript
from antibody.workspace.decoding import decode_chunks, is_text

CHUNK = 256 * 1024

_HEAD = MEGABYTE
_LONGEST_HEAD = 8 * MEGABYTE
_OPENS_JSON = re.compile(r'[\s\x1e]*(\{|\[\s*([\[\]{"]|\d+\s*[,\]]|$))')
_OPENS_RECORDS = re.compile(r'[\s\x1e\[]*\{\s*"')
_JSON_AFTER_A_LINE = re.compile(r"[^\n\"]*\n+[\[{]\n")
_SAMPLE_LINES = 20
_KINDS = "JSON, JSONL, CSV, TSV, Parquet or Excel"
_PLAIN_TEXT = (
    "this is text of no known format, and may hold a conversation. "
    f"If it does, export it as {_KINDS}. If not, move it away."
)
_NOTEBOOK = (
    "a notebook is not read as a log. If it prints conversations, have it save them as JSONL. "
    "Then clear its outputs, or move it away."
)


def read_records(
    stream: IO[bytes], file: str, limits: Limits, *, was_named: bool = True
) -> Iterator[Row]:
    """A file that was only found, in a folder or an archive, may be no log: it has no records."""
    start = stream.read(CHUNK)
    if start.startswith(sheets.PARQUET):
        return sheets.parquet_rows(start, stream, file, limits)
    if start.startswith(sheets.WORKBOOKS):
        return sheets.workbook_rows(start, stream, file, limits)
    if not was_named and is_media(start):
        return iter(())
    rest = _with_plain_line_ends(
        decode_chunks(chain([start], iter(partial(stream.read, CHUNK), b"")))
    )
    head = ""
    for chunk in rest:
        head += chunk
        if len(head) >= (_HEAD if "\n" in head.strip() else _LONGEST_HEAD):
            break
    if not is_text(head):
        message = f"this is not a text file. Export it as {_KINDS}, with any text in UTF-8."
        return iter([Problem(file, None, message)])
    if file.lower().endswith(".ipynb"):
        return _notebook(chain([head], rest), file, limits, was_named)
    if was_named or is_named_as_a_log(file) or _opens_as_a_log(head):
        return chain(_text_records(head, rest, file, limits), _on_encoding(start, file))
    if not is_no_log(file, [head]) and (_is_json_lines(head) or opens_a_transcript(head)):
        return _text_records(head, rest, file, limits)
    return iter([] if is_no_log(file, chain([head], rest)) else [Problem(file, None, _PLAIN_TEXT)])


def _notebook(chunks: Iterator[str], file: str, limits: Limits, was_named: bool) -> Iterator[Row]:
    """Its cells are source code, but what they printed may be replies."""
    if was_named:
        yield Problem(file, None, _NOTEBOOK)
        return
    for row in json_documents(chunks, file, limits):
        if isinstance(row, Problem):
            yield row
            continue
        cells = objects(fold(row[0]).get("cells"))
        outputs = [each for cell in cells for each in objects(cell.get("outputs"))]
        parts = [part for each in outputs for part in (each | fold(each.get("data"))).items()]
        texts = [
            "".join(map(as_name, as_list(lines) or [lines]))
            for kind, lines in parts
            if kind.startswith("text")
        ]
        if texts:
            yield Suspect(file, None, _NOTEBOOK, text="\n".join(texts))


def _opens_as_a_log(head: str) -> bool:
    if _OPENS_RECORDS.match(head) or opens_as_events(head):
        return True
    layout = layout_of(head[:CHUNK])
    return layout.is_known and not layout.rows_above and layout.delimiter != "|"


def _with_plain_line_ends(chunks: Iterator[str]) -> Iterator[str]:
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    yield from filter(None, map(line_ends.decode, chunks))
    yield from filter(None, [line_ends.decode("", final=True)])


def _text_records(head: str, rest: Iterator[str], file: str, limits: Limits) -> Iterator[Row]:
    chunks = chain([head], rest)
    if opens_as_events(head):
        return server_sent_events(chunks, file, limits)
    if _is_json_lines(head):
        return json_lines(chunks, file, limits)
    if _OPENS_JSON.match(head) or _JSON_AFTER_A_LINE.match(head) or head.isspace():
        return json_documents(chunks, file, limits)
    if opens_a_transcript(head):
        return iter([_transcript(chunks, Place(file, 1), limits)])
    return table_rows(head, chunks, file, limits)


def _transcript(chunks: Iterator[str], place: Place, limits: Limits) -> Row:
    text = ""
    for chunk in chunks:
        if len(text := text + chunk) > limits.conversation_mb * MEGABYTE:
            error = over_limit("This transcript", "conversation_mb", limits.conversation_mb)
            return problem_at(place, error)
    return {"transcript": text}, place


def _on_encoding(start: bytes, file: str) -> Iterator[Problem]:
    text = start.decode("utf-8", "replace")[:-1]
    strays = text.count("\ufffd") - start.count("\ufffd".encode())
    if strays <= 0 or start.startswith((b"\xff\xfe", b"\xfe\xff")):
        return
    if re.search("\ufffd{4}|(\ufffd\\S){4}", text):  # Whole words of them are another script's.
        yield Problem(
            file, None, "this is not UTF-8, and its text came out garbled. Save it as UTF-8."
        )
    else:
        message = "this is not UTF-8, so it was read as Windows-1252. If the text looks wrong, "
        yield Problem(file, None, message + "save it as UTF-8.", warning=True, is_loss=False)


def _is_json_lines(head: str) -> bool:
    lines = [line for line in head.lstrip().split("\n", 50 * _SAMPLE_LINES) if line.strip()]
    if lines and not _OPENS_JSON.match(head) and any(map(_is_logged, lines)):
        return not layout_of(head).is_known  # A program wrote its own notices among them.
    if len(lines) < 2:
        return False
    if _is_whole(lines[0]):
        return True
    # The first line may be the broken one, if it does not open a document that goes on.
    whole = sum(map(_is_whole, lines[1:_SAMPLE_LINES]))
    if 2 * whole < len(lines[1:_SAMPLE_LINES]) or lines[0].strip() in ("[", "{"):
        return False
    try:
        LENIENT.raw_decode(head.lstrip())
    except (json.JSONDecodeError, ValueError, RecursionError):
        return True
    return False


def _is_logged(line: str) -> bool:
    prefix = LOGGER_PREFIX.match(line)
    record = line[prefix.end() :] if prefix else line
    return record.startswith('{"') and _is_whole(record)


def _is_whole(line: str) -> bool:
    if not line.startswith(("{", "[", '"{')):
        return False
    try:
        LENIENT.decode(line)
    except RecursionError:
        return True
    except ValueError:
        return False
    return True
