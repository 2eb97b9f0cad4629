"""antibody doctor"""

from typing import Annotated

import typer

from antibody.cli import options, output
from antibody.cli.output import Styled
from antibody.core.text import counted


def command(
    fix: Annotated[bool, typer.Option("--fix", help="Mend what is safe to mend.")] = False,
    as_json: options.Json = False,
    workspace: options.WorkspacePath = None,
) -> None:
    """Find problems in the workspace. It calls no model. Exits 2 on an error, 0 on warnings."""
    from antibody.doctor.job import doctor

    diagnosis = doctor(options.open_workspace(workspace), fix=fix)
    findings, errors = diagnosis.findings, diagnosis.errors
    if as_json:
        rows = [
            {"level": f.level, "check": f.check, "message": f.message, "fixable": bool(f.mend)}
            for f in findings
        ]
        output.emit({"ok": not errors, "findings": rows, "fixed": diagnosis.fixed})
    else:
        for done in diagnosis.fixed:
            output.say(Styled("fixed    ", "green"), done)
        for each in findings:
            output.say(
                Styled(f"{each.level:9}", "red" if each in errors else "yellow"), each.message
            )
        totals = (
            f"{counted(len(errors), 'error')}, {counted(len(findings) - len(errors), 'warning')}."
        )
        output.say(totals if findings else "No problems found.")

    if mendable := sum(bool(each.mend) for each in findings):
        advice = f"`antibody doctor --fix` mends {mendable} of these."
    elif findings:
        advice = "put these right, then run `antibody doctor` again."
    else:
        advice = "commit the changes." if diagnosis.fixed else "see `antibody status`."
    output.next_step(advice, as_json)
    options.exit_if(errors)
