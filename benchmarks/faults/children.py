"""Running commands in forked processes, so that no time goes on starting Python."""

import json
import os
import sys
import traceback
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from select import select
from signal import SIGKILL
from time import monotonic
from typing import Any

from antibody.cli.main import run

Command = Sequence[str]

_PRELOADED = (
    "cli.app ingest.importing review.recording distill.job distill.model.drafter calibrate.job "
    "scan.job scan.fresh gate.submitting workspace.trace_writer"
)
_LONGEST_SILENCE_SECONDS = 600


@dataclass
class Ended:
    code: int
    out: str
    err: str
    seconds: float
    left_a_process: bool

    @property
    def answers(self) -> list[Any]:
        """Each whole line of JSON that was printed."""
        return [json.loads(line) for line in self.out.split("\n")[:-1]]


def preload() -> None:
    for name in _PRELOADED.split():
        import_module(f"antibody.{name}")
    import_module("filelock")


class Child:
    """Does `work` in `folder`, in a process group of its own."""

    def __init__(self, folder: Path, work: Callable[[], int]) -> None:
        sys.stdout.flush()
        out, err = os.pipe(), os.pipe()
        self.pid = os.fork()
        if not self.pid:
            try:
                os.setsid()
                os.dup2(out[1], 1)
                os.dup2(err[1], 2)
                os.chdir(folder)
                code = work()
                # As at a normal exit, so that finished workers release their semaphores.
                import_module("multiprocessing.util")._exit_function()
                os._exit(code)
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(99)
        self._started = monotonic()
        os.close(out[1])
        os.close(err[1])
        self._received = {out[0]: b"", err[0]: b""}
        self._open = [out[0], err[0]]

    def listen(self, seconds: float) -> bool:
        """Read for at most so long. True once every process that held the pipes has gone."""
        deadline = monotonic() + seconds
        while self._open and (left := deadline - monotonic()) > 0:
            for pipe in select(self._open, [], [], left)[0]:
                if data := os.read(pipe, 1 << 16):
                    self._received[pipe] += data
                else:
                    self._open.remove(pipe)
        return not self._open

    def wait(self, seconds: float = _LONGEST_SILENCE_SECONDS) -> Ended:
        # Workers inherit the pipes, so one that outlives the command keeps them open.
        if lingering := not self.listen(seconds):
            with suppress(ProcessLookupError):
                os.killpg(self.pid, SIGKILL)
        code = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        for pipe in self._received:
            os.close(pipe)
        out, err = (data.decode("utf-8", "replace") for data in self._received.values())
        return Ended(code, out, err, monotonic() - self._started, lingering)


def in_turn(commands: Sequence[Command]) -> int:
    """Run each with --json, and return the highest exit code."""
    return max(run([*command, "--json"]) for command in commands)


def antibody(folder: Path, *command: str) -> Ended:
    return Child(folder, lambda: in_turn([command])).wait()


def wait_for_all(children: Sequence[Child]) -> list[Ended]:
    with ThreadPoolExecutor(len(children)) as pool:  # None may stall on a full pipe.
        return list(pool.map(Child.wait, children))
