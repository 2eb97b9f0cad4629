"""Turn the waiting flags into patterns, or add them to the patterns that are there."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace

from antibody.checkers.table import checker_type
from antibody.core.errors import AntibodyError
from antibody.core.pattern import Pattern
from antibody.core.progress import Progress, no_progress
from antibody.core.text import counted, one_line, slug
from antibody.distill import notes
from antibody.distill.backtest import backtests
from antibody.distill.drafting import Group, draft
from antibody.distill.evidence import Drafter, Evidence, FlaggedTrace, Material, Proposal, merged
from antibody.distill.grouping import grouped
from antibody.distill.joining import caught, homes, join, may_join, refile
from antibody.distill.notes import related
from antibody.distill.refine import is_stopgap, refine
from antibody.distill.results import Distilled, DraftedPattern
from antibody.workspace.workspace import Workspace


@dataclass
class _Plan:
    groups: list[Group] = field(default_factory=list)
    joins: dict[str, tuple[Pattern, list[FlaggedTrace]]] = field(default_factory=dict)

    def join(self, pattern: Pattern, flag: FlaggedTrace) -> None:
        self.joins.setdefault(pattern.ref, (pattern, []))[1].append(flag)


def distill(
    workspace: Workspace,
    *,
    drafter: Drafter | None = None,
    dry_run: bool = False,
    progress: Progress = no_progress,
) -> Distilled:
    """Flags that a drafter leaves out are grouped as they would be without one."""
    evidence, plan = Evidence(workspace), _Plan()
    covered = homes(evidence, evidence.waiting)
    for flag, pattern in covered.items():
        plan.join(pattern, flag)
    left = [flag for flag in evidence.waiting if flag not in covered]
    if drafter and left:
        for proposal in drafter(replace(evidence.material, flags=tuple(left))):
            _follow(evidence, proposal, left, plan)
    plan.groups += grouped(evidence, left)
    return _carry_out(evidence, plan, dry_run, progress)


def distill_group(
    workspace: Workspace,
    name: str,
    ids: Sequence[str],
    *,
    dry_run: bool = False,
    progress: Progress = no_progress,
) -> Distilled:
    """Make one pattern of these flags or traces, or add them to the one with this name or id."""
    if not slug(name):
        raise AntibodyError("A name needs a letter or a digit, as in promises-a-refund.")
    if not ids:
        raise AntibodyError("Name the traces too: `antibody distill --name NAME TRACE…`.")
    evidence, plan = Evidence(workspace), _Plan()
    flags, existing = evidence.chosen(ids), _named(evidence, name)
    for flag in flags:
        trace, sources = flag.trace, {each.pattern for each in flag.sources}
        if existing and evidence.belongs(trace, existing) and sources <= {existing.ref}:
            continue
        is_fine = evidence.judgments.overall(trace.ref).label == "ok" and not flag.sources
        if is_fine or (existing and not may_join(evidence, flag, existing)):
            raise AntibodyError(
                f"{trace.id} was judged fine, so it cannot be an example. Leave it out, or change "
                f"that with `antibody verdict {trace.id} bad"
                + (f" --fm {existing.id}`." if existing else "`.")
            )
        if existing:
            plan.join(existing, flag)
    if not existing:
        plan.groups.append(Group(flags, Proposal(traces=(), name=name)))
    return _carry_out(evidence, plan, dry_run, progress)


def preview(workspace: Workspace, ids: Sequence[str], name: str = "") -> DraftedPattern:
    """What one pattern of these flags or traces would be, with its backtest. It writes nothing."""
    if not ids:
        raise AntibodyError("Choose at least one flag.")
    evidence = Evidence(workspace)
    drafts = _drafted(evidence, [Group(evidence.chosen(ids), Proposal(traces=(), name=name))])
    return _backtested(evidence, drafts, no_progress)[0]


def waiting_material(workspace: Workspace) -> Material:
    """What a drafter would be shown: the flags that no pattern has or covers."""
    evidence = Evidence(workspace)
    covered = homes(evidence, evidence.waiting)
    flags = tuple(flag for flag in evidence.waiting if flag not in covered)
    return replace(evidence.material, flags=flags)


def _follow(evidence: Evidence, proposal: Proposal, left: list[FlaggedTrace], plan: _Plan) -> None:
    """Take a proposal's flags out of `left`, and into the plan."""
    label = one_line(proposal.name or proposal.joins or "a group", 60)
    names = {name for flag in left for name in (flag.name, flag.trace.id)}
    if unknown := [each for each in proposal.traces if each not in names]:
        evidence.notices.append(
            f"Ignored {counted(len(unknown), 'trace')} proposed for {label}, such as "
            f"{one_line(unknown[0], 40)}: only a flag that has no pattern yet can be an example."
        )
    flags = [
        flag for name in proposal.traces for flag in left if name in (flag.name, flag.trace.id)
    ]
    existing = _named(evidence, proposal.joins or proposal.name)
    if existing and existing.status != "retired":
        flags = [flag for flag in flags if may_join(evidence, flag, existing)]
        for flag in flags:
            plan.join(existing, flag)
    elif proposal.joins and not proposal.name:
        evidence.notices.append(f"There is no pattern {label} for the proposed flags to join.")
        return
    elif flags:
        plan.groups.append(Group(merged(flags), proposal))
    left[:] = [flag for flag in left if flag not in flags]


