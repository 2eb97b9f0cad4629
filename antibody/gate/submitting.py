"""Gating files, and running the step that sends them only if what was approved is still there."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from antibody.core.errors import AntibodyError
from antibody.core.text import from_os
from antibody.gate.decision import GateResult, combined
from antibody.gate.files import STDIN, ReadAs, drafts_in, read_content
from antibody.gate.gate import EMPTY_REPLY, Gate

_STDERR = 2


@dataclass(frozen=True)
class GatedFile:
    name: str  # As it was given.
    result: GateResult
    content: bytes = b""  # What was checked.
    is_piped: bool = False  # So it cannot be read a second time.

    @property
    def source(self) -> str:
        return _source(self.name)


def check_file(
    gate: Gate,
    name: str,
    read_as: ReadAs | None = None,
    *,
    meta: dict[str, object] | None = None,
    unsent_only: bool = False,
) -> GatedFile:
    try:
        content = read_content(name, gate.workspace.limits)
    except (AntibodyError, OSError) as error:
        return GatedFile(name, _unread(gate, _source(name), error))
    result = check_content(
        gate, _source(name), content, read_as, meta=meta, unsent_only=unsent_only
    )
    return GatedFile(name, result, content, name == STDIN or not Path(name).is_file())


def check_content(
    gate: Gate,
    source: str,
    content: bytes,
    read_as: ReadAs | None = None,
    *,
    meta: dict[str, object] | None = None,
    unsent_only: bool = False,
) -> GateResult:
    try:
        drafts = drafts_in(source, content, gate.workspace, read_as)
    except (AntibodyError, OSError) as error:
        return _unread(gate, source, error)
    results = [gate.check(trace, meta=meta, unsent_only=unsent_only) for trace in drafts.traces]
    results += [
        gate.hold_unread(f"Cannot read all of {source}: {problem}", source=source)
        for problem in drafts.problems
    ]
    if drafts.lacks_a_reply:
        results.append(gate.hold_unread(EMPTY_REPLY, source=source))
    return combined(results)


def _unread(gate: Gate, source: str, error: Exception) -> GateResult:
    return gate.hold_unread(f"Cannot read {source}: {error}", source=source)


def _source(name: str) -> str:
    return "stdin" if name == STDIN else from_os(name)


def confirm_unchanged(gate: Gate, file: GatedFile) -> GatedFile:
    """An approval is of the bytes that were read. A slow check leaves time to save others."""
    if not file.result.approved or file.is_piped:
        return file
    try:
        if read_content(file.name, gate.workspace.limits) == file.content:
            return file
    except AntibodyError:
        pass
    source = file.source
    held = gate.hold_unread(f"{source} changed while it was being checked.", source=source)
    return GatedFile(file.name, combined([file.result, held]), file.content)


def submit(command: str, files: list[GatedFile], *, keep_stdout: bool) -> int:
    """Run the user's own shell command. No name or text is ever spliced into it.

    A draft that came on standard input is passed on the same way. `keep_stdout` sends the
    command's output to standard error.
    """
    piped = next((each.content for each in files if each.name == STDIN), None)
    stdout = _STDERR if keep_stdout else None
    finished = subprocess.run(command, shell=True, input=piped, stdout=stdout, env=os.environ)
    return finished.returncode
