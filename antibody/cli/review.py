"""antibody review"""

import os
import sys
import threading
from typing import TYPE_CHECKING, Annotated

import typer

from antibody.cli import options, output

if TYPE_CHECKING:
    from antibody.index.selection import Selection
    from antibody.workspace.workspace import Workspace

DEFAULT_PORT = 4400


def command(
    named: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TRACE]...", help="Only these traces, or - for ids on stdin."),
    ] = None,
    port: Annotated[
        int, typer.Option(metavar="N", help="The port, or the next free one. 0 takes any.")
    ] = DEFAULT_PORT,
    no_open: Annotated[
        bool, typer.Option("--no-open", help="Print the link, and do not open a browser.")
    ] = False,
    where: options.Where = None,
    grep: options.Grep = None,
    pattern: options.HitBy = None,
    unexplained: options.Unexplained = False,
    trace: options.TraceIds = None,
    as_json: options.Json = False,
    workspace: options.WorkspacePath = None,
) -> None:
    """Read conversations in a browser, and flag the bad ones. The page never calls a model."""
    chosen = options.selection(where, grep, pattern, unexplained, [*(trace or ()), *(named or ())])
    open_page(options.open_workspace(workspace), port, not no_open, as_json, chosen)


def open_page(
    workspace: "Workspace",
    port: int = DEFAULT_PORT,
    open_browser: bool = True,
    as_json: bool = False,
    selection: "Selection | None" = None,
) -> None:
    """Serve the review page until Ctrl-C."""
    from antibody.web.guards import Access
    from antibody.web.review.app import review_app
    from antibody.web.server import listen, run

    access = Access()
    app = review_app(workspace, access, selection)
    listener = listen(port)
    url = listener.url(access.token)
    if as_json:
        output.emit({"url": url, "port": listener.port, "token": access.token})
    else:
        output.say(url)
    if port and listener.port != port:
        output.note(f"Port {port} is in use, so this is on {listener.port}.")
    output.note("Each verdict is saved as you give it. Press Ctrl-C to stop.")
    if open_browser and _has_screen():
        _open_in_browser(url)
    run(app, listener)
    output.next_step(
        "`antibody distill` for new flags, or `antibody calibrate` after answering questions.",
        as_json,
    )


def _has_screen() -> bool:
    """Without one, `webbrowser` would start a text browser on top of this terminal."""
    names = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
    return sys.platform in ("win32", "darwin") or any(os.environ.get(name) for name in names)


def _open_in_browser(url: str) -> None:
    import webbrowser

    # Some browsers return only when they are closed.
    threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
