"""From a checker's answers and people's labels to counts and estimates."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from msgspec import structs

from antibody.calibrate.report import Counts
from antibody.core.judgments import Judgments
from antibody.core.pattern import Pattern
from antibody.core.trace import TraceRef
from antibody.index.labels import Answers, Labelled, labelled
from antibody.stats.intervals import Estimate, Stratum, estimate

# Chosen for what they hold, so they do not stand for the rest. Traces with only an overall verdict,
# or drawn from the other side by an earlier checker, stay in their stratum as if unlabelled.
_SET_ASIDE = ("example", "picked", "disputed")


class Measurement:
    def __init__(
        self, pattern: Pattern, answers: Answers, judgments: Judgments, judged: Iterable[TraceRef]
    ) -> None:
        self.pattern = pattern
        self.answers = answers
        self.labelled: list[Labelled] = labelled(pattern, judgments, judged, answers.outcome_of)
        ruled = (each for each in self.labelled if each.label and not each.trace.draft)
        self.every_hit_labelled = 0 < answers.hits == sum(each.outcome.hit for each in ruled)
        if self.every_hit_labelled:
            self.labelled = list(map(_in_a_census, self.labelled))
        sent = [each for each in self.labelled if not each.trace.draft]
        on_hits = [each for each in sent if each.outcome.hit]
        on_passes = [each for each in sent if not each.outcome.hit]
        self.hits = _stratum(answers.hits, on_hits)
        self.passes = _stratum(answers.passes, on_passes)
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
        if found.tpr and found.tpr.value == 1 and self.counts.missed:
            found = structs.replace(found, tpr=None)  # The random draws have yet to meet a miss.
        return Estimate(found.precision) if self.only_labelled_checked else found

    @cached_property
    def counts(self) -> Counts:
        cells = Counter((each.outcome.hit, each.label) for each in self.labelled)
        return Counts(
            cells[True, "bad"], cells[True, "ok"], cells[False, "bad"], cells[False, "ok"]
        )

    @property
    def tiebreaks(self) -> tuple[int, int]:
        """How many answers sided with the checker, and how many with its runner-up."""
        asked = ("tiebreak", self.pattern.checker_hash)
        agreed = [
            each.outcome.hit == (each.label == "bad")
            for each in self.labelled
            if each.label and any((v.via, v.checker) == asked for v in each.ruling.latest)
        ]
        return sum(agreed), len(agreed) - sum(agreed)

    @property
    def older_hit_labels(self) -> int:
        """Of the answers on its hits that count, those given before the checker last changed."""
        present = (None, self.pattern.checker_hash)
        return sum(
            not any(verdict.checker in present for verdict in each.ruling.latest)
            for each in self.labelled
            if each.use == "fair" and each.outcome.hit
        )

    @property
    def left_out(self) -> dict[str, int]:
        return dict(Counter(each.use for each in self.labelled if each.use != "fair"))


def _in_a_census(case: Labelled) -> Labelled:
    """Tiebreaks come from only some of the hits, which skews nothing once all are answered."""
    is_tiebreak = any(each.via == "tiebreak" for each in case.ruling.latest)
    counts = is_tiebreak and case.outcome.hit and case.use == "picked"
    return replace(case, use="fair") if counts else case


def _stratum(size: int, labels: list[Labelled]) -> Stratum:
    fair = Counter(each.label for each in labels if each.use == "fair")
    size -= sum(each.use in _SET_ASIDE for each in labels)
    return Stratum(max(size, fair.total()), fair["bad"], fair["ok"])
