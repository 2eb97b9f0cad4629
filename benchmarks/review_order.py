"""How many traces a reviewer reads to find 20 bad ones, from one flag, in the real queue."""

import argparse
import os
import random
from pathlib import Path
from statistics import median, quantiles

from antibody.review.session import Session
from benchmarks.labelled_store import Labelled, load, stored, thinned

GOAL = 20
SHARE_BAD = 0.05
TARGETS = {"xstest_overrefusal": "  (target <= 40)"}


def reads_to_goal(rows: Labelled, order: str, rng: random.Random) -> int:
    """Reads after the first flag, until 20 more bad traces have been found."""
    bad = {trace.id: is_bad for trace, is_bad in rows}
    if sum(bad.values()) <= GOAL:
        raise SystemExit(f"At {SHARE_BAD:.0%} this data set has too few bad traces.")
    os.environ["ANTIBODY_REVIEWER"] = f"reviewer {rng.random()}"  # The name seeds the shuffle.
    with stored(rows) as workspace, Session(workspace) as session:
        session.record(rng.choice([name for name in bad if bad[name]]), "bad")
        reads = found = 0
        while found < GOAL:
            # Only `similar` depends on the verdicts so far.
            for item in session.next_items(order, 1 if order == "similar" else len(rows)):
                if order == "similar":
                    session.record(item.trace, "bad" if bad[item.trace] else "ok", via=item.why)
                reads, found = reads + 1, found + bad[item.trace]
                if found == GOAL:
                    break
    return reads


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--sets", nargs="+", default=list(TARGETS), help="e.g. halueval_general")
    arguments = parser.parse_args()
    for name in arguments.sets:
        rows = load(arguments.data, name)
        print(f"{name} at {SHARE_BAD:.0%} bad: reads to find {GOAL} more, {arguments.draws} draws")
        for order in ("similar", "random"):
            reads = []
            for seed in range(arguments.draws):
                rng = random.Random(seed)
                reads.append(reads_to_goal(thinned(rows, SHARE_BAD, rng), order, rng))
            low, _, high = quantiles(reads)
            target = TARGETS.get(name, "") if order == "similar" else ""
            print(f"  {order:8} median {median(reads):g}, quartiles {low:g} to {high:g}{target}")


if __name__ == "__main__":
    main()
