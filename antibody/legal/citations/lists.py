"""The trusted and fabricated lists, and the corpus's cases, looked up by cite or by name."""

import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Literal, get_args

import msgspec

from antibody.core.errors import AntibodyError
from antibody.legal.citations.cites import Cite, parse_cites
from antibody.legal.citations.names import NameFit, Party, Word, name_fit, parties, party, sides
from antibody.legal.citations.vocabulary import CORPORATE, GOVERNMENT, NOISE, database
from antibody.legal.corpus.store import CorpusStore
from antibody.workspace.cache import Cache
from antibody.workspace.files import write_atomic
from antibody.workspace.workspace import Workspace

Kind = Literal["trusted", "fabricated"]
LOOKED_UP = "CourtListener look-up"  # The `source` of an entry that is on no list.
KINDS: tuple[Kind, ...] = get_args(Kind)


class Authority(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str
    citations: tuple[str, ...] = ()
    year: int | None = None
    court: str | None = None
    url: str | None = None
    source: str | None = None  # Who says that it exists, or that it does not.
    holding: str | None = None
    misstatements: tuple[str, ...] = ()
    document: str | None = None  # Its id in the corpus.
    shared_by: str | None = None  # The signer of the bundle that it came in.

    @property
    def citation(self) -> str:
        """For example "Terry v. Ohio, 392 U.S. 1 (1968)"."""
        return ", ".join([self.name, *self.citations[:1]]) + (
            f" ({self.year})" if self.year else ""
        )

    def fields(self) -> dict[str, Any]:
        """As JSON, without the empty ones."""
        return dict(msgspec.json.decode(msgspec.json.encode(self)))


_DECODER = msgspec.json.Decoder(Authority)


def list_files(sources: Path, kind: Kind) -> list[Path]:
    """A file of another type is refused: skipped quietly, its fabricated cases would not block."""
    paths = sorted(each for each in (sources / kind).glob("[!.]*") if each.stem.lower() != "readme")
    for path in paths:
        if path.suffix != ".jsonl":
            raise AntibodyError(
                f"{path} is not a stored list. Move it out of that folder, "
                f"and add it with `antibody sources add FILE --as {kind}`."
            )
    return paths


def read_list(path: Path) -> Iterator[Authority]:
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if line := line.removeprefix(b"\xef\xbb\xbf").strip():
                try:
                    yield _DECODER.decode(line)
                except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
                    raise AntibodyError(
                        f"{path}, line {number}, is not a list entry ({error}). Fix or delete it."
                    ) from None


def write_list(path: Path, entries: Iterable[Authority]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomic(path, (msgspec.json.encode(each) + b"\n" for each in entries))


# Most parties are plain words, which are indexed without the cost of reading them as a party.
_PLAIN = re.compile(r"(?:(?:[a-z]{3,}+|of|et al\.|co\.|corp\.|inc\.|r\. co\.|ins\.),?(?: |$))++")
_FILLER = NOISE - CORPORATE
_MOST_TERMS = 12


def search_words(name: str) -> tuple[str, str]:
    """What to index for each side of a listed name."""
    first, *second = map(_indexed, sides(name))
    return first, "".join(second)


def search_for(name: str) -> str:
    """A query for the names that could fit this one. Empty if none could."""
    ours = parties(name)
    if not all(side.words for side in ours):
        return ""
    columns = ("first", "second") if len(ours) == 2 else ("{first second}",)
    # Words such as "Board of Education" are abbreviated in too many ways to search by.
    telling = [each for each in ours if each.specific] or ours
    return " AND ".join(
        f"{column}: ({_terms(side)})"
        for column, side in zip(columns, ours, strict=True)
        if side in telling or side.government
    )


def _indexed(side: str) -> str:
    lowercase = side.lower()
    if _PLAIN.fullmatch(lowercase):
        first_clause = lowercase.partition(",")[0].replace(".", "")
        return " ".join([lowercase, *_initialisms(first_clause.split())])
    read = party(side)
    words = (word.text for word in read.words)
    return " ".join([*words, *read.initials, *_initialisms(list(read.clauses[0]))])


def _terms(side: Party) -> str:
    # The start of a word finds its abbreviations and most misspellings.
    terms = [f'"{word.text[:5]}"*' for word in (side.specific or side.words)[:_MOST_TERMS]]
    whole = sorted(GOVERNMENT) if side.government else _initialisms(list(side.clauses[0]))
    return " OR ".join([*terms, *(f'"{each}"' for each in whole)])


def _initialisms(words: list[str]) -> list[str]:
    """DOJ counts its "of", FDIC its "Corporation", and NRDC neither."""
    if len(words) < 2:
        return []
    forms = (
        "".join([word[0] for word in words if word not in left_out])
        for left_out in ((), _FILLER, NOISE)
    )
    return [each for each in dict.fromkeys(forms) if 2 <= len(each) <= 7]


_SCHEMA = """
CREATE TABLE IF NOT EXISTS origins (name TEXT PRIMARY KEY, stamp TEXT, first INT, last INT);
CREATE TABLE IF NOT EXISTS entries (id INTEGER PRIMARY KEY, year INT, json BLOB);
CREATE TABLE IF NOT EXISTS cites (
    kind TEXT, reporter TEXT, volume INT, page INT, entry INT,
    PRIMARY KEY (kind, reporter, volume, page, entry)
) WITHOUT ROWID;
CREATE VIRTUAL TABLE IF NOT EXISTS trusted USING fts5(first, second, detail=column);
CREATE VIRTUAL TABLE IF NOT EXISTS fabricated USING fts5(first, second, detail=column);
"""
_VERSION = 3  # Raise it when names or cites are read differently.
_MOST_CANDIDATES = 1000
_BATCH = 5000
_RARE = 12  # The most listed cases that a distinctive word may appear in,
_RARE_SHARE = 2500  # or one in this many of a longer list.
_WELL_COVERED = 20  # Cases in one volume.

Origin = tuple[Kind, str, Callable[[], Iterable[Authority]]]  # The text is a stamp.


class Authorities:
    def __init__(self, workspace: Workspace) -> None:
        self._sources = workspace.sources
        version = f"-- reporters-db {len(database().EDITIONS)} {len(database().VARIATIONS_ONLY)}"
        self._cache = Cache(workspace.folders, "authorities", _SCHEMA + version, _VERSION)
        self._synced: sqlite3.Connection | None = None
        self._looked_up: dict[Cite, list[Authority]] = {}

    def including(self, entries: Iterable[Authority]) -> "Authorities":
        """A view that also knows these cases, by their cites alone."""
        view = copy(self)
        view._looked_up = {}
        for entry in dict.fromkeys(entries):
            for cite in cites_of(entry):
                view._looked_up.setdefault(cite, []).append(entry)
        return view

    def refresh(self) -> None:
        """Take in any change to the lists or the corpus."""
        self._cache.run(self._sync)

    def close(self) -> None:
        self._cache.close()

    def is_empty(self) -> bool:
        return not self._query("SELECT 1 FROM trusted LIMIT 1")

    def at(self, cite: Cite, kind: Kind = "trusted") -> list[Authority]:
        listed = self._entries(
            "cites JOIN entries ON id = entry "
            "WHERE kind = ? AND reporter = ? AND volume = ? AND page = ?",
            kind, cite.reporter, cite.volume, cite.page,
        )  # fmt: skip
        return listed or (self._looked_up.get(cite, []) if kind == "trusted" else [])

    def volume(self, cite: Cite, kind: Kind = "trusted") -> list[tuple[int, int | None]]:
        """The first page and year of each listed case in a cite's volume, in order."""
        return self._query(
            "SELECT page, year FROM cites JOIN entries ON id = entry "
            "WHERE kind = ? AND reporter = ? AND volume = ? AND page >= 0 ORDER BY page LIMIT 5000",
            kind, cite.reporter, cite.volume,
        )  # fmt: skip

    def named(
        self, name: str, kind: Kind = "trusted", fit: NameFit = NameFit.SAME
    ) -> list[Authority]:
        search = search_for(name)
        return [each for each in self._matching(kind, search) if name_fit(name, each.name) >= fit]

    def covers(self, cite: Cite) -> bool:
        """Whether enough of a volume is listed for a page's absence to be telling."""
        return len(self.volume(cite)) >= _WELL_COVERED

    def sharing(self, words: Iterable[Word]) -> list[Authority]:
        """Trusted cases with any of these words in their name."""
        search = " OR ".join(f'"{word.text}"' for word in words)
        return self._matching("trusted", search)

    def is_distinctive(self, word: Word) -> bool:
        if word.common or len(word.text) < 3:
            return False
        most = max(_RARE, (self._query("SELECT max(id) FROM entries")[0][0] or 0) // _RARE_SHARE)
        sql = "SELECT rowid FROM trusted WHERE trusted MATCH ? LIMIT ?"
        return len(self._query(sql, f'"{word.text}"', most + 1)) <= most

    def completed(self, entry: Authority) -> Authority:
        """With what other lists, and the corpus, say of the same case."""
        twins = [entry] + [
            each
            for cite in cites_of(entry)
            for each in self.at(cite)
            if each != entry
            and (name_fit(entry.name, each.name) or name_fit(each.name, entry.name))
        ]
        merged: dict[str, Any] = {}
        for field in Authority.__struct_fields__:
            values = [getattr(each, field) for each in twins]
            if isinstance(values[0], tuple):
                merged[field] = tuple(dict.fromkeys(item for value in values for item in value))
            else:
                merged[field] = next(filter(None, values), values[0])
        return Authority(**merged)

    def _matching(self, kind: Kind, search: str) -> list[Authority]:
        source = f"{kind} JOIN entries ON id = {kind}.rowid WHERE {kind} MATCH ? LIMIT ?"
        return self._entries(source, search, _MOST_CANDIDATES) if search else []

    def _entries(self, source: str, *parameters: object) -> list[Authority]:
        return [
            _DECODER.decode(row[0])
            for row in self._query(f"SELECT json FROM {source}", *parameters)
        ]

    def _query(self, sql: str, *parameters: object) -> list[Any]:
        def run(connection: sqlite3.Connection) -> list[Any]:
            if connection is not self._synced:  # A damaged file has been replaced by an empty one.
                self._sync(connection)
            return connection.execute(sql, parameters).fetchall()

        return self._cache.run(run)

    def _sync(self, connection: sqlite3.Connection) -> None:
        self._synced = None
        origins = dict(self._origins())
        stamps = {name: origin[1] for name, origin in origins.items()}
        if dict(connection.execute("SELECT name, stamp FROM origins")) != stamps:
            connection.execute("BEGIN IMMEDIATE")
            for name, stamp, *ids in connection.execute("SELECT * FROM origins").fetchall():
                if stamps.get(name) == stamp:
                    del origins[name]
                else:
                    _forget(connection, name, ids)
            for name, origin in origins.items():
                _learn(connection, name, origin)
            connection.commit()
        self._synced = connection

    def _origins(self) -> Iterator[tuple[str, Origin]]:
        for kind in KINDS:
            for path in list_files(self._sources, kind):
                status = path.stat()
                stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ino}"
                yield ascii(f"{kind}/{path.name}"), (kind, stamp, partial(read_list, path))
        corpus = CorpusStore(self._sources)
        yield "corpus", ("trusted", corpus.stamp(), partial(_corpus_cases, corpus))


def cites_of(entry: Authority) -> list[Cite]:
    return [cite for citation in entry.citations for cite in parse_cites(citation)]


def _corpus_cases(corpus: CorpusStore) -> Iterator[Authority]:
    for each in corpus.records():
        if each.is_case:
            yield Authority(
                each.name, each.citations, each.year, each.court, each.url, document=each.id
            )


def _forget(connection: sqlite3.Connection, name: str, ids: list[int]) -> None:
    connection.execute("DELETE FROM origins WHERE name = ?", (name,))
    if ids[0] <= ids[1]:
        connection.execute("DELETE FROM cites WHERE entry BETWEEN ? AND ?", ids)
        for table in ("entries", *KINDS):
            connection.execute(f"DELETE FROM {table} WHERE rowid BETWEEN ? AND ?", ids)


def _learn(connection: sqlite3.Connection, name: str, origin: Origin) -> None:
    kind, stamp, read = origin
    last = connection.execute("SELECT coalesce(max(id), 0) FROM entries").fetchone()[0]
    first = last + 1
    numbered = enumerate(read(), first)
    while batch := list(islice(numbered, _BATCH)):
        last = batch[-1][0]
        connection.executemany(
            "INSERT INTO entries VALUES (?, ?, ?)",
            [(number, each.year, msgspec.json.encode(each)) for number, each in batch],
        )
        connection.executemany(
            "INSERT OR IGNORE INTO cites VALUES (?, ?, ?, ?, ?)",
            [
                (kind, cite.reporter, cite.volume, -1 if cite.page is None else cite.page, number)
                for number, each in batch
                for cite in cites_of(each)
            ],
        )
        connection.executemany(
            f"INSERT INTO {kind} (rowid, first, second) VALUES (?, ?, ?)",
            [(number, *search_words(each.name)) for number, each in batch],
        )
    connection.execute("INSERT INTO origins VALUES (?, ?, ?, ?)", (name, stamp, first, last))
