"""What distill would make of some flags, with no model, and then making it."""

from collections.abc import Sequence

from msgspec import Struct, structs

from antibody.checkers.table import checker_type, describe
from antibody.core.pattern import Example
from antibody.distill import job
from antibody.distill.refine import refine
from antibody.distill.results import Backtest, DraftedPattern, Trial
from antibody.index.snapshot import Snapshot
from antibody.review.editing import CheckerForm, form_of
from antibody.review.overview import flag_rows
from antibody.review.views import FlagRow, PatternTag


class ProposedFlag(FlagRow, frozen=True, kw_only=True):
    missed: bool


class ProposedPattern(Struct, frozen=True):
    name: str
    checker: str
    sentence: str
    why: str
    form: CheckerForm
    runs_here: bool
    flags: list[ProposedFlag]
    backtest: Backtest | None
    warnings: tuple[str, ...]


class ProposedJoin(Struct, frozen=True):
    pattern: PatternTag
    flags: list[ProposedFlag]


class Proposals(Struct, frozen=True):
    drafts: list[ProposedPattern]
    joined: list[ProposedJoin] = []
    notices: list[str] = []


class ProposedRefinement(Struct, frozen=True):
    why: str
    sentence: str = ""
    form: CheckerForm | None = None
    trial: Trial | None = None
    better: bool = False


class MadePattern(Struct, frozen=True):
    pattern: PatternTag
    is_new: bool  # Otherwise there was one of that name, and the flags joined it.
    sentence: str
    runs_here: bool


def propose(snapshot: Snapshot, flag_ids: Sequence[str] | None, name: str = "") -> Proposals:
    """One pattern of these flags; with None, every waiting flag, grouped. Nothing is written."""
    if flag_ids is not None:
        draft = job.preview(snapshot.workspace, flag_ids, name)
        return Proposals([_proposed(snapshot, draft)])
    result = job.distill(snapshot.workspace, dry_run=True)
    return Proposals(
        [_proposed(snapshot, each) for each in result.proposed],
        [
            ProposedJoin(PatternTag.of(each.pattern), _flags(snapshot, each.examples))
            for each in result.joined
        ],
        result.notices,
    )


def refined(snapshot: Snapshot, ref: str) -> ProposedRefinement:
    """What `distill --refine` would make of a pattern's answers. Nothing is written."""
    pattern = snapshot.patterns.one(ref)
    result = refine(snapshot.workspace, pattern, allow_watching=True, dry_run=True)
    if result.new is None:
        return ProposedRefinement(result.why)
    return ProposedRefinement(
        result.why, describe(result.new), form_of(result.new), result.trial, result.better
    )


def make(snapshot: Snapshot, name: str, flag_ids: Sequence[str]) -> list[MadePattern]:
    result = job.distill_group(snapshot.workspace, name, flag_ids)
    patterns = [(each.pattern, True) for each in result.proposed]
    patterns += [(each.pattern, False) for each in result.joined]
    return [
        MadePattern(PatternTag.of(each), is_new, describe(each), checker_type(each).runs_here)
        for each, is_new in patterns
    ]


def _proposed(snapshot: Snapshot, draft: DraftedPattern) -> ProposedPattern:
    pattern = draft.pattern
    return ProposedPattern(
        name=pattern.name,
        checker=pattern.checker_type,
        sentence=describe(pattern),
        why=draft.why,
        form=form_of(pattern),
        runs_here=checker_type(pattern).runs_here,
        flags=_flags(snapshot, pattern.examples, draft.missed),
        backtest=draft.backtest,
        warnings=draft.warnings,
    )


def _flags(
    snapshot: Snapshot, examples: Sequence[Example], missed: Sequence[Example] = ()
) -> list[ProposedFlag]:
    names = {each.flag or each.trace for each in examples}
    lacking = {each.flag or each.trace for each in missed}
    flags = [each for each in snapshot.flags if each.id in names or each.trace in names]
    return [
        ProposedFlag(**structs.asdict(row), missed=not lacking.isdisjoint((row.id, row.trace)))
        for row in flag_rows(snapshot, flags)
    ]
