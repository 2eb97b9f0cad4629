"""Finding a workspace, and reaching its parts."""

import os
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import Self

from antibody.core.errors import AntibodyError
from antibody.core.limits import Limits
from antibody.workspace.config import Config
from antibody.workspace.files import append_line, locked
from antibody.workspace.folders import Folders
from antibody.workspace.registry import Registry
from antibody.workspace.traces import TraceStore
from antibody.workspace.verdicts import VerdictLog

FOLDER_NAME = ".antibody"
WORKSPACE_VARIABLE = "ANTIBODY_WORKSPACE"
_OWN_ENTRIES = ("registry", "verdicts")


class Workspace:
    was_searched_for = False  # Rather than named.

    def __init__(self, root: Path, config: Config | None = None) -> None:
        self.root = root.absolute()
        self.config = config or Config.load(self.root / "config.json")
        self.limits = self.config.section("limits", Limits)
        self.folders = Folders(self.root, self.config.value("track_traces", bool, False))

    @classmethod
    def open(cls, path: str | os.PathLike[str] | None = None) -> Self:
        """The workspace at `path` or in ANTIBODY_WORKSPACE, else the nearest one above here."""
        if root := named_root(path):
            if not _is_workspace(root):
                raise AntibodyError(
                    f"There is no workspace at {root}. "
                    "Check the path, or create one there with `antibody init`."
                )
            return cls(root)
        if root := nearest_root(Path.cwd()):
            workspace = cls(root)
            workspace.was_searched_for = True
            return workspace
        raise AntibodyError(
            f"There is no {FOLDER_NAME} folder here or above. "
            "Run `antibody init`, or name a workspace with --workspace."
        )

    @cached_property
    def traces(self) -> TraceStore:
        return TraceStore(self.folders)

    @cached_property
    def verdicts(self) -> VerdictLog:
        return VerdictLog(self.folders)

    @cached_property
    def registry(self) -> Registry:
        return Registry(self.folders, self.limits)

    @property
    def sources(self) -> Path:
        """The folder of the lists and the corpus. It may not exist."""
        return self.root / "sources"

    def hidden_patterns(self) -> list[str]:
        """For a run with no pattern: the problem, if the project's own are in a workspace above."""
        outer = enclosing_root(self.root.parent) if self.was_searched_for else None
        if not outer or not Workspace(outer).registry.load().active:
            return []
        return [
            f"{self.root} has no active pattern, and hides those in {outer}. Delete it, or say "
            "which one you mean with --workspace."
        ]

    def local_dir(self, name: str) -> Path:
        """A folder that git ignores, made on demand. To read, use `root / name`."""
        return self.folders.local(name)

    def shared_dir(self, name: str) -> Path:
        """A folder that is committed, made on demand."""
        return self.folders.shared(name)

    def lock(self, name: str) -> AbstractContextManager[None]:
        return locked(self.folders.lock_file(name))

    def append(self, path: Path, line: bytes) -> None:
        """Add a line to a JSONL file: locked, and synced before it returns."""
        append_line(path, line, self._append_lock(path))

    def appending(self, path: Path) -> AbstractContextManager[None]:
        """Keep `append` away from a file."""
        return locked(self._append_lock(path))

    def _append_lock(self, path: Path) -> Path:
        return self.folders.lock_file(f"append-{path.parent.name}")


def named_root(path: str | os.PathLike[str] | None) -> Path | None:
    """Where a flag or the environment puts the workspace. Either may name its project instead."""
    named = path or os.environ.get(WORKSPACE_VARIABLE)
    if not named:
        return None
    folder = Path(named).expanduser()
    return folder / FOLDER_NAME if (folder / FOLDER_NAME).is_dir() else folder


def nearest_root(start: Path) -> Path | None:
    candidates = (folder / FOLDER_NAME for folder in (start, *start.parents))
    return next((each for each in candidates if each.is_dir()), None)


def enclosing_root(folder: Path) -> Path | None:
    """The nearest workspace above a folder, within the same repository."""
    for inner, outer in zip((folder, *folder.parents), folder.parents, strict=False):
        if (inner / ".git").exists():
            break
        if (outer / FOLDER_NAME).is_dir():
            return outer / FOLDER_NAME
    return None


def _is_workspace(root: Path) -> bool:
    # A mistyped path must not open as an empty workspace, in which a scan has nothing to fail.
    marks = ("config.json", *_OWN_ENTRIES)
    return root.is_dir() and (root.name == FOLDER_NAME or any((root / m).exists() for m in marks))
