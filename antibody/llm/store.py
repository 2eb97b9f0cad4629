"""Answers that passed validation, and the state of batches, under cache/."""

import sqlite3
from collections.abc import Mapping
from typing import Any

import msgspec

from antibody.llm.completion import Completion
from antibody.workspace.cache import Cache
from antibody.workspace.folders import Folders

_SCHEMA = """
CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, reply BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS batched (
    key TEXT PRIMARY KEY, batch TEXT NOT NULL, model TEXT NOT NULL, result BLOB
);
"""

BatchResult = Completion | str  # A string says why there is no completion.


class AnswerStore:
    def __init__(self, folders: Folders) -> None:
        self._cache = Cache(folders, "models", _SCHEMA)

    def answer(self, key: str) -> dict[str, Any] | None:
        rows = self._cache.rows("SELECT reply FROM answers WHERE key = ?", key)
        try:
            return msgspec.json.decode(rows[0][0], type=dict[str, Any]) if rows else None
        except msgspec.DecodeError:
            return None

    def keep(self, key: str, reply: Mapping[str, Any]) -> None:
        self._cache.rows("REPLACE INTO answers VALUES (?, ?)", key, msgspec.json.encode(reply))

    def add_batch(self, batch: str, models: Mapping[str, str]) -> None:
        """Record a submitted batch, given the model of each request key."""
        rows = [(key, batch, model) for key, model in models.items()]
        self._cache.run(
            lambda db: db.executemany("REPLACE INTO batched VALUES (?, ?, ?, NULL)", rows)
        )

    def open_batches(self) -> list[str]:
        rows = self._cache.rows("SELECT DISTINCT batch FROM batched WHERE result IS NULL")
        return [batch for (batch,) in rows]

    def close_batch(
        self, batch: str, results: Mapping[str, BatchResult]
    ) -> list[tuple[str, BatchResult]]:
        """Store the results, and return the model and result of each that nobody had collected."""

        def work(db: sqlite3.Connection) -> list[tuple[str, BatchResult]]:
            db.execute("BEGIN IMMEDIATE")
            query = "SELECT key, model FROM batched WHERE batch = ? AND result IS NULL"
            collected = []
            for key, model in db.execute(query, (batch,)).fetchall():
                result = results.get(key, "missing from the results")
                update = "UPDATE batched SET result = ? WHERE key = ?"
                db.execute(update, (msgspec.json.encode(result), key))
                collected.append((model, result))
            return collected

        return self._cache.run(work)

    def batched(self, key: str) -> tuple[str, BatchResult | None] | None:
        """The batch that holds a request, and its result once that has been collected."""
        for batch, result in self._cache.rows(
            "SELECT batch, result FROM batched WHERE key = ?", key
        ):
            return batch, result and msgspec.json.decode(result, type=BatchResult)
        return None

    def drop_result(self, key: str) -> None:
        self._cache.rows("DELETE FROM batched WHERE key = ? AND result IS NOT NULL", key)

    def drop_batch(self, batch: str) -> None:
        self._cache.rows("DELETE FROM batched WHERE batch = ?", batch)

    def close(self) -> None:
        self._cache.close()
