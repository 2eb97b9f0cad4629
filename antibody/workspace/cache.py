"""A SQLite file under cache/ that rebuilds itself when it is damaged, stale or deleted."""

import os
import sqlite3
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote
from zlib import crc32

from antibody.core.errors import AntibodyError
from antibody.core.forks import after_fork
from antibody.core.limits import MEGABYTE
from antibody.workspace.files import locked
from antibody.workspace.folders import Folders

Result = TypeVar("Result")

_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_UNWRITABLE = (
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_PERM,
)
_BUSY = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)
# Past this size, reading the whole file would slow each command. Damage then shows when it is met.
_LARGEST_CHECKED_BYTES = 16 * MEGABYTE
_LARGEST_COPIED_BYTES = 128 * MEGABYTE


class Cache:
    """`schema` is a script of CREATE ... IF NOT EXISTS. Changing it, or `version`, starts afresh.

    Where the file cannot be written, as in a read-only checkout, a copy of it lives in memory.
    """

    def __init__(self, folders: Folders, name: str, schema: str, version: int = 1) -> None:
        self._folders = folders
        self._schema = schema
        # In the name, so that two releases at work in one checkout never share a layout.
        self._file_name = f"{name}-{crc32(f'{version} {schema}'.encode()):08x}.sqlite"
        self._start()
        after_fork(self._start)

    def _start(self) -> None:
        self._connection: sqlite3.Connection | None = None
        self._in_memory = False
        self._lock = threading.RLock()

    @property
    def path(self) -> Path:
        return self._folders.root / "cache" / self._file_name

    def run(self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        """Do `work` in one transaction. After a fault it is run again, on an empty cache."""
        with self._lock:
            for retries_left in (2, 1, 0):
                try:
                    connection = self._connection or self._connect()
                    with connection:
                        return work(connection)
                except sqlite3.DatabaseError as error:
                    if not retries_left or not self._recover(error):
                        raise AntibodyError(
                            f"The cache {self.path} failed ({error}). It is safe to delete."
                        ) from error
        raise AssertionError("the last attempt returns or raises")

    def rows(self, statement: str, *values: object) -> list[Any]:
        """Run one statement."""
        return self.run(lambda connection: connection.execute(statement, values).fetchall())

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
                self._connection = None

    def _connect(self) -> sqlite3.Connection:
        if not self._in_memory:
            try:
                self._folders.local("cache")
                # Switching a new file to WAL fails at once, without waiting, if two processes race.
                with locked(self._folders.lock_file("cache")):
                    connection = self._open(self.path)
                    # Damage that is found now cannot empty the cache half-way through a job.
                    if self._size() > _LARGEST_CHECKED_BYTES or _is_sound(connection):
                        return self._with_schema(connection)
                    self._discard()
                    if not self._in_memory:
                        return self._with_schema(self._open(self.path))
            except OSError:
                self.close()
                self._in_memory = True
        self._copy_into(connection := self._open(":memory:"))
        return self._with_schema(connection)

    def _open(self, target: Path | str) -> sqlite3.Connection:
        self._connection = sqlite3.connect(target, timeout=60, check_same_thread=False)
        return self._connection

    def _with_schema(self, connection: sqlite3.Connection) -> sqlite3.Connection:
        connection.executescript(
            f"PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; {self._schema}"
        )
        return connection

    def _copy_into(self, memory: sqlite3.Connection) -> None:
        """What is already cached still counts: a judge's answers were paid for."""
        if not 0 < self._size() <= _LARGEST_COPIED_BYTES:
            return
        # The first way also reads the write-ahead log, but may need to create a file to do so.
        for way in ("mode=ro", "immutable=1"):
            with (
                suppress(sqlite3.DatabaseError),
                closing(sqlite3.connect(f"{_uri(self.path)}?{way}", uri=True)) as saved,
            ):
                if _is_sound(saved):
                    saved.backup(memory)
                    return

    def _recover(self, error: sqlite3.DatabaseError) -> bool:
        code = _code(error)
        if code in _UNWRITABLE:
            self.close()
            self._in_memory = True
            return True
        # With no code, it is Python that could not decode a stored text.
        undecodable = not code and isinstance(error, sqlite3.OperationalError)
        if code in _DAMAGED or undecodable or (code not in _BUSY and self._proves_damaged()):
            self._discard()
            return True
        return False

    def _proves_damaged(self) -> bool:
        try:
            return self._connection is not None and not _is_sound(self._connection)
        except sqlite3.DatabaseError:
            return False

    def _discard(self) -> None:
        self.close()
        for suffix in ("-wal", "-shm", ""):
            with suppress(OSError):  # Windows keeps a file that another process has open.
                Path(f"{self.path}{suffix}").unlink()
        self._in_memory = self._in_memory or self._size() > 0

    def _size(self) -> int:
        try:
            return self.path.stat().st_size
        except OSError:
            return 0


def _code(error: sqlite3.DatabaseError) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _is_sound(connection: sqlite3.Connection) -> bool:
    try:
        return connection.execute("PRAGMA quick_check(1)").fetchall() == [("ok",)]
    except UnicodeDecodeError:  # SQLite's complaint quotes the damaged bytes.
        return False
    except sqlite3.DatabaseError as error:
        if _code(error) in _UNWRITABLE + _BUSY:
            raise
        return False


def _uri(path: Path) -> str:
    # SQLite refuses a host in the URI, which is how pathlib writes a Windows network path.
    return "file:///" + quote(os.fsencode(path.absolute().as_posix().removeprefix("/")), "/:")
