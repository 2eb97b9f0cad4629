"""The page's routes for patterns: reports, the rule editor, and distilling without a model."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from msgspec import UNSET, Struct, UnsetType, to_builtins
from starlette.routing import Route

from antibody.calibrate.report import Mistake
from antibody.core.errors import AntibodyError
from antibody.web.rendering.markdown import markdown_tree
from antibody.web.rendering.message import PIECE
from antibody.web.review.routing import PatternRef, RouteGroup, TraceId, get, post, view

_MOST_MISTAKES = 100
_CONTEXT = 80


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
            get("/api/page/pattern", NamedPattern, self.pattern),
            post("/api/page/preview", EditedRule, lambda r: session.preview(r.ref, r.settings)),
            post("/api/page/rule", EditedRule, lambda r: session.save_checker(r.ref, r.settings)),
            post("/api/page/distill", Picked, self.distill),
        ]

    def pattern(self, asked: NamedPattern) -> dict[str, object]:
        shown = self.session.pattern(asked.ref)
        return {
            "view": shown,
            "description": markdown_tree(shown.pattern.description[:PIECE]),
            "false_alarms": self._in_context(shown.report.false_alarms),
        }

    def _in_context(self, mistakes: Sequence[Mistake]) -> list[dict[str, object]]:
        """A rule's match is often two words, which say nothing by themselves."""
        rows: list[dict[str, object]] = []
        for mistake in mistakes[:_MOST_MISTAKES]:
            before = after = ""
            if found := mistake.finding:
                with suppress(AntibodyError, IndexError):
                    text = self.workspace.traces.get(mistake.trace).messages[found.line - 1].content
                    before = text[max(0, found.start - _CONTEXT) : found.start]
                    after = text[found.end : found.end + _CONTEXT]
            rows.append({"mistake": mistake, "before": before, "after": after})
        return rows

    def distill(self, picked: Picked) -> object:
        from antibody.distill.job import distill, distill_group

        if picked.traces is None:
            return distill(self.workspace).to_json()
        return distill_group(self.workspace, picked.name, picked.traces).to_json()
