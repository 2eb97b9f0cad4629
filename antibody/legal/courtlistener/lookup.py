"""Looking up the cases that no local list has. Only citations are sent, never a draft's words."""

import os
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import TypeVar

import msgspec

from antibody.checkers.base import Context, with_headroom
from antibody.core.errors import AntibodyError
from antibody.core.outcome import Obstacle, Unchecked
from antibody.legal.citations.cases import CitedCase, find_cases
from antibody.legal.citations.cites import Cite, parse_cites
from antibody.legal.citations.lists import LOOKED_UP, Authorities, Authority, cites_of
from antibody.legal.citations.names import name_fit
from antibody.legal.citations.vocabulary import find_reporter
from antibody.legal.corpus.store import Document
from antibody.legal.courtlistener.client import (
    TOKEN_VARIABLE,
    URL_VARIABLE,
    Cluster,
    CourtListener,
    GoneError,
    Lookup,
    Opinion,
    OutageError,
)
from antibody.net import Patience
from antibody.workspace.cache import Cache
from antibody.workspace.workspace import Workspace

Stored = TypeVar("Stored")

_SCHEMA = "CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, expires REAL, json BLOB);"
_DAY = 24 * 3600
_FOUND_SECONDS, _MISSING_SECONDS = 90 * _DAY, _DAY  # A new decision may be there tomorrow.
_BATCH = 250  # The most citations that the service looks up in one request.
_SEPARATOR = ";\n"
_RETRY_SECONDS = 60
_HEADROOM_SECONDS = 1.0


@dataclass
class Errand:
    """The look-ups of one check. After a failure it sends nothing more, and uses only the cache."""

    patience: Patience = field(default_factory=lambda: Patience(_RETRY_SECONDS))
    failure: AntibodyError | None = None

    @classmethod
    def until(cls, deadline: float | None) -> "Errand":
        return cls(Patience(_RETRY_SECONDS, with_headroom(deadline, _HEADROOM_SECONDS)))

    @property
    def unchecked(self) -> Unchecked | None:
        obstacle = Obstacle.OUTAGE if isinstance(self.failure, OutageError) else Obstacle.ERROR
        return Unchecked(str(self.failure), obstacle) if self.failure else None


def is_switched_on() -> bool:
    return bool(os.environ.get(TOKEN_VARIABLE, "").strip())


def shared_lookups(context: Context) -> "Lookups | None":
    """For `context.shared`. None unless they are switched on."""
    return Lookups(context.workspace) if is_switched_on() else None


