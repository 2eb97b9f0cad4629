"""antibody from Python. Safe to use from many threads, and from many processes at once."""

import builtins
import os
import threading
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Self

from antibody.core.errors import AntibodyError
from antibody.core.spending import Spending
from antibody.core.stand_ins import is_stand_in, shows_nothing
from antibody.core.trace import Trace
from antibody.logs.growing import grown_trace_of
from antibody.logs.messages import trace_of
from antibody.workspace.workspace import Workspace as Files

if TYPE_CHECKING:
    from antibody.analysis.compare import RunComparison
    from antibody.analysis.listing import ListedTrace
    from antibody.analysis.report import RateReport
    from antibody.gate.decision import GateResult
    from antibody.gate.gate import Gate
    from antibody.index.flags import Flag
    from antibody.scan.report import ScanReport
    from antibody.tidy.forget import Forgetting
    from antibody.tidy.patterns import Tidied


class Workspace:
    """An existing workspace: at `path`, in ANTIBODY_WORKSPACE, or the nearest one above here.

    A conversation is a list of messages, a request or a response: plain data, or the objects of a
    provider's SDK as they are. Whatever the caller can put right is raised as AntibodyError.
    """

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self._files = Files.open(path)
        self.path = self._files.root
        self._gate: Gate | None = None
        self._lock = threading.Lock()

    def record(
        self,
        conversation: object,
        response: object = None,
        *,
        conversation_id: str | None = None,
        meta: Mapping[str, object] | None = None,
        source: str | os.PathLike[str] = "app",
    ) -> str:
        """Store a conversation for review and scans, and return its trace id.

        With a `conversation_id`, recording after every turn leaves one trace to review, and
        stores the text once. The id that an earlier turn was given still resolves.
        """
        parts = [conversation] if response is None else [conversation, response]
        limits = self._files.limits
        if conversation_id is None:
            trace = trace_of(parts, os.fspath(source), limits, meta)
        else:
            trace = grown_trace_of(parts, os.fspath(source), limits, meta, str(conversation_id))
        return self._files.traces.add_turn(trace).id

    def scan(
        self,
        *paths: str | os.PathLike[str],
        only: str | Iterable[str] = (),
        include_known: bool = False,
        sample: int | None = None,
        max_cost: float | None = None,
        skip_bad: bool = False,
        where: str | Iterable[str] = (),
        grep: str | None = None,
        pattern: str | Iterable[str] = (),
        unexplained: bool = False,
    ) -> "ScanReport":
        """As `antibody scan`: the logs at `paths`, or else the store."""
        from antibody.index.selection import Selection
        from antibody.scan.job import ScanRequest, scan

        if sample is not None and sample < 1:
            raise AntibodyError(f"sample must be 1 or more, not {sample}.")
        request = ScanRequest(
            paths=[os.fspath(path) for path in paths],
            only=_names(only),
            include_known=include_known,
            skip_bad=skip_bad,
            selection=Selection(
                where=_names(where),
                grep=grep,
                patterns=_names(pattern),
                unexplained=unexplained,
                sample=sample,
            ),
        )
        return scan(self._files, request, _spending(max_cost))

    def check(
        self,
        conversation: object,
        *,
        only: str | Iterable[str] = (),
        meta: Mapping[str, object] | None = None,
    ) -> "ScanReport":
        """Scan one conversation, or one reply given as text, without storing anything."""
        from antibody.scan.job import ScanRequest, scan

        trace = trace_of([conversation], "check", self._files.limits, meta)
        report = scan(self._files, ScanRequest(traces=[trace], only=_names(only), remember=False))
        if _lacks_a_reply(conversation, trace):
            report.problems.append("The assistant's reply is missing or empty, so it is unchecked.")
        return report.settle()

    def gate(
        self,
        text_or_messages: object,
        *,
        meta: Mapping[str, object] | None = None,
        unsent_only: bool = False,
    ) -> "GateResult":
        """Approve, hold or block a reply or a tool call. The result is true only on APPROVE."""
        from antibody.gate.gate import Gate

        with self._lock:
            gate = self._gate = self._gate or Gate(self._files)
        return gate.check(text_or_messages, meta=meta, unsent_only=unsent_only)

    def report(
        self,
        *paths: str | os.PathLike[str],
        where: str | Iterable[str] = (),
        by: str | None = None,
        against: str | None = None,
        only: str | Iterable[str] = (),
        html: str | os.PathLike[str] | None = None,
        quotes: bool = True,
        max_cost: float | None = None,
        skip_bad: bool = False,
    ) -> "RateReport":
        """As `antibody report`: the logs at `paths`, or else the store."""
        from antibody.analysis.report import ReportRequest, report
        from antibody.analysis.runs import LogSettings
        from antibody.index.selection import Selection
        from antibody.reports.document import report_page

        request = ReportRequest(
            paths=[os.fspath(path) for path in paths],
            logs=LogSettings(skip_bad=skip_bad),
            selection=Selection(where=_names(where)),
            only=_names(only),
            by=by,
            against=against,
            examples=bool(html) and quotes,
        )
        found = report(self._files, request, _spending(max_cost))
        if not quotes:
            found.drop_quotes()
        if html:
            Path(html).write_bytes(report_page(found).encode())
        return found

    def compare(
        self,
        before: str | os.PathLike[str],
        after: str | os.PathLike[str],
        *,
        pair: str | None = None,
        where: str | Iterable[str] = (),
        only: str | Iterable[str] = (),
        html: str | os.PathLike[str] | None = None,
        quotes: bool = True,
        max_cost: float | None = None,
        skip_bad: bool = False,
    ) -> "RunComparison":
        """As `antibody compare`. The result is true only if all was checked and none is worse."""
        from antibody.analysis.compare import CompareRequest, compare
        from antibody.analysis.runs import LogSettings
        from antibody.reports.document import comparison_page

        request = CompareRequest(
            before=os.fspath(before),
            after=os.fspath(after),
            pair=pair,
            where=_names(where),
            only=_names(only),
            logs=LogSettings(skip_bad=skip_bad),
            examples=bool(html) and quotes,
        )
        found = compare(self._files, request, _spending(max_cost))
        if not quotes:
            found.drop_quotes()
        if html:
            Path(html).write_bytes(comparison_page(found).encode())
        return found

    def list(
        self,
        *,
        where: str | Iterable[str] = (),
        grep: str | None = None,
        pattern: str | Iterable[str] = (),
        unexplained: bool = False,
    ) -> builtins.list["ListedTrace"]:
        """As `antibody list`. It raises if a stored trace cannot be read, and so may be missing."""
        from antibody.analysis.listing import list_traces
        from antibody.index.selection import Selection

        selection = Selection(
            where=_names(where), grep=grep, patterns=_names(pattern), unexplained=unexplained
        )
        found = list_traces(self._files, selection)
        if found.problems:
            raise AntibodyError(found.problems[0])
        return found.items

    def flags(self) -> builtins.list["Flag"]:
        """Every flag that stands, oldest first. Its `state` says whether it waits for a pattern."""
        from antibody.index.snapshot import Snapshot

        return Snapshot.take(self._files).flags

    @property
    def patterns(self) -> "Tidying":
        """As `antibody patterns rename`, `merge` and the rest."""
        return Tidying(self._files)

    def forget(
        self,
        *traces: str,
        where: str | Iterable[str] = (),
        older_than: str | None = None,
        dry_run: bool = False,
    ) -> "Forgetting":
        """As `antibody forget --yes`. While the result has `problems`, some of it may be left."""
        from antibody.tidy.forget import plan

        eraser = plan(self._files, traces, _names(where), older_than)
        if dry_run:
            return eraser.report
        self.close()
        return eraser.carry_out()

    def close(self) -> None:
        with self._lock:
            if self._gate:
                self._gate.close()
                self._gate = None
        self._files.traces.catalog.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __fspath__(self) -> str:
        return str(self.path)


