"""antibody sources"""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from antibody.cli import options, output
from antibody.core.errors import AntibodyError
from antibody.core.text import counted, from_os

if TYPE_CHECKING:
    from antibody.workspace.workspace import Workspace

_COURTS_SHOWN = 12
_ASK = 'try `antibody ask "QUESTION"`, or `antibody verify --quote TEXT --source ID`.'
_DAY = ["%Y-%m-%d"]

app = typer.Typer(rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def _census(
    context: typer.Context, as_json: options.Json = False, workspace: options.WorkspacePath = None
) -> None:
    """Manage trusted lists and the corpus. By itself, count what they hold."""
    if options.hand_down(context, as_json, workspace):
        return
    from antibody.legal.sources.census import census

    counts = census(options.open_workspace(workspace))
    if as_json:
        output.emit(counts)
    else:
        output.say(counts.summary)
        for court, documents in list(counts.courts.items())[:_COURTS_SHOWN]:
            output.say(f"{documents:>8,}  {court}")
        if len(counts.courts) > _COURTS_SHOWN:
            output.say(f"{'':8}  and {counted(len(counts.courts) - _COURTS_SHOWN, 'other court')}")
        if counts.undated and counts.first_year:
            output.say(f"Undated: {counted(counts.undated, 'document')}.")
    empty = "add documents with `antibody sources add PATH --as corpus`."
    output.next_step(_ASK if counts.documents else empty, as_json)


@app.command()
def add(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...")],
    kind: Annotated[
        Literal["trusted", "fabricated", "corpus"],
        typer.Option("--as", help="A list of real cases, a list of invented ones, or documents."),
    ],
    replace: Annotated[
        bool, typer.Option("--replace", help="Update corpus documents that have changed.")
    ] = False,
    as_json: options.Json = False,
    workspace: options.WorkspacePath = None,
) -> None:
    """Add a list of cases, or documents: JSONL records, text, Markdown, HTML or PDF.

    What cannot be read is named and skipped, with exit 2.
    """
    opened = options.open_workspace(workspace)
    if kind == "corpus":
        problems = _add_corpus(opened, paths, replace, as_json)
    else:
        problems = _add_lists(opened, paths, kind, as_json)
    options.exit_if(problems)


@app.command()
def fetch(
    service: Annotated[Literal["courtlistener"], typer.Argument(metavar="courtlistener")],
    court: Annotated[str | None, typer.Option(metavar="ID", help="Such as scotus or ca9.")] = None,
    since: Annotated[
        datetime | None, typer.Option(formats=_DAY, metavar="YYYY-MM-DD", help="Filed on or after.")
    ] = None,
    until: Annotated[
        datetime | None,
        typer.Option(formats=_DAY, metavar="YYYY-MM-DD", help="Filed on or before."),
    ] = None,
    citation: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help='Such as "392 U.S. 1". Repeatable.')
    ] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Stop after so many new ones.")
    ] = None,
    per_minute: Annotated[
        int, typer.Option(min=1, metavar="N", help="Requests your account may make.")
    ] = 5,
    max_wait: Annotated[
        float, typer.Option(min=0, metavar="S", help="Seconds to wait on a rate limit.")
    ] = 120,
    as_json: options.Json = False,
    workspace: options.WorkspacePath = None,
) -> None:
    """Fetch opinions into the corpus. Needs COURTLISTENER_TOKEN. Run it again to resume.

    This is tested against a stand-in server, and has not run against the live service.
    """
    from antibody.legal.courtlistener import fetch as courtlistener

    opened = options.open_workspace(workspace)
    wanted = courtlistener.Wanted(
        court=court and from_os(court),
        since=since and since.date(),
        until=until and until.date(),
        citations=[from_os(each) for each in citation or ()],
        limit=limit,
        per_minute=per_minute,
        max_wait=max_wait,
    )
    with output.progress("Fetching") as progress:
        result = courtlistener.fetch(opened, wanted, output.note, progress)
    for problem in result.problems:
        output.error(problem)
    if as_json:
        output.emit(result)
    else:
        for name in result.names:
            output.say("  ", name)
        output.say(f"Added {counted(result.added, 'decision')}; {result.seen:,} already here.")
    output.next_step(_ASK if result.complete else "run the same command to carry on.", as_json)
    options.exit_if(result.problems)


@app.command()
def index(as_json: options.Json = False, workspace: options.WorkspacePath = None) -> None:
    """Build the search indexes now. Embedding a large corpus takes minutes, and resumes."""
    from antibody.legal.corpus.search import build_indexes

    with output.progress("Indexing") as progress:
        result = build_indexes(options.open_workspace(workspace), progress)
    if result.problem:
        output.warn(result.problem)
    if as_json:
        output.emit(result)
    else:
        output.say(f"Indexed {counted(result.passages, 'passage')}; {result.embedded:,} embedded.")
    output.next_step(_ASK, as_json)


def _add_corpus(workspace: "Workspace", paths: list[Path], replace: bool, as_json: bool) -> bool:
    from antibody.legal.sources.add_corpus import add_corpus

    with output.progress("Adding") as progress:
        result = add_corpus(workspace, paths, replace=replace, progress=progress)
    output.remarks(result.warnings, result.problems)
    if as_json:
        output.emit(result)
    else:
        others = {
            "replaced": result.replaced,
            "already here": result.seen,
            "skipped": len(result.problems),
        }
        rest = "".join(f"; {count:,} {what}" for what, count in others.items() if count)
        output.say(f"Added {counted(result.added, 'document')} to the corpus{rest}.")
    again = "correct what was skipped, and run the same command again."
    output.next_step(again if result.problems else _ASK, as_json)
    return bool(result.problems)


def _add_lists(
    workspace: "Workspace", paths: list[Path], kind: Literal["trusted", "fabricated"], as_json: bool
) -> bool:
    from antibody.legal.sources.add_lists import add_list

    added = seen = 0
    problems: list[str] = []
    warnings: list[str] = []
    for path in paths:
        try:
            with output.progress("Adding") as progress:
                report = add_list(workspace, path, kind, progress)
        except AntibodyError as error:
            problems.append(str(error))
        else:
            added, seen = added + report.added, seen + report.seen
            problems += report.problems
            warnings += report.warnings
    output.remarks(warnings, problems)
    if as_json:
        output.emit({"added": added, "seen": seen, "problems": problems, "warnings": warnings})
    else:
        output.say(f"Added {counted(added, f'{kind} case')}; {seen:,} already here.")
    output.next_step('check a case with `antibody verify "NAME OR CITATION"`.', as_json)
    return bool(problems)
