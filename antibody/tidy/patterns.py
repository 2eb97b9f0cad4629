"""People's categories change as they read. No change here loses a flag or a label.

Each function takes a pattern by its id, name or ref. Verdict files are only ever added to.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from msgspec import Struct

from antibody.calibrate import scores
from antibody.calibrate.job import calibrate
from antibody.checkers.table import checker_type
from antibody.core.clock import timestamp
from antibody.core.errors import AntibodyError, FieldError
from antibody.core.pattern import Pattern
from antibody.core.progress import Progress, no_progress
from antibody.core.spending import CallMode, Spending
from antibody.core.text import counted, listed, slug, well_formed
from antibody.core.trace import TraceRef
from antibody.engine.patterns import own_test_failures, validate_checker
from antibody.engine.sweep import sweep
from antibody.index.snapshot import Snapshot
from antibody.workspace.front_matter import REMOVE
from antibody.workspace.registry import Patterns
from antibody.workspace.workspace import Workspace


class Tidied(Struct, frozen=True):
    said: str  # What was done, in a sentence or two.
    ref: str | None = None  # The pattern to look at next, if there is one.
    id: str | None = None
    name: str | None = None
    status: str | None = None
    path: str | None = None
    flags: tuple[str, ...] = ()  # The ids of those that are now somewhere else.
    warnings: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, pattern: Pattern, said: str, flags: Sequence[str] = (), warnings: Sequence[str] = ()
    ) -> "Tidied":
        facts = pattern.ref, pattern.id, pattern.name, pattern.status, str(pattern.path)
        return cls(said, *facts, tuple(flags), tuple(warnings))


def rename(workspace: Workspace, typed: str, name: str) -> Tidied:
    registry = workspace.registry.load()
    pattern = registry.one(typed)
    renamed = workspace.registry.rename(pattern, free_name(registry, name, pattern))
    return Tidied.of(renamed, f"{pattern.label} is now {renamed.name}.")


def retire(workspace: Workspace, typed: str) -> Tidied:
    pattern = workspace.registry.update(workspace.registry.load().one(typed), {"status": "retired"})
    return Tidied.of(pattern, f"{pattern.label} is retired. It keeps its flags, and does not run.")


def resume(workspace: Workspace, typed: str) -> Tidied:
    pattern = workspace.registry.load().one(typed)
    pattern = workspace.registry.update(pattern, {"status": "calibrating"})
    return Tidied.of(pattern, f"{pattern.label} is calibrating. It runs, and cannot fail a build.")


def delete(workspace: Workspace, typed: str) -> Tidied:
    snapshot = as_written(workspace)
    if gone := _removed_by_hand(snapshot, typed):
        workspace.registry.mark_deleted(*gone)
        return Tidied(f"The file of {gone[0]} was gone. It is now marked as deleted.", id=gone[0])
    pattern = snapshot.patterns.one(typed)
    held = {each.id for each in snapshot.flags if each.pattern == pattern.ref}
    for name in (*pattern.merged, {"id": pattern.id, "uid": pattern.uid}):
        if (name["id"], name.get("uid")) in snapshot.named_patterns:
            workspace.registry.mark_deleted(name["id"], name.get("uid"))
    copy = workspace.registry.remove(pattern)
    after = as_written(workspace)
    flags = [each.id for each in after.flags if each.id in held and each.state == "waiting"]
    waiting = f" {counted(len(flags), 'flag')} can join another pattern." if flags else ""
    said = f"Deleted {pattern.label}.{waiting} A copy of its file is in {copy}."
    return Tidied(said, id=pattern.id, name=pattern.name, flags=tuple(flags))


def promote(
    workspace: Workspace,
    typed: str,
    reason: str = "",
    spending: Spending | None = None,
    progress: Progress = no_progress,
) -> Tidied:
    """Measure it, and make it `watching`. Below the bar, that takes a reason."""
    pattern, reason = workspace.registry.load().one(typed), well_formed(reason).strip()
    if failures := own_test_failures(workspace, [pattern]):
        raise AntibodyError(failures[0][1])
    measured = calibrate(workspace, pattern.ref, spending=spending, progress=progress)
    row = next(each for each in measured.rows if each.report.ref == pattern.ref)
    advice = row.report.suggestion
    below = f"{pattern.label} is below the bar: {advice.why}." * (advice.status != "watching")
    if below and not reason:
        answer = "Answer its questions in `antibody review`."
        if row.report.needs and (row.report.refine or row.report.every_hit_labelled):
            answer = row.report.needs[0]
        raise AntibodyError(
            f"{below} {answer} Or promote it on the evidence there is, with --reason."
        )
    block = dict(pattern.calibration) if row.keeps_saved else scores.block(pattern, row.report)
    if reason:
        by, checker = workspace.verdicts.reviewer(), pattern.checker_hash
        block["promoted"] = {"reason": reason, "by": by, "at": timestamp(), "checker": checker}
    pattern = workspace.registry.update(pattern, {"status": "watching", "calibration": block})
    warnings = list(measured.warnings)
    if below and (alarms := row.report.counts.false_alarms):
        warnings.append(
            f"{below} It has {counted(alarms, 'known false alarm')}, and others like them will "
            "fail builds."
        )
    if cause := row.report.unchecked_cause:
        warnings.append(f"It cannot check every trace here, so a scan will not pass: {cause}")
    said = f"{pattern.label} is watching: a hit now fails a build, and can stop a reply."
    return Tidied.of(pattern, said, warnings=warnings)


def merge(workspace: Workspace, keep: str, others: Sequence[str]) -> Tidied:
    """The one that is kept answers to the others' names, so their verdicts need not change."""
    snapshot = as_written(workspace)
    kept = snapshot.patterns.one(keep)
    gone = list({each.ref: each for each in map(snapshot.patterns.one, others)}.values())
    if not gone or kept in gone:
        raise AntibodyError("Name the pattern to keep, and then others: `merge FM-001 FM-002`.")
    members = [kept, *gone]
    names = [{"id": each.id, "uid": each.uid, "name": each.name} for each in gone]
    known = chain(*(each.merged for each in members), names)
    fields: dict[str, Any] = {
        **unmeasured(kept),
        "merged": list({(each["id"], each.get("uid")): _given(each) for each in known}.values()),
    }
    if not kept.active and any(each.active for each in gone):
        fields["status"] = "calibrating"
    if overruled := sorted({*_overruled(snapshot, members)}.union(*(p.overruled for p in members))):
        fields["overruled"] = overruled
    if checker := _combined(members):
        fields |= {"checker": checker, "runner_up": REMOVE}
        if snippets := [snippet for each in members for snippet in each.should_hit]:
            passing = {"pass": list(kept.should_pass)} if kept.should_pass else {}
            fields["tests"] = {"hit": snippets, **passing}
    examples = [example for each in gone for example in each.examples]
    merged = workspace.registry.update(kept, fields, add_examples=examples)
    # The kept one first: cut off before this, the others are still there, and nothing is lost.
    copies = [workspace.registry.remove(each) for each in gone]
    moved = [each for each in snapshot.flags if each.pattern in {p.ref for p in gone}]
    hits = "hits what any of them did" if checker else "is as it was"
    said = (
        f"Merged {listed([each.label for each in gone])} into {merged.label}, whose checker "
        f"{hits}. Copies of the old files are in {copies[0].parent}."
    )
    warnings = [*demotions(members), *misses(workspace, merged, [f.trace for f in moved if f.here])]
    return Tidied.of(merged, said, [each.id for each in moved], warnings)


