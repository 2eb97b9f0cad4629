"""The review server: the page, its routes, and a session that lives as long as it does."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.applications import Starlette
from starlette.types import ASGIApp

from antibody.index.selection import Selection
from antibody.review.session import Session
from antibody.web.application import STATIC, file_route, guarded_app, static_routes
from antibody.web.guards import Access
from antibody.web.review.analysis import AnalysisRoutes
from antibody.web.review.listing import ListRoutes
from antibody.web.review.patterns import PatternRoutes
from antibody.web.review.public import PublicRoutes
from antibody.web.review.reading import ReadingRoutes
from antibody.web.review.tidying import TidyRoutes
from antibody.workspace.workspace import Workspace


def review_app(workspace: Workspace, access: Access, selection: Selection | None = None) -> ASGIApp:
    session = Session(workspace, selection=selection)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        session.start(held=True)
        # Listing a large store and choosing from it takes a while, so the page loads meanwhile.
        first = asyncio.create_task(asyncio.to_thread(session.next_items))
        try:
            yield
        finally:
            await asyncio.gather(first, return_exceptions=True)  # A request reports any error.
            session.close()

    groups = (PublicRoutes, ReadingRoutes, ListRoutes, PatternRoutes, TidyRoutes, AnalysisRoutes)
    routes = [
        file_route("/", STATIC / "review" / "index.html"),
        *(route for group in groups for route in group(workspace, session).routes()),
        *static_routes("/static/review", STATIC / "review"),
    ]
    return guarded_app(routes, access, workspace.limits, lifespan)
