"""Write docs/commands.md from the command line's own help. A test fails when it is stale."""

from collections.abc import Iterator
from pathlib import Path

import typer

from antibody.cli.app import app

PAGE = Path(__file__).with_name("commands.md")


def sections(command, name: str, parent=None) -> Iterator[str]:
    context = command.context_class(
        command, parent, name, terminal_width=100, **command.context_settings
    )
    yield f"## {context.command_path}\n\n```text\n{context.get_help()}\n```\n"
    for child in command.list_commands(context) if hasattr(command, "list_commands") else ():
        yield from sections(command.get_command(context, child), child, context)


def page() -> str:
    heading = (
        "# Commands\n\nThe output of each command's `--help`. `make docs` rewrites this page.\n"
    )
    return "\n".join([heading, *sections(typer.main.get_command(app), "antibody")])


if __name__ == "__main__":
    PAGE.write_bytes(page().encode())
