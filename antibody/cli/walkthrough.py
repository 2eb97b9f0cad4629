"""Running real commands in front of the user, for the demos."""

import io
import json
import os
import shlex
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

from antibody.cli import output
from antibody.cli.main import run
from antibody.core.errors import AntibodyError

# A demo must not touch the user's workspace, spend their money, or annotate their build.
_USER_SETTINGS = ("ANTIBODY_", "ANTHROPIC_", "OPENAI_", "GITHUB_")


class Walkthrough:
    def __init__(self, silent: bool) -> None:
        self._silent = silent
        self._steps = 0

    def step(self, title: str) -> None:
        self._steps += 1
        self.say("\n", output.Styled(f"{self._steps}. {title}", "bold"))

    def say(self, *parts: str | output.Styled) -> None:
        if not self._silent:
            output.say(*parts)

    def run(self, *arguments: str, expect: int = 0, shown: bool = True) -> str:
        """Run `antibody ARGUMENTS`, and stop the demo if it does not exit as it should."""
        out, err = io.StringIO(), io.StringIO()
        with redirect_stdout(out), redirect_stderr(err):
            code = run(arguments)
        command = f"antibody {shlex.join(arguments)}"
        if code != expect:
            raise AntibodyError(
                f"`{command}` exited {code}, not {expect}. {err.getvalue()}".strip()
            )
        if shown:
            self.say(output.Styled(f"$ {command}", "cyan"))
            # The demo takes the next step itself.
            printed = (out.getvalue().rpartition("Next: ")[0] or out.getvalue()) + err.getvalue()
            for line in printed.rstrip().splitlines():
                self.say(f"  {line}".rstrip())
            if code:
                self.say(output.Styled(f"  exit {code}", "red"))
        return out.getvalue()

    def data(self, *arguments: str, expect: int = 0) -> Any:
        """Run a command unseen, for its JSON."""
        return json.loads(self.run(*arguments, "--json", expect=expect, shown=False))


@contextmanager
def walkthrough(folder: Path, silent: bool) -> Iterator[Walkthrough]:
    saved = dict(os.environ)
    for name in saved:
        if name.startswith(_USER_SETTINGS):
            del os.environ[name]
    os.environ["ANTIBODY_REVIEWER"] = "demo"
    try:
        with chdir(folder):
            yield Walkthrough(silent)
    finally:
        os.environ.clear()
        os.environ.update(saved)
