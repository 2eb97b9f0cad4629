"""`Workspace.record` after every turn of one long conversation: its size and its time."""

import argparse
import random
import time
from math import ceil
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import antibody
from benchmarks.speed import exchanges

WAYS = ("one Workspace", "a Workspace for each turn", "no conversation_id")


def recorded(turns: list[list[dict]], folder: Path, way: str) -> tuple[list[float], int]:
    """The seconds of CPU that each call took, and the bytes on disk before closing."""
    (folder / ".antibody").mkdir()
    messages, seconds = [{"role": "system", "content": "You are a helpful assistant."}], []
    name = None if way == "no conversation_id" else folder.name
    with antibody.Workspace(folder) as workspace:
        workspace.record([*messages, *turns[0]])  # So that no turn pays for loading the code.
        for number, turn in enumerate(turns):
            messages += turn
            started = time.process_time()
            if way == "a Workspace for each turn":
                with antibody.Workspace(folder) as another:
                    another.record(messages, conversation_id=name, meta={"turn": number})
            else:
                workspace.record(messages, conversation_id=name, meta={"turn": number})
            seconds.append(time.process_time() - started)
        files = [path.stat() for path in folder.rglob("*") if path.is_file()]
    return seconds, sum(max(each.st_size, getattr(each, "st_blocks", 0) * 512) for each in files)


def measure(turns: list[list[dict]], way: str, runs: int) -> None:
    quarter, half, figures = len(turns) // 4, len(turns) // 2, []
    for _ in range(runs):
        with TemporaryDirectory() as temporary:
            seconds, on_disk = recorded(turns, Path(temporary), way)
        calls = (1000 * sum(part) / quarter for part in (seconds[:quarter], seconds[-quarter:]))
        figures.append((sum(seconds), *calls, sum(seconds) / sum(seconds[:half])))
    total, first, last, ratio = map(median, zip(*figures, strict=True))
    ratios = sorted(each[-1] for each in figures)
    print(f"{way}: {on_disk / 1e6:.1f} MB, {total:.2f} s of CPU")
    print(f"  a call: {first:.1f} ms in the first quarter, {last:.1f} ms in the last")
    print(f"  twice the turns take {ratio:.2f}x the time ({ratios[0]:.2f} to {ratios[-1]:.2f})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--turns", type=int, default=400)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--way", choices=WAYS, action="append", help="by default, all")
    arguments = parser.parse_args()
    pool = exchanges(arguments.data)
    turns = random.Random(0).sample(pool * ceil(arguments.turns / len(pool)), arguments.turns)
    print(f"{len(turns)} turns, median of {arguments.runs} runs. Targets at 400: 5 MB, and 2x.")
    for way in arguments.way or WAYS:
        measure(turns, way, arguments.runs)


if __name__ == "__main__":
    main()
