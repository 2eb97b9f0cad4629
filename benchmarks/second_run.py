"""What the index saves: a scan with nothing cached, and then again after 1% more traces.

The workload is that of the speed benchmark. With `--keep`, the store is built only once.
"""

import argparse
import json
import shutil
import subprocess
import sys
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.speed import keep_bytecode, timed, write_log, write_rules

ANTIBODY = [sys.executable, "-m", "antibody"]


def run(folder: Path, *arguments: str) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of CPU with the workers', and the largest process in MB."""
    done = timed([*ANTIBODY, *arguments], folder)
    return done.seconds, done.cpu_seconds, done.megabytes


def build(data: Path, folder: Path, count: int) -> None:
    """A store of `count` traces, and beside it a log of 1% more."""
    log = folder / "all.jsonl"
    write_log(data, log, count + count // 100)
    with log.open(encoding="utf-8") as lines:
        for name, size in (("first.jsonl", count), ("more.jsonl", None)):
            with (folder / name).open("w", encoding="utf-8") as part:
                for number, line in enumerate(islice(lines, size)):
                    meta = {"channel": ("web", "sms", "app")[number % 3], "reward": number % 2}
                    part.write(f'{{"meta": {json.dumps(meta)}, {line[1:]}')
    log.unlink()
    run(folder, "init")
    run(folder, "import", "first.jsonl")
    (folder / "first.jsonl").unlink()
    write_rules(folder, json.loads((data / "bench-rules.json").read_bytes()))


def one_round(folder: Path) -> dict[str, tuple[float, float, float]]:
    root = folder / ".antibody"
    shutil.rmtree(root / "cache", ignore_errors=True)
    times = {"scan, nothing cached": run(folder, "scan", "--json")}
    command = [*ANTIBODY, "import", "more.jsonl", "--json"]
    added = json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout)
    times["scan after 1% more"] = run(folder, "scan", "--json")
    times["first scan --where"] = run(folder, "scan", "--where", "channel=sms", "--json")
    times["second scan --where"] = run(folder, "scan", "--where", "reward=0", "--json")
    times["status"] = run(folder, "status")
    for identifier in added["ids"]:
        (root / "traces" / f"{identifier}.json").unlink(missing_ok=True)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--conversations", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder for the store, used again next time")
    arguments = parser.parse_args()
    keep_bytecode()
    with TemporaryDirectory() as temporary:
        folder = arguments.keep or Path(temporary)
        if not (folder / ".antibody").exists():
            folder.mkdir(parents=True, exist_ok=True)
            build(arguments.data, folder, arguments.conversations)
        rounds = [one_round(folder) for _ in range(arguments.rounds)]
    figures = {
        step: [median(column) for column in zip(*(each[step] for each in rounds), strict=True)]
        for step in rounds[0]
    }
    for step, (clock, cpu, megabytes) in figures.items():
        print(f"{step:24}{clock:6.2f} s {cpu:6.2f} s of CPU {megabytes:5.0f} MB")
    first, second = figures["scan, nothing cached"], figures["scan after 1% more"]
    shares = f"{second[0] / first[0]:.2f} of the time and {second[1] / first[1]:.2f} of the CPU"
    print(f"The second scan takes {shares} of the first (target 0.10).")


if __name__ == "__main__":
    main()
