"""The page's routes for lists: search, history, disputes and progress."""

from msgspec import Struct
from starlette.routing import Route

from antibody.core.errors import AntibodyError
from antibody.core.text import one_line
from antibody.core.verdict import Verdict
from antibody.index.snapshot import Standing
from antibody.index.words import Speaker
from antibody.review.views import Query, Results, ShownVerdict
from antibody.web.review.routing import Offset, PageSize, PatternRef, RouteGroup, get, view


class Page(Struct):
    offset: Offset = 0
    limit: PageSize = 50


class SearchAsked(Page):
    text: str = ""
    role: Speaker | None = None
    tool: str | None = None
    verdict: Standing | None = None
    reviewer: str | None = None
    pattern: PatternRef | None = None
    source: str | None = None
    meta: str | None = None
    value: str | None = None


class ListRoutes(RouteGroup):
    def routes(self) -> list[Route]:
        return [
            view("/api/page/pulse", self.pulse),
            view("/api/page/overview", self.overview),
            view("/api/page/facets", self.session.facets),
            view("/api/page/disputes", self.disputes),
            get("/api/page/search", SearchAsked, self.search),
            get("/api/page/history", Page, self.history),
        ]

    def pulse(self) -> dict[str, object]:
        self.session.release()  # The page first asks once it has drawn its first view.
        return {"revision": self.session.revision(), "indexing": self.session.indexing()}

    def overview(self) -> dict[str, object]:
        return {
            "me": self.session.reviewer,
            "narrowed_to": self.session.narrowed_to,
            "tally": self.session.tally(),
            "patterns": self.session.pattern_tags(),
            "notes": self.session.notes(),
        }

    def search(self, asked: SearchAsked) -> Results:
        query = Query(
            text=asked.text,
            role=asked.role,
            tool=asked.tool,
            verdict=asked.verdict,
            reviewer=asked.reviewer,
            pattern=asked.pattern,
            source=asked.source,
            meta={asked.meta: asked.value} if asked.meta and asked.value else {},
            offset=asked.offset,
            limit=asked.limit,
        )
        return self.session.search(query)

    def history(self, asked: Page) -> list[dict[str, object]]:
        verdicts = self.session.history(asked.offset + asked.limit)[asked.offset :]
        judgments = self.session.snapshot().judgments
        return [
            {"verdict": ShownVerdict.of(each, judgments), **self._about(each.trace, each)}
            for each in verdicts
        ]

    def disputes(self) -> list[dict[str, object]]:
        return [
            {"verdicts": each.verdicts, **self._about(each.trace, each.verdicts[0])}
            for each in self.session.disputes()
        ]

    def _about(self, trace_id: str, verdict: Verdict) -> dict[str, object]:
        """What a row needs, to be recognised and to open at the right question."""
        stored = self.workspace.traces.locate(trace_id, verdict.key) or trace_id
        pattern = f"{verdict.fm}/{verdict.fm_uid}" if verdict.fm_uid else verdict.fm
        return {"trace": stored, "pattern": pattern, "opening": self._opening(stored)}

    def _opening(self, trace_id: str) -> str:
        try:
            messages = self.workspace.traces.get(trace_id).messages
        except AntibodyError:
            return f"{trace_id} (not on this machine)"
        asked = next((each.content for each in messages if each.role == "user"), trace_id)
        return one_line(asked[:1000])
