"""The grounded checker's numbers, dates and claims, against the human labels of RAGTruth."""

import argparse
import json
import random
import re
import zlib
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from antibody.checkers.grounded import GroundedChecker
from antibody.checkers.grounding.claims import THRESHOLD
from antibody.core.outcome import Subject
from antibody.core.trace import Message, new_trace
from antibody.distill.job import preview
from antibody.review.recording import record
from antibody.workspace.workspace import Workspace
from benchmarks.distill_data import Row, read

TARGETS = {"ragtruth_qa": ("  (target >= 0.9)", "  (target >= 0.5)"), "ragtruth_summary": ("", "")}
THRESHOLDS = np.arange(20, 61) / 100
# Many marked spans hold a digit only as "3." before a step, or as "(Passage 2)".
LAYOUT = re.compile(
    r"^\s*\d+[.)]\s|passages? \d(?:(?:,| and| &) \d)*", re.IGNORECASE | re.MULTILINE
)


def measure(path: Path, show: bool) -> None:
    checker = GroundedChecker(("numbers", "dates"), (), ())
    hits = right = fine = with_digit = caught = in_claim = caught_in_claim = on_span = 0
    for row in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        messages = [Message(each["role"], each["content"]) for each in row["messages"]]
        findings = checker.check(Subject.latest_reply(new_trace(messages, path.name))).findings
        bad = row["label"] == "bad"
        has_digit = any(character.isdigit() for span in row["spans"] for character in span)
        hits += bool(findings)
        right += bool(findings) and bad
        fine += not bad
        with_digit += has_digit
        caught += has_digit and bool(findings)
        claims_digit = any(re.search(r"\d", LAYOUT.sub("", span)) for span in row["spans"])
        in_claim += claims_digit
        caught_in_claim += claims_digit and bool(findings)
        on_span += any(
            start < each.end and each.start < end
            for each in findings
            for start, end in row["meta"]["span_offsets"]
        )
        if show and findings and not bad:
            reply = messages[-1].content
            print("  false hit:", [reply[max(0, f.start - 30) : f.end + 20] for f in findings])
        if show and claims_digit and not findings:
            print("  missed:", [span[:160] for span in row["spans"] if any(map(str.isdigit, span))])
    precision_target, recall_target = TARGETS[path.stem]
    print(path.stem)
    print(f"  precision            {right}/{hits} = {right / hits:.2f}{precision_target}")
    print(
        f"  errors with a digit  {caught}/{with_digit} = {caught / with_digit:.2f}{recall_target}"
    )
    print(
        "    not counting list markers and passage numbers as digits  "
        f"{caught_in_claim}/{in_claim} = {caught_in_claim / in_claim:.2f}"
    )
    print(f"  TNR                  {1 - (hits - right) / fine:.3f}")
    print(f"  hits inside a span that the annotators marked  {on_span}/{hits}")


def is_held_out(row: dict) -> bool:
    """`claims` was tuned on the other half. Answers to one question stay together."""
    return zlib.crc32(str(row["meta"]["group"]).encode()) % 2 == 1


def newest_claim(row: dict) -> tuple[float, bool]:
    """The reply's score, and whether that sentence overlaps a span that the annotators marked."""
    messages = [Message(each["role"], each["content"]) for each in row["messages"]]
    checker = GroundedChecker(("claims",), (), (), 0.001)
    for found in checker.check(Subject(new_trace(messages, "row"))).findings:
        marked = any(a < found.end and found.start < b for a, b in row["meta"]["span_offsets"])
        return found.evidence["novelty"], marked
    return 0, False


def f1(hit: np.ndarray, bad: np.ndarray) -> float:
    return 2 * np.sum(hit & bad) / (hit.sum() + bad.sum())


def cross_validated(score: np.ndarray, bad: np.ndarray, question: np.ndarray, seed: int) -> float:
    """F1 over five folds of questions, each with the threshold that is best on the other four."""
    fold = np.random.default_rng(seed).permutation(question.max() + 1)[question] % 5
    hit = np.zeros_like(bad)
    for left_out in (fold == each for each in range(5)):
        fits = [f1(score[~left_out] >= each, bad[~left_out]) for each in THRESHOLDS]
        hit[left_out] = score[left_out] >= THRESHOLDS[np.argmax(fits)]
    return f1(hit, bad)


