"""Puts routes behind the guards, with the static files and one way of reporting errors."""

from collections.abc import Sequence
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp, Lifespan

from antibody.core.errors import AntibodyError
from antibody.core.limits import Limits
from antibody.web.guards import Access, Guards
from antibody.web.messages import HttpError, error_response
from antibody.workspace.traces import UnknownTraceError

STATIC = Path(__file__).parent / "static"

# Not `mimetypes`: on Windows it reads the registry, where .js is often text/plain.
_MEDIA_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


def guarded_app(
    routes: Sequence[BaseRoute],
    access: Access,
    limits: Limits,
    lifespan: Lifespan[Starlette] | None = None,
) -> ASGIApp:
    app = Starlette(
        routes=[*routes, *static_routes("/static/shared", STATIC / "shared")],
        exception_handlers=dict.fromkeys(
            (AntibodyError, OSError, HTTPException, ClientDisconnect, Exception), _report
        ),
        lifespan=lifespan,
    )
    return Guards(app, access, limits)


def file_route(url: str, path: Path) -> Route:
    async def send_file(request: Request) -> Response:
        return Response(path.read_bytes(), media_type=_MEDIA_TYPES[path.suffix])

    return Route(url, send_file)


def static_routes(prefix: str, folder: Path) -> list[Route]:
    """A route for each file, so that no part of a request ever becomes a path."""
    return [
        file_route(f"{prefix}/{path.relative_to(folder).as_posix()}", path)
        for path in sorted(folder.rglob("*"))
        if path.suffix in _MEDIA_TYPES
    ]


async def _report(request: Request, error: Exception) -> Response:
    match error:
        case HttpError():
            return error_response(str(error), error.status)
        case UnknownTraceError():
            return error_response(str(error), 404)
        case AntibodyError():
            return error_response(str(error), 400)
        case HTTPException():
            asked = f"{request.method} {request.url.path[:100]}"
            return error_response(f"{error.detail}: {asked}", error.status_code)
        case ClientDisconnect():
            return error_response("The request ended early.", 400)
        case OSError():
            where = f" ({error.filename})" if error.filename else ""
            return error_response(f"{error.strerror or error}{where}.", 500)
    return error_response(f"This is a bug in antibody: {type(error).__name__}: {error}", 500)
