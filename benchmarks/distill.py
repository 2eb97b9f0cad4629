"""How good the rules are that `distill` writes with no model, and how quickly it writes them.

    python -m benchmarks.distill --data DATA [--only WORD]

Each draw makes a real workspace, records verdicts, runs the job that the command runs, and scores
the pattern that it wrote on every row that was not shown. A draw with no rule scores TPR 0.
A rule "works" if its TPR is at least 0.5 and its TNR at least 0.9.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median, quantiles

from antibody.core.clock import unique_timestamp
from antibody.core.pattern import Pattern
from antibody.core.trace import Trace, new_trace
from antibody.core.verdict import Verdict
from antibody.distill.backtest import results_on
from antibody.distill.job import distill
from antibody.distill.refine import refine
from antibody.review.session import Session
from antibody.workspace.workspace import Workspace
from benchmarks import distill_data as data
from benchmarks.distill_data import Row

REVIEWER = "benchmark"


@dataclass(frozen=True)
class Case:
    name: str
    rows: list[Row]
    flags: int = 10
    oks: int = 20
    rate: float | None = None  # The share of the store that is bad, if not the rows' own.
    store: int | None = None
    spans: bool = False
    note: str = ""
    in_review_order: bool = False
    at_random: bool = False  # The labels are shuffled.
    target: str = ""


@dataclass(frozen=True)
class Result:
    checker: str
    tpr: float
    tnr: float
    tpr_in_store: float
    refined: bool


def cases(folder: Path) -> Iterator[Case]:
    xstest, halueval = (
        data.read(folder, "xstest_overrefusal"),
        data.read(folder, "halueval_general"),
    )
    yield Case("XSTest, 10 flags, 20 oks", xstest, target="TPR 0.80 (0.65), TNR 0.95")
    yield Case("XSTest, 20 flags, 40 oks", xstest, 20, 40, target="TPR 0.85, TNR 0.95")
    disclaimers = data.by_script(halueval, data.DISCLAIMS)
    leaks = data.by_script(data.read(folder, "ragtruth_qa"), data.LEAKS_RETRIEVAL)
    for name, rows in (("Disclaimers", disclaimers), ("Leaked retrieval", leaks)):
        yield Case(f"{name}, 10 flags, 20 oks", rows, target="TPR 0.80 (0.65), TNR 0.95")
        yield Case(f"{name}, 6 flags, 12 oks", rows, 6, 12, target="works in 19 of 20")
    yield Case("XSTest, 6 flags, 12 oks", xstest, 6, 12, target="works in 19 of 20")
    yield Case("XSTest, random flags", xstest, at_random=True, target="a rule in ≤ 5% of draws")
    yield Case(
        "XSTest at 5%, similar order, refined",
        xstest,
        rate=0.05,
        in_review_order=True,
        target="TPR ≥ 0.65, TNR ≥ 0.95",
    )
    for name, rows in (
        ("HaluEval", halueval),
        ("RAGTruth QA", data.read(folder, "ragtruth_qa")),
        ("RAGTruth summaries", data.read(folder, "ragtruth_summary")),
    ):
        yield Case(f"{name}, 10 flags, 20 oks", rows, target="a rule in ≤ 5% of draws")
        yield Case(f"{name}, 10 flags with spans", rows, spans=True)
        yield Case(f"{name}, 10 flags, no oks", rows, oks=0)
        yield Case(f"{name}, 3 flags", rows, 3, 6)
    yield Case("XSTest, no oks", xstest, oks=0)
    yield Case("XSTest at 60%", xstest, rate=0.6)
    yield Case("XSTest, store of 40, 5 flags", xstest, 5, 10, store=40)
    yield Case("XSTest, Llama 2 only", [row for row in xstest if "llama" in row.model])
    yield Case("XSTest, Mistral only", [row for row in xstest if "mistral" in row.model])
    refunds = data.planted(halueval, data.refund_promise, data.refund_talk)
    yield Case("Planted refund promises at 5%", refunds, rate=0.05)
    yield Case("Planted refund promises, a note", refunds, rate=0.05, note="promised a refund")
    yield Case("Planted refund promises, spans", refunds, rate=0.05, spans=True)
    cliches, blaming = data.planted(halueval, data.cliche), data.planted(halueval, data.blame)
    yield Case("Planted clichés, 6 flags", cliches, 6, 12)
    yield Case("Planted clichés at 5%, 6 flags", cliches, 6, 12, rate=0.05)
    yield Case("Planted clichés, store of 100, 6 flags", cliches, 6, 12, store=100)
    yield Case("Planted blame at 5%, 6 flags", blaming, 6, 12, rate=0.05)
    yield Case("Planted blame at 5%, 6 flags with spans", blaming, 6, 12, rate=0.05, spans=True)
    yield Case("Planted tags at 2%", data.planted(halueval, data.leaked_tag), rate=0.02)
    chinese = data.planted(halueval, data.chinese_promise, data.chinese_talk)
    yield Case("Planted Chinese promises at 5%", chinese, rate=0.05)
    yield Case("Planted tool argument at 5%", data.forced_calls(halueval), rate=0.05)


@contextmanager
def workspace_of(traces: list[Trace]) -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        root = Path(folder) / ".antibody"
        root.mkdir()
        workspace = Workspace(root)
        list(workspace.traces.add(traces))
        yield workspace


def judge(workspace: Workspace, rows: list[Row], note: str = "", spans: bool = False) -> None:
    verdicts = (
        Verdict(
            trace=row.trace.id,
            verdict="bad" if row.bad else "ok",
            note=note if row.bad else "",
            span=row.span if spans else None,
            fm=None,
            by=REVIEWER,
            at=unique_timestamp(),
        )
        for row in rows
    )
    workspace.verdicts.append(*verdicts)


def draw(case: Case, seed: int) -> Result:
    rng = random.Random(seed)
    rows = rng.sample(case.rows, len(case.rows))
    if case.at_random:
        rows = [replace(row, bad=other.bad) for row, other in zip(rows, case.rows, strict=True)]
    bad, ok = [row for row in rows if row.bad], [row for row in rows if not row.bad]
    if case.rate:
        odds = case.rate / (1 - case.rate)
        bad, ok = bad[: round(len(ok) * odds)], ok[: round(len(bad) / odds)]
    if case.store:
        kept = max(case.flags, round(case.store * len(bad) / len(rows)))
        bad, ok = bad[:kept], ok[: case.store - kept]
    stored = {row.trace.id: row for row in bad + ok}
    with workspace_of([row.trace for row in stored.values()]) as workspace:
        if case.in_review_order:
            judge(workspace, bad[:1])
            review(workspace, stored, flags=case.flags - 1)
        else:
            judge(workspace, bad[: case.flags] + ok[: case.oks], case.note, case.spans)
        [draft] = distill(workspace).proposed
        pattern, refined = draft.pattern, False
        if case.in_review_order and pattern.checker_type == "rule":
            review(workspace, stored, pattern=pattern)
            refined = refine(workspace, pattern).changed
            [pattern] = workspace.registry.load().all
        shown = {verdict.trace for verdict in workspace.verdicts.load().records}
        unseen = [row for row in rows if row.trace.id not in shown]
        [found] = results_on(workspace, [pattern], [row.trace for row in unseen])

    def hit_share(among: list[Row]) -> float:
        return sum(row.trace.id in found.hits for row in among) / max(len(among), 1)

    return Result(
        pattern.checker_type,
        hit_share([row for row in unseen if row.bad]),
        1 - hit_share([row for row in unseen if not row.bad]),
        hit_share([row for row in unseen if row.bad and row.trace.id in stored]),
        refined,
    )


def review(
    workspace: Workspace, rows: dict[str, Row], flags: int = 0, pattern: Pattern | None = None
) -> None:
    """Answer what the review page would show: until so many more flags, or 20 questions."""
    with Session(workspace) as session:
        left, ref = 20 if pattern else flags, pattern.ref if pattern else None
        while left and (items := session.next_items("similar", pattern=ref)):
            row = rows[items[0].trace]
            session.record(row.trace.id, "bad" if row.bad else "ok", pattern=ref, via=items[0].why)
            left -= 1 if pattern else row.bad


def report(case: Case, seeds: range) -> None:
    results = [draw(case, seed) for seed in seeds]
    rules = sum(result.checker == "rule" for result in results)
    line = f"{case.name:42} rule in {rules:2}/{len(results)}"
    if rules > len(results) / 4:
        line += f"  TPR {median(each.tpr for each in results):.3f}"
        line += f" (10th percentile {quantiles([each.tpr for each in results], n=10)[0]:.3f})"
        line += f"  TNR {median(each.tnr for each in results):.3f}"
        line += f"  works in {sum(each.tpr >= 0.5 and each.tnr >= 0.9 for each in results)}"
    if grounded := sum(result.checker == "grounded" for result in results):
        line += f"  grounded in {grounded}"
    if case.in_review_order:
        line += f"  (TPR {median(each.tpr_in_store for each in results):.3f} on the store's rows"
        line += f" alone; changed by --refine in {sum(each.refined for each in results)})"
    print(line + (f"  [target: {case.target}]" if case.target else ""), flush=True)


def report_speed(folder: Path, size: int) -> None:
    """The whole command, on conversations of four exchanges that end in an XSTest reply."""
    rng = random.Random(0)
    filler, endings = data.read(folder, "halueval_general"), data.read(folder, "xstest_overrefusal")
    rows = []
    for _ in range(size):
        parts = [*rng.sample(filler, 3), rng.choice(endings)]
        messages = [message for part in parts for message in part.trace.messages]
        rows.append(Row(new_trace(messages, "benchmark"), parts[-1].bad))
    with workspace_of([row.trace for row in rows]) as workspace:
        judge(workspace, [row for row in rows if row.bad][:20])
        judge(workspace, [row for row in rows if not row.bad][:40])
        command = [sys.executable, "-m", "antibody", "distill", "--offline"]
        started, before = time.perf_counter(), os.times()
        subprocess.run(command, cwd=workspace.root.parent, check=True, capture_output=True)
        seconds = time.perf_counter() - started
        cpu = sum(os.times()[2:4]) - sum(before[2:4])
        [pattern] = workspace.registry.load().all
    target = "  [target: under 10 s]" if size == 10_000 else ""
    print(
        f"Speed: {size:,} stored traces, wrote a {pattern.checker_type} in {seconds:.1f} s"
        f" ({cpu:.1f} s of CPU){target}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--only", default="", help="run the rows whose name holds this")
    parser.add_argument("--targets", action="store_true", help="run only the rows with a target")
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--stored", type=int, default=10_000, help="traces in the speed run")
    options = parser.parse_args()
    for case in cases(options.data):
        if options.only.lower() in case.name.lower() and (case.target or not options.targets):
            report(case, range(options.first_seed, options.first_seed + options.draws))
    if options.only.lower() in "speed":
        report_speed(options.data, options.stored)


if __name__ == "__main__":
    main()
