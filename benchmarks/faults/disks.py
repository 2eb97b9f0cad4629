"""A really full disk and a really read-only checkout. Mounting them takes root, on Linux."""

import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmarks.faults.children import antibody
from benchmarks.faults.projects import acknowledged, half_written, make_project, records, write_log

_PAGE = 4096
_FREE_PAGES = (0, 1, 2, 5, 12, 30, 80)


class CannotMountError(Exception):
    pass


def mount(*arguments: str | Path) -> None:
    try:
        subprocess.run(["mount", *arguments], capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        raise CannotMountError from None


@contextmanager
def small_disk(folder: Path) -> Iterator[Path]:
    folder.mkdir()
    mount("-t", "tmpfs", "-o", "size=4m", "tmpfs", folder)
    try:
        yield folder
    finally:
        subprocess.run(["umount", folder], check=True)


def on_bad_disks(scratch: Path) -> tuple[int, list[str]]:
    """How many commands were run, and what went wrong."""
    template = scratch / "template"
    trace = make_project(template, 60)[5]
    write_log(template / "new.jsonl", range(60, 160))
    # Each with the exit codes that it may give on a bad disk, and the one for a good disk.
    commands = [
        (["import", "new.jsonl"], (0, 2), 0),
        (["verdict", trace, "bad", "--note", "long " * 1000], (0, 2), 0),
        (["distill", "--offline"], (0, 2), 0),
        (["calibrate", "--write"], (0, 2), 0),
        (["queue"], (0,), 0),
        (["status"], (0,), 0),
        (["scan"], (1,), 1),
        (["scan", "new.jsonl"], (1,), 1),
        (["gate", "bad.txt"], (1,), 1),
        (["gate", "fine.txt"], (0, 3), 0),
    ]
    faults, before = [], records(template)
    with small_disk(scratch / "disk") as disk:
        folder, filler = disk / "project", disk / "filler"
        for free in (*_FREE_PAGES, None):
            for command, allowed, healthy in commands:
                shutil.rmtree(folder, ignore_errors=True)
                shutil.copytree(template, folder)
                if free is None:
                    mount("-o", "remount,ro", disk)
                else:
                    with suppress(OSError):
                        filler.write_bytes(bytes(shutil.disk_usage(disk).free - free * _PAGE))
                ended = antibody(folder, *command)
                mount("-o", "remount,rw", disk)
                filler.unlink(missing_ok=True)
                own = half_written(folder)
                promised = before | acknowledged(ended.answers)
                own += [f"{each} was lost" for each in promised - records(folder)]
                if ended.code not in allowed or "Traceback" in ended.err or "a bug" in ended.err:
                    own.append(f"exit {ended.code}: {ended.err}")
                if command[0] == "gate" and not ended.code and not ended.answers[0]["audit"]:
                    own.append("approved with no audit line")
                if (again := antibody(folder, *command)).code != healthy:
                    own.append(f"the next run exited {again.code}: {again.err}")
                state = "read-only" if free is None else f"{free} pages free"
                faults += [f"{' '.join(command[:2])}, {state}: {fault}" for fault in own]
    return (len(_FREE_PAGES) + 1) * len(commands), faults
