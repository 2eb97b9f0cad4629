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


def open_workspace(path: Path | None) -> "Workspace":
    from antibody.workspace.workspace import Workspace

    return Workspace.open(path)
