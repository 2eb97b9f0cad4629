"""antibody demo"""

import json
import shutil
import tempfile
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any

import typer

from antibody.cli import options, output
from antibody.cli.walkthrough import Walkthrough, walkthrough
from antibody.core.errors import AntibodyError, not_one_of
from antibody.core.text import counted

DEMOS = {"support": "antibody.cli.demo:support", "legal": "antibody.legal.cli.demo:run"}

_FIRST_LOG, _SECOND_LOG = "week-1.jsonl", "week-2.jsonl"
_PENDING_CALL = "next-call.json"


def command(
    name: Annotated[
        str, typer.Argument(metavar="[NAME]", help="support (the default) or legal.")
    ] = "support",
    review: Annotated[
        bool, typer.Option("--review", help="Then open the review page on the demo's workspace.")
    ] = False,
    port: Annotated[int, typer.Option(metavar="N", help="The review page's port.")] = 4400,
    no_open: Annotated[bool, typer.Option("--no-open", help="Do not open a browser.")] = False,
    as_json: options.Json = False,
    workspace: options.WorkspacePath = None,
) -> None:
    """See antibody at work on sample conversations, in a temporary folder and with no key."""
    if name not in DEMOS:
        raise AntibodyError(f"The demo {not_one_of(name, DEMOS)}")
    folder = Path(tempfile.mkdtemp(prefix="antibody-demo-"))
    resolve_name(DEMOS[name])(folder, as_json)
    if review:
        from antibody.cli.review import open_page

        open_page(options.open_workspace(folder), port, open_browser=not no_open, as_json=as_json)


def support(folder: Path, as_json: bool) -> None:
    with walkthrough(folder, silent=as_json) as walk:
        report = _support_story(walk, folder)
    if as_json:
        output.emit({**report, "playground": str(folder)})
    else:
        output.say(f"\nThe demo's workspace is in {folder}")
    output.next_step(
        "see it in a browser with `antibody demo --review`, or start with `antibody init`.", as_json
    )


def _support_story(walk: Walkthrough, folder: Path) -> dict[str, Any]:
    from antibody.workspace.bundled import bundled

    samples = bundled("demo") / "support"
    for log in (_FIRST_LOG, _SECOND_LOG, _PENDING_CALL):
        shutil.copyfile(samples / log, folder / log)
    script = json.loads((samples / "script.json").read_bytes())

    walk.step("Import a week of a bike shop's support conversations")
    walk.run("init", shown=False)
    walk.run("import", _FIRST_LOG)
    walk.say("Each is now stored as a trace, with an id that starts with tr-.")
    rows = [json.loads(line) for line in (folder / _FIRST_LOG).read_bytes().splitlines()]
    ids = walk.data("import", _FIRST_LOG)["ids"]
    traces = dict(zip((row["meta"]["ticket"] for row in rows), ids, strict=True))

    walk.step("Flag the bad ones in your own words (scripted here; usually `antibody review`)")
    for number, (ticket, note) in enumerate(script["flags"].items()):
        walk.run("verdict", traces[ticket], "bad", "--note", note, shown=number == 0)
    for number, (ticket, note) in enumerate(script["step_flags"].items()):
        line = _last_call(rows[ids.index(traces[ticket])]["messages"])
        walk.run(
            "verdict", traces[ticket], "bad", "--line", str(line), "--note", note, shown=number == 0
        )
    for ticket in script["fine"]:
        walk.run("verdict", traces[ticket], "ok", shown=False)
    flags = len(script["flags"]) + len(script["step_flags"])
    walk.say(f"… {flags} flags in all, and {len(script['fine'])} marked fine.")

    walk.step("Turn the flags into patterns: one for each mistake, with a checker that finds it")
    walk.run("distill", "--offline")
    patterns = walk.data("patterns")["patterns"]
    promise, cancellation = (
        _pattern_of(traces[next(iter(script[flags]))], patterns)
        for flags in ("flags", "step_flags")
    )

    walk.step("Say whether their hits are real, which measures how far each can be trusted")
    for pattern, bad in ((promise, "promises"), (cancellation, "late_cancellations")):
        _answer_questions(walk, pattern["id"], {traces[ticket] for ticket in script[bad]}, ids)
    walk.run("calibrate", "--fm", cancellation["id"])

    walk.step("Promote the two that have earned it, so that they can fail a build")
    for pattern in (promise, cancellation):
        walk.run("patterns", "promote", pattern["id"])

    walk.step("A week later both mistakes are back, and the build fails")
    walk.run("scan", _SECOND_LOG, "--only", promise["id"], "--only", cancellation["id"], expect=1)
    report = dict(walk.data("scan", _SECOND_LOG, expect=1))

    walk.step("In front of a live agent, the same pattern stops the call before it is made")
    walk.run("gate", _PENDING_CALL, expect=1)
    return report


def _last_call(messages: list[dict[str, Any]]) -> int:
    return max(line for line, message in enumerate(messages, 1) if "tool_calls" in message)


def _pattern_of(trace: str, patterns: list[dict[str, Any]]) -> dict[str, Any]:
    return next(p for p in patterns if any(each["trace"] == trace for each in p["examples"]))


def _answer_questions(walk: Walkthrough, pattern: str, truly_bad: set[str], ids: list[str]) -> None:
    """Play the reviewer: rule on each new hit, and spot-check a random few of the passes."""
    from random import Random

    [result] = walk.data("scan", "--only", pattern)["results"]
    hits = {hit["trace"]: hit["state"] for hit in result["hits"]}
    new = [trace for trace, state in hits.items() if state == "new"]
    passes = Random(0).sample([trace for trace in ids if trace not in hits], 10)
    for number, trace in enumerate(new + passes):
        label = "bad" if trace in truly_bad else "ok"
        walk.run("verdict", trace, label, "--fm", pattern, shown=number == 0)
    walk.say(f"… {counted(len(new), 'answer')} on its hits, and {len(passes)} on traces it passed.")
