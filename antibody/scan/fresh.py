"""The logs named on a scan's command line: read, imported where possible, and checked as given."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain

from msgspec import structs

from antibody.checkers.base import Reach
from antibody.checkers.table import checker_type, reads_replies
from antibody.core.intake import Intake
from antibody.core.outcome import Subject
from antibody.core.pattern import Pattern
from antibody.core.text import counted, listed
from antibody.core.trace import CONVERSATION_ID, Message, Trace
from antibody.engine.engine import Engine
from antibody.engine.results import Sweep
from antibody.logs.base import Problem
from antibody.logs.reading import Reading, ReadOptions
from antibody.workspace.workspace import Workspace

_MOST_LISTED = 100


class _Suspicion:
    """Tries the patterns that cost nothing on text that was taken for metadata."""

    def __init__(self, workspace: Workspace, patterns: Sequence[Pattern]) -> None:
        self._workspace = workspace
        self._patterns = [each for each in patterns if checker_type(each).reach is Reach.TRACE]
        self._engine: Engine | None = None

    def __call__(self, text: str) -> str | None:
        self._engine = self._engine or Engine(self._workspace, self._patterns)
        alone = Subject(Trace(id="", source="", messages=[Message("assistant", text)]))
        outcomes = self._engine.check_locally(alone).items()
        return next((self._patterns[at].id for at, each in outcomes if each.hit), None)

    def close(self) -> None:
        if self._engine:
            self._engine.close()


class FreshLogs:
    def __init__(self, workspace: Workspace, *, store: bool, skip_bad: bool = False) -> None:
        self._workspace = workspace
        self._storing = store
        self._superseded_by: dict[str, str] = {}
        self._skips_bad = skip_bad
        self._losses: list[str] = []
        self._unlisted = 0
        self.intake: Intake | None = None
        self.problems: list[str] = []
        self.warnings: list[str] = []

    def read(
        self, paths: Sequence[str], options: ReadOptions, patterns: Sequence[Pattern]
    ) -> Iterator[Trace]:
        watching = [each for each in patterns if each.status == "watching"]
        unmet = [(each, checker_type(each).reads(each)) for each in watching]
        unmet = [(each, roles) for each, roles in unmet if "assistant" not in roles]
        with closing(_Suspicion(self._workspace, watching)) as suspicion:
            options = replace(options, keep_partial=True)
            reading = Reading(self._workspace.limits, options, suspicion=suspicion)
            self.intake = reading.ledger.intake
            for item in reading.paths(paths):
                if isinstance(item, Trace):
                    if unmet:
                        present = {each.role for each in item.messages}
                        unmet = [(each, roles) for each, roles in unmet if not roles & present]
                    yield item
                else:
                    self._report(item)
        # A day on which no tool ran is no fault, so this cannot fail the scan.
        self.warnings += [
            f"{each.id} checked nothing: it reads {listed(sorted(roles), 'or')} messages, and "
            "these logs have none. See what is read with `antibody import PATH --dry-run`."
            for each, roles in unmet
            if roles and self.intake.conversations
        ]
        if readers := [each.id for each in watching if reads_replies(each)]:
            self._losses += map(str, reading.ledger.thinly_answered_logs())
        if self._unlisted:
            self._losses.append(f"And {counted(self._unlisted, 'more record')} could not be read.")
        if self._skips_bad and self._losses:
            self.warnings += [f"Skipped, unchecked: {each}" for each in self._losses]
        elif self._losses:
            self.problems += self._losses
            if self.intake.conversations:  # With none, accepting the loss is still no pass.
                self.warnings.append(
                    "To accept that what could not be read is unchecked, add --skip-bad."
                )
        if readers:
            self.problems += [
                f"{log} So {listed(readers[:3])} had nothing to check. "
                "See what is read with `antibody import PATH --dry-run`."
                for log in reading.ledger.unanswered_logs()
            ]

    def _report(self, problem: Problem) -> None:
        kept = self._losses if problem.is_loss else self.warnings
        if len(kept) < _MOST_LISTED:
            kept.append(str(problem))
        else:
            self._unlisted += problem.is_loss * problem.records

    def imported(self, traces: Iterable[Trace], *, parallel: bool) -> Iterator[Trace]:
        """Each trace with its own text, under the id and history that it has in the store."""
        unread, on_the_way, read_errors = iter(traces), deque[Trace](), list[OSError]()

        def to_store() -> Iterator[Trace]:
            try:
                for trace in unread:
                    on_the_way.append(trace)
                    yield trace
            except OSError as error:
                read_errors.append(error)
                raise

        store = self._workspace.traces
        try:
            for stored in store.add(to_store(), parallel=parallel) if self._storing else ():
                if stored.problem:
                    self.problems.append(stored.problem)
                yield self._known_as(on_the_way.popleft(), stored.id)
        except OSError as error:
            if read_errors:  # The rest of the traces is lost, so there is nothing to go on with.
                raise
            self.warnings.append(f"The logs were checked but not imported ({error.strerror}).")
        yield from chain(on_the_way, unread)

    def drop_superseded(self, found: Sweep) -> None:
        """Where the logs hold two versions of a conversation, the longer stands for both."""
        scanned = set(found.ids)
        shorter = {old for old, new in self._superseded_by.items() if new in scanned}
        found.drop(shorter)

    def _known_as(self, trace: Trace, identifier: str) -> Trace:
        if CONVERSATION_ID not in trace.meta:
            return structs.replace(trace, id=identifier)
        stored = self._workspace.traces.get(identifier)
        self._superseded_by.update({earlier.id: identifier for earlier in stored.supersedes})
        if stored.superseded_by:  # The longer version came first.
            self._superseded_by.setdefault(identifier, stored.superseded_by)
        return structs.replace(trace, id=identifier, supersedes=stored.supersedes)
