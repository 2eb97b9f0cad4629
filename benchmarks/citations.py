"""The citation checker: scripted memos, real opinions, fresh errors, and speed."""

import argparse
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from antibody.legal.citations.cases import find_cases
from antibody.legal.citations.cites import parse_cites
from antibody.legal.citations.lists import Authorities
from antibody.legal.sources.add_lists import add_list
from antibody.workspace.workspace import Workspace
from benchmarks.jsonl import rows

# Read without the checker's own reader, so that a cite which it misses still counts.
US_CITE = re.compile(r"\b(\d{1,3})\s+U\.\s?S\.\s+(\d{1,4})\b")
DATED_CITE = re.compile(
    r"v\. [^;()]{2,60}?, (?P<cite>(\d+) U\. S\. (\d+))(?:, [\d–]+)? \((\d{4})\)"
)


def decision(cases):
    actions = {case.action for case in cases}
    return "BLOCK" if "block" in actions else "HOLD_FOR_REVIEW" if "hold" in actions else "APPROVE"


def memos(legal, authorities, show):
    right = approved = fixes = fixable = 0
    listed = rows(legal / "memos.jsonl")
    for memo in listed:
        cases = find_cases(memo["text"], authorities)
        right += decision(cases) == memo["expect"]
        approved += decision(cases) == "APPROVE" != memo["expect"]
        fixed = any(memo.get("fix", "?") in (case.fix or "") for case in cases)
        fixable, fixes = fixable + ("fix" in memo), fixes + fixed
        if show and (decision(cases) != memo["expect"] or ("fix" in memo and not fixed)):
            print(
                "  ",
                memo["kind"],
                memo.get("fix"),
                [(c.text, c.reason, c.fix) for c in cases if c.action],
            )
    print(f"memos.jsonl: exactly right  {right}/{len(listed)}  (target >= 147)")
    print(f"  bad memos approved        {approved}  (target 0)")
    print(f"  right fix offered         {fixes}/{fixable}")


def real_citations(opinions, authorities, show):
    counts = Counter()
    for opinion in opinions:
        cases = find_cases(opinion["text"], authorities)
        for match in US_CITE.finditer(opinion["text"]):
            if not authorities.at(parse_cites(f"{match[1]} U.S. {match[2]}")[0]):
                continue
            case = next((c for c in cases if c.start <= match.start() < c.end), None)
            verdict = (case.action or "pass") if case else "unread"
            counts[verdict] += 1
            if show and verdict != "pass":
                around = opinion["text"][max(0, match.start() - 60) : match.end() + 20]
                print("  ", verdict, repr(case.text if case else around), case and case.reason)
    total = counts.total()
    print(f"Real citations that are on the list: {total:,}")
    print(f"  blocked  {counts['block']} = {counts['block'] / total:.2%}  (target <= 0.5%)")
    print(
        f"  held     {counts['hold']} = {counts['hold'] / total:.2%};  not read  {counts['unread']}"
    )


def errors_in(passage, match, names, generator):
    """The passage with each kind of error in turn."""
    volume, page, year = match[2], match[3], int(match[4])

    def changed(number):
        at = generator.randrange(len(number))
        return (
            number[:at] + generator.choice("123456789".replace(number[at], "")) + number[at + 1 :]
        )

    def cited(cite):
        return passage[: match.start("cite")] + cite + passage[match.end("cite") :]

    yield "volume", cited(f"{changed(volume)} U. S. {page}")
    yield "page", cited(f"{volume} U. S. {changed(page)}")
    yield (
        "reporter",
        cited(
            f"{volume} {generator.choice(['F.2d', 'F.3d', 'S. Ct.', 'F. Supp.', 'F.6th'])} {page}"
        ),
    )
    wrong_year = str(year + generator.choice([-9, -2, -1, 1, 2, 9]))
    yield "year", passage[: match.start(4)] + wrong_year + passage[match.end(4) :]
    yield "name", f"See {generator.choice(names)}, {passage[match.start('cite') :]}"


def fresh_errors(opinions, authorities, count, seed, show):
    """Errors scripted into passages, drawn at random, that pass as they stand."""
    generator = random.Random(seed)
    passages = []
    for opinion in opinions:
        text = " ".join(opinion["text"].split())
        passages += [text[max(0, m.start() - 80) : m.end()] for m in DATED_CITE.finditer(text)]
    generator.shuffle(passages)
    clean = []
    for passage in passages[:count]:
        cases = find_cases(passage, authorities)
        if cases and decision(cases) == "APPROVE":
            clean.append((passage, cases[-1]))
    results = {}
    for passage, case in clean:
        *_, match = DATED_CITE.finditer(passage)
        others = generator.sample(clean, 5)
        names = [
            other.name
            for _, other in others
            if other.authority != case.authority and " v. " in other.name
        ]
        for kind, wrong in errors_in(passage, match, names, generator):
            cases = find_cases(wrong, authorities)
            results.setdefault(kind, Counter())[decision(cases)] += 1
            if show and decision(cases) != "BLOCK":
                print(
                    "  ", decision(cases), kind, repr(wrong[-110:]), [c.reason for c in cases[-1:]]
                )
    print(f"Fresh errors in {len(clean)} passages (blocked / held / approved)")
    for kind, tally in results.items():
        print(f"  {kind:9} {tally['BLOCK']} / {tally['HOLD_FOR_REVIEW']} / {tally['APPROVE']}")


def speed(legal, workspace, authorities):
    texts = [memo["text"] for memo in rows(legal / "memos.jsonl")]
    generator, times = random.Random(0), []
    for _ in range(100):
        memo = "\n\n".join(generator.sample(texts, 20))[:5000]
        start = time.perf_counter()
        find_cases(memo, authorities)
        times.append(1000 * (time.perf_counter() - start))
    p95 = statistics.quantiles(times, n=20)[-1]
    print(f"Warm check of a 5 KB memo: p95 {p95:.0f} ms  (target <= 150)")
    command = [
        sys.executable,
        "-m",
        "antibody",
        "verify",
        "Brown v. Board of Education, 347 U.S. 483",
    ]
    command += ["--workspace", str(workspace.root)]
    authorities.close()
    for condition in ("(target <= 1.5)", "with cache/ deleted, so that it builds the index"):
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        print(f"verify, from a cold start: {time.perf_counter() - start:.2f} s  {condition}")
        shutil.rmtree(workspace.root / "cache")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--only", choices=["memos", "real", "fresh", "speed"])
    parser.add_argument("--passages", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", action="store_true", help="print each wrong answer")
    options = parser.parse_args()
    legal = options.data / "legal"
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder) / ".antibody")
        add_list(workspace, legal / "authorities.jsonl", "trusted")
        add_list(workspace, legal / "fabricated.jsonl", "fabricated")
        authorities, opinions = Authorities(workspace), rows(legal / "opinions.jsonl")
        if options.only in (None, "memos"):
            memos(legal, authorities, options.show)
        if options.only in (None, "real"):
            real_citations(opinions, authorities, options.show)
        if options.only in (None, "fresh"):
            fresh_errors(opinions, authorities, options.passages, options.seed, options.show)
        if options.only in (None, "speed"):
            speed(legal, workspace, authorities)
        authorities.close()


if __name__ == "__main__":
    main()
