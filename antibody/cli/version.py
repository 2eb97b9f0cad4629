"""antibody version"""

from antibody.cli import options, output
from antibody.cli.overview import VERSION_LINE
from antibody.core.version import VERSION, WORKSPACE_FORMAT


def command(as_json: options.Json = False, workspace: options.WorkspacePath = None) -> None:
    """Print the version."""
    if as_json:
        output.emit({"version": VERSION, "workspace_format": WORKSPACE_FORMAT})
    else:
        output.say(VERSION_LINE)
