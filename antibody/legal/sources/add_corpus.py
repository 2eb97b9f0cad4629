"""Adding files and folders to the corpus."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct, field

from antibody.core.errors import AntibodyError
from antibody.core.progress import Progress, no_progress
from antibody.core.text import counted, from_os, one_line
from antibody.legal.corpus.store import CorpusStore, Document, encode
from antibody.legal.sources.documents import PlacedDocument, is_readable, read_documents
from antibody.logs.base import Problem
from antibody.workspace.files import write_atomic
from antibody.workspace.workspace import Workspace


class Added(Struct):
    added: int = 0
    seen: int = 0
    replaced: int = 0
    ids: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # Each is something that was skipped.
    warnings: list[str] = field(default_factory=list)


def add_corpus(
    workspace: Workspace,
    paths: Sequence[Path],
    *,
    replace: bool = False,
    progress: Progress = no_progress,
) -> Added:
    """Keep every good document, and name every bad one."""
    for path in paths:
        if not path.exists():
            raise AntibodyError(f"There is no file or folder at {path}. Check the path.")
    result = Added()
    places: dict[str, str] = {}
    with workspace.lock("corpus"):
        corpus = CorpusStore(workspace.sources)
        for entry in _entries(workspace, paths):
            place = from_os(entry.file if entry.line is None else f"{entry.file}:{entry.line}")
            if isinstance(entry, Problem):
                listed = result.warnings if entry.warning else result.problems
                listed.append(f"{place}: {entry.message}")
            elif problem := _keep(workspace, corpus, entry.document, places, replace, result):
                result.problems.append(f"{place}: {problem}")
            else:
                places[entry.document.id] = place
                result.ids.append(entry.document.id)
                progress(len(result.ids), None)
    return result


def store(workspace: Workspace, corpus: CorpusStore, document: Document) -> None:
    workspace.shared_dir("sources/corpus")
    write_atomic(corpus.path_of(document.id), encode(document))


def _keep(
    workspace: Workspace,
    corpus: CorpusStore,
    document: Document,
    places: dict[str, str],
    replace: bool,
    result: Added,
) -> str | None:
    """Why the document was not kept, if it was not."""
    shown = repr(one_line(document.id, 80))
    if document.id in places:
        return f"duplicate id {shown}, first used at {places[document.id]}. Give it its own id."
    stored = corpus.document(document.id)
    if stored == document:
        result.seen += 1
        return None
    if stored and not replace:
        return f"duplicate id {shown}: the corpus has another version. To update it, add --replace."
    store(workspace, corpus, document)
    result.replaced += stored is not None
    result.added += stored is None
    return None


def _entries(workspace: Workspace, paths: Sequence[Path]) -> Iterator[PlacedDocument | Problem]:
    for given in dict.fromkeys(paths):
        found = False
        for file in _files(given) if given.is_dir() else [given]:
            entries = (
                [file]
                if isinstance(file, Problem)
                else read_documents(file, _identifier(workspace, given, file), workspace.limits)
            )
            for entry in entries:
                found |= not (isinstance(entry, Problem) and entry.warning)
                yield entry
        if not found:
            yield Problem(str(given), None, "there is no text, Markdown, HTML, PDF or JSONL here.")


def _files(folder: Path) -> Iterator[Path | Problem]:
    failures: list[OSError] = []
    others: list[str] = []
    for parent, folders, names in os.walk(folder, onerror=failures.append):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        others += [name for name in folders if Path(parent, name).is_symlink()]
        for path in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            if is_readable(path) and path.is_file():
                yield path
            else:
                others.append(path.name)
    for failure in failures:
        yield Problem(str(failure.filename), None, f"this cannot be read: {failure.strerror}.")
    if others:
        message = f"left out {counted(len(others), 'file')} of other kinds: {', '.join(others)}"
        yield Problem(str(folder), None, one_line(from_os(message)), warning=True)


def _identifier(workspace: Workspace, given: Path, file: Path) -> str:
    """A file's path in the project, so that its id is the same however it is added."""
    path, project = file.parent.resolve() / file.name, workspace.root.resolve().parent
    if given.is_dir() and not path.is_relative_to(project):
        return from_os(Path(given.resolve().name, file.relative_to(given)).as_posix())
    return from_os(
        path.relative_to(project).as_posix() if path.is_relative_to(project) else file.name
    )
