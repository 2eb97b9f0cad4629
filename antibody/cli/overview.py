"""What `antibody --help` and `antibody version` print, built without loading Typer."""

from antibody.cli.table import COMMANDS, SECTIONS
from antibody.core.version import VERSION

VERSION_LINE = f"antibody {VERSION}"

_OPENING = """\
Usage: antibody [OPTIONS] COMMAND [ARGS]...

  Flag a bad AI conversation once, and catch that mistake whenever it comes back.
  To see it at work, run `antibody demo`."""

_OPTIONS = {
    "--workspace DIR": "The workspace, if not the nearest .antibody folder.",
    "--json": "Print the result as JSON.",
    "--version": "Print the version.",
    "--install-completion": "Install completion for the current shell.",
    "--show-completion": "Print the completion script instead.",
    "-h, --help": "Show this message, or a command's own.",
}


def overview() -> str:
    width = max(map(len, COMMANDS))
    sections = [
        _listing(title, {name: entry.summary for name, entry in section.items()}, width)
        for title, section in SECTIONS.items()
    ]
    return "\n\n".join(
        [_OPENING, *sections, _listing("Options", _OPTIONS, max(map(len, _OPTIONS)))]
    )


def _listing(title: str, rows: dict[str, str], width: int) -> str:
    return "\n".join([f"{title}:", *(f"  {name:{width}}  {text}" for name, text in rows.items())])
