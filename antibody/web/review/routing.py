"""Routes from plain functions, which take a checked request and run off the event loop."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, TypeVar

from msgspec import Meta
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from antibody.review.session import Session
from antibody.web.messages import json_response, read_body, read_query
from antibody.workspace.workspace import Workspace

Shape = TypeVar("Shape")

TraceId = Annotated[str, Meta(pattern=r"^tr-[0-9a-f]{12}\Z")]
PatternRef = Annotated[str, Meta(min_length=1, max_length=200)]
Offset = Annotated[int, Meta(ge=0, le=2**40)]
PageSize = Annotated[int, Meta(ge=1, le=500)]


@dataclass(frozen=True)
class RouteGroup:
    workspace: Workspace
    session: Session


def view(path: str, answer: Callable[[], object]) -> Route:
    def endpoint(request: Request) -> Response:
        return json_response(answer())

    return Route(path, endpoint)


def get(path: str, shape: type[Shape], answer: Callable[[Shape], object]) -> Route:
    def endpoint(request: Request) -> Response:
        return json_response(answer(read_query(request, shape)))

    return Route(path, endpoint)


def post(path: str, shape: type[Shape], answer: Callable[[Shape], object]) -> Route:
    async def endpoint(request: Request) -> Response:
        return json_response(await run_in_threadpool(answer, await read_body(request, shape)))

    return Route(path, endpoint, methods=["POST"])
