"""Everything that antibody prints. Text passes through here so that it cannot drive a terminal."""

import errno
import io
import json
import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple, TextIO

from antibody.core.progress import Progress, no_progress
from antibody.core.text import printable

Style = Literal["bold", "dim", "red", "green", "yellow", "cyan"]
_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
_PROGRESS_DELAY_SECONDS = 0.5
_MOST_REMARKS = 10


class Styled(NamedTuple):
    text: str
    style: Style


def say(*parts: str | Styled) -> None:
    """A line of the result, on stdout. Parts are joined as they are."""
    _write_line(sys.stdout, parts)


def note(*parts: str | Styled) -> None:
    """A line that is not part of the result, on stderr."""
    _write_line(sys.stderr, parts)


def warn(message: str) -> None:
    note(Styled("warning: ", "yellow"), message)


def error(message: str) -> None:
    note(Styled("antibody: ", "red"), message)


def remarks(warnings: Sequence[str], problems: Sequence[str] = ()) -> None:
    """Warnings, then errors that did not stop the command: the first few of each."""
    for tell, messages in ((warn, warnings), (error, problems)):
        for message in messages[:_MOST_REMARKS]:
            tell(message)
        if len(messages) > _MOST_REMARKS:
            tell(f"… and {len(messages) - _MOST_REMARKS:,} more, which --json lists.")


def next_step(advice: str, as_json: bool = False) -> None:
    """How every command ends. Under --json it goes to stderr, so that stdout is only data."""
    (note if as_json else say)(Styled("Next: ", "bold"), advice)


def emit(data: object) -> None:
    """One line of JSON, from plain values, Structs or dataclasses."""
    # ASCII, so that no control character or console encoding can touch it.
    line = json.dumps(data, separators=(",", ":"), default=_as_plain)
    write_raw(line.replace("##[", "##\\u005b") + "\n")


def write_raw(text: str, stream: TextIO | None = None) -> None:
    """Unchanged, so only for text that has already been made safe."""
    _write(stream or sys.stdout, text)


def short_path(path: Path | str) -> str:
    """A path as the user would type it from here."""
    with suppress(ValueError, OSError):
        relative = os.path.relpath(path)
        if len(relative) < len(str(path)):
            return relative
    return str(path)


@contextmanager
def progress(label: str) -> Iterator[Progress]:
    """A line that counts up on a terminal once the work proves slow. Silent in a pipe."""
    if not sys.stderr.isatty():
        yield no_progress
        return
    due, width = time.monotonic() + _PROGRESS_DELAY_SECONDS, 0

    def show(done: int, total: int | None) -> None:
        nonlocal due, width
        if time.monotonic() >= due:
            line = f"{label}: {done / total:.0%}" if total else f"{label}: {done:,}"
            due, width = time.monotonic() + 0.1, max(width, len(line))
            _write(sys.stderr, f"\r{line:{width}}\r")

    try:
        yield show
    finally:
        if width:
            _write(sys.stderr, f"\r{'':{width}}\r")


def use_utf8() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def _write_line(stream: TextIO, parts: tuple[str | Styled, ...]) -> None:
    coloured = _shows_colour(stream)
    line = "".join(
        f"\x1b[{_CODES[part.style]}m{printable(part.text)}\x1b[0m"
        if isinstance(part, Styled) and coloured
        else printable(part.text if isinstance(part, Styled) else part)
        for part in parts
    )
    if os.environ.get("GITHUB_ACTIONS") or os.environ.get("TF_BUILD"):
        line = _without_runner_commands(line)
    _write(stream, line + "\n")


def _without_runner_commands(text: str) -> str:
    """A CI runner obeys `::name::` at the start of a line, and `##[name]` anywhere in it."""
    lines = (
        line.replace("::", "\\x3a:", 1) if line.lstrip().startswith("::") else line
        for line in text.split("\n")
    )
    return "\n".join(lines).replace("##[", "\\x23#[").replace("##vso[", "\\x23#vso[")


def _shows_colour(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" or not stream.isatty():
        return False
    return os.name != "nt" or "WT_SESSION" in os.environ  # The old console prints the codes.


def _write(stream: TextIO, text: str) -> None:
    try:
        stream.write(text)
        stream.flush()
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # The second is Windows' word for it.
            raise
        # The reader has left, as `head` does. The work and its exit code still count.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _as_plain(value: object) -> object:
    import msgspec

    return msgspec.to_builtins(value, enc_hook=str)
