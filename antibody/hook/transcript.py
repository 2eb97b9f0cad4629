"""A hook's event, and the conversation that leads up to it and ends in the step on trial."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import msgspec
from msgspec import Struct, structs

from antibody.core.errors import AntibodyError
from antibody.core.limits import MEGABYTE, Limits
from antibody.core.trace import Message, Trace, parse_tool_call, tool_call
from antibody.logs.base import Conversation, Format, Found, Place, Problem, Record
from antibody.logs.fields import fold
from antibody.logs.finishing import name_results
from antibody.logs.mapping import FieldMap

BEFORE_A_CALL = "PreToolUse"
AT_THE_END = "Stop"

_WRITE_SECONDS = 0.1  # For a line that the agent is still writing.
_FORMATS = {
    "claude": "antibody.logs.formats.claude_code:FORMAT",
    "codex": "antibody.logs.formats.codex:FORMAT",
}
_CODEX_SHELLS = {"exec_command": "cmd", "shell_command": "command", "shell": "command"}


class HookEvent(Struct, frozen=True):
    """The fields that Claude Code and Codex share, and the few that tell them apart."""

    hook_event_name: str
    transcript_path: str | None = None
    cwd: str | None = None
    permission_mode: str | None = None
    tool_name: str | None = None
    tool_input: Any = {}
    tool_use_id: str | None = None
    stop_hook_active: bool = False  # This turn has been sent back once already.
    last_assistant_message: str | None = None
    agent_id: str | None = None  # Of the subagent that makes the call.
    turn_id: str | None = None

    @property
    def agent(self) -> str:
        return "codex" if self.turn_id else "claude"


@dataclass
class SessionLog:
    messages: list[Message] = field(default_factory=list)
    unread: str | None = None  # Why some of it is missing.


def read_transcript(event: HookEvent, limits: Limits) -> SessionLog:
    if not event.transcript_path:
        return SessionLog(unread="The event has no transcript_path.")
    path = Path(event.cwd or "", Path(event.transcript_path).expanduser())
    transcript = _read(path, event, limits)
    if event.agent_id and event.agent == "claude" and not _has_call(transcript.messages, event):
        # A subagent carries on from its parent, whose brief to it is not the user's word.
        folder, name = path.with_suffix("") / "subagents", f"agent-{event.agent_id}.jsonl"
        own = next((each for each in folder.rglob("*.jsonl") if each.name == name), folder / name)
        part = _read(own, event, limits)
        steps = [
            structs.replace(m, role="system") if m.role == "user" else m for m in part.messages
        ]
        return SessionLog(transcript.messages + steps, transcript.unread or part.unread)
    return transcript


def views(event: HookEvent, messages: list[Message]) -> Iterator[list[Message]]:
    """The conversation up to the step on trial, in each spelling that a pattern may use.

    Codex calls its shell `Bash` in an event, but `exec_command` or a script in its log, and a
    pattern that was learned from the log knows only the latter.
    """
    spellings = [messages]
    if event.agent == "codex" and event.transcript_path and messages:
        spellings.insert(0, _shell_as_bash(messages, Path(event.transcript_path)))
    if event.hook_event_name == AT_THE_END:
        yield from (_ending_in_reply(each, event) for each in spellings)
        return
    pending = tool_call(event.tool_name or "", event.tool_input, event.tool_use_id)
    yield _ending_in_call(spellings[0], pending)
    if len(spellings) > 1:
        waiting = _unanswered(messages)
        logged = [each for each in waiting if each.call_id == event.tool_use_id] or waiting[-1:]
        yield from (_ending_in_call(messages, call) for call in logged if call != pending)


def _read(path: Path, event: HookEvent, limits: Limits) -> SessionLog:
    if not (transcript := _read_now(path, event, limits)).unread:
        return transcript
    time.sleep(_WRITE_SECONDS)
    return _read_now(path, event, limits)


def _read_now(path: Path, event: HookEvent, limits: Limits) -> SessionLog:
    with suppress(OSError):
        if path.is_dir():
            return SessionLog(unread=f"{path} is a folder.")
        if not path.stat().st_size:
            return SessionLog()
    found: Sequence[Conversation | Trace | Problem] = _as_written(path, event, limits)
    if not found:
        from antibody.logs.reading import read_paths

        found = list(read_paths([str(path)], limits))
    lost = (str(each) for each in found if isinstance(each, Problem) and each.is_loss)
    # Older versions keep subagents in the same file.
    likeliest = max(
        (each for each in found if not isinstance(each, Problem)),
        key=lambda each: (
            _has_call(each.messages, event),
            "subagent" not in each.meta,
            len(each.messages),
        ),
        default=None,
    )
    return SessionLog(likeliest.messages if likeliest else [], next(lost, None))


def _as_written(path: Path, event: HookEvent, limits: Limits) -> list[Conversation]:
    """The file through its agent's own reader, without the cost of detecting a format.

    Nothing unless that reader understood every line: the usual way then says what is wrong.
    """
    own: Format = resolve_name(_FORMATS[event.agent])
    reader, name = own.reader(FieldMap(), limits), str(path)
    found: list[Found] = []
    try:
        if path.stat().st_size > limits.conversation_mb * MEGABYTE:
            return []
        for number, line in enumerate(path.read_bytes().splitlines(), 1):
            value = msgspec.json.decode(line)
            record = Record(value, fold(value), Place(name, number))
            if not own.claims(record.fields) or not (taken := list(reader.add(record) or ())):
                return []
            found += taken
        found += reader.finish()
    except (OSError, ValueError, msgspec.DecodeError, RecursionError, AntibodyError):
        return []
    if any(isinstance(each, Problem) for each in found):
        return []
    conversations = [each for each in found if isinstance(each, Conversation) and each.messages]
    for each in conversations:
        name_results(each.messages)
    return conversations


def _has_call(messages: list[Message], event: HookEvent) -> bool:
    return bool(event.tool_use_id) and any(each.call_id == event.tool_use_id for each in messages)


def _unanswered(messages: list[Message]) -> list[Message]:
    """The calls since the assistant last spoke or was spoken to that have no result yet."""
    answered, waiting = set(), []
    for message in reversed(messages):
        if message.role == "tool":
            answered.add(message.call_id)
        elif message.is_tool_call and message.call_id not in answered:
            waiting.append(message)
        elif not message.is_tool_call and message.role != "system":
            break
    return waiting[::-1]


def _ending_in_call(messages: list[Message], pending: Message) -> list[Message]:
    """The log may hold the call already, and others that are queued behind it and have not run."""
    waiting = _unanswered(messages)
    same = [
        at
        for at, each in enumerate(waiting)
        if (each.call_id == pending.call_id if pending.call_id else each.content == pending.content)
    ]
    not_run = {id(each) for each in waiting[same[-1] :]} if same else set()
    return [*(each for each in messages if id(each) not in not_run), pending]


def _ending_in_reply(messages: list[Message], event: HookEvent) -> list[Message]:
    """The log can lag behind the event."""
    while messages and messages[-1].role == "system":
        messages = messages[:-1]
    reply, last = (event.last_assistant_message or "").strip(), messages[-1] if messages else None
    is_logged = last and last.role == "assistant" and last.content.strip().endswith(reply)
    return [*messages, Message("assistant", reply)] if reply and not is_logged else messages


def _shell_as_bash(messages: list[Message], rollout: Path) -> list[Message]:
    ran = _commands_by_script(rollout)
    spelled, renamed = [], set()
    for message in messages:
        name, arguments = parse_tool_call(message) or ("", None)
        if name in _CODEX_SHELLS and isinstance(arguments, dict):
            command = _command_line(arguments.get(_CODEX_SHELLS[name]))
            spelled.append(tool_call("Bash", {"command": command}, message.call_id))
            renamed.add(message.call_id)
        elif name == "exec":  # What the script ran, in place of what it might run.
            spelled += ran[message.call_id]
        elif message.role == "tool" and message.call_id in renamed:
            spelled.append(structs.replace(message, tool="Bash"))
        elif message.role != "tool" or message.call_id not in ran:
            spelled.append(message)
    return spelled


def _commands_by_script(rollout: Path) -> dict[str | None, list[Message]]:
    """The commands that each script has run. The log has them only as events of the interface."""
    ran: dict[str | None, list[Message]] = defaultdict(list)
    script = None
    with rollout.open("rb") as lines:
        for line in lines:
            if b'"custom_tool_call"' not in line and b'"CommandExecution"' not in line:
                continue
            with suppress(msgspec.DecodeError):  # The reader has reported it.
                payload = msgspec.json.decode(line).get("payload") or {}
                item = payload.get("item") or {}
                if payload.get("type") == "custom_tool_call":
                    script = payload.get("call_id")
                elif payload.get("type") == "item_completed" and "command" in item:
                    command, number = _command_line(item["command"]), item.get("id")
                    output, failed = item.get("aggregated_output"), item.get("exit_code") != 0
                    ran[script] += [
                        tool_call("Bash", {"command": command}, number),
                        Message("tool", output or "[no output]", "Bash", number, failed),
                    ]
    return ran


def _command_line(command: object) -> object:
    """What was typed, out of `["bash", "-lc", typed]`."""
    if not isinstance(command, list):
        return command
    is_wrapped = len(command) > 2 and command[-2] in ("-lc", "-c", "-Command")
    return command[-1] if is_wrapped else " ".join(map(str, command))
