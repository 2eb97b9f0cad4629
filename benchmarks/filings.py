"""Cite-checking as a lawyer would: labelled drafts, filed briefs, and a PDF of 50 pages."""

import argparse
import io
import json
import random
import resource
import subprocess
import sys
import tempfile
import textwrap
import time
from collections import Counter
from pathlib import Path

import pypdfium2

from antibody.gate.gate import Gate
from antibody.gate.submitting import check_file
from antibody.legal.sources.add_corpus import add_corpus
from antibody.legal.sources.add_lists import add_list
from antibody.setup.packs import install_pack
from antibody.workspace.workspace import Workspace
from benchmarks.jsonl import rows

# The cases that each brief cites, as the notes that come with the data count them.
AUTHORITIES = {"wawd": 23, "lawd": 16, "ca5": 21}
FURTHER_DRAFTS = Path(__file__).with_name("further_drafts.jsonl")


def legal_workspace(legal: Path, root: Path) -> Workspace:
    workspace = Workspace(root)
    install_pack(workspace, "legal", watch=True)
    add_list(workspace, legal / "authorities.jsonl", "trusted")
    add_list(workspace, legal / "fabricated.jsonl", "fabricated")
    add_corpus(workspace, [legal / "opinions.jsonl"])
    return workspace


def drafts(gate: Gate, path: Path, show: bool) -> None:
    wrong, wanted = Counter(), Counter()
    for draft in rows(path):
        result = gate.check(draft["text"])
        if any(each.kind != "hit" for each in result.findings):
            raise SystemExit(f"A check did not run on {draft['id']}: {result.findings}")
        wanted[draft["want"]] += 1
        is_wrong = result.approved != (draft["want"] == "approve")
        wrong[draft["want"]] += is_wrong
        if is_wrong or show:
            reasons = [each.reason for each in result.findings]
            print(f"  {'WRONG' * is_wrong:5} {draft['id']}: {result.decision} {reasons}")
    print(f"{path.name}: bad drafts approved {wrong['stop']}/{wanted['stop']}  (target 0)")
    print(f"  good drafts stopped {wrong['approve']}/{wanted['approve']}  (target <= 2 in 35)")


def printed(text: str, layout: str, chance: random.Random) -> str:
    """A passage as it is copied from a filing, wrapped at a random width."""
    lines = textwrap.wrap(" ".join(text.split()), chance.randint(45, 85), break_on_hyphens=False)
    first, turn = chance.randint(1, 28), chance.randint(1, max(1, len(lines) - 1))
    if layout == "line numbers":
        lines = [f"{(first + at - 1) % 28 + 1:2}  {line}" for at, line in enumerate(lines)]
    elif layout == "stamp":
        lines.insert(
            turn, f"{first}\n\fCase 3:24-cv-00981-XY Document 9 Filed 02/03/24 Page 5 of 30"
        )
    elif layout == "page number":
        lines.insert(turn, chance.choice(["\n- 7 -\n", "\n7\n", "7\n\f", "Page 7 of 12"]))
    return ("\n\n" if layout == "double spacing" else "\n").join(lines)


def layouts(gate: Gate, legal: Path, show: bool) -> None:
    """Page furniture at a random place must not change what is found in a passage."""
    texts = [each["text"] for each in rows(legal / "memos.jsonl")]
    # A word that a line's end broke would be made two by wrapping the passage again.
    texts = [" ".join(text.split()) for text in texts if "\n" not in text]

    def found(text: str) -> list[object]:
        result = gate.check(text)
        return [result.decision, *sorted(each.id or "" for each in result.findings)]

    plain, chance = [found(text) for text in texts], random.Random(0)
    for layout in ("line numbers", "stamp", "page number", "double spacing"):
        same = 0
        for text, expected in zip(texts, plain, strict=True):
            laid_out = printed(text, layout, chance)
            same += (is_same := found(laid_out) == expected)
            if show and not is_same:
                print(f"  {expected[0]} became {found(laid_out)[0]}: {laid_out!r}")
        print(f"Memos with {layout}: the same findings in {same}/{len(texts)}")


def briefs(gate: Gate, folder: Path, show: bool) -> None:
    for path in sorted(folder.iterdir()):
        result = check_file(gate, str(path)).result
        rows, true = result.extras["authorities"], AUTHORITIES.get(path.name.partition("-")[0])
        target = f"  (target {0.8 * true:.1f} to {1.2 * true:.1f})" if true else ""
        print(f"{path.name}: {len(rows)} rows{target}; {result.decision}")
        for row in rows if show else ():
            print(f"  {row['decision'][:5]} {row['status']:13} {row['citation']} {row['pages']}")


def long_pdf(workspace: Workspace, folder: Path) -> None:
    """The briefs' own pages, over again until there are 50. Each run is a new process."""
    sources = [pypdfium2.PdfDocument(path) for path in sorted(folder.glob("*.pdf"))]
    document, content = pypdfium2.PdfDocument.new(), io.BytesIO()
    while len(document) < 50:
        for source in sources:
            if room := min(len(source), 50 - len(document)):
                document.import_pages(source, list(range(room)))
    document.save(content)
    path = workspace.root.parent / "fifty.pdf"
    path.write_bytes(content.getvalue())
    command = [
        sys.executable,
        "-m",
        "antibody",
        "--workspace",
        workspace.root,
        "gate",
        path,
        "--json",
    ]
    started, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    answer = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    seconds, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    processor = sum(after[:2]) - sum(before[:2])
    print(
        f"A PDF of 50 pages, {len(answer['authorities'])} rows: {seconds:.1f} s, "
        f"{processor:.1f} s of CPU  (target < 10 s)"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--only", choices=["drafts", "further", "layouts", "briefs", "speed"])
    parser.add_argument("--show", action="store_true", help="print every answer")
    options = parser.parse_args()
    legal = options.data / "legal"
    with tempfile.TemporaryDirectory() as folder:
        workspace = legal_workspace(legal, Path(folder) / ".antibody")
        if options.only in (None, "speed"):  # First, so that it has to build its own caches.
            long_pdf(workspace, legal / "briefs")
        with Gate(workspace) as gate:
            if options.only in (None, "drafts"):
                drafts(gate, legal / "drafts.jsonl", options.show)
            if options.only in (None, "further"):
                drafts(gate, FURTHER_DRAFTS, options.show)
            if options.only in (None, "layouts"):
                layouts(gate, legal, options.show)
            if options.only in (None, "briefs"):
                briefs(gate, legal / "briefs", options.show)


if __name__ == "__main__":
    main()
