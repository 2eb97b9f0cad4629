"""SIGKILL at seeded random moments.

Each victim is forked with its modules loaded, so no kill falls in start-up. Half are killed from
outside, at a uniform moment of the time that an undisturbed run took. But a write takes only
microseconds, so the others kill themselves a random number of calls into a random one of their
writes. A round in which the command finished first is checked too, but is not counted as a kill.
"""

import os
import shutil
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count, cycle
from pathlib import Path
from random import Random
from signal import SIGKILL

import psutil

from benchmarks.faults.children import Child, Command, Ended, in_turn
from benchmarks.faults.projects import (
    acknowledged,
    half_written,
    make_project,
    records,
    workspace_of,
    write_log,
)

# Enough that import and scan start worker processes.
_LONG_LOG, _LARGE_STORE = 4_000, 10_000
_MOST_CALLS = 30  # Takes in writing, syncing and renaming a file.
_ORPHAN_SECONDS = 30
_NAMELESS = getattr(os, "O_TMPFILE", 0)  # How a new trace is opened on Linux.


@dataclass
class Tally:
    kills: Counter[str] = field(default_factory=Counter)  # By command.
    in_a_write: int = 0
    with_workers: int = 0
    finished_first: int = 0
    faults: list[str] = field(default_factory=list)


class Scenario:
    """Commands to run on a project, and what comes of them when nothing interferes."""

    def __init__(self, template: Path, commands: list[Command], *, copy: bool = True) -> None:
        self.name = commands[0][0]
        self.commands = commands
        self._template = template
        self.folder = template.with_name("victim") if copy else template
        self.before = records(template)
        self.reset()
        self.undisturbed = Child(self.folder, self._count_writes).wait()
        self.writes = int(self.undisturbed.err.split()[-1])
        self.result = self.result_of(self.undisturbed)

    def reset(self) -> None:
        if self.folder != self._template:
            shutil.rmtree(self.folder, ignore_errors=True)
            shutil.copytree(self._template, self.folder)

    def run(self) -> int:
        return in_turn(self.commands)

    def result_of(self, ended: Ended) -> object:
        """All that must come out the same after a kill and a second run."""
        workspace = workspace_of(self.folder)
        answers = [each for each in ended.answers if isinstance(each, dict)]
        return (
            ended.code,
            workspace.traces.ids(),
            sorted(
                (sorted(each.example_ids), each.checker_hash, each.calibration.get("n_labels", -1))
                for each in workspace.registry.load().all
            ),
            {(each.trace, each.verdict) for each in workspace.verdicts.judgments().verdicts},
            [(each.get("ids"), each.get("decision")) for each in answers],
            [result["hits"] for each in answers for result in each.get("results", ())],
        )

    def _count_writes(self) -> int:
        writes = count()
        on_write(lambda: next(writes))
        code = self.run()
        print(next(writes), file=sys.stderr, flush=True)
        return code


def on_write(react: Callable[[], object]) -> None:
    """Call `react` whenever this process opens a file of the workspace to write data to it."""

    def hook(event: str, details: tuple[object, ...]) -> None:
        if event != "open":
            return
        path, flags = str(details[0]), details[2]
        assert isinstance(flags, int)
        is_nameless = bool(_NAMELESS) and flags & _NAMELESS == _NAMELESS
        is_ours = is_nameless or ".antibody" in path
        if is_ours and flags & (os.O_WRONLY | os.O_RDWR) and not path.endswith(".lock"):
            react()

    sys.addaudithook(hook)


def die_in_a_write(scenario: Scenario, write: int, call: int) -> int:
    writes, calls = count(), count()

    def step(*_: object) -> None:
        if next(calls) == call:
            os.kill(os.getpid(), SIGKILL)

    on_write(lambda: next(writes) == write and sys.setprofile(step))
    return scenario.run()


def scenarios(scratch: Path, with_workers: bool) -> Iterator[Scenario]:
    """Two for each command, to be taken in turn."""
    small, large = scratch / "small", scratch / "large"
    ids = make_project(small, 60)
    write_log(small / "new.jsonl", range(40, 200))
    write_log(small / "long.jsonl", range(40, _LONG_LOG if with_workers else 100))
    shared = [
        Scenario(small, [["verdict", each, "ok"] for each in ids[3:9]]),
        Scenario(small, [["distill", "--offline"]]),
        Scenario(small, [["calibrate", "--write"]]),
        Scenario(small, [["gate", "fine.txt"], ["gate", "bad.txt", "fine.txt"]]),
    ]
    make_project(large, _LARGE_STORE if with_workers else 30)
    yield from (Scenario(small, [["import", "long.jsonl"]]), *shared)
    yield Scenario(large, [["scan"]], copy=False)
    yield from (Scenario(small, [["import", "new.jsonl"]]), *shared)
    yield Scenario(small, [["scan", "new.jsonl"]])


def kill_at_random(scratch: Path, kills: int, seed: int, with_workers: bool) -> Tally:
    random, tally = Random(seed), Tally()
    each_scenario = list(scenarios(scratch, with_workers))
    for number, scenario in zip(range(kills), cycle(each_scenario)):
        from_outside = number % len(each_scenario) < len(each_scenario) // 2
        while not _round(scenario, from_outside, random, tally):
            tally.finished_first += 1
        tally.kills[scenario.name] += 1
        tally.in_a_write += not from_outside
    return tally


def _round(scenario: Scenario, from_outside: bool, random: Random, tally: Tally) -> bool:
    """Whether the kill came before the command had finished."""
    scenario.reset()
    if from_outside:
        moment = f"at {(share := random.random()):.0%}"
        child = Child(scenario.folder, scenario.run)
        if child.listen(share * scenario.undisturbed.seconds):
            scenario.undisturbed.seconds *= share  # The machine has become quicker.
        else:
            tally.with_workers += _has_workers(child.pid)
            os.kill(child.pid, SIGKILL)  # The parent alone: its workers must notice by themselves.
        ended = child.wait(_ORPHAN_SECONDS)
    else:
        # Mostly within the first few calls, while the file is open and not yet full.
        write, call = random.randrange(scenario.writes), int(_MOST_CALLS ** random.random()) - 1
        moment = f"{call} calls into write {write}"
        ended = Child(scenario.folder, lambda: die_in_a_write(scenario, write, call)).wait()
    promised = acknowledged(ended.answers)
    faults = half_written(scenario.folder)
    faults += [
        f"{each} was lost" for each in (scenario.before | promised) - records(scenario.folder)
    ]
    if ended.left_a_process:
        faults.append("a worker lived on")
    again = Child(scenario.folder, scenario.run).wait()
    if scenario.result_of(again) != scenario.result:
        faults.append(f"the next run gave another result (exit {again.code}): {again.err}")
    tally.faults += [f"{scenario.name}, killed {moment}: {fault}" for fault in faults]
    return ended.code == -SIGKILL


def _has_workers(pid: int) -> bool:
    try:
        parent = psutil.Process(pid)
        commands = [each.cmdline() for each in parent.children()]
        return any(each == parent.cmdline() or "spawn_main" in str(each) for each in commands)
    except psutil.Error:
        return False
