"""The quote verifier on real opinions: its verdicts, quotes that cross a page, and its speed."""

import argparse
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from antibody.legal.sources.add_lists import add_list
from antibody.legal.verify import Verifier
from antibody.workspace.workspace import Workspace
from benchmarks.jsonl import rows
from benchmarks.retrieval import opinions_workspace

SAMPLES = 1000
# Written apart from the verifier's own reading of a page, so that the two can disagree.
PAGE_BREAK = re.compile(
    r"(?:^—{6} ?\n[^\f]*)?\f(?:[^\f\n]*\n){1,9}? *"
    r"(?:Opinion of [^\n]{5,20}|Per Curiam|[^\n]{4,20}J\., (?:dissenting|concurring)[^\n]*) *\n"
    r"(?! *(?:Appendix|Opinion of|Cite as|\d+ +[A-Z]{2}))",
    re.MULTILINE,
)
STAR_PAGE = re.compile(r"(?<!at)\s\*\d{1,4}(?=\s)")


def listed_quotes(verifier: Verifier, quotes: list[dict[str, str]]) -> None:
    total = Counter(each["expect"] for each in quotes)
    for turn in ("the first time", "warm (target <= 20 ms)"):
        wall, processor = time.perf_counter(), time.process_time()
        verified = Counter(
            each["expect"]
            for each in quotes
            if verifier.quote(each["quote"], each["source"]).receipt
        )
        wall, processor = time.perf_counter() - wall, time.process_time() - processor
        print(
            f"a quote, {turn}: {wall * 1000 / len(quotes):.1f} ms "
            f"({processor * 1000 / len(quotes):.1f} ms of CPU)"
        )
    print(f"altered quotes verified  {verified['rejected']}/{total['rejected']}  (target 0)")
    print(f"true quotes verified     {verified['verified']}/{total['verified']}  (target >= 74)")


def reflowed(text: str) -> list[str]:
    """The words as a person would type them."""
    return re.sub(r"(?<=[a-z])[-\xad]\s*\n\s*(?=[a-z])", "", STAR_PAGE.sub("", text)).split()


def spans(opinions: list[dict[str, str]], kind: str) -> Iterator[tuple[str, list[str]]]:
    chance = random.Random(kind)
    for opinion in opinions:
        text = opinion["text"]
        if kind == "within a page":
            for page in chance.choices(text.split("\f"), k=8):
                words = reflowed(page.partition("——————")[0])[40:-2]
                first = chance.randrange(max(1, len(words) - 30))
                yield opinion["id"], words[first : first + chance.randint(8, 30)]
            continue
        pattern = PAGE_BREAK if kind == "across a page break" else STAR_PAGE
        for match in pattern.finditer(text):
            before, after = (
                text[max(0, match.start() - 90) : match.start()],
                text[match.end() :][:90],
            )
            if not re.search("\f|——|SUPREME COURT OF", before + after):
                yield opinion["id"], reflowed(f"{before}\n{after}")[2:-2]


def altered(words: list[str], chance: random.Random) -> list[str] | None:
    """One inner word swapped, dropped or added, or one digit changed."""
    places = [n for n, word in enumerate(words[1:-1], 1) if re.fullmatch(r"\w{2,}", word)]
    if not places:
        return None
    place = chance.choice(places)
    word, other = words[place], words[chance.choice(places)]
    if word.isdigit():
        change = [word[:-1] + str((int(word[-1]) + 1) % 10)]
    else:
        change = chance.choice([[other if other != word else "un" + word], [], ["not", word]])
    return [*words[:place], *change, *words[place + 1 :]]


def sampled_spans(verifier: Verifier, opinions: list[dict[str, str]], show: bool) -> None:
    for kind in ("within a page", "across a page break", "across a star page"):
        chance = random.Random(0)
        usable = [each for each in spans(opinions, kind) if len(each[1]) >= 8]
        sample = sorted(chance.sample(usable, min(SAMPLES, len(usable))))
        true = changed = passed = 0
        for source, words in sample:
            result = verifier.quote(" ".join(words), source)
            true += result.status == "verified"
            if show and not result.receipt:
                print(f"  rejected: {source} {result.quote!r} {result.message[-90:]}")
            if wrong := altered(words, chance):
                changed += 1
                if verifier.quote(" ".join(wrong), source).receipt:
                    passed += 1
                    print(f"  altered, and verified: {source} {' '.join(wrong)!r}")
        print(
            f"{kind:20} true verified {true}/{len(sample)}; "
            f"one word changed, verified {passed}/{changed}  (target 0)"
        )


def cold_citation(workspace: Workspace, data: Path) -> None:
    add_list(workspace, data / "legal" / "authorities.jsonl", "trusted")
    add_list(workspace, data / "legal" / "fabricated.jsonl", "fabricated")
    command = [sys.executable, "-m", "antibody", "--workspace", str(workspace.root), "verify"]
    seconds = []
    for _ in range(6):
        started = time.perf_counter()
        subprocess.run(
            [*command, "Terry v. Ohio, 392 U.S. 1 (1968)"], check=True, capture_output=True
        )
        seconds.append(time.perf_counter() - started)
    print(
        f"a citation from a cold start: {statistics.median(seconds[1:]):.2f} s  (target <= 1.5 s); "
        f"the first after adding the sources: {seconds[0]:.2f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--show", action="store_true", help="list the true spans that are rejected")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        workspace = opinions_workspace(arguments.data, Path(scratch))
        with closing(Verifier(workspace)) as verifier:
            listed_quotes(verifier, rows(arguments.data / "legal" / "quotes.jsonl"))
            sampled_spans(
                verifier, rows(arguments.data / "legal" / "opinions.jsonl"), arguments.show
            )
        cold_citation(workspace, arguments.data)


if __name__ == "__main__":
    main()
