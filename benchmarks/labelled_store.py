"""A scratch workspace that holds a labelled data set."""

import json
import random
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from antibody.core.trace import Message, Trace, new_trace
from antibody.workspace.workspace import Workspace

Labelled = list[tuple[Trace, bool]]  # Each trace, and whether people labelled it bad.


def load(data: Path, name: str) -> Labelled:
    """Each distinct conversation once."""
    found = {}
    with (data / "labelled" / f"{name}.jsonl").open(encoding="utf-8") as file:
        for row in map(json.loads, file):
            trace = new_trace([Message(m["role"], m["content"]) for m in row["messages"]], name)
            found[trace.id] = trace, row["label"] == "bad"
    return list(found.values())


def thinned(rows: Labelled, share_bad: float, rng: random.Random) -> Labelled:
    """Every fine row, and few enough bad ones to make up that share."""
    fine, bad = ([row for row in rows if row[1] is wanted] for wanted in (False, True))
    return fine + rng.sample(bad, round(len(fine) * share_bad / (1 - share_bad)))


@contextmanager
def stored(rows: Labelled) -> Iterator[Workspace]:
    with TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder) / ".antibody")
        for _ in workspace.traces.add(trace for trace, _ in rows):
            pass
        workspace.traces.catalog.close()
        yield workspace
