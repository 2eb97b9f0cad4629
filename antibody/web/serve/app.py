"""The application: the gate's route, the page, and what its banners say."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from antibody.core.errors import AntibodyError
from antibody.core.text import well_formed
from antibody.gate.gate import Gate
from antibody.gate.inputs import draft_of
from antibody.sources.census import census
from antibody.web.application import file_route, guarded_app, static_routes
from antibody.web.guards import Access
from antibody.web.messages import json_response
from antibody.web.serve.requests import read_json
from antibody.web.serve.research import Research

STATIC = Path(__file__).parent / "static"


def serve_app(
    gate: Gate, access: Access, announce: Callable[[str], None] = lambda notice: None
) -> ASGIApp:
    workspace = gate.workspace
    research = Research(workspace, announce)

    async def check(request: Request) -> Response:
        body = await read_json(request, dict[str, Any])
        # A body that holds no draft is the caller's mistake: a 400, and no decision.
        draft = await run_in_threadpool(draft_of, body, "serve", workspace.limits)
        return json_response(await gate.acheck(draft))

    def status(request: Request) -> Response:
        counts, problem = None, None
        try:
            counts = census(workspace)
        except AntibodyError as error:  # A damaged source must not hide the gate's own state.
            problem = well_formed(str(error))
        return json_response({"gate": gate.standing(), "census": counts, "census_error": problem})

    async def health(request: Request) -> Response:
        return json_response({"ok": True})

    routes = [
        Route("/v1/gate", check, methods=["POST"]),
        Route("/v1/status", status),
        Route("/health", health),
        *research.routes(),
        file_route("/", STATIC / "index.html"),
        *static_routes("/static/serve", STATIC),
    ]
    return guarded_app(routes, access, workspace.limits, research.lifespan)
