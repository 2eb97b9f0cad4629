"""Running the user's agent once: the case on its stdin, the reply from its stdout."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from typing import IO

from antibody.core.errors import AntibodyError
from antibody.core.limits import MEGABYTE, Limits, over_limit
from antibody.core.text import one_line
from antibody.core.trace import Message
from antibody.workspace.decoding import decode_text

_POLL_SECONDS = 0.05


class Agent:
    """`command` is run by the shell. It comes from the command line, and never from a file."""

    def __init__(self, command: str, timeout: float, limits: Limits) -> None:
        self._command = command
        self._timeout = timeout
        self._limit_mb = limits.conversation_mb
        self._stopping = threading.Event()

    def stop(self) -> None:
        """End the runs under way. They are in groups of their own, which Ctrl-C does not reach."""
        self._stopping.set()

    def run(self, case: str, messages: list[Message]) -> str:
        """What the agent printed. Raises AntibodyError if it failed."""
        request = [{"role": each.role, "content": each.content} for each in messages]
        # Files, since pipes would hang on an agent that does not read, or leaves a child behind.
        with (
            tempfile.TemporaryFile() as stdin,
            tempfile.TemporaryFile() as stdout,
            tempfile.TemporaryFile() as stderr,
        ):
            stdin.write(json.dumps(request).encode() + b"\n")
            stdin.seek(0)
            process = subprocess.Popen(
                self._command,
                shell=True,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                env={"PYTHONIOENCODING": "utf-8", **os.environ, "ANTIBODY_CASE": case},
                start_new_session=True,
            )
            try:
                code = self._wait(process, (stdout, stderr))
            finally:
                _end(process)
            if code:
                raise AntibodyError(f"The agent exited with {code}. {_last_line(stderr)}".strip())
            stdout.seek(0)
            return decode_text(stdout.read())

    def _wait(self, process: "subprocess.Popen[bytes]", outputs: tuple[IO[bytes], ...]) -> int:
        deadline = time.monotonic() + self._timeout
        while not self._stopping.is_set():
            with suppress(subprocess.TimeoutExpired):
                process.wait(_POLL_SECONDS)
            if any(os.fstat(each.fileno()).st_size > self._limit_mb * MEGABYTE for each in outputs):
                raise over_limit("The agent's output", "conversation_mb", self._limit_mb)
            if process.returncode is not None:
                return process.returncode
            if time.monotonic() > deadline:
                break
        raise AntibodyError(f"The agent timed out after {self._timeout:g} s. Raise --timeout.")


def _end(process: "subprocess.Popen[bytes]") -> None:
    """Stop the shell, and all that it started."""
    if process.poll() is not None:
        return
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _last_line(stream: IO[bytes]) -> str:
    stream.seek(max(0, stream.seek(0, os.SEEK_END) - 2000))
    return one_line(decode_text(stream.read()).strip().rpartition("\n")[2])
