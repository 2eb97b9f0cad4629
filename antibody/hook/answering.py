"""From a hook's event to its answer, which is always JSON: exit codes mean other things there."""

import json
import os
from pathlib import Path
from typing import Any

import msgspec

from antibody.core.errors import AntibodyError
from antibody.core.text import one_line
from antibody.core.trace import new_trace
from antibody.gate.decision import Decision, GateResult, combined
from antibody.gate.gate import Gate
from antibody.hook.transcript import AT_THE_END, BEFORE_A_CALL, HookEvent, read_transcript, views
from antibody.workspace.decoding import decode_text
from antibody.workspace.workspace import Workspace, named_root, nearest_root

_MOST_FINDINGS = 8
_NO_DECISION: dict[str, Any] = {}  # Never "allow", which would overrule the user's own rules.
_CANNOT_ASK = "Codex cannot ask from a hook, so stop and put this to the user."


def answer_event(given: bytes, workspace: Path | None = None) -> dict[str, Any]:
    """Never raises: an agent takes a hook that crashed for one with no objection."""
    event = HookEvent(BEFORE_A_CALL)
    try:
        event = _parsed(given)
        if (name := event.hook_event_name) not in (BEFORE_A_CALL, AT_THE_END):
            # A pending call under a name that is not known must not go through unseen.
            if event.tool_name and not name.startswith(("Post", "Permission")):
                raise AntibodyError(f"{name[:60]!r} is not an event that it knows.")
            return _NO_DECISION
        result = _gated(event, _workspace_for(event, workspace))
        return _answer(event, result.decision, _reason(event, result))
    except Exception as error:
        expected = isinstance(error, AntibodyError | OSError)
        cause = str(error) if expected else f"Unexpected {type(error).__name__}: {error}"
        return could_not_check(cause, event)


def could_not_check(cause: str, event: HookEvent) -> dict[str, Any]:
    reason = f"antibody could not check this. {one_line(cause, 600)}"
    return _answer(event, Decision.HOLD_FOR_REVIEW, reason)


def _parsed(given: bytes) -> HookEvent:
    try:
        # Unlike msgspec, json takes the half of a surrogate pair that JavaScript can write.
        return msgspec.convert(json.loads(decode_text(given)), HookEvent)
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise AntibodyError(f"Its input is not a hook's event ({error}).") from None


def _workspace_for(event: HookEvent, named: Path | None) -> Workspace:
    if not named_root(named):
        # The agent may have changed to a folder outside its project.
        for start in filter(None, [event.cwd, os.environ.get("CLAUDE_PROJECT_DIR")]):
            if root := nearest_root(Path(start).absolute()):
                return Workspace(root)
    return Workspace.open(named)


def _gated(event: HookEvent, workspace: Workspace) -> GateResult:
    if event.hook_event_name == BEFORE_A_CALL and not event.tool_name:
        raise AntibodyError("The event has no tool_name.")
    transcript = read_transcript(event, workspace.limits)
    unread = transcript.unread and f"The transcript could not be read. {transcript.unread}"
    meta = {"hook": event.hook_event_name, "agent": event.agent}
    meta |= {"cwd": event.cwd or "", "permission_mode": event.permission_mode or ""}
    results = []
    with Gate(workspace) as gate:
        for messages in views(event, transcript.messages):
            if not messages:
                raise AntibodyError(unread or "There is no reply in the event or the transcript.")
            results.append(gate.check_last(new_trace(messages, "hook", meta), unread))
    return combined(results)


def _reason(event: HookEvent, result: GateResult) -> str:
    if not any(each.kind == "hit" for each in result.findings):
        opening = "antibody could not check this."
    elif event.hook_event_name == AT_THE_END:
        opening = "antibody found a known mistake in this reply."
    else:
        opening = "antibody stopped this call, which repeats a known mistake."
    lines = list(dict.fromkeys(f"- {one_line(each.feedback, 800)}" for each in result.findings))
    more = [f"- And {len(lines) - _MOST_FINDINGS} more."] * (len(lines) > _MOST_FINDINGS)
    return "\n".join([opening, *lines[:_MOST_FINDINGS], *more])


def _answer(event: HookEvent, decision: Decision, reason: str) -> dict[str, Any]:
    if decision is Decision.APPROVE:
        return _NO_DECISION
    if event.hook_event_name == AT_THE_END:
        # The agent gets one chance to mend a turn. After that, or for a hold, the user is told.
        if decision is Decision.BLOCK and not event.stop_hook_active:
            return {"decision": "block", "reason": f"{reason}\nPut it right, then finish."}
        return {"systemMessage": reason}
    permission = "deny" if decision is Decision.BLOCK else "ask"
    if permission == "ask" and event.agent == "codex":  # It would run the call.
        permission, reason = "deny", f"{reason}\n{_CANNOT_ASK}"
    return {
        "hookSpecificOutput": {
            "hookEventName": BEFORE_A_CALL,
            "permissionDecision": permission,
            "permissionDecisionReason": reason,
        }
    }
