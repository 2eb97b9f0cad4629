"""`ask` enforced against `--observe`, with a real model.

Both arms share the first draft through the cache, so a question costs two calls at most.
"""

import argparse
import re
import tempfile
from collections import Counter
from pathlib import Path

import msgspec

from antibody.core.spending import Spending
from antibody.legal.ask.drafting import QuotedClaim, ResearchAnswer
from antibody.legal.ask.job import ask
from antibody.llm.request import ModelError
from antibody.workspace.workspace import Workspace
from benchmarks.jsonl import rows
from benchmarks.retrieval import QUESTIONS, opinions_workspace


def words(text: str) -> str:
    return " " + " ".join(re.findall(r"[^\W_]+", re.sub(r"[\[\]]", "", text).lower())) + " "


def is_altered(claim: QuotedClaim, answer: ResearchAnswer) -> bool:
    """By a test that shares no code with the verifier: are its words in any passage, in order?"""
    parts = [words(part) for part in re.split(r"\.\s?\.\s?\.|…", claim.quote)]
    wanted = ".*".join(re.escape(part.rstrip()) for part in parts) + " "
    return not any(re.search(wanted, words(passage.text)) for passage in answer.passages)


def measure(workspace: Workspace, count: int, log: Path | None) -> None:
    arms = {"observe": Counter[str](), "enforced": Counter[str]()}
    for number, each in enumerate(rows(QUESTIONS)[:count], 1):
        for arm, tally in arms.items():
            spending = Spending()
            try:
                answer = ask(
                    workspace, each["question"], spending=spending, observe=arm == "observe"
                )
            except ModelError as error:
                print(f"  {number} {arm}: {error}", flush=True)
                for failed in (
                    arms if arm == "observe" else [arm]
                ):  # With no draft, neither answers.
                    arms[failed]["model errors"] += 1
                break
            if answer.status == "passages_only":
                raise SystemExit(answer.notices[0])
            tally.update(
                {
                    "quotes shown": len(answer.claims),
                    "altered quotes shown": sum(is_altered(c, answer) for c in answer.claims),
                    "claims shown that fail a check": sum(not c.verified for c in answer.claims),
                    "answers withheld": answer.status == "withheld",
                    "summaries shown": answer.summary is not None,
                    "claims stripped": answer.stripped,
                    "retries": answer.retried,
                    "model errors": 0,
                }
            )
            print(f"  {number} {arm}: {answer.status}, {spending.usage.calls} calls", flush=True)
            if log:
                with log.open("ab") as file:
                    file.write(msgspec.json.encode(answer) + b"\n")
    print(f"{f'{count} questions':32}{'observe':>10}{'enforced':>10}")
    for name in {**arms["observe"], **arms["enforced"]}:
        target = "  (target 0 when enforced)" if name == "altered quotes shown" else ""
        print(f"{name:32}{arms['observe'][name]:>10}{arms['enforced'][name]:>10}{target}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", required=True, help="such as openai/smollm2")
    parser.add_argument("--questions", type=int, default=10)
    parser.add_argument("--passages", type=int, default=2)
    parser.add_argument("--claims", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder for the caches, so that a run resumes")
    parser.add_argument("--log", type=Path, help="a JSONL file to add every answer to")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        workspace = opinions_workspace(arguments.data, arguments.keep or Path(scratch))
        workspace.config.values = {
            "models": {"reply_tokens": 400, "timeout_seconds": 900},
            "ask": {
                "model": arguments.model,
                "passages": arguments.passages,
                "claims": arguments.claims,
            },
        }
        measure(workspace, arguments.questions, arguments.log)


if __name__ == "__main__":
    main()
