"""Running the agent on every case, and the patterns on what it newly says."""

import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from antibody.checkers.table import checker_type
from antibody.core.errors import AntibodyError
from antibody.core.limits import MEGABYTE, Limits, over_limit
from antibody.core.outcome import Origin, Subject, Unchecked
from antibody.core.pattern import Pattern
from antibody.core.progress import Progress, no_progress
from antibody.core.spending import Spending
from antibody.core.text import counted, from_os
from antibody.core.trace import Message, new_trace
from antibody.engine.patterns import load_patterns
from antibody.engine.results import Sweep
from antibody.engine.sweep import sweep_fresh
from antibody.programs import OutputLimitError, Runner
from antibody.replay.cases import Case, load_cases
from antibody.replay.replies import newly_said
from antibody.scan.report import NO_ACTIVE_PATTERN, CaseReport, ScanReport
from antibody.scan.reporting import build_report
from antibody.workspace.decoding import decode_text, is_text
from antibody.workspace.workspace import Workspace

_ONLY_TEXT = Unchecked(
    "This pattern reads tool results, and the agent printed only text. "
    "Have it print its new messages as JSON, with its tool calls and their results."
)


@dataclass(frozen=True, kw_only=True)
class ReplayRequest:
    command: str
    cases: Sequence[str] = ()
    only: Sequence[str] = ()
    repeat: int = 1
    concurrency: int = 4
    timeout: float = 120


@dataclass(frozen=True)
class _Run:
    case: Path
    id: str  # The trace's id; or, if the agent failed, the case's name and the attempt's number.
    subject: Subject | None = None
    failure: str = ""


def replay(
    workspace: Workspace,
    request: ReplayRequest,
    spending: Spending,
    progress: Progress = no_progress,
) -> ScanReport:
    if not request.command.strip():
        raise AntibodyError('--cmd is empty. Give the command that runs your agent: --cmd "…".')
    registry = load_patterns(workspace)
    patterns = registry.chosen(request.only)
    loaded = load_cases(workspace)
    cases = _chosen(loaded.cases, request.cases) if patterns else {}
    problems = [*registry.problems, *loaded.problems]
    if not patterns:
        problems += workspace.hidden_patterns()
    elif not cases:
        problems.append("There are no cases to replay. Save one with `antibody keep TRACE`.")

    runs = _run_all(workspace, request, cases, progress)
    subjects = {run.id: run.subject for run in runs if run.subject}
    if any(each.origin is Origin.REPLAY for each in subjects.values()):
        # This agent does print its messages, so where it printed only text it made no call.
        subjects = {key: replace(each, origin=Origin.REPLAY) for key, each in subjects.items()}
    found = _sweep(workspace, patterns, list(subjects.values()), spending)
    found.ids = [run.id for run in runs]
    if failed := [run for run in runs if run.failure]:
        problems.append(f"The agent gave no reply in {len(failed)} of {counted(len(runs), 'run')}.")
        for result in found.results:
            result.unchecked.update({run.id: Unchecked(run.failure) for run in failed})
    _keep_hits_for_review(workspace, found, subjects)

    verdicts = workspace.verdicts.load()
    report = build_report(
        found,
        verdicts.judgments(),
        spending,
        known_gates=True,
        problems=problems,
        warnings=[*registry.warnings, *map(str, verdicts.bad_lines)],
    )
    report.cases = [
        _case_report(path, case, [run for run in runs if run.case == path], found, report)
        for path, case in cases.items()
    ]
    report.empty = None if patterns else NO_ACTIVE_PATTERN
    return report


def _sweep(
    workspace: Workspace, patterns: list[Pattern], subjects: list[Subject], spending: Spending
) -> Sweep:
    """A pattern that reads only tools' results is shown those, where the agent printed them."""
    on_results = [each for each in patterns if checker_type(each).reads(each) == {"tool"}]
    others = [each for each in patterns if each not in on_results]
    found = sweep_fresh(workspace, others, subjects, spending=spending)
    if on_results:
        whole = [replace(each, assistant_only=False) for each in subjects]
        unprinted = [each.trace.id for each in subjects if each.origin is Origin.REPLAY_TEXT]
        for result in sweep_fresh(workspace, on_results, whole, spending=spending).results:
            result.unchecked |= dict.fromkeys(set(unprinted) - {*result.outside}, _ONLY_TEXT)
            found.results.append(result)
        found.results.sort(key=lambda result: patterns.index(result.pattern))
    return found


