"""Searching the stored traces by their words. What a person types is never read as query syntax."""

import re
import sqlite3
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, Literal
from unicodedata import normalize

import regex
from msgspec import Struct

from antibody.core.errors import AntibodyError
from antibody.core.progress import Progress
from antibody.core.steps import Step, Steps
from antibody.core.text import one_line, well_formed
from antibody.core.trace import Trace
from antibody.core.verdict import Span
from antibody.index.facts import prompt_hash
from antibody.index.id_sets import IdSet, Versions
from antibody.similarity.tokens import UNSPACED
from antibody.workspace.cache import Cache
from antibody.workspace.workspace import Workspace

# "assistant" is its prose, and "tool" is calls and results together.
Speaker = Literal["system", "user", "assistant", "tool", "call", "result"]

# A part is all that one speaker or tool says in a trace. A contentless table cannot delete, so
# `n` is never reused, and the join hides the words of a part that is gone.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS entered (trace INTEGER PRIMARY KEY, stamp INTEGER);
CREATE TABLE IF NOT EXISTS parts (
    n INTEGER PRIMARY KEY AUTOINCREMENT, trace INTEGER, kind TEXT, tool TEXT, prompt TEXT);
CREATE INDEX IF NOT EXISTS by_trace ON parts (trace);
CREATE INDEX IF NOT EXISTS with_tool ON parts (tool) WHERE tool IS NOT NULL;
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (
    text, content='', tokenize="unicode61 remove_diacritics 2 categories 'L* N* M* Co'");
