"""The entry point, and the one place where a failure becomes a message and an exit code."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from antibody.cli import output
from antibody.cli.overview import VERSION_LINE, overview
from antibody.core.errors import AntibodyError

COULD_NOT_CHECK = 2  # Never 1, which says that a known mistake came back.
INTERRUPTED = 130

_received: list[int] = []  # Signals.


def main() -> None:
    for stop in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(stop) is not signal.SIG_IGN:
            signal.signal(stop, _interrupt)
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # Closed by whoever started this process.
            setattr(sys, name, Path(os.devnull).open(mode, encoding="utf-8"))  # noqa: SIM115
    output.use_utf8()
    if sys.argv[1:] == ["hook"]:  # An agent is waiting, and the process ends before memory matters.
        gc.disable()
    atexit.register(gc.freeze)  # Python need not search for cycles on its way out.
    gc.set_threshold(20_000)  # Python's own, 700, has it search for cycles all through start-up.
    # numpy would start a thread for each core, and they spin. Our matrices are too small to gain.
    # It is kept out of `os.environ`, which is what a user's own programs are started with.
    os.putenv("OPENBLAS_NUM_THREADS", os.environ.get("OPENBLAS_NUM_THREADS", "1"))
    code = run(None)
    for stream in (sys.stdout, sys.stderr):
        try:
            output.write_raw("", stream)
        except OSError:  # A full disk. Python would try again on its way out, and then exit 120.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            code = code or COULD_NOT_CHECK
    sys.exit(128 + _received[0] if code == INTERRUPTED and _received else code)


def run(arguments: Sequence[str] | None) -> int:
    """Run one command in this process, and return its exit code."""
    try:
        return _dispatch(arguments)
    except KeyboardInterrupt:
        return INTERRUPTED
    except SystemExit as stop:
        # Typer turns a broken pipe into exit 1, and ends shell completion with exit 0.
        return 0 if not stop.code else COULD_NOT_CHECK
    except Exception as error:
        if _received:  # A library that is interrupted as it loads raises an error of its own.
            return INTERRUPTED
        if os.environ.get("ANTIBODY_DEBUG") and not _is_expected(error):
            raise
        with suppress(OSError):
            output.error(_describe(error))
        return COULD_NOT_CHECK


def _dispatch(arguments: Sequence[str] | None) -> int:
    # The two commonest requests need no parser, and loading it is most of the start-up time.
    words = list(sys.argv[1:] if arguments is None else arguments)
    if words in (["--help"], ["-h"], ["help"], ["--version"], ["version"]):
        output.say(VERSION_LINE if "version" in words[0] else overview())
        return 0
    if words == ["hook"]:  # Nor does this, which a coding agent waits for before every call.
        answer_hook(None)
        return 0

    import typer

    from antibody.cli.app import app

    try:
        # On Windows, Typer would expand $NAME in every argument, and so put a secret into a note.
        result = typer.main.get_command(app).main(
            words, "antibody", standalone_mode=False, windows_expand_args=False
        )
    except typer.Abort:
        return INTERRUPTED
    return result if isinstance(result, int) else 0


def answer_hook(workspace: Path | None) -> None:
    from antibody.hook.answering import answer_event

    if sys.stdin.isatty():
        raise AntibodyError(
            "`antibody hook` reads a coding agent's event on stdin. "
            "Set it up with `antibody skills install --hooks`."
        )
    output.emit(answer_event(sys.stdin.buffer.read(), workspace))


def _interrupt(number: int, frame: object) -> None:
    """A cancelled CI job unwinds as Ctrl-C does, which stops agents. A second signal ends it."""
    _received.append(number)
    signal.signal(number, signal.SIG_DFL)
    raise KeyboardInterrupt


def _is_expected(error: Exception) -> bool:
    return isinstance(error, AntibodyError | OSError) or hasattr(error, "format_message")


def _describe(error: Exception) -> str:
    if isinstance(error, AntibodyError):
        return str(error)
    if isinstance(error, OSError):
        place = f" {error.filename}" if error.filename else " a file"
        return (
            f"Could not use{place}: {error.strerror or error}. "
            "Check the path, its permissions and the free space, then run the command again."
        )
    if hasattr(error, "format_message"):  # A usage error. Typer keeps its class private.
        command = getattr(getattr(error, "ctx", None), "command_path", "antibody")
        return f"{error.format_message()}\nSee `{command} --help`."
    return (
        f"Unexpected {type(error).__name__}: {error}\n"
        "This is a bug in antibody. Set ANTIBODY_DEBUG=1 for a traceback to report."
    )
