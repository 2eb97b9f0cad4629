"""Checks on the committed records: verdicts, cases and sources."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from antibody.core.text import counted
from antibody.doctor.finding import Finding
from antibody.replay.cases import load_cases
from antibody.workspace.registry import Patterns
from antibody.workspace.verdicts import BadLine
from antibody.workspace.workspace import Workspace

_MARKERS = (b"<<<<<<< ", b">>>>>>> ")


def check_verdicts(workspace: Workspace, registry: Patterns) -> Iterator[Finding]:
    loaded = workspace.verdicts.load()
    by_file: dict[Path, list[BadLine]] = defaultdict(list)
    for bad in loaded.bad_lines:
        by_file[bad.path].append(bad)
    for path, lines in by_file.items():
        # A line that is whole JSON holds someone's judgment, so a person must correct it.
        debris = [each for each in lines if each.is_debris]
        for bad in lines:
            mend = partial(_clear, workspace, path) if bad in debris else None
            yield Finding("error", "verdicts", str(bad), mend)

    named = Counter((each.fm, each.fm_uid) for each in loaded.records if each.fm or each.fm_uid)
    for (identifier, uid), count in named.items():
        if not registry.problems and not any(p.is_named_by(identifier, uid) for p in registry.all):
            yield Finding(
                "warning",
                "verdicts",
                f"No pattern matches {counted(count, 'verdict')} on {identifier}"
                f"{f' (uid {uid})' if uid else ''}. Restore its file, with `status: retired`.",
            )


def _clear(workspace: Workspace, path: Path) -> str:
    removed, kept_in = workspace.verdicts.clear_debris(path)
    return (
        f"Moved {counted(removed, 'unreadable line')} from {path} to {kept_in}." if removed else ""
    )


def check_cases(workspace: Workspace, registry: Patterns) -> Iterator[Finding]:
    return (Finding("error", "cases", problem) for problem in load_cases(workspace).problems)


def check_sources(workspace: Workspace, registry: Patterns) -> Iterator[Finding]:
    for path in sorted((workspace.root / "sources").rglob("*.json*")):
        with path.open("rb") as file:
            line = next((n for n, text in enumerate(file, 1) if text.startswith(_MARKERS)), None)
        if line:
            message = f"{path}:{line}: a merge conflict marker. Finish the merge in this file."
            yield Finding("error", "sources", message)
