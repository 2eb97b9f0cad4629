"""Fuzz the citation reader. Needs atheris: python -m benchmarks.fuzz_citations -max_total_time=120

Any text must be read without an error, in little time, into spans that exist. And nothing that
comes before a fabricated case may hide it.
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["antibody"]):
    from antibody.checkers.grounding.statements import KINDS, Sources
    from antibody.legal.citations.cases import find_cases
    from antibody.legal.citations.lists import Authorities
    from antibody.legal.verify import verify_citations

from antibody.legal.sources.add_lists import add_list
from tests.support.legal import FABRICATED, TRUSTED
from tests.support.project import Project

# Bytes alone seldom spell a citation, so most of them stand for its pieces.
PIECES = [
    *(case["name"] for case in TRUSTED[:8] + FABRICATED[:3]),
    *(case["citations"][0] for case in TRUSTED[:8] + TRUSTED[-3:] + FABRICATED[:3]),
    *[
        " v. ",
        " vs ",
        " V. ",
        "In re ",
        "Gideon",
        "Varghese",
        "Id.",
        " at ",
        "supra",
        " held that ",
    ],
    *[", ", ". ", "; ", " (", ")", "(1954)", "1966", "483", " U.S. ", " F.3d ", " WL ", "___"],
    *["*", "**", "_", "<i>", "](", "&amp;", "\n", "\n\n", "\f", "-\n", "\xa0", "\u200b", "ﬁ", "٣"],
    *["See ", " and ", "No. ", "Inc.", " n.", "Re: ", "T.C. Memo. ", "-Ohio-", " (1 Cranch) ", "½"],
    *["not ", "right to counsel in civil cases", "March ", " pm", "https://", "“", "”", "\ud800"],
]
FAKE = "\n\nSee Shaboon v. Egyptair."


def text_of(data):
    return "".join(chr(byte) if byte < 128 else PIECES[byte % len(PIECES)] for byte in data)


def main():
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder))
        add_list(project.workspace, project.write("real.jsonl", TRUSTED), "trusted")
        add_list(project.workspace, project.write("fake.jsonl", FABRICATED), "fabricated")
        authorities = Authorities(project.workspace)

        def read(data):
            text = text_of(data)
            cases = find_cases(text + FAKE, authorities)
            assert all(case.text == (text + FAKE)[case.start : case.end] != "" for case in cases)
            assert cases[-1].status == "fabricated", ascii(text)
            assert verify_citations(text, lambda typed: find_cases(typed, authorities))
            sources = Sources(KINDS)
            sources.read(text[::2])
            assert all(0 <= each.start < each.end <= len(text) for each in sources.ungrounded(text))

        atheris.Setup(
            [sys.argv[0], "-timeout=20", "-len_control=0", "-max_len=60", *sys.argv[1:]], read
        )
        atheris.Fuzz()


if __name__ == "__main__":
    main()
