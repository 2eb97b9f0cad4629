"""What survives kills, crowds and bad disks: python -m benchmarks.faults [PART...]"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.faults.children import preload
from benchmarks.faults.crowds import append_at_once, scan_while_importing
from benchmarks.faults.disks import CannotMountError, on_bad_disks
from benchmarks.faults.kills import kill_at_random

PROCESSES = 8


def kills(scratch: Path, options: argparse.Namespace) -> list[str]:
    tally = kill_at_random(scratch, 12 if options.small else 200, options.seed, not options.small)
    print(f"SIGKILL before the command finished: {tally.kills.total()} times")
    print("  " + ", ".join(f"{name} {times}" for name, times in tally.kills.items()))
    print(f"  {tally.in_a_write} aimed at a write, {tally.with_workers} with workers running")
    print(f"  {tally.finished_first} more runs finished first")
    return tally.faults


def crowds(scratch: Path, options: argparse.Namespace) -> list[str]:
    each, size = (15, 200) if options.small else (1000, 12_000)
    found = append_at_once(scratch / "verdicts", PROCESSES, each)
    print(f"{PROCESSES} processes append {each} verdicts each while the review server writes")
    print(f"  standing: {found.by_processes} of {PROCESSES * each} from the processes,", end=" ")
    print(f"{found.by_server} of {found.server_acknowledged} from the server")
    if (found.by_processes, found.by_server) != (PROCESSES * each, found.server_acknowledged):
        found.faults.append("verdicts were lost")
    print(f"Two scans and an import at once, of {size} conversations each")
    return found.faults + scan_while_importing(scratch / "logs", size)


def disks(scratch: Path, options: argparse.Namespace) -> list[str]:
    try:
        runs, faults = on_bad_disks(scratch)
    except CannotMountError:
        return ["not run: mounting a small disk takes root, on Linux"]
    print(f"{runs} commands on a full, nearly full or read-only disk")
    return faults


PARTS = {"kills": kills, "crowds": crowds, "disks": disks}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {', '.join(PARTS)}")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--small", action="store_true", help="a few seconds' worth")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part called {min(unknown)}")
    os.environ.pop("ANTIBODY_WORKSPACE", None)
    os.environ["ANTIBODY_REVIEWER"] = "benchmark"
    preload()
    failed = False
    for name in options.parts or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            faults = PARTS[name](Path(scratch), options)
        print(f"  faults: {len(faults)}  (target 0)", *faults[:20], sep="\n    ", flush=True)
        failed = failed or bool(faults)
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
