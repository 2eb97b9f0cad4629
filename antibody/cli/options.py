"""The options that commands share. Name the parameters `as_json` and `workspace`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from antibody.workspace.workspace import Workspace

Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
WorkspacePath = Annotated[
    Path | None,
    typer.Option(
        "--workspace", metavar="DIR", help="The workspace, if not the nearest .antibody folder."
    ),
]
TraceId = Annotated[str, typer.Argument(metavar="TRACE", help="A trace's id, or its first digits.")]
Only = Annotated[
    list[str] | None,
    typer.Option("--only", metavar="ID", help="Run only this pattern, by id or name. Repeatable."),
]
MaxCost = Annotated[
    float | None,
    typer.Option("--max-cost", min=0, metavar="USD", help="Stop model calls before this cost."),
]


def exit_if(problems: object) -> None:
    """End with exit 2 after a command has done what it could."""
    if problems:
        raise typer.Exit(2)


def open_workspace(path: Path | None) -> "Workspace":
    from antibody.workspace.workspace import Workspace

    return Workspace.open(path)
