"""antibody judge export | import"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from antibody.cli import options, output
from antibody.core.text import counted

if TYPE_CHECKING:
    from antibody.judging.tasks import Export

app = typer.Typer(help="Hand judge checks to a coding agent, and back.", rich_markup_mode=None)


@app.command("export")
def export(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH]...", help="Logs to import and ask about, not the store."),
    ] = None,
    only: options.Only = None,
    limit: Annotated[int | None, typer.Option(metavar="N", min=1, help="At most N tasks.")] = None,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="FILE", help="Write the tasks here.")
    ] = None,
    as_json: options.Json = False,
    workspace: options.WorkspacePath = None,
) -> None:
    """Print the judge checks that have no answer yet, as tasks in JSON."""
    from antibody.judging.tasks import export_tasks

    opened = options.open_workspace(workspace)
    with output.progress("Looking for pending checks") as progress:
        result = export_tasks(opened, paths or (), only or (), limit, progress)
    prints_data = as_json or out is None
    if out:
        result.save(out)
    if prints_data:
        output.emit(result)
    for problem in result.problems:
        output.error(problem)
    summary, advice = _export_summary(result, out)
    (output.note if prints_data else output.say)(summary)
    output.next_step(advice, prints_data)
    raise typer.Exit(2 if result.problems else 0)


@app.command("import")
def import_(
    file: Annotated[str, typer.Argument(help="The answers, as JSON or JSONL; - for stdin.")],
    as_json: options.Json = False,
    workspace: options.WorkspacePath = None,
) -> None:
    """Check an agent's answers, and keep them as the judges' output."""
    from antibody.judging.answers import import_answers
    from antibody.workspace.decoding import decode_text, read_text

    opened = options.open_workspace(workspace)
    text = decode_text(sys.stdin.buffer.read()) if file == "-" else read_text(Path(file))
    result = import_answers(opened, text, "stdin" if file == "-" else file)
    for problem in result.problems:
        output.error(str(problem))
    if as_json:
        output.emit(result)
    else:
        rejected = f" Rejected {len(result.problems):,}." if result.problems else ""
        hits = counted(result.hits, "hit")
        output.say(f"Imported {counted(result.imported, 'answer')}, with {hits}.{rejected}")
    if result.problems:
        output.next_step("correct the rejected answers, and import them again.", as_json)
        raise typer.Exit(2)
    output.next_step("run `antibody scan`, which now uses them.", as_json)


def _export_summary(result: "Export", out: Path | None) -> tuple[str, str]:
    if not result.judges:
        return "No judge pattern is active.", "draft one from your flags with `antibody distill`."
    if result.problems and not result.tasks:
        return "No task was exported.", "put right what is named above, then export again."
    if not result.tasks:
        return "No judge check is pending.", "run `antibody scan`."
    place = f" to {output.short_path(out)}" if out else ""
    rest = result.pending - len(result.tasks)
    more = f" {rest:,} more will be pending after these." if rest else ""
    return (
        f"Exported {counted(len(result.tasks), 'task')}{place}.{more}",
        "have a coding agent answer them, then run `antibody judge import FILE`.",
    )