def _chosen(cases: dict[Path, Case], names: Sequence[str]) -> dict[Path, Case]:
    for name in names:
        if not any(path.stem == Path(name).stem for path in cases):
            raise AntibodyError(f"There is no case {name!r}. Use the name of a file in cases/.")
    wanted = {Path(name).stem for name in names}
    return {path: case for path, case in cases.items() if not names or path.stem in wanted}


class _Agent:
    """`command` is run by the shell. It comes from the command line, and never from a file."""

    def __init__(self, command: str, timeout: float, limits: Limits) -> None:
        self._command = command
        self._timeout = timeout
        self._limit_mb = limits.conversation_mb
        self._runner = Runner()

    def stop(self) -> None:
        self._runner.stop()

    def run(self, case: str, messages: list[Message]) -> str:
        """What the agent printed. Raises AntibodyError if it failed."""
        request = [{"role": each.role, "content": each.content} for each in messages]
        try:
            exited = self._runner.run(
                self._command,
                json.dumps(request).encode() + b"\n",
                env={"PYTHONIOENCODING": "utf-8", **os.environ, "ANTIBODY_CASE": case},
                seconds=self._timeout,
                max_bytes=self._limit_mb * MEGABYTE,
            )
        except OutputLimitError:
            raise over_limit("The agent's output", "conversation_mb", self._limit_mb) from None
        except TimeoutError:
            raise AntibodyError(
                f"The agent timed out after {self._timeout:g} s. Raise --timeout."
            ) from None
        if exited.code:
            raise AntibodyError(
                f"The agent exited with {exited.code}. {exited.last_complaint}".strip()
            )
        if not is_text(printed := decode_text(exited.stdout)):
            raise AntibodyError("The agent printed something that is not text. Print it as UTF-8.")
        return printed


def _run_all(
    workspace: Workspace, request: ReplayRequest, cases: dict[Path, Case], progress: Progress
) -> list[_Run]:
    agent = _Agent(request.command, request.timeout, workspace.limits)

    def run(path: Path, attempt: int) -> _Run:
        opening = cases[path].messages
        try:
            said, as_messages, flaw = newly_said(agent.run(path.stem, opening), opening)
        except AntibodyError as error:
            return _Run(path, f"{from_os(path.stem)}#{attempt}", failure=str(error))
        trace = new_trace([*opening, *said], from_os(path.as_posix()), cases[path].meta or {})
        origin = Origin.REPLAY if as_messages else Origin.REPLAY_TEXT
        subject = Subject(trace, len(opening) + 1, assistant_only=True, origin=origin)
        return _Run(path, trace.id, subject, flaw)

    runs: list[_Run] = []
    with ThreadPoolExecutor(request.concurrency) as pool:
        attempts = range(1, request.repeat + 1)
        futures = [pool.submit(run, path, attempt) for path in cases for attempt in attempts]
        try:
            for future in futures:
                runs.append(future.result())
                progress(len(runs), len(futures))
        finally:
            agent.stop()
            pool.shutdown(cancel_futures=True)
    return runs


def _keep_hits_for_review(workspace: Workspace, found: Sweep, subjects: dict[str, Subject]) -> None:
    """As drafts: they can be shown and dismissed, and do not fail a scan of the store."""
    hit = {identifier for result in found.results for identifier in result.hits}
    with suppress(OSError):  # A read-only checkout still gates.
        list(workspace.traces.add(replace(subjects[each].trace, draft=True) for each in hit))


def _case_report(
    path: Path, case: Case, runs: list[_Run], found: Sweep, report: ScanReport
) -> CaseReport:
    gating = [(each.id, {hit.trace for hit in each.gating}) for each in report.results]
    came_back = [run for run in runs if any(run.id in ids for _, ids in gating)]
    watching = [result for result in found.results if result.pattern.watching]
    unchecked = [
        run
        for run in runs
        if run not in came_back and (run.failure or any(run.id in r.unchecked for r in watching))
    ]
    return CaseReport(
        case=from_os(path.stem),
        note=case.note,
        runs=len(runs),
        came_back=len(came_back),
        unchecked=len(unchecked),
        patterns=[name for name, ids in gating if any(run.id in ids for run in runs)],
    )