class Tidying:
    """A pattern is named by its id or name, and a flag by its own id or by its trace's."""

    def __init__(self, files: Files) -> None:
        from antibody.tidy import flags, patterns

        self._files, self._flags, self._patterns = files, flags, patterns

    def rename(self, pattern: str, name: str) -> "Tidied":
        return self._patterns.rename(self._files, pattern, name)

    def merge(self, keep: str, *others: str) -> "Tidied":
        return self._patterns.merge(self._files, keep, others)

    def move(self, *flags: str, to: str | None) -> "Tidied":
        return self._flags.move(self._files, flags, to)

    def split(self, pattern: str, *flags: str, name: str) -> "Tidied":
        return self._flags.split(self._files, pattern, flags, name)

    def promote(self, pattern: str, *, reason: str = "") -> "Tidied":
        return self._patterns.promote(self._files, pattern, reason)

    def retire(self, pattern: str) -> "Tidied":
        return self._patterns.retire(self._files, pattern)

    def resume(self, pattern: str) -> "Tidied":
        return self._patterns.resume(self._files, pattern)

    def delete(self, pattern: str) -> "Tidied":
        return self._patterns.delete(self._files, pattern)

    def ignore(self, *flags: str) -> "Tidied":
        return self._flags.ignore(self._files, flags)

    def unignore(self, *flags: str) -> "Tidied":
        return self._flags.ignore(self._files, flags, ignored=False)


def _spending(max_cost: float | None) -> Spending:
    if max_cost is not None and not max_cost >= 0:
        raise AntibodyError(f"max_cost must be 0 or more dollars, not {max_cost}.")
    return Spending(max_usd=max_cost)


def _names(only: str | Iterable[str]) -> list[str]:
    return [only] if isinstance(only, str) else list(only)


def _lacks_a_reply(conversation: object, trace: Trace) -> bool:
    from antibody.gate.inputs import ends_in_an_empty_reply

    replies = [each.content for each in trace.messages if each.role == "assistant"]
    if not replies or is_stand_in(replies[-1]) or shows_nothing(replies[-1]):
        return True
    return ends_in_an_empty_reply(conversation, trace.messages)
