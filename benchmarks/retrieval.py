"""Whether a paraphrased question finds its opinion. The 30 questions are model-labelled."""

import argparse
import tempfile
from contextlib import closing
from pathlib import Path

from antibody.core.errors import AntibodyError
from antibody.legal.corpus.embeddings import Embeddings, load_encoder
from antibody.legal.corpus.passages import PassageIndex
from antibody.legal.corpus.search import DEPTH, fuse
from antibody.legal.corpus.store import CorpusStore
from antibody.legal.sources.add_corpus import add_corpus
from antibody.workspace.workspace import Workspace
from benchmarks.jsonl import rows

QUESTIONS = Path(__file__).with_name("retrieval_questions.jsonl")
TOP = 5


def opinions_workspace(data: Path, folder: Path) -> Workspace:
    """A workspace that holds the opinions. One from an earlier run is used as it is."""
    (folder / ".antibody").mkdir(parents=True, exist_ok=True)
    workspace = Workspace(folder / ".antibody")
    added = add_corpus(workspace, [data / "legal" / "opinions.jsonl"])
    if added.problems:
        raise SystemExit("\n".join(added.problems))
    return workspace


def measure(workspace: Workspace, embed: int | None, show: bool) -> None:
    corpus = CorpusStore(workspace.sources)
    asked = rows(QUESTIONS)
    with closing(PassageIndex(workspace.folders)) as index:
        index.update(corpus)
        ranked = {"bm25": [index.best_by_words(each["question"], DEPTH) for each in asked]}
        try:
            encoder = load_encoder(download=True)
        except AntibodyError as error:
            print(f"embeddings not measured: {error}")
        else:
            with closing(Embeddings(workspace.folders, index, encoder)) as vectors:
                print(f"{vectors.update(embed).embedded:,} passages embedded")
                ranked["embeddings"] = [
                    vectors.best_by_meaning(each["question"], DEPTH) for each in asked
                ]
        for searches in [[name] for name in ranked] + [list(ranked)] * (len(ranked) > 1):
            among_documents = among_passages = 0
            for number, each in enumerate(asked):
                rankings = {name: ranked[name][number] for name in searches}
                found = [passage.id for passage in fuse(rankings, index, corpus, DEPTH)]
                right = each["source"] in list(dict.fromkeys(found))[:TOP]
                among_documents += right
                among_passages += each["source"] in found[:TOP]
                if show and not right:
                    print(f"  missed: {each['question']}")
            target = "  (target >= 85%)" if len(searches) == len(ranked) else ""
            print(
                f"{' + '.join(searches):18} top {TOP} opinions: {among_documents}/{len(asked)}"
                f" = {among_documents / len(asked):.0%}{target};"
                f" top {TOP} passages: {among_passages}/{len(asked)}"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the embeddings")
    parser.add_argument("--embed", type=int, help="only so many passages, as `ask` alone would")
    parser.add_argument("--show", action="store_true", help="list the misses")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        workspace = opinions_workspace(arguments.data, arguments.keep or Path(scratch))
        measure(workspace, arguments.embed, arguments.show)


if __name__ == "__main__":
    main()
