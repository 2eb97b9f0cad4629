"""Where in the repository a hit or a pattern can be pointed at."""

import os
import re
from functools import cached_property
from pathlib import Path

from antibody.workspace.git import git


class Repository:
    @cached_property
    def _top(self) -> Path:
        here = Path.cwd()
        return Path(git(here, "rev-parse", "--show-toplevel") or here).resolve()

    def relative(self, path: str) -> str | None:
        """None unless this is a file inside the repository."""
        try:
            resolved = Path(path).resolve()
            return resolved.relative_to(self._top).as_posix() if resolved.is_file() else None
        except (OSError, ValueError):
            return None

    def of_source(self, source: str) -> tuple[str, int] | None:
        """The log file and line that a trace came from."""
        match = re.fullmatch(r"(.*):(\d{1,9})", source)
        file = self.relative(match[1] if match else source)
        return (file, max(1, int(match[2])) if match else 1) if file else None

    def of_pattern(self, path: str) -> str:
        """A shard's report may come from another machine, where the clone lay elsewhere."""
        name = path.replace(os.sep, "/").rpartition("/")[2]
        return self.relative(path) or f".antibody/registry/{name}"
