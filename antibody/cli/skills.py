"""antibody skills"""

from pathlib import Path
from typing import Annotated

import typer

from antibody.cli import options, output

app = typer.Typer(help="Install the skills for coding agents.", no_args_is_help=True)


@app.command()
def install(
    force: Annotated[
        bool, typer.Option("--force", help="Replace skills that were edited.")
    ] = False,
    as_json: options.Json = False,
    workspace: options.WorkspacePath = None,
) -> None:
    """Copy the skills to .claude/skills and .agents/skills, beside the workspace or here."""
    from antibody.setup.skills import install_skills
    from antibody.workspace.workspace import named_root, nearest_root

    root = named_root(workspace) or nearest_root(Path.cwd())
    results = install_skills(root.absolute().parent if root else Path.cwd(), force=force)
    if as_json:
        output.emit({"skills": results})
    else:
        for each in results:
            output.say(output.Styled(f"{each.state:10}", "dim"), output.short_path(each.path))
    if any(each.state == "kept" for each in results):
        output.warn("Skills that were edited have been kept as they are. --force replaces them.")
    output.next_step('tell your coding agent: "Set up antibody and review my traces."', as_json)
