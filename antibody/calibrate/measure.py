"""From a checker's answers and people's labels to counts and estimates."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from antibody.calibrate.labels import Labelled, labelled
from antibody.calibrate.report import Counts
from antibody.core.judgments import Judgments
from antibody.core.outcome import PASSED, Outcome
from antibody.core.pattern import Pattern
from antibody.core.trace import TraceRef
from antibody.engine.results import Sweep
from antibody.stats.intervals import Estimate, Stratum, estimate

# Chosen for what they hold, so they do not stand for the rest. Traces with only an overall verdict,
# or one from an earlier checker's random draw, stay in their stratum as if unlabelled.
_SET_ASIDE = ("example", "picked", "disputed")


@dataclass(frozen=True)
class Answers:
    """What a checker said about some traces. The totals leave out drafts, which were never sent."""

    hits: int
    passes: int
    outcome_of: Callable[[str], Outcome | None]  # None for a trace that is not among them.
    unchecked: int = 0
    unchecked_cause: str | None = None

    @classmethod
    def of(cls, swept: Sweep, pattern: Pattern) -> "Answers":
        result, ids = swept.of(pattern), set(swept.ids)
        hits = result.hits.keys() - swept.drafts
        unchecked = result.unchecked.keys() - hits - swept.drafts

        def outcome_of(identifier: str) -> Outcome | None:
            if hit := result.hits.get(identifier):
                return Outcome((hit.finding,))
            return PASSED if identifier in ids and identifier not in result.unchecked else None

        passes = len(ids) - len(ids & swept.drafts) - len(hits) - len(unchecked)
        cause = result.unchecked[min(unchecked)].cause if unchecked else None
        return cls(len(hits), passes, outcome_of, len(unchecked), cause)


class Measurement:
    def __init__(
        self, pattern: Pattern, answers: Answers, judgments: Judgments, judged: Iterable[TraceRef]
    ) -> None:
        self.pattern = pattern
        self.answers = answers
        self.labelled: list[Labelled] = labelled(pattern, judgments, judged, answers.outcome_of)
        sent = [each for each in self.labelled if not each.trace.draft]
        on_hits = [each for each in sent if each.outcome.hit]
        on_passes = [each for each in sent if not each.outcome.hit]
        self.hits = _stratum(answers.hits, on_hits)
        self.passes = _stratum(answers.passes, on_passes)
        self.every_hit_labelled = 0 < answers.hits == sum(bool(each.label) for each in on_hits)
        # As when a judge has run for calibration alone. How often it hits is then unknown.
        self.only_labelled_checked = bool(answers.unchecked) and (
            len(sent) == answers.hits + answers.passes
        )
        # What review can still ask about.
        self.open_hits = answers.hits - sum(each.use != "overall" for each in on_hits)
        self.open_passes = answers.passes - sum(each.use != "overall" for each in on_passes)
        self._aside = Counter(each.label for each in sent if each.use in _SET_ASIDE)

    @cached_property
    def estimate(self) -> Estimate:
        found = estimate(self.hits, self.passes, self._aside["bad"], self._aside["ok"])
        return Estimate(found.precision) if self.only_labelled_checked else found

    @cached_property
    def counts(self) -> Counts:
        cells = Counter((each.outcome.hit, each.label) for each in self.labelled)
        return Counts(
            cells[True, "bad"], cells[True, "ok"], cells[False, "bad"], cells[False, "ok"]
        )

    @property
    def left_out(self) -> dict[str, int]:
        return dict(Counter(each.use for each in self.labelled if each.use != "fair"))


def _stratum(size: int, labels: list[Labelled]) -> Stratum:
    fair = Counter(each.label for each in labels if each.use == "fair")
    size -= sum(each.use in _SET_ASIDE for each in labels)
    return Stratum(max(size, fair.total()), fair["bad"], fair["ok"])
