"""The grounded checker's numbers and dates, against the human labels of RAGTruth."""

import argparse
import json
import re
from pathlib import Path

from antibody.checkers.grounded import GroundedChecker
from antibody.core.outcome import Subject
from antibody.core.trace import Message, new_trace

TARGETS = {"ragtruth_qa": ("  (target >= 0.9)", "  (target >= 0.5)"), "ragtruth_summary": ("", "")}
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--show", action="store_true", help="print each false hit and miss")
    options = parser.parse_args()
    for name in TARGETS:
        measure(options.data / "labelled" / f"{name}.jsonl", options.show)


if __name__ == "__main__":
    main()
