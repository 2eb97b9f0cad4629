"""An index of the stored traces by key and by thread. It is derived from the files."""

import re
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import suppress
from hashlib import sha256
from typing import Protocol, TypeVar

from antibody.core.errors import AntibodyError
from antibody.core.trace import CONVERSATION_ID, Trace, place_of, trace_key
from antibody.workspace.cache import Cache
from antibody.workspace.folders import Folders

Result = TypeVar("Result")

_SCHEMA = """
CREATE TABLE IF NOT EXISTS traces (key INTEGER, id TEXT, PRIMARY KEY (key, id)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS threads (thread TEXT, id TEXT, UNIQUE (thread, id));
CREATE TABLE IF NOT EXISTS sources (name TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS state (name TEXT PRIMARY KEY, value);
PRAGMA cache_size = -32768;
PRAGMA synchronous = OFF;  -- A sync would also flush every trace file written so far.
"""
# Retries can give one conversation many endings. Comparing with all of them would be quadratic.
_MOST_ENDINGS = 32
_KEY = re.compile(r"k-[0-9a-f]{32}")


class CatalogedStore(Protocol):
    folders: Folders

    def ids(self) -> list[str]: ...
    def stamp(self) -> int: ...
    def get(self, identifier: str) -> Trace: ...
    def is_superseded(self, trace: Trace) -> bool: ...


def thread_of(trace: Trace) -> str | None:
    """The same for every version of a growing conversation: its id, and how it opens."""
    conversation = trace.meta.get(CONVERSATION_ID)
    if conversation in (None, "") or trace.draft:
        return None
    opening = next((i for i, each in enumerate(trace.messages) if each.role != "system"), 0)
    text = f"{conversation}\0{trace_key(trace.messages[: opening + 1])}"
    return sha256(text.encode("utf-8", "replace")).hexdigest()[:24]


class Entries:
    """The catalog, within one transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._sql = connection

    def expect(self, traces: int) -> None:
        """Each random key can change a page, and the log of changes is kept in proportion."""
        self._sql.execute(f"PRAGMA wal_autocheckpoint = {100 + 8 * traces}")

    def find(self, keys: Iterable[str]) -> dict[str, str]:
        """The stored id for each key that has one."""
        wanted = {_number(key): key for key in keys}
        numbers = ",".join(map(str, wanted))
        query = f"SELECT key, min(id) FROM traces WHERE key IN ({numbers}) GROUP BY key"
        return {wanted[number]: identifier for number, identifier in self._sql.execute(query)}

    def add(self, keys_and_ids: Iterable[tuple[str, str]]) -> None:
        rows = sorted((_number(key), identifier) for key, identifier in keys_and_ids)
        self._sql.executemany("INSERT OR IGNORE INTO traces VALUES (?, ?)", rows)

    def source_names(self) -> set[str]:
        """The name of every file that a trace was ever read from."""
        return {row[0] for row in self._sql.execute("SELECT name FROM sources")}

    def add_sources(self, sources: Iterable[str]) -> None:
        files = {place_of(each)[0] for each in sources}
        names = [(file.rpartition("/")[2],) for file in files]
        self._sql.executemany("INSERT OR IGNORE INTO sources VALUES (?)", names)

    def endings(self, thread: str) -> list[str]:
        """The latest traces of a thread that nothing supersedes."""
        query = "SELECT id FROM threads WHERE thread = ? ORDER BY rowid DESC LIMIT ?"
        return [row[0] for row in self._sql.execute(query, (thread, _MOST_ENDINGS))]

    def add_ending(self, thread: str, identifier: str) -> None:
        self._sql.execute("INSERT OR IGNORE INTO threads VALUES (?, ?)", (thread, identifier))

    def drop_ending(self, thread: str, identifier: str) -> None:
        self._sql.execute("DELETE FROM threads WHERE thread = ? AND id = ?", (thread, identifier))


class Catalog:
    def __init__(self, store: CatalogedStore) -> None:
        self._store = store
        self._cache = Cache(store.folders, "catalog", _SCHEMA, version=3)

    def find(self, key: str) -> str | None:
        return self.run(lambda entries: entries.find([key])).get(key)

    def run(self, work: Callable[[Entries], Result], *, writes_traces: bool = False) -> Result:
        """Do `work` on an up-to-date catalog. If it writes traces, it enters them itself."""

        def transaction(sql: sqlite3.Connection) -> Result:
            stamp = self._store.stamp()
            known = sql.execute("SELECT value FROM state WHERE name = 'stamp'").fetchone()
            if known != (stamp,):
                self._catch_up(sql)
            result = work(Entries(sql))
            if writes_traces:
                stamp = self._store.stamp()
            if known != (stamp,):
                sql.execute("INSERT OR REPLACE INTO state VALUES ('stamp', ?)", (stamp,))
            return result

        return self._cache.run(transaction)

    def close(self) -> None:
        self._cache.close()

    def _catch_up(self, sql: sqlite3.Connection) -> None:
        """Take in what git, a crash or a person has done to the folder."""
        unlisted = set(self._store.ids())
        listed = (row[0] for row in sql.execute("SELECT id FROM traces"))
        if gone := [(each,) for each in listed if not _take(unlisted, each)]:
            sql.execute("CREATE TEMP TABLE IF NOT EXISTS gone (id TEXT PRIMARY KEY)")
            sql.executemany("INSERT OR IGNORE INTO gone VALUES (?)", gone)
            sql.execute("DELETE FROM traces WHERE id IN gone")
            sql.execute("DELETE FROM threads WHERE id IN gone")
            sql.execute("DELETE FROM gone")
        self._enter(Entries(sql), unlisted)

    def _enter(self, entries: Entries, ids: Iterable[str]) -> None:
        for identifier in ids:
            with suppress(AntibodyError):  # Scan reports a damaged file; import replaces it.
                trace = self._store.get(identifier)
                entries.add([(trace.ref.key, identifier)])
                entries.add_sources([trace.source])
                if (thread := thread_of(trace)) and not self._store.is_superseded(trace):
                    entries.add_ending(thread, identifier)


def _number(key: str) -> int:
    """The key in 64 bits, which halves the index that a long import keeps rewriting."""
    digits = key[2:] if _KEY.fullmatch(key) else sha256(key.encode("utf-8", "replace")).hexdigest()
    return int(digits[:16], 16) - 2**63


def _take(items: set[str], item: str) -> bool:
    present = item in items
    items.discard(item)
    return present
