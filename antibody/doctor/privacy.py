"""Checks that conversation text is not on its way into git."""

from collections.abc import Iterator
from functools import partial

from antibody.core.errors import AntibodyError
from antibody.core.text import counted
from antibody.doctor.finding import Finding
from antibody.setup.init import add_git_settings, missing_git_settings
from antibody.workspace.git import git
from antibody.workspace.registry import Patterns
from antibody.workspace.workspace import Workspace

_LOCAL_FOLDERS = ("scans", "questions", "audit", "answers", "cache", "recovered", "spending")
_NPM_SUGGESTIONS = "suggestions.jsonl"  # It quotes conversations.


def check_git(workspace: Workspace, registry: Patterns) -> Iterator[Finding]:
    root = workspace.root
    folders = [*_LOCAL_FOLDERS, *([] if workspace.folders.track_traces else ["traces"])]
    for name in folders:
        if (root / name).is_dir() and not (root / name / ".gitignore").exists():
            message = f"{root / name} may hold conversation text, and does not ignore itself."
            yield Finding("warning", "git", message, partial(_ignore, workspace, name))
    if git(root, "rev-parse", "--git-dir") is None:
        return
    if missing := missing_git_settings(root):
        message = f"{' and '.join(missing)} in {root} lack the lines that `antibody init` writes."
        yield Finding("warning", "git", message, partial(_add_settings, workspace))

    private = [*folders, _NPM_SUGGESTIONS]
    known = _files(git(root, "ls-files", "-z", "--", *private))
    committed = known & _files(
        git(root, "ls-tree", "-r", "-z", "--name-only", "HEAD", "--", *private)
    )
    if staged := sorted(known - committed):
        yield Finding(
            "error",
            "staged-traces",
            f"{counted(len(staged), 'file')} with conversation text, such as {root / staged[0]}, "
            "would be committed. To commit traces on purpose: `antibody init --track-traces`.",
            partial(_unstage, workspace, staged),
        )
    if committed:
        # Untracking them would delete them from every teammate's clone, so a person decides.
        yield Finding(
            "warning" if committed == {_NPM_SUGGESTIONS} else "error",
            "staged-traces",
            f"git already holds {counted(len(committed), 'file')} with conversation text, such as "
            f"{root / min(committed)}. {_how_to_untrack(committed)}",
        )


def _how_to_untrack(committed: set[str]) -> str:
    names = sorted({name.partition("/")[0] for name in committed})
    advice = (
        f"In the workspace, run `git rm -r --cached {' '.join(names)}`. History keeps the text."
    )
    if "traces" in names:
        advice += " To commit traces on purpose: `antibody init --track-traces`."
    return advice


def _files(listing: str | None) -> set[str]:
    return {
        name for name in (listing or "").split("\0") if name and not name.endswith(".gitignore")
    }


def _ignore(workspace: Workspace, name: str) -> str:
    return f"{workspace.local_dir(name)} now ignores itself."


def _add_settings(workspace: Workspace) -> str:
    add_git_settings(workspace.root)
    return f"Added antibody's git settings to {workspace.root}."


def _unstage(workspace: Workspace, names: list[str]) -> str:
    for start in range(0, len(names), 200):  # Windows allows only a short command line.
        some = names[start : start + 200]
        if git(workspace.root, "rm", "--cached", "--force", "--quiet", "--", *some) is None:
            raise AntibodyError("git could not unstage the files. Run `git rm --cached` on them.")
    return f"Unstaged {counted(len(names), 'file')}. Nothing was deleted."
