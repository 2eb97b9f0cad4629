"""The passages' embeddings. They are kept by content, so no passage is ever embedded twice."""

import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np

from antibody.core.progress import Progress, no_progress
from antibody.evidence.corpus.encoder import Encoder
from antibody.evidence.corpus.index import PassageIndex
from antibody.workspace.cache import Cache
from antibody.workspace.folders import Folders

_SCHEMA = "CREATE TABLE IF NOT EXISTS vectors (digest BLOB PRIMARY KEY, vector BLOB NOT NULL);"
_SAVE_EVERY = 32
_ROWS_AT_ONCE = 8192


class Coverage(NamedTuple):
    embedded: int
    passages: int


class Vectors:
    def __init__(self, folders: Folders, index: PassageIndex, encoder: Encoder) -> None:
        self._cache = Cache(folders, f"embeddings-{encoder.fingerprint}", _SCHEMA)
        self._index = index
        self._encoder = encoder

    def close(self) -> None:
        self._cache.close()

    def update(self, limit: int | None = None, progress: Progress = no_progress) -> Coverage:
        """Embed those of the first `limit` passages that lack it. Openings come first."""
        passages = self._index.digests()
        known = self._cache.run(
            lambda connection: {row[0] for row in connection.execute("SELECT digest FROM vectors")}
        )
        missing = [(number, digest) for number, digest in passages[:limit] if digest not in known]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            for first in range(0, len(missing), _SAVE_EVERY):
                batch = missing[first : first + _SAVE_EVERY]
                rows = [row for row in pool.map(self._embed, batch) if row]
                self._cache.run(partial(_save, rows))
                known.update(digest for digest, _ in rows)
                progress(first + len(batch), len(missing))
        return Coverage(sum(digest in known for _, digest in passages), len(passages))

    def best_by_meaning(self, question: str, limit: int) -> list[int]:
        """The numbers of passages, best first."""
        likeness = self._cache.run(partial(_likeness, self._encoder.encode(question)))
        scored = [
            (-likeness[digest], number)
            for number, digest in self._index.digests()
            if digest in likeness
        ]
        return [number for _, number in sorted(scored)[:limit]]

    def _embed(self, wanted: tuple[int, bytes]) -> tuple[bytes, bytes] | None:
        number, digest = wanted
        found = self._index.passage(number)
        if found is None or found.passage.digest != digest:  # Replaced by another process.
            return None
        return digest, self._encoder.encode(found.passage.text).astype("<f2").tobytes()


def _save(rows: list[tuple[bytes, bytes]], connection: sqlite3.Connection) -> None:
    connection.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)


def _likeness(question: np.ndarray, connection: sqlite3.Connection) -> dict[bytes, float]:
    likeness: dict[bytes, float] = {}
    cursor = connection.execute("SELECT digest, vector FROM vectors")
    while rows := cursor.fetchmany(_ROWS_AT_ONCE):
        digests, vectors = zip(*rows, strict=True)
        matrix = np.frombuffer(b"".join(vectors), "<f2").reshape(len(rows), -1)
        likeness.update(zip(digests, (matrix.astype("f4") @ question).tolist(), strict=True))
    return likeness
