"""Documents cut into passages, and kept in SQLite with FTS5 to rank them. All of it is derived."""

import re
import sqlite3
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from functools import partial
from hashlib import sha256
from typing import NamedTuple

from antibody.core.locate import UNSPACED
from antibody.core.progress import Progress, no_progress
from antibody.legal.corpus.pages import find_asides
from antibody.legal.corpus.store import CorpusStore, Document
from antibody.workspace.cache import Cache
from antibody.workspace.folders import Folders

# About 250 tokens, which is as much as a small embedding model reads.
PASSAGE_CHARACTERS = 1100

_SENTENCE_END = re.compile(
    r"(?:(?<=[a-z)\]]{3})[.?!][\"”’)]*\s+(?=[\"“]?[A-Z])|[。！？]|\n\n(?=#))"
)
_BROKEN_WORD = re.compile(r"\b([^\W\d_]{1,40}+)[-\xad][ \t\r]*\n\s*([^\W\d_]+)")
_WORD = re.compile(r"[^\W\d_]+")


class Passage(NamedTuple):
    start: int
    end: int
    text: str  # For reading: on one line, without running heads or line-end hyphens.

    @property
    def digest(self) -> bytes:
        return sha256(self.text.encode()).digest()[:16]


def cut(document: Document) -> list[Passage]:
    text = _without_margins(document)
    words = set(_WORD.findall(_BROKEN_WORD.sub(" ", text).lower()))

    def mend(match: re.Match[str]) -> str:
        head, tail = match.groups()
        is_compound = (head + tail).lower() not in words and {head.lower(), tail.lower()} <= words
        return f"{head}-{tail}" if is_compound else head + tail

    passages = (
        Passage(start, end, " ".join(_BROKEN_WORD.sub(mend, text[start:end]).split()))
        for start, end in _bounds(text)
    )
    return [each for each in passages if each.text]


def _without_margins(document: Document) -> str:
    """Blanked out and not removed, so that offsets still hold."""
    kept, position = [], 0
    for aside in find_asides(document.text, markdown=document.format == "markdown"):
        if aside.kind in ("running head", "star page") and aside.start >= position:
            kept += [document.text[position : aside.start], " " * (aside.end - aside.start)]
            position = aside.end
    return "".join([*kept, document.text[position:]])


def _bounds(text: str) -> Iterator[tuple[int, int]]:
    """End at a sentence where one is near, and else between words."""
    sentence_ends = [0, *(match.end() for match in _SENTENCE_END.finditer(text))]
    start = 0
    while (limit := start + PASSAGE_CHARACTERS) < len(text):
        earliest = start + PASSAGE_CHARACTERS // 3
        end = sentence_ends[bisect_right(sentence_ends, limit) - 1]
        if end < earliest:
            end = max(text.rfind(space, earliest, limit) for space in " \n") + 1 or limit
        yield start, end
        start = end
    yield start, len(text)


MAX_TERMS = 64

_SCHEMA = """
CREATE TABLE IF NOT EXISTS documents (id TEXT PRIMARY KEY, version TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS passages (
    number INTEGER PRIMARY KEY, document TEXT NOT NULL, position INTEGER NOT NULL,
    digest BLOB NOT NULL, start INTEGER NOT NULL, stop INTEGER NOT NULL,
    name TEXT NOT NULL, text TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS passages_by_document ON passages (document);
CREATE INDEX IF NOT EXISTS passages_by_position ON passages (position, digest);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(
    name, text, content='', tokenize='porter unicode61 remove_diacritics 2'
);
"""
# FTS5 would take a whole sentence of these scripts for one word.
_UNSPACED = re.compile(f"[{UNSPACED}]")
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        "a an and are as at be been but by can could did do does for from had has have he her him "
        "his how i if in is it its may me must my of on or our s she should so than that the their "
        "them they this to was we were what when where which while who why will with would you",
    )
)


class IndexedPassage(NamedTuple):
    document: str
    passage: Passage


class PassageIndex:
    def __init__(self, folders: Folders) -> None:
        self._cache = Cache(folders, "corpus", _SCHEMA)

    def close(self) -> None:
        self._cache.close()

    def update(self, corpus: CorpusStore, progress: Progress = no_progress) -> None:
        """Catch up with the files, a document at a time, so that an interruption loses little."""
        wanted = {record.id: corpus.version_of(record.id) for record in corpus.records()}
        # A cache that turns out to be damaged starts again from empty, part-way through a pass.
        for _ in range(3):
            have = dict(self._cache.rows("SELECT id, version FROM documents"))
            stale = sorted(key for key in wanted | have if wanted.get(key) != have.get(key))
            if not stale:
                return
            for done, key in enumerate(stale, 1):
                self._cache.run(partial(_replace, key, wanted.get(key), corpus.document(key)))
                progress(done, len(stale))

    def best_by_words(self, question: str, limit: int) -> list[int]:
        """The numbers of passages, best first."""
        terms = _terms(question)
        if not terms:
            return []
        # Each term is a quoted string, so NEAR, NOT, * and the like have no power.
        query = " OR ".join('"' + term.replace('"', '""') + '"' for term in terms)
        sql = "SELECT rowid FROM words WHERE words MATCH ? ORDER BY rank, rowid LIMIT ?"
        return [number for (number,) in self._cache.rows(sql, query, limit)]

    def digests(self) -> list[tuple[int, bytes]]:
        """Every passage's number and hash: the opening of each document, then what follows."""
        return self._cache.rows("SELECT number, digest FROM passages ORDER BY position, digest")

    def passage(self, number: int) -> IndexedPassage | None:
        sql = "SELECT document, start, stop, text FROM passages WHERE number = ?"
        rows = self._cache.rows(sql, number)
        return IndexedPassage(rows[0][0], Passage(*rows[0][1:])) if rows else None


def _replace(
    key: str, version: str | None, document: Document | None, connection: sqlite3.Connection
) -> None:
    passages = cut(document) if document else []
    # A write comes first, to take the lock before reading what another process might replace.
    connection.execute("DELETE FROM documents WHERE id = ?", (key,))
    old = connection.execute("SELECT number, name, text FROM passages WHERE document = ?", (key,))
    connection.executemany(
        "INSERT INTO words (words, rowid, name, text) VALUES ('delete', ?, ?, ?)",
        [(number, _searchable(name), _searchable(text)) for number, name, text in old],
    )
    connection.execute("DELETE FROM passages WHERE document = ?", (key,))
    if not document:
        return
    connection.execute("INSERT INTO documents VALUES (?, ?)", (key, version))
    for position, each in enumerate(passages):
        row = connection.execute(
            "INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
            (key, position, each.digest, each.start, each.end, document.name, each.text),
        )
        connection.execute(
            "INSERT INTO words (rowid, name, text) VALUES (?, ?, ?)",
            (row.lastrowid, _searchable(document.name), _searchable(each.text)),
        )


def _searchable(text: str) -> str:
    return _UNSPACED.sub(r" \g<0> ", unicodedata.normalize("NFKC", text))


def _terms(question: str) -> list[str]:
    letters = (
        each if unicodedata.category(each)[0] in "LMN" else " " for each in _searchable(question)
    )
    words = list(dict.fromkeys("".join(letters).lower().split()))
    return ([word for word in words if word not in _STOP_WORDS] or words)[:MAX_TERMS]
