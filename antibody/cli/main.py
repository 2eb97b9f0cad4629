"""The entry point, and the one place where a failure becomes a message and an exit code."""

import os
import sys
from collections.abc import Sequence

from antibody.cli import output
from antibody.core.errors import AntibodyError

COULD_NOT_CHECK = 2  # Never 1, which says that a known mistake came back.
INTERRUPTED = 130


def main() -> None:
    output.use_utf8()
    code = run(None)
    output.flush()
    sys.exit(code)


def run(arguments: Sequence[str] | None) -> int:
    """Run one command in this process, and return its exit code."""
    import typer

    from antibody.cli.app import app

    try:
        result = typer.main.get_command(app).main(arguments, "antibody", standalone_mode=False)
    except (KeyboardInterrupt, typer.Abort):
        return INTERRUPTED
    except SystemExit as stop:
        # Typer turns a broken pipe into exit 1, and ends shell completion with exit 0.
        return 0 if not stop.code else COULD_NOT_CHECK
    except Exception as error:
        if os.environ.get("ANTIBODY_DEBUG") and not _is_expected(error):
            raise
        output.error(_describe(error))
        return COULD_NOT_CHECK
    return result if isinstance(result, int) else 0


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
