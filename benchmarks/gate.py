"""The gate end to end: labelled memos, each kind of outage, and warm latency."""

import argparse
import json
import os
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from antibody.core.pattern import Pattern
from antibody.gate.gate import Gate
from antibody.gate.standin import StandIn
from antibody.workspace.workspace import Workspace
from benchmarks.jsonl import rows

REPLY_CHARACTERS = 5000
WARM_UP = 10
OUTAGES = ("down", "slow", "rate_limited", "garbage", "wrong_shape", "unavailable")


def watch(workspace: Workspace, name: str, checker: dict[str, Any]) -> None:
    workspace.registry.create(Pattern(id="FM-000", name=name, status="watching", checker=checker))


def watch_rules(workspace: Workspace, data: Path) -> None:
    for number, rule in enumerate(json.loads((data / "bench-rules.json").read_bytes())):
        watch(workspace, f"rule-{number}", {"type": "rule", "role": "assistant", "pattern": rule})


def watch_citations(workspace: Workspace, data: Path) -> None:
    from antibody.legal.sources.add_lists import add_list

    add_list(workspace, data / "legal" / "authorities.jsonl", "trusted")
    add_list(workspace, data / "legal" / "fabricated.jsonl", "fabricated")
    watch(workspace, "case-citations", {"type": "citation"})


def slices(text: str, count: int) -> Iterator[str]:
    """Different 5 KB replies from all over a text, so that no cache can answer for the gate."""
    step = (len(text) - REPLY_CHARACTERS) // count
    for start in range(0, step * count, step):
        yield text[start : start + REPLY_CHARACTERS]


def chat_replies(data: Path, count: int) -> list[str]:
    conversations = rows(data / "labelled" / "halueval_general.jsonl")
    return list(slices("\n\n".join(row["messages"][-1]["content"] for row in conversations), count))


def latency(label: str, workspace: Workspace, replies: list[str], target: int) -> None:
    times: dict[str, list[float]] = {}
    with Gate(workspace) as gate:
        for reply in replies[:WARM_UP]:
            gate.check(reply)
        cpu = time.process_time()
        for reply in replies[WARM_UP:]:
            started = time.perf_counter()
            result = gate.check(reply)
            times.setdefault(result.decision, []).append(1000 * (time.perf_counter() - started))
            if not result.audit or any(each.kind != "hit" for each in result.findings):
                raise SystemExit(f"A check did not run: {result.findings}")
        cpu = 1000 * (time.process_time() - cpu)
    every = [each for own in times.values() for each in own]
    print(f"{label}: {summary(every)}  (target p95 <= {target} ms), {cpu / len(every):.1f} ms CPU")
    for decision, own in times.items():
        if len(own) > 1:
            print(f"  {decision}: {summary(own)}")


def summary(times: list[float]) -> str:
    p95 = statistics.quantiles(times, n=20, method="inclusive")[-1]
    return f"n={len(times)}, p50 {statistics.median(times):.1f} ms, p95 {p95:.1f} ms"


def memos(workspace: Workspace, labelled: list[Any]) -> None:
    with Gate(workspace) as gate:
        decided = [(row, gate.check(row["text"])) for row in labelled]
    wrong = Counter(
        f"{row['kind']}: {result.decision}, not {row['expect']}"
        for row, result in decided
        if result.decision != row["expect"]
    )
    approved = sum(result.approved and row["expect"] != "APPROVE" for row, result in decided)
    fixable = [(row["fix"], result) for row, result in decided if row.get("fix")]
    fixed = sum(
        any(str(fix) in (each.fix or "") for each in result.findings) for fix, result in fixable
    )
    print(f"Memos exactly right: {len(decided) - wrong.total()}/{len(decided)}  (target >= 147)")
    print(f"  bad memos approved: {approved}  (target 0)")
    print(f"  right fix offered: {fixed}/{len(fixable)}")
    for mistake, count in wrong.items():
        print(f"  {count} x {mistake}")


def fever(workspace: Workspace, labelled: list[Any]) -> None:
    good = next(row["text"] for row in labelled if row["expect"] == "APPROVE")
    bad = next(row["text"] for row in labelled if row["kind"].startswith("fabricated"))
    watch(workspace, "factcheck", {"type": "service", "name": "factcheck", "timeout": 1})
    right = 0
    for fault in OUTAGES:
        with ExitStack() as running, Gate(workspace) as gate:
            service = running.enter_context(StandIn())
            os.environ["ANTIBODY_SERVICE_FACTCHECK_URL"] = service.url
            healthy = gate.check(good)
            service.fault = fault
            if fault == "down":
                running.close()
            held, blocked = gate.check(good), gate.check(bad)
        seen = healthy.decision, held.decision, blocked.decision, held.fever, blocked.fever
        right += seen == ("APPROVE", "HOLD_FOR_REVIEW", "BLOCK", True, True)
        print(f"  {fault:13} good {held.decision}, bad {blocked.decision}: {held.cause}")
    print(f"Outages handled: {right}/{len(OUTAGES)}  (target 6)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--checks", type=int, default=500, help="for each latency figure")
    options = parser.parse_args()
    data, count = options.data, options.checks + WARM_UP
    labelled = rows(data / "legal" / "memos.jsonl")
    opinions = "\n\n".join(row["text"] for row in rows(data / "legal" / "opinions.jsonl"))
    with tempfile.TemporaryDirectory() as folder:
        rules, legal = (Workspace(Path(folder) / name) for name in ("rules", "legal"))
        watch_rules(rules, data)
        latency("50 rules", rules, chat_replies(data, count), 10)
        watch_citations(rules, data)
        latency("50 rules and the authorities", rules, list(slices(opinions, count)), 150)
        watch_citations(legal, data)
        memos(legal, labelled)
        fever(legal, labelled)


if __name__ == "__main__":
    main()