"""
_HOLDING = "FROM words JOIN parts ON n = words.rowid WHERE words MATCH ?"
_BATCH = 200
_FEWEST_IN_COMMON = 3
_UNSPACED_RUN = regex.compile(f"[{UNSPACED}]+")
_PHRASE_OR_WORD = re.compile(r'["“”]([^"“”]*)["“”]?|([^\s"“”]+)')
_LETTERS = regex.compile(r"[\p{L}\p{N}\p{M}]+")
_SHORTEST_PREFIX = 3
_MOST_TERMS = 32
_LEAD_IN = 60


@dataclass(frozen=True)
class Scope:
    """Where to look. By default, everywhere but in what the system prompts have in common."""

    role: Speaker | None = None
    tool: str | None = None

    @property
    def kinds(self) -> tuple[str, ...]:
        if self.role == "tool" or (self.tool and not self.role):
            return "call", "result"
        return (self.role,) if self.role else ("user", "assistant", "call", "result")

    @property
    def is_default(self) -> bool:
        return not self.role and not self.tool

    def holds(self, step: Step) -> bool:
        return self.is_default or (step.kind in self.kinds and self.tool in (None, step.tool))


class WordMatch(Struct, frozen=True):
    line: int
    start: int
    end: int
    role: str  # As a `Speaker`.
    tool: str | None
    excerpt: str

    @property
    def span(self) -> Span:
        return Span(self.line, self.start, self.end)


class Words:
    """It is built a batch at a time, so that an interrupted build resumes."""

    def __init__(self, workspace: Workspace) -> None:
        self._store = workspace.traces
        self._cache = Cache(workspace.folders, "words", _SCHEMA)
        self._entered: Versions | None = None

    def close(self) -> None:
        self._cache.close()

    def read(self, files: Versions, progress: Progress) -> None:
        """Take in each file that is new or changed. A search may still name one that is gone."""
        if self._entered is files:
            return
        rows = self._cache.rows("SELECT trace, stamp FROM entered ORDER BY trace")
        entered = Versions.of(IdSet.of_numbers(row[0] for row in rows), [row[1] for row in rows])
        pending = files.without(entered.same_in(files).ids)
        items = pending.items()
        for done in range(0, len(pending), _BATCH):
            progress(done, len(pending))
            batch = [(name, stamp, self._parts(name)) for name, stamp in islice(items, _BATCH)]
            self._cache.run(partial(_enter, batch))
        self._entered = files

    def search(self, typed: str, scope: Scope, shared_prompts: Container[str]) -> IdSet:
        """The traces in which every term occurs. With no term, those that have such a message."""
        within = f"kind IN ({', '.join('?' * len(scope.kinds))}) AND (? IS NULL OR tool = ?)"
        tool = scope.tool and well_formed(scope.tool)
        values = (*scope.kinds, tool, tool)
        if not typed.strip():
            return self._traces(f"SELECT trace FROM parts WHERE {within}", *values)
        found = None
        for term in _terms(typed):
            holding = self._traces(f"SELECT trace {_HOLDING} AND {within}", term, *values)
            if scope.is_default:
                holding |= self._in_own_prompts(term, shared_prompts)
            found = holding if found is None else found & holding
        return found or IdSet()

    def replies_with(self, text: str, most: int) -> IdSet:
        query = f"SELECT trace {_HOLDING} AND kind IN ('assistant', 'call') LIMIT ?"
        return self._traces(query, _phrase(text) or '""', most)

    def tools(self) -> list[str]:
        """Commonest first."""
        query = "SELECT tool FROM parts WHERE tool IS NOT NULL GROUP BY 1 ORDER BY count(*) DESC, 1"
        return [tool for (tool,) in self._cache.rows(query)]

    def _in_own_prompts(self, term: str, shared: Container[str]) -> IdSet:
        rows = self._cache.rows(f"SELECT trace, prompt {_HOLDING} AND kind = 'system'", term)
        own = IdSet.of_numbers(trace for trace, prompt in rows if prompt not in shared)
        if len(own) < _FEWEST_IN_COMMON:
            return own
        # Prompts from one template differ in a name or a date, and share all their other words.
        [(traces,)] = self._cache.rows("SELECT count(*) FROM entered")
        return IdSet() if 2 * len(own) > traces else own

    def _parts(self, identifier: str) -> list[tuple[str, str | None, str | None, str]]:
        texts: dict[tuple[str, str | None, str | None], list[str]] = {}
        with suppress(AntibodyError):
            trace = self._store.get(identifier)
            prompt = prompt_hash(trace)
            for step in Steps(trace.messages).all:
                own = prompt if step.kind == "system" else None
                texts.setdefault((step.kind, step.tool or None, own), []).append(step.text)
                prompt = None if own else prompt  # A later system message is not the prompt.
        return [(*part, _searchable("\n".join(said))) for part, said in texts.items()]

    def _traces(self, query: str, *values: object) -> IdSet:
        return IdSet.of_numbers(trace for (trace,) in self._cache.rows(query, *values))


def first_match(trace: Trace, typed: str, scope: Scope | None = None) -> WordMatch | None:
    """The first term that can be found as it was typed: in a reply if possible, a prompt last."""
    inside = filter((scope or Scope()).holds, Steps(trace.messages).all)
    steps = sorted(inside, key=lambda each: (each.kind == "system", each.kind != "assistant"))
    finders = [
        re.compile(r"[\W_]{1,20}".join(map(re.escape, letters)), re.IGNORECASE)
        for together, word in _PHRASE_OR_WORD.findall(typed)[:_MOST_TERMS]
        if (letters := _LETTERS.findall(together or word))
    ]
    tries = [(finder, step) for finder in finders for step in steps]
    for finder, step in sorted(tries, key=lambda each: each[1].kind == "system"):
        if match := finder.search(step.text):
            start = max(match.start() - _LEAD_IN, step.text.rfind("\n", 0, match.start()) + 1)
            excerpt = ("…" if start else "") + one_line(step.text[start : start + 400])
            return WordMatch(step.line, *match.span(), step.kind, step.tool or None, excerpt)
    return None


def _enter(batch: list[tuple[str, int, list[Any]]], sql: sqlite3.Connection) -> None:
    for identifier, stamp, parts in batch:
        trace = int(identifier[3:], 16)
        sql.execute("DELETE FROM parts WHERE trace = ?", (trace,))
        sql.execute("INSERT OR REPLACE INTO entered VALUES (?, ?)", (trace, stamp))
        for *part, text in parts:
            n = sql.execute("INSERT INTO parts VALUES (NULL, ?, ?, ?, ?)", (trace, *part)).lastrowid
            sql.execute("INSERT INTO words (rowid, text) VALUES (?, ?)", (n, text))


def _searchable(text: str) -> str:
    """Text as the index holds it. In a script without spaces, each character is a word."""
    if text.isascii():
        return text.replace("\0", " ")
    folded = normalize("NFKC", well_formed(text)).casefold().replace("\0", " ")
    return _UNSPACED_RUN.sub(lambda run: f" {' '.join(run[0])} ", folded)


def _phrase(text: str) -> str | None:
    """Some words in a row, quoted. None if there is no letter or digit in them."""
    words = _LETTERS.findall(_searchable(text))
    return f'"{" ".join(words)}"' if words else None


def _terms(typed: str) -> Iterator[str]:
    """One that is not in quotes may be the start of a longer word."""
    for together, word in _PHRASE_OR_WORD.findall(typed)[:_MOST_TERMS]:
        if quoted := _phrase(together or word):
            yield quoted + ("*" if len(word) >= _SHORTEST_PREFIX else "")
