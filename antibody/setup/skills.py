"""Copying the skills for coding agents into a project."""

from hashlib import sha256
from pathlib import Path
from typing import Literal

from msgspec import Struct

from antibody.workspace.bundled import bundled
from antibody.workspace.files import write_atomic

# Claude Code reads the first; Codex and others read the second.
SKILL_FOLDERS = (".claude/skills", ".agents/skills")
_RECEIPT = ".installed"  # The hash of what we wrote, to tell an older release from an edit.


class Installed(Struct, frozen=True):
    path: str
    state: Literal["installed", "updated", "unchanged", "kept"]  # "kept": it has been edited.


def install_skills(project: Path, *, force: bool = False) -> list[Installed]:
    return [
        _install(source, project / folder / source.parent.name / source.name, force)
        for folder in SKILL_FOLDERS
        for source in sorted(bundled("skills").glob("*/SKILL.md"))
    ]


def _install(source: Path, target: Path, force: bool) -> Installed:
    content = source.read_bytes()
    receipt = target.with_name(_RECEIPT)
    present = _digest(target.read_bytes()) if target.exists() else None
    if present == _digest(content):
        return Installed(str(target), "unchanged")
    if present and not force and not (receipt.exists() and receipt.read_bytes().strip() == present):
        return Installed(str(target), "kept")
    target.parent.mkdir(parents=True, exist_ok=True)
    write_atomic(target, content)
    write_atomic(receipt, _digest(content) + b"\n")
    return Installed(str(target), "updated" if present else "installed")


def _digest(content: bytes) -> bytes:
    # git may have changed the line ends on checkout.
    return sha256(content.replace(b"\r\n", b"\n")).hexdigest().encode()