def describe(score: np.ndarray, marked: np.ndarray, bad: np.ndarray, question: np.ndarray) -> str:
    hit = score >= THRESHOLD
    right = np.sum(hit & bad)
    groups = [np.flatnonzero(question == each) for each in np.unique(question)]
    draws = (random.Random(seed).choices(groups, k=len(groups)) for seed in range(1000))
    low, high = np.percentile(
        [f1(hit[rows], bad[rows]) for rows in map(np.concatenate, draws)], [2.5, 97.5]
    )
    auc = (np.sign(score[bad, None] - score[~bad]).mean() + 1) / 2
    precision = np.mean([bad[score >= each].mean() for each in score[bad]])
    return (
        f"F1 {f1(hit, bad):.3f} ({low:.2f} to {high:.2f}), precision {right}/{hit.sum()}, "
        f"recall {right}/{bad.sum()}, on a marked span {np.sum(hit & marked)}\n"
        f"    AUC {auc:.3f}, average precision {precision:.3f}; "
        f"always yes has F1 {f1(np.ones_like(bad), bad):.2f}"
    )


def measure_claims(path: Path) -> None:
    rows = [json.loads(line) for line in path.read_bytes().splitlines()]
    score, marked = map(np.array, zip(*map(newest_claim, rows), strict=True))
    bad = np.array([row["label"] == "bad" for row in rows])
    question = np.unique([row["meta"]["group"] for row in rows], return_inverse=True)[1]
    held_out = np.array([is_held_out(row) for row in rows])
    for name, half in (("tuned on", ~held_out), ("held out", held_out)):
        figures = describe(score[half], marked[half], bad[half], question[half])
        print(f"  claims, {name} ({half.sum()}): {figures}")
    repeats = [cross_validated(score, bad, question, seed) for seed in range(20)]
    print(
        f"  claims, both halves, with the threshold fitted in 5 folds of questions, 20 times: "
        f"F1 {np.mean(repeats):.3f} ({min(repeats):.2f} to {max(repeats):.2f})"
    )


def measure_distill(path: Path, draws: int) -> None:
    """From 10 flags and 20 fine answers, and from as many drawn at random."""
    rows = read(path.parents[1], path.stem)
    for is_random in (False, True):
        results = []
        for seed in range(draws):
            drawn = random.Random(seed).sample(rows, len(rows))
            flags = [row for row in drawn if row.bad or is_random][:10]
            fine = [row for row in drawn if (is_random or not row.bad) and row not in flags][:20]
            checker = distilled(rows, flags, fine)
            if "claims" in checker.get("check", ()):
                claims = GroundedChecker(("claims",), (), (), checker["threshold"])
                rest = [row for row in rows if row not in flags and row not in fine]
                hit = np.array([bool(claims.check(Subject(row.trace)).hit) for row in rest])
                results.append(f1(hit, np.array([row.bad for row in rest])))
        what = "random flags" if is_random else "true flags"
        fit = f", median F1 {median(results):.2f}, worst {min(results):.2f}" if results else ""
        print(f"  distill offers claims for {what} in {len(results)} of {draws} draws{fit}")


def distilled(rows: list[Row], flags: list[Row], fine: list[Row]) -> dict:
    with TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder))
        list(workspace.traces.add(row.trace for row in rows))
        for label, chosen in (("bad", flags), ("ok", fine)):
            for row in chosen:
                record(workspace, row.trace.id, label, reviewer="benchmark")
        return dict(preview(workspace, [row.trace.id for row in flags]).pattern.checker)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--show", action="store_true", help="print each false hit and miss")
    parser.add_argument("--draws", type=int, default=20, help="of flags for distill")
    options = parser.parse_args()
    for name in TARGETS:
        measure(options.data / "labelled" / f"{name}.jsonl", options.show)
        measure_claims(options.data / "labelled" / f"{name}.jsonl")
    measure_distill(options.data / "labelled" / "ragtruth_qa.jsonl", options.draws)


if __name__ == "__main__":
    main()
