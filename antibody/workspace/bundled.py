"""Folders that sit at the top of a clone and inside the installed package."""

from pathlib import Path
from typing import Literal

_PACKAGE = Path(__file__).parent.parent


def bundled(name: Literal["demo", "skills"]) -> Path:
    installed = _PACKAGE / "bundled" / name
    return installed if installed.is_dir() else _PACKAGE.parent / name
