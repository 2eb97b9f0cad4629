"""Which flags are one mistake: their notes say so, or one checker does."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from antibody.distill.backtest import candidate, results_on
from antibody.distill.drafting import Group, best_fit, weights
from antibody.distill.evidence import Evidence, FlaggedTrace, merged
from antibody.distill.grounded import are_inventions
from antibody.distill.joining import caught
from antibody.distill.learners import Fit
from antibody.distill.notes import group
from antibody.engine.results import PatternResult

_POOLED = 4
_PLAINLY_ONE_MISTAKE = 4.0  # In nats. A wrong merge is worse than two groups.
_MOST_HITS = 2 / 3
_COMPARED = 500

_Flags = list[FlaggedTrace]


def grouped(evidence: Evidence, flags: Sequence[FlaggedTrace]) -> list[Group]:
    """By their notes. But people word one mistake in many ways, so groups are tried together."""
    groups = group(flags)
    pooled, tried = [], set()
    for pool, is_of_acts in list(_pools(groups)):
        pool = [each for each in pool if each in groups]
        together = merged(flag for each in pool for flag in each)
        key = frozenset(flag.name for flag in together)
        if len(pool) < 2 or key in tried or (is_of_acts and len(together) < _POOLED):
            continue
        tried.add(key)
        fit = best_fit(evidence, together)
        if fit.checker and (
            fit.rules_out_wording
            or (is_of_acts and weights(evidence, together, [fit])[0] >= _PLAINLY_ONE_MISTAKE)
        ):
            taken = [each for each in pool if _catches(evidence, fit, each)]
            if len(taken) > 1:
                groups = [each for each in groups if each not in taken]
                pooled.append(_as_one(merged(flag for each in taken for flag in each), fit))
    fitted = [Group(each, fit=best_fit(evidence, each)) for each in groups]
    return sorted(_without_twins(evidence, [*fitted, *pooled]), key=lambda each: -len(each.flags))


def _pools(groups: Sequence[_Flags]) -> Iterator[tuple[list[_Flags], bool]]:
    """Groups that may be one mistake, and whether that would be one of action."""
    small = [each for each in groups if len(each) < _POOLED and all(map(_may_be_an_act, each))]
    yield small, True
    for tool in sorted({tool for each in small for tool in each[0].tools}):
        yield [each for each in small if tool in each[0].tools], True
    yield list(filter(are_inventions, groups)), False


def _may_be_an_act(flag: FlaggedTrace) -> bool:
    return bool(flag.tools) or (not flag.lines and "call" in flag.steps.by_kind)


def _without_twins(evidence: Evidence, groups: list[Group]) -> list[Group]:
    """A group goes into another whose checker is the same, or finds much the same things."""
    fits = {at: each.fit for at, each in enumerate(groups) if each.fit and each.fit.checker}
    if len(fits) < 2:
        return groups
    flagged = {flag.trace.id: flag.trace for each in groups for flag in each.flags}
    traces = [*flagged.values(), *evidence.sample[:_COMPARED]]
    checkers = [candidate(fit.checker or {}) for fit in fits.values()]
    found = dict(zip(fits, results_on(evidence.workspace, checkers, traces), strict=True))
    families: dict[int, list[FlaggedTrace]] = {}
    homes = {}
    for at in sorted(found, key=lambda at: -len(found[at].hits)):
        twins = (
            wider
            for wider in families
            if fits[wider].checker == fits[at].checker
            or (
                _finds_most_of(found[at], found[wider])
                and _catches(evidence, fits[wider], groups[at].flags)
            )
        )
        homes[at] = next(twins, at)
        families.setdefault(homes[at], []).extend(groups[at].flags)

    def whole(at: int) -> Group:
        if len(families.get(at, ())) <= len(groups[at].flags):
            return groups[at]
        flags = merged(families[at])
        refit = best_fit(evidence, flags)
        return _as_one(flags, refit if _catches(evidence, refit, flags) else fits[at])

    return [whole(at) for at in range(len(groups)) if homes.get(at, at) == at]


def _finds_most_of(narrower: PatternResult, wider: PatternResult) -> bool:
    """In the same words, since one message can hold two mistakes."""
    pairs = (
        (narrower.hits[each].finding, wider.hits[each].finding)
        for each in narrower.hits.keys() & wider.hits.keys()
    )
    shared = sum(a.line == b.line and a.start < b.end and b.start < a.end for a, b in pairs)
    return shared > _MOST_HITS * len(wider.hits)


def _catches(evidence: Evidence, fit: Fit, flags: Sequence[FlaggedTrace]) -> bool:
    hit = caught(evidence, candidate(fit.checker), flags) if fit.checker else []
    return len(hit) == len(flags)


def _as_one(flags: _Flags, fit: Fit) -> Group:
    opening = "The notes differ, but one checker fits. "
    return Group(flags, fit=replace(fit, why=opening + fit.why.removeprefix(opening)))
