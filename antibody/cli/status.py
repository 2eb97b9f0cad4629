"""antibody status"""

from antibody.cli import options, output
from antibody.core.text import counted


def command(as_json: options.Json = False, workspace: options.WorkspacePath = None) -> None:
    """Show where things stand, and the next step."""
    from antibody.setup.status import status

    with output.progress("Indexing") as progress:
        found = status(options.open_workspace(workspace), progress)
    if as_json:
        output.emit(found)
    else:
        verdicts = f"{found.flagged:,} flagged, {found.fine:,} fine, {found.disputed:,} disputed"
        verdicts += f", {found.answered:,} with only a no to a question" if found.answered else ""
        drafts = f", and {counted(found.drafts, 'draft')} that the gate stopped"
        elsewhere = f", {found.elsewhere:,} not on this machine" if found.elsewhere else ""
        patterns = ", ".join(f"{n:,} {name}" for name, n in found.patterns.items() if n)
        reviewed = f"{found.reviewed:,} ({verdicts}){elsewhere}" if found.reviewed else "0"
        if found.reviewed_earlier:
            reviewed += f", and {found.reviewed_earlier:,} only in an earlier version"
            reviewed += ", whose flags still count"
        rows = {
            "Workspace": output.short_path(found.workspace),
            "Traces": f"{found.traces:,}{drafts if found.drafts else ''}",
            "Reviewed": reviewed,
            "To distill": f"{found.undistilled:,}",
            "Patterns": patterns or "none",
            "Last scan": _to_the_minute(found.last_scan) if found.last_scan else "never",
        }
        for name, value in rows.items():
            output.say(output.Styled(f"{name:12}", "dim"), value)
    output.remarks(found.warnings, found.problems)
    output.next_step(found.next, as_json)
    options.exit_if(found.problems)


def _to_the_minute(at: str) -> str:
    return f"{at[:16].replace('T', ' ')} UTC"