def as_written(workspace: Workspace) -> Snapshot:
    """With no checker validated, so that a pattern whose checker is broken can still be tidied."""
    return Snapshot.take(workspace, workspace.registry.load())


def free_name(registry: Patterns, typed: str, owner: Pattern | None = None) -> str:
    if not (name := slug(typed)):
        raise AntibodyError("A name needs a letter or a digit, as in promises-a-refund.")
    for each in registry.all:
        if each is not owner and each.goes_by(name):
            raise AntibodyError(f"{each.label} has that name. Choose another, or merge the two.")
    return name


def unmeasured(pattern: Pattern) -> dict[str, Any]:
    """The fields of a pattern that means something else now than when it was measured."""
    return {"status": "calibrating" if pattern.watching else pattern.status, "calibration": REMOVE}


def demotions(patterns: Sequence[Pattern]) -> list[str]:
    return [
        f"{each.label} was watching. Until it is promoted again, that mistake fails no build."
        for each in patterns
        if each.watching
    ]


def misses(workspace: Workspace, pattern: Pattern, traces: Sequence[str]) -> list[str]:
    """A warning if its checker passes some of the traces that it has just been given."""
    found = sweep(workspace, [pattern], sorted(set(traces)), spending=Spending(CallMode.CACHED))
    [result] = found.results
    if not (missed := set(found.ids) - result.hits.keys() - result.unchecked.keys()):
        return []
    return [
        f"The checker of {pattern.label} misses {counted(len(missed), 'trace')} of these: "
        f"{min(missed)}{', …' if len(missed) > 1 else '.'} "
        f"Widen it with `antibody distill --refine {pattern.id}`."
    ]


def _removed_by_hand(snapshot: Snapshot, typed: str) -> tuple[str, str | None] | None:
    """The id and uid of a pattern that verdicts name, and that no file is left of."""
    wanted, registry = typed.strip().lower(), snapshot.patterns
    if registry.problems or any(wanted == each.id.lower() for each in registry.all):
        return None  # It may be in a file that cannot be read, or its id may be another's now.
    for identifier, uid in snapshot.named_patterns:
        is_meant = wanted in (identifier.lower(), f"{identifier}/{uid}".lower())
        if is_meant and not snapshot.pattern_named(identifier, uid):
            return identifier, uid
    return None


def _combined(members: Sequence[Pattern]) -> dict[str, Any] | None:
    if len({(each.checker_type, each.applies_to) for each in members}) > 1:
        return None
    checker = checker_type(members[0]).combine(members)
    try:
        validate_checker(replace(members[0], checker=checker or {}))
    except FieldError:
        return None
    return checker


def _overruled(snapshot: Snapshot, members: Sequence[Pattern]) -> list[str]:
    """A "no" about one of the mistakes must not cancel a flag for another, once they are one."""
    judgments, found = snapshot.judgments, []
    for trace in {TraceRef(each.trace, each.key or "") for each in judgments.verdicts}:
        said = [snapshot.said(trace, each) for each in members]
        cleared = [each for each, label in zip(members, said, strict=True) if label == "ok"]
        if "bad" in said:
            verdicts = judgments.on(trace)
            found += [v.id for v in verdicts if any(p.is_named_by(v.fm, v.fm_uid) for p in cleared)]
    return found


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}
