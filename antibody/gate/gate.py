"""The gate: one long-lived object that decides, records, and then answers."""

import os
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Self

from msgspec import Struct, structs

from antibody.checkers.table import checker_type, reads_replies
from antibody.core.errors import AntibodyError
from antibody.core.forks import after_fork
from antibody.core.outcome import Origin, Subject
from antibody.core.spending import Spending
from antibody.core.text import well_formed
from antibody.core.trace import Trace
from antibody.gate.decision import Decision, GateFinding, GateResult, worst
from antibody.gate.inputs import draft_of, ends_in_an_empty_reply, missing_reply, stand_in_reply
from antibody.gate.live import LivePatterns, Loaded
from antibody.gate.records import Recorder
from antibody.gate.releases import Releases
from antibody.gate.weighing import weigh
from antibody.workspace.workspace import Workspace

# Checks mostly wait on a service. With asyncio's few default threads, they would wait in line.
_CHECKS_AT_ONCE = 128

EMPTY_REPLY = "The last reply is empty."
_NO_WATCHING_PATTERN = "No pattern is watching, so nothing could have stopped this reply."
_HOW_TO_WATCH = "Set `status: watching` in a pattern's file. `antibody patterns` lists them."
_NONE_READS_REPLIES = "No watching pattern reads the assistant's messages, which a gate checks."
_HOW_TO_READ_THEM = "Watch a pattern that does, such as a rule with `role: assistant`."


class Standing(Struct, frozen=True):
    """Whether the gate is in a state to approve anything."""

    watching: int
    calibrating: int
    problems: list[str]  # While there is one, every reply is at least held.
    warnings: list[str]
    fever: bool  # Of the latest check.
    cause: str | None


class Gate:
    """Keep one for the life of your program. It is safe to share between threads, and to fork.

    Edits to patterns, sources, settings and verdicts take effect on the next check.
    """

    def __init__(
        self,
        workspace: str | os.PathLike[str] | Workspace | None = None,
        *,
        spending: Spending | None = None,
    ) -> None:
        self.workspace = (
            workspace if isinstance(workspace, Workspace) else Workspace.open(workspace)
        )
        self._spending = spending or Spending()
        self._start()
        after_fork(self._start)
        self.releases = Releases(self.workspace)
        self._fever: str | None = None
        self._fevered: Subject | None = None
        self.standing()  # Load now, so that the first reply does not wait for it.

    def check(
        self,
        text_or_messages: object,
        *,
        source: str = "gate",
        meta: Mapping[str, object] | None = None,
        unsent_only: bool = False,
    ) -> GateResult:
        """Decide on a reply, or on the last turn of a conversation, which may end in a call.

        Input that cannot be read is held, not raised. `source` names it in the audit log.
        `meta` is what `applies_to` and `where` read. With `unsent_only`, the turn's calls that
        already have results are context, so a mistake that is past does not stop the next step.
        """
        source = well_formed(source)
        with self._live.current() as loaded:
            try:
                trace = draft_of(text_or_messages, source, loaded.workspace.limits, meta)
            except AntibodyError as error:
                return self.hold_unread(str(error), source=source)
            subject = Subject.unsent(trace) if unsent_only else Subject.latest_reply(trace)
            result = self._decide(loaded, subject)
            if result.approved and ends_in_an_empty_reply(text_or_messages, trace.messages):
                empty = GateFinding(kind="input", reason=EMPTY_REPLY)
                result = result.with_finding(empty)
            return self._recorder.record(loaded.workspace, result, trace.source, trace)

    async def acheck(
        self,
        text_or_messages: object,
        *,
        source: str = "gate",
        meta: Mapping[str, object] | None = None,
        unsent_only: bool = False,
    ) -> GateResult:
        """As `check`, without blocking the event loop."""
        import asyncio

        return await asyncio.wrap_future(
            self._threads.submit(
                self.check, text_or_messages, source=source, meta=meta, unsent_only=unsent_only
            )
        )

    def check_last(self, trace: Trace, unread: str | None = None) -> GateResult:
        """Decide on the last message alone, for a caller that asks at every step of a long run.

        The audit log gets only that message. `unread` says why the context may have holes.
        """
        subject = Subject(trace, len(trace.messages), True, True, Origin.GATE)
        with self._live.current() as loaded:
            result = self._decide(loaded, subject)
            if unread:
                result = _in_doubt(result, well_formed(unread))
            return self._recorder.record(
                loaded.workspace, result, trace.source, trace, subject.first_line
            )

    def hold_unread(self, reason: str, *, source: str) -> GateResult:
        """Record that something was not approved because it could not be read."""
        result = _held(GateFinding(kind="input", reason=well_formed(reason)))
        return self._recorder.record(self.workspace, result, source, None)

    def take_temperature(self) -> None:
        """In a fever, try again the draft that met the outage. It decides and records nothing."""
        if subject := self._fevered:
            with self._live.current() as loaded:
                self._decide(loaded, subject)

    def standing(self) -> Standing:
        with self._live.current() as loaded:
            patterns, cause = loaded.engine.patterns, self._fever
            watching = sum(each.watching for each in patterns)
            problems = [f"{each.reason} {each.fix or ''}".strip() for each in _obstacles(loaded)]
            return Standing(
                watching, len(patterns) - watching, problems, loaded.warnings, bool(cause), cause
            )

    def close(self) -> None:
        """Let go of threads, connections and caches."""
        self._threads.shutdown(wait=False)
        self._live.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _start(self) -> None:
        self._live = LivePatterns(self.workspace, self._spending)
        self._recorder = Recorder()
        self._threads = ThreadPoolExecutor(_CHECKS_AT_ONCE, "antibody-gate")

    def _decide(self, loaded: Loaded, subject: Subject) -> GateResult:
        if reason := missing_reply(subject):
            return _held(GateFinding(kind="input", reason=reason))
        deadline = time.monotonic() + loaded.settings.deadline_seconds
        outcomes = loaded.engine.check(subject, deadline)
        checked = list(zip(loaded.engine.patterns, outcomes, strict=True))
        result = weigh(subject.trace, checked, self._live.judgments, self.releases.standing)
        self._fever, self._fevered = result.cause, subject if result.fever else None
        for finding in _obstacles(loaded):
            result = result.with_finding(finding)
        if reason := stand_in_reply(subject):
            result = result.with_finding(GateFinding(kind="input", reason=reason))
        return result


def _held(finding: GateFinding) -> GateResult:
    return GateResult(decision=Decision.HOLD_FOR_REVIEW, findings=(finding,))


def _in_doubt(result: GateResult, reason: str) -> GateResult:
    """A hit that rests on a step being absent proves nothing when steps may be missing."""
    sure = [
        finding
        for finding in result.findings
        if all(each["line"] for each in (finding.evidence or {}).get("related", ()))
    ]
    findings = (*sure, GateFinding(kind="input", reason=reason))
    return structs.replace(result, decision=worst(f.decision for f in findings), findings=findings)


def _obstacles(loaded: Loaded) -> list[GateFinding]:
    """A file that cannot be read may be the very pattern that would have blocked."""
    if loaded.problems:
        return [GateFinding(kind="workspace", reason=each) for each in loaded.problems]
    watching = [each for each in loaded.engine.patterns if each.watching]
    if not watching:
        return [GateFinding(kind="unchecked", reason=_NO_WATCHING_PATTERN, fix=_HOW_TO_WATCH)]
    if not any(reads_replies(each) or checker_type(each).looks_ahead(each) for each in watching):
        return [GateFinding(kind="unchecked", reason=_NONE_READS_REPLIES, fix=_HOW_TO_READ_THEM)]
    return []
