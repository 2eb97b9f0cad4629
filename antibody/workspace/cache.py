"""A SQLite file under cache/ that rebuilds itself when it is damaged, stale or deleted."""

import sqlite3
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar
from zlib import crc32

from antibody.core.errors import AntibodyError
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


class Cache:
    """`schema` is a script of CREATE ... IF NOT EXISTS. Changing it, or `version`, starts afresh.

    Where the file cannot be written, as in a read-only checkout, the cache lives in memory.
    """

    def __init__(self, folders: Folders, name: str, schema: str, version: int = 1) -> None:
        self._folders = folders
        self._schema = schema
        # In the name, so that two releases at work in one checkout never share a layout.
        self._file_name = f"{name}-{crc32(f'{version} {schema}'.encode()):08x}.sqlite"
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
                    return self._open(self.path)
            except OSError:
                self._in_memory = True
        return self._open(":memory:")

    def _open(self, target: Path | str) -> sqlite3.Connection:
        self._connection = sqlite3.connect(target, timeout=60, check_same_thread=False)
        self._connection.executescript(
            f"PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; {self._schema}"
        )
        return self._connection

    def _recover(self, error: sqlite3.DatabaseError) -> bool:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code not in _DAMAGED + _UNWRITABLE:
            return False
        self.close()
        if code in _UNWRITABLE or not self._delete():
            self._in_memory = True
        return True

    def _delete(self) -> bool:
        for suffix in ("-wal", "-shm", ""):
            with suppress(OSError):
                Path(f"{self.path}{suffix}").unlink()
        return not self.path.exists()