def _named(evidence: Evidence, typed: str) -> Pattern | None:
    return next((each for each in evidence.patterns.all if each.goes_by(typed)), None)


def _carry_out(evidence: Evidence, plan: _Plan, dry_run: bool, progress: Progress) -> Distilled:
    workspace = evidence.workspace
    drafts = _backtested(evidence, _drafted(evidence, plan.groups), progress)
    result = Distilled(drafts, notices=evidence.notices, dry_run=dry_run)
    with nullcontext() if dry_run else workspace.lock("distill"):
        if not dry_run:
            _refuse_if_overtaken(evidence, drafts)
            result.proposed = [
                replace(each, pattern=workspace.registry.create(each.pattern)) for each in drafts
            ]
            for each in result.proposed:
                refile(evidence, each.pattern, each.flags)
        result.joined = [join(evidence, *each, dry_run) for each in plan.joins.values()]
    for index, joined in enumerate(result.joined):
        if not dry_run and is_stopgap(joined.pattern):
            found = refine(workspace, joined.pattern, dry_run=True)
            result.joined[index] = replace(joined, learnable=found.better)
    return result


def _drafted(evidence: Evidence, groups: Sequence[Group]) -> list[DraftedPattern]:
    number = int(evidence.workspace.registry.next_id().removeprefix("FM-"))
    taken = {pattern.name for pattern in evidence.patterns.all}
    drafts: list[DraftedPattern] = []
    for each in groups:
        name = notes.unused(slug(each.proposal.name) or notes.name_for(each.flags), taken)
        new = draft(evidence, each, f"FM-{number + len(drafts):03d}", name)
        is_stray = not checker_type(new.pattern).runs_here and not each.proposal.name
        home = (
            _new_home(evidence, each.flags, [old.pattern for old in drafts]) if is_stray else None
        )
        if home is None:
            taken.add(name)
            drafts.append(new)
        else:
            old = drafts[home]
            examples = (*old.pattern.examples, *new.pattern.examples)
            pattern = replace(old.pattern, examples=examples)
            drafts[home] = replace(old, pattern=pattern, flags=(*old.flags, *new.flags))
    return drafts


def _new_home(
    evidence: Evidence, flags: Sequence[FlaggedTrace], drafted: Sequence[Pattern]
) -> int | None:
    """Which checker of this same run catches all these flags, and was noted in related words."""
    for index, pattern in enumerate(drafted):
        is_related = checker_type(pattern).runs_here and all(
            related(flag, pattern) for flag in flags
        )
        if is_related and len(caught(evidence, pattern, flags)) == len(flags):
            return index
    return None


def _backtested(
    evidence: Evidence, drafts: list[DraftedPattern], progress: Progress
) -> list[DraftedPattern]:
    workspace = evidence.workspace
    runnable = [each.pattern for each in drafts if checker_type(each.pattern).runs_here]
    found = dict(
        zip((each.ref for each in runnable), backtests(workspace, runnable, progress), strict=True)
    )

    def tested(draft: DraftedPattern) -> DraftedPattern:
        if draft.pattern.ref not in found:
            return draft
        hit = caught(evidence, draft.pattern, draft.flags)
        missed = tuple(each for flag in draft.flags if flag not in hit for each in flag.examples)
        return replace(draft, backtest=found[draft.pattern.ref], missed=missed)

    return [tested(each) for each in drafts]


def _refuse_if_overtaken(evidence: Evidence, drafts: Sequence[DraftedPattern]) -> None:
    known = {pattern.ref for pattern in evidence.patterns.all}
    wanted = {identifier for each in drafts for identifier in each.pattern.example_ids}
    for pattern in evidence.workspace.registry.load().all:
        if pattern.ref not in known and pattern.example_ids & wanted:
            raise AntibodyError(
                f"Another distill has just made {pattern.label} from the same flags, "
                "so this one wrote nothing. Run it again for any that are left."
            )