class Lookups:
    """Safe to share between threads. They take turns, so that nothing is asked for twice."""

    def __init__(self, workspace: Workspace) -> None:
        self._cache = Cache(workspace.folders, "courtlistener", _SCHEMA)
        self._client: CourtListener | None = None
        self._turn = threading.Lock()

    def close(self) -> None:
        self._cache.close()
        if self._client:
            self._client.close()

    def cases(self, text: str, authorities: Authorities, errand: Errand) -> list[CitedCase]:
        """As `find_cases`, with CourtListener's word on each case that is on neither list."""
        cases = find_cases(text, authorities)
        unlisted = [case for case in cases if case.status == "not_in_corpus"]
        answers = self.answers((cite for case in unlisted for cite in case.cites), errand)
        found = [_entry(each) for cite in answers if (each := _only_case(cite, answers[cite]))]
        if found:
            cases = find_cases(text, authorities.including(found))
        return [_with_answer(case, answers) for case in cases]

    def answers(self, cites: Iterable[Cite], errand: Errand) -> dict[Cite, Lookup]:
        """A cite is left out if it cannot be looked up, or if the errand failed first."""
        wanted = [
            each for each in dict.fromkeys(cites) if each.page and find_reporter(each.reporter)
        ]

        def known() -> dict[Cite, Lookup]:
            stored = {cite: self._stored(str(cite), Lookup) for cite in wanted}
            return {cite: answer for cite, answer in stored.items() if answer}

        if len(answers := known()) == len(wanted):
            return answers
        with self._trying(errand) as may_send:
            answers = known()
            missing = [cite for cite in wanted if cite not in answers] if may_send else []
            for first in range(0, len(missing), _BATCH):
                answers |= self._look_up(missing[first : first + _BATCH], errand)
        return answers

    def opinion(self, entry: Authority, errand: Errand) -> Document | None:
        """The text of a case, if CourtListener has exactly one of that name at its cite."""
        for cite, answer in self.answers(cites_of(entry), errand).items():
            cluster = _only_case(cite, answer)
            if cluster and (
                name_fit(cluster.name, entry.name) or name_fit(entry.name, cluster.name)
            ):
                return self._text_of(cluster, errand)
        return None

    def _text_of(self, cluster: Cluster, errand: Errand) -> Document | None:
        """Its opinions are kept one by one, so that a run which meets a rate limit gets further."""
        opinions = []
        for address in cluster.sub_opinions:
            if not (opinion := self._stored(address, Opinion)):
                with self._trying(errand) as may_send, suppress(GoneError):
                    if may_send:
                        opinion = self._read(errand, address, Opinion)
                        self._store({address: (opinion, _FOUND_SECONDS)})
            if not opinion:
                return None  # With one missing, a true quote could be rejected.
            opinions.append(opinion)
        with suppress(AntibodyError):  # It has no text.
            return cluster.document(opinions)
        return None

    def _look_up(self, cites: list[Cite], errand: Errand) -> dict[Cite, Lookup]:
        texts = [str(cite) for cite in cites]
        form = {"text": _SEPARATOR.join(texts)}
        replies = self._read(errand, "citation-lookup/", list[Lookup], form)
        starts = accumulate((len(text) + len(_SEPARATOR) for text in texts), initial=0)
        by_start = {each.start_index: each for each in replies}
        answers = {
            cite: by_start.get(start, Lookup(status=400))
            for cite, start in zip(cites, starts, strict=False)
        }
        self._store(
            {
                str(cite): (
                    answer,
                    _FOUND_SECONDS if _only_case(cite, answer) else _MISSING_SECONDS,
                )
                for cite, answer in answers.items()
                if answer.status != 429
            }
        )
        return answers

    def _read(
        self, errand: Errand, path: str, shape: type[Stored], form: dict[str, str] | None = None
    ) -> Stored:
        """A rate limit outlasts the run, and asking again before it ends would lengthen it."""
        limit = "limit on look-ups" if form else "limit on opinions"
        if until := self._stored(limit, float):
            raise OutageError.rate_limited(until - time.time())
        self._client = self._client or CourtListener()
        try:
            return self._client.read(path, shape, errand.patience, form, attempts=3)
        except OutageError as error:
            if error.wait:
                self._store({limit: (time.time() + error.wait, error.wait)})
            raise

    @contextmanager
    def _trying(self, errand: Errand) -> Iterator[bool]:
        """Whether anything may be sent. A failure inside ends the errand, and is not raised."""
        seconds = errand.patience.timeout()
        has_turn = not errand.failure and self._turn.acquire(
            timeout=-1 if seconds is None else seconds
        )
        if not (has_turn or errand.failure):
            errand.failure = OutageError("CourtListener did not answer in time.")
        try:
            yield has_turn
        except AntibodyError as error:
            errand.failure = error
        finally:
            if has_turn:
                self._turn.release()

    def _stored(self, key: str, shape: type[Stored]) -> Stored | None:
        sql = "SELECT json FROM answers WHERE key = ? AND expires > ?"
        rows = self._cache.rows(sql, _keyed(key), time.time())
        try:
            return msgspec.json.decode(rows[0][0], type=shape) if rows else None
        except msgspec.DecodeError:
            return None

    def _store(self, answers: Mapping[str, tuple[object, float]]) -> None:
        rows = [
            (_keyed(key), time.time() + seconds, msgspec.json.encode(answer))
            for key, (answer, seconds) in answers.items()
        ]
        self._cache.run(lambda db: db.executemany("REPLACE INTO answers VALUES (?, ?, ?)", rows))


def _keyed(key: str) -> str:
    """What a stand-in or a mirror said must not pass for what another server says."""
    return f"{os.environ.get(URL_VARIABLE, '')} {key}"


def _only_case(cite: Cite, answer: Lookup) -> Cluster | None:
    """Asked for a page on which no case starts, the service offers the case before it."""
    if answer.status != 200 or len(answer.clusters) != 1:
        return None
    [cluster] = answer.clusters
    return cluster if any(cite in parse_cites(str(each)) for each in cluster.citations) else None


def _entry(cluster: Cluster) -> Authority:
    year = (cluster.date_filed or "")[:4]
    return Authority(
        name=cluster.name,
        citations=tuple(map(str, cluster.citations)),
        year=int(year) if year.isdecimal() else None,
        url=cluster.url,
        source=LOOKED_UP,
    )


def _with_answer(case: CitedCase, answers: Mapping[Cite, Lookup]) -> CitedCase:
    cite = next((each for each in case.cites if each in answers), None)
    if case.status != "not_in_corpus" or cite is None:
        return case
    answer = answers[cite]
    names = "; ".join(each.name for each in answer.clusters[:3])
    if answer.status == 300 or len(answer.clusters) > 1:
        said = f"CourtListener has more than one case at {cite}: {names}."
    elif answer.clusters:
        said = f"At CourtListener no case starts at {cite}: that page is inside {names}."
    elif answer.status == 404:
        said = f"CourtListener does not have {cite}, though it lacks some real cases."
    else:
        said = f"CourtListener could not look up {cite}."
    return replace(case, reason=f"{case.reason} {said}")
