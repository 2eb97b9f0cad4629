"""The page's routes for patterns: reports, the rule editor, and distilling without a model."""

from typing import Any

from msgspec import UNSET, Struct, UnsetType, to_builtins
from starlette.routing import Route

from antibody.web.review.routing import PatternRef, RouteGroup, TraceId, get, post, view


class NamedPattern(Struct):
    ref: PatternRef


class Rule(Struct):
    """What is left out stays as it is in the file."""

    pattern: str | UnsetType = UNSET
    role: str | UnsetType | None = UNSET
    flags: str | UnsetType = UNSET


class EditedRule(NamedPattern):
    checker: Rule

    @property
    def settings(self) -> dict[str, Any]:
        return dict(to_builtins(self.checker))


class Picked(Struct):
    name: str = ""
    traces: list[TraceId] | None = None  # None: every flag, grouped as `distill --offline` does.


class PatternRoutes(RouteGroup):
    def routes(self) -> list[Route]:
        session = self.session
        return [
            view("/api/page/patterns", session.patterns),
            get("/api/page/pattern", NamedPattern, lambda asked: session.pattern(asked.ref)),
            post("/api/page/preview", EditedRule, lambda r: session.preview(r.ref, r.settings)),
            post("/api/page/rule", EditedRule, lambda r: session.save_checker(r.ref, r.settings)),
            post("/api/page/distill", Picked, self.distill),
        ]

    def distill(self, picked: Picked) -> object:
        from antibody.distill.job import distill, distill_group

        if picked.traces is None:
            return distill(self.workspace).to_json()
        return distill_group(self.workspace, picked.name, picked.traces).to_json()
