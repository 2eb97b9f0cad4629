"""antibody import"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from antibody.cli import output
from antibody.cli.options import Json, WorkspacePath, open_workspace
from antibody.cli.output import Styled
from antibody.core.errors import AntibodyError
from antibody.core.text import counted, from_os, one_line

if TYPE_CHECKING:
    from antibody.core.trace import Trace
    from antibody.ingest.importing import ImportResult
    from antibody.ingest.labels import Provenance, Recorded
    from antibody.logs.base import Problem
    from antibody.workspace.workspace import Workspace

_PROBLEMS_SHOWN = 20
_MESSAGES_SHOWN = 30

Paths = Annotated[
    list[str] | None,
    typer.Argument(metavar="PATH...", help="Log files, folders or archives; - for stdin."),
]
Agent = Annotated[
    str | None,
    typer.Option(
        "--from", metavar="AGENT", help="This project's claude-code or codex transcripts."
    ),
]
FormatName = Annotated[
    str | None,
    typer.Option("--format", metavar="NAME", help="The format, if not the detected one."),
]
Map = Annotated[
    list[str] | None,
    typer.Option(
        "--map",
        metavar="NAME=FIELD,...",
        help="Your log's own fields for messages, role, content, input, output, system and "
        "conversation_id; for label, note, by and meta.NAME; bad=VALUE|VALUE for the labels that "
        "mean bad; roles.WORD=assistant for a role.",
    ),
]
SaveMap = Annotated[bool, typer.Option("--save-map", help="Keep this --map in config.json.")]
Annotations = Annotated[
    Path | None,
    typer.Option("--annotations", metavar="FILE", help="Labels and notes to record as verdicts."),
]
Join = Annotated[
    list[str] | None,
    typer.Option("--join", metavar="COLUMN[=KEY]", help="Match --annotations by this key in meta."),
]
Author = Annotated[
    str | None, typer.Option("--by", metavar="NAME", help="Who made labels that name no author.")
]
About = Annotated[
    str | None, typer.Option("--fm", metavar="ID", help="The pattern that the labels are about.")
]
RandomSample = Annotated[
    bool,
    typer.Option(
        "--random-sample",
        help="The labelled traces were drawn at random, so calibrate may estimate from them.",
    ),
]
SkipBad = Annotated[
    bool, typer.Option("--skip-bad", help="Exit 0 even if some records are broken.")
]
DryRun = Annotated[
    bool,
    typer.Option("--dry-run", help="Show what would be read, and what not; store nothing."),
]


def command(
    paths: Paths = None,
    agent: Agent = None,
    format_name: FormatName = None,
    field_map: Map = None,
    keep_map: SaveMap = False,
    annotations: Annotations = None,
    join: Join = None,
    author: Author = None,
    about: About = None,
    random_sample: RandomSample = False,
    skip_bad: SkipBad = False,
    dry_run: DryRun = False,
    as_json: Json = False,
    workspace: WorkspacePath = None,
) -> int:
    """Read conversations from your logs. The format is detected from the content."""
    from dataclasses import replace

    from antibody.ingest.importing import import_paths, preview_paths
    from antibody.ingest.labels import record_labels
    from antibody.logs.agents import agent_transcripts
    from antibody.logs.base import Problem
    from antibody.logs.reading import ReadOptions, save_map

    if not (paths or agent or annotations):
        raise AntibodyError("Name a log to import: antibody import logs/ (or - for stdin).")
    if keep_map and not field_map:
        raise AntibodyError("--save-map keeps the --map given with it. Add one.")
    if dry_run and annotations:
        raise AntibodyError("--dry-run previews logs, not annotations. Leave one of them out.")
    opened = open_workspace(workspace)
    pairs = [from_os(each) for each in field_map or ()]
    options = replace(ReadOptions.for_workspace(opened, format_name, pairs), keep_partial=skip_bad)
    has_labels = bool(annotations or options.map.label or options.map.note)
    if (author or about or random_sample) and not has_labels:
        raise AntibodyError("There are no labels. Add --map label=FIELD, or --annotations FILE.")
    if join and not annotations:
        raise AntibodyError("--join matches the rows of --annotations to traces. Name that file.")
    provenance = _provenance(opened, author, about, random_sample)
    # With both, the map's label and note are the annotations' columns.
    for_logs = replace(options, map=options.map.without_judgments()) if annotations else options
    logs = [
        *(paths or ()),
        *(agent_transcripts(agent, opened.root, opened.limits) if agent else ()),
    ]
    with output.progress("Reading" if dry_run else "Importing") as progress:
        if dry_run:
            preview = preview_paths(logs, opened.limits, for_logs, progress)
            result = preview.result
        else:
            result = import_paths(opened, logs, for_logs, progress, parallel=True, keep_ids=as_json)
    if annotations:
        from antibody.ingest.annotations import read_annotations

        result.labels = read_annotations(opened, annotations, options, join or (), result)
    elif has_labels and not (result.labels or result.problem_count or options.map_is_saved):
        name = options.map.label or options.map.note
        result.report(Problem(logs[0], None, f"no record has a '{name}'. Check --map."))
    is_labelled = bool(annotations or result.labels) and not dry_run
    verdicts = record_labels(opened, result.labels, provenance) if is_labelled else None
    if (
        random_sample
        and not provenance.pattern
        and not all(each.pattern for _, each in result.labels)
    ):
        output.warn(
            "An estimate is of one pattern. Once there is one, import again with "
            "--random-sample --fm ID to say which mistake these labels are about."
        )
    found = len(result.ids) if dry_run else result.added + result.seen
    if keep_map and found and not dry_run:
        save_map(opened, pairs)
    _show_problems(result)
    if dry_run:
        _show_preview(result, preview.first, as_json)
    else:
        _show_result(result, verdicts, as_json)
    if not (verdicts.imported + verdicts.known if verdicts and annotations else found):
        output.error("Nothing was imported." if not dry_run else "Nothing would be imported.")
        return 2
    if result.problem_count and not skip_bad:
        advice = "fix or leave out what could not be read, or go on without it with --skip-bad."
        output.next_step(advice, as_json)
        return 2
    output.next_step(_advice(dry_run, verdicts, provenance), as_json)
    return 0


def _provenance(
    workspace: "Workspace", author: str | None, about: str | None, random_sample: bool
) -> "Provenance":
    from antibody.ingest.labels import Provenance

    pattern = None
    if about or random_sample:
        from antibody.engine.patterns import load_patterns

        chosen = load_patterns(workspace).chosen([about] if about else [])
        if len(chosen) == 1:
            [pattern] = chosen
            output.note(f"The labels say whether a trace has {pattern.id} {pattern.name}.")
    return Provenance(author and from_os(author).strip(), pattern, random_sample)


def _advice(dry_run: bool, verdicts: "Recorded | None", provenance: "Provenance") -> str:
    if dry_run:
        return "if that looks right, run it again without --dry-run."
    if provenance.pattern:
        return f"`antibody calibrate --fm {provenance.pattern.id}` measures its checker."
    if verdicts:
        return "`antibody distill` turns the flags into patterns."
    return "`antibody review` to read them, and flag the bad ones."


def _show_problems(result: "ImportResult") -> None:
    for warning in result.warnings[:_PROBLEMS_SHOWN]:
        output.warn(str(warning))
    if len(result.warnings) > _PROBLEMS_SHOWN:
        output.warn("and more. --json lists them.")
    for problem in result.problems[:_PROBLEMS_SHOWN]:
        output.error(str(problem))
    shown = sum(each.records for each in result.problems[:_PROBLEMS_SHOWN])
    if (more := result.problem_count - shown) > 0:
        output.error(f"and {counted(more, 'more problem')}. --json lists the first 1,000.")


def _show_result(result: "ImportResult", verdicts: "Recorded | None", as_json: bool) -> None:
    if as_json:
        extra = {"imported": verdicts.imported, "known": verdicts.known} if verdicts else {}
        output.emit(_as_json(result) | extra)
        return
    if result.added + result.seen:
        output.say(
            Styled(f"Imported {counted(result.added, 'new conversation')}", "bold"),
            f" from {counted(result.files, 'file')}{_formats(result)}.",
        )
        _show_counts(result)
    if verdicts and verdicts.imported + verdicts.known:
        known = f" {verdicts.known:,} had been recorded before." if verdicts.known else ""
        output.say(Styled(f"Recorded {counted(verdicts.imported, 'new verdict')}.", "bold"), known)


def _show_preview(result: "ImportResult", first: "Trace | None", as_json: bool) -> None:
    if as_json:
        output.emit(_as_json(result) | {"dry_run": True, "first": first})
    elif first:
        output.say(
            Styled(f"Found {counted(len(result.ids), 'conversation')}", "bold"),
            f" in {counted(result.files, 'file')}{_formats(result)}. Nothing was stored.",
        )
        _show_counts(result)
        if result.labels:
            bad = sum(each.label == "bad" for _, each in result.labels)
            output.say(f"  {counted(len(result.labels), 'label')}, of which {bad:,} bad")
        output.say(f"\nThe first, from {first.source}:")
        if first.meta:
            output.say(Styled(f"    meta      {one_line(', '.join(first.meta), 160)}", "dim"))
        for number, message in enumerate(first.messages[:_MESSAGES_SHOWN], 1):
            output.say(
                Styled(f"{number:>3} {message.role:<10}", "cyan"), one_line(message.content, 160)
            )
        if (more := len(first.messages) - _MESSAGES_SHOWN) > 0:
            output.say(Styled(f"    and {counted(more, 'more message')}", "dim"))
        output.say()


def _show_counts(result: "ImportResult") -> None:
    for count, noun, text in (
        (result.seen, "conversation", "seen before"),
        (result.superseded, "shorter version", "superseded"),
        (
            result.corrected,
            "earlier reading",
            "of these logs superseded; flags on those still count, and the new ones are unreviewed",
        ),
        (result.skipped, "record", "with no conversation skipped"),
        (
            result.input.skipped_files,
            "file",
            f"skipped: {one_line(', '.join(result.skipped_files), 200)}",
        ),
        (result.problem_count, "problem", "named above"),
    ):
        if count:
            output.say(f"  {counted(count, noun)} {text}")


def _formats(result: "ImportResult") -> str:
    return f" ({', '.join(result.formats)})" if result.formats else ""


def _as_json(result: "ImportResult") -> dict[str, Any]:
    return {key: each for key, each in vars(result).items() if key != "labels"} | {
        "problems": [_problem_json(each) for each in result.problems],
        "warnings": [_problem_json(each) for each in result.warnings],
    }


def _problem_json(problem: "Problem") -> dict[str, Any]:
    return {"file": problem.file, "line": problem.line, "message": str(problem)}
