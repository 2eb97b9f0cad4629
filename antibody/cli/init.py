"""antibody init"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from antibody.cli import options, output
from antibody.core.errors import AntibodyError, not_one_of

if TYPE_CHECKING:
    from antibody.workspace.workspace import Workspace


def command(
    track_traces: Annotated[
        bool, typer.Option("--track-traces", help="Commit the conversations too.")
    ] = False,
    pack: Annotated[
        str | None, typer.Option(metavar="NAME", help="Install ready-made patterns: legal.")
    ] = None,
    watch: Annotated[
        bool, typer.Option("--watch", help="Install the pack's patterns as watching.")
    ] = False,
    ci: Annotated[
        str | None, typer.Option(metavar="SYSTEM", help="Also write a CI workflow: github.")
    ] = None,
    as_json: options.Json = False,
    workspace: options.WorkspacePath = None,
) -> None:
    """Create a workspace in this project. It is safe to run again."""
    from antibody.setup.ci import CI_SYSTEMS, write_workflow
    from antibody.setup.init import TRACKING_WARNING, init
    from antibody.setup.status import status

    if watch and not pack:
        raise AntibodyError("--watch applies to a pack. Add --pack legal.")
    if ci and ci not in CI_SYSTEMS:
        raise AntibodyError(f"--ci {not_one_of(ci, CI_SYSTEMS)} For others, see docs/ci.md.")
    if track_traces:
        output.warn(TRACKING_WARNING)
    opened, created = init(workspace, track_traces=track_traces)
    if pack:
        from antibody.setup.packs import install_pack

        created += install_pack(opened, pack, watch)
    if ci and (workflow := write_workflow(opened)):
        created.append(workflow)
    names = [output.short_path(path) for path in created]
    if as_json:
        output.emit({"created": names, "workspace": str(opened.root)})
    elif names:
        is_new = any(path.name == opened.config.path.name for path in created)
        done = f"Set up {output.short_path(opened.root)}." if is_new else "Added these files."
        output.say(done, f" Commit {'it' if is_new else 'them'} with your code.")
        for name in names:
            output.say("  ", output.Styled(name, "dim"))
    else:
        output.say(f"{output.short_path(opened.root)} is already set up.")
    if not as_json and not workspace and opened.root.parent in Path.cwd().parents:
        output.say("It serves this folder too. For a separate one: --workspace .antibody")
    if ci:
        advice = _after_the_workflow(opened)
    elif pack:
        advice = "add the cases that you trust: `antibody sources add FILE --as trusted`."
    else:
        advice = status(opened).next
    output.next_step(advice, as_json)


def _after_the_workflow(workspace: "Workspace") -> str:
    from antibody.replay.cases import load_cases

    advice = "check the settings at the top of .github/workflows/antibody.yml, and commit it."
    if load_cases(workspace).cases:
        return advice
    return f"{advice} It replays cases, and there are none: save one with `antibody keep TRACE`."
