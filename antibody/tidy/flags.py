"""Moving flags between patterns, and setting them aside.

Flags are named by their own ids, or by a trace's where that leaves no doubt which are meant.
"""

from collections.abc import Sequence

from antibody.core.errors import AntibodyError
from antibody.core.pattern import Example, Pattern
from antibody.core.progress import Progress, no_progress
from antibody.core.text import counted, one_line
from antibody.core.verdict import FLAG_PREFIX, reviewer_key
from antibody.index import amending
from antibody.index.flags import Flag
from antibody.index.snapshot import Snapshot
from antibody.tidy.patterns import Tidied, as_written, demotions, free_name, misses, unmeasured
from antibody.workspace.git import may_diverge
from antibody.workspace.workspace import Workspace

NO_PATTERN = "none"


def move(workspace: Workspace, names: Sequence[str], to: str | None) -> Tidied:
    """With None, or "none", they wait again. A trace that has no flag is given one."""
    snapshot = as_written(workspace)
    target = None if to is None or to.strip().lower() == NO_PATTERN else snapshot.patterns.one(to)
    flags: dict[str, Flag] = {}
    unflagged: dict[str, None] = {}
    for name in _some(names):
        if found := snapshot.flags_named(name):
            flags |= {each.id: each for each in _meant(name, found, target)}
        else:
            unflagged[workspace.traces.resolve(name)] = None
    for trace in unflagged:
        if target and snapshot.judgments.label(workspace.traces.get(trace).ref, target) == "ok":
            raise AntibodyError(
                f"{trace} was judged not to have {target.label}. Leave it out, or change that "
                f"with `antibody verdict {trace} bad --fm {target.id}`."
            )
    amending.put_in(snapshot, flags.values(), target)
    entries = [(p, e) for p in snapshot.patterns.all for e in p.examples if e.trace in unflagged]
    if target:
        notes = {example.trace: example.note for _, example in entries}
        amending.flag_as(snapshot, {trace: notes.get(trace, "") for trace in unflagged}, target)
    for pattern, example in entries:
        if pattern != target:  # No flag stands behind this entry, so only the file can say so.
            workspace.registry.update(pattern, drop_examples=[example])
    _list_examples(snapshot, list(flags.values()), target)
    count = counted(len(flags) + len(unflagged if target else entries), "flag")
    if target is None:
        return Tidied(f"{count} can join another pattern.", flags=tuple(flags))
    traces = [*(each.trace for each in flags.values() if each.here), *unflagged]
    said = f"Moved {count} to {target.label}."
    return Tidied.of(target, said, list(flags), misses(workspace, target, traces))


def split(
    workspace: Workspace,
    typed: str,
    names: Sequence[str],
    name: str,
    progress: Progress = no_progress,
) -> Tidied:
    """Make a new pattern of some of a pattern's flags. Its checker is learned with no model."""
    from antibody.distill.job import distill_group

    snapshot = as_written(workspace)
    source = snapshot.patterns.one(typed)
    name = free_name(snapshot.patterns, name)
    flags: list[Flag] = []
    unflagged: list[str] = []
    for each in _some(names):
        found = snapshot.flags_named(each)
        if not found:
            unflagged.append(workspace.traces.resolve(each))
        elif not (own := [flag for flag in found if flag.pattern == source.ref]):
            raise AntibodyError(
                f"{each[:40]} is not in {source.label}. "
                f"List what is with `antibody flags --pattern {source.id}`."
            )
        else:
            flags += own
    ids = [each.id for each in flags]
    [draft] = distill_group(workspace, name, [*ids, *unflagged], progress=progress).proposed
    entries = [each for each in source.examples if each.trace in unflagged]
    workspace.registry.update(source, unmeasured(source), drop_examples=entries)
    created = draft.pattern
    if source.applies_to:
        created = workspace.registry.update(created, {"applies_to": source.applies_to})
    _list_examples(snapshot, flags, None)
    said = (
        f"Split {counted(len(created.examples), 'flag')} off {source.label}, as {created.label}. "
        f"The checker of {source.id} is as it was, and may still hit them."
    )
    return Tidied.of(created, said, ids, [*demotions([source]), *draft.warnings])


def ignore(workspace: Workspace, names: Sequence[str], ignored: bool = True) -> Tidied:
    """A trace's id stands for all its flags that are in no pattern."""
    snapshot = as_written(workspace)
    flags: dict[str, Flag] = {}
    for name in _some(names):
        if not (found := snapshot.flags_named(name)):
            raise AntibodyError(f"{name[:40]} has no flag. List them with `antibody flags`.")
        flags |= {each.id: each for each in [f for f in found if not f.pattern] or found}
    changed = [f.id for f in flags.values() if f.state == ("waiting" if ignored else "ignored")]
    (amending.ignore if ignored else amending.unignore)(snapshot, flags.values())
    count = counted(len(changed), "flag")
    said = f"Ignored {count}." if ignored else f"No longer ignoring {count}."
    return Tidied(said, flags=tuple(changed))


def edit_note(workspace: Workspace, name: str, note: str) -> Tidied:
    snapshot = as_written(workspace)
    own = [each for each in snapshot.flags_named(name) if each.verdict in snapshot.mine]
    if len(own) != 1:
        raise AntibodyError(
            f"{snapshot.reviewer} has {counted(len(own), 'flag')} there. Name one of your own, "
            "from `antibody flags --all`."
        )
    amending.edit_note(snapshot, own[0].id, note)
    return Tidied(f"Changed the note of {own[0].id}.", flags=(own[0].id,))


def _some(names: Sequence[str]) -> Sequence[str]:
    if not names:
        raise AntibodyError("Name at least one flag or trace. List them with `antibody flags`.")
    return names


def _meant(name: str, flags: list[Flag], target: Pattern | None) -> list[Flag]:
    """Of a trace's flags: those in another pattern, or else those in none."""
    if name.strip().lower().startswith(FLAG_PREFIX):
        return flags
    others = [each for each in flags if each.pattern != (target and target.ref)]
    housed = [each for each in others if each.pattern]
    notes = {(reviewer_key(each.verdict.by), each.verdict.note) for each in others}
    if housed and len({each.pattern for each in housed}) == 1:
        return housed
    if not housed and (not others or (others == flags and len(notes) == len(dict(notes)))):
        return others
    choices = "; ".join(f"{each.id} ({one_line(each.verdict.note, 40)})" for each in flags)
    raise AntibodyError(f"{name[:40]} has flags for several mistakes. Name one of: {choices}.")


def _list_examples(before: Snapshot, flags: list[Flag], target: Pattern | None) -> None:
    """Make the patterns' files say what the verdicts now do, where that can cause no conflict."""
    workspace = before.workspace
    if may_diverge(workspace.root):
        return
    after = as_written(workspace)
    sources = {each.pattern for each in flags}
    for pattern in after.patterns.all:
        if pattern.ref in sources or (target and pattern.ref == target.ref):
            counting = after.examples(pattern)
            dropped = [each for each in pattern.examples if each not in counting]
            added: list[Example] = [each for each in counting if each not in pattern.examples]
            workspace.registry.update(pattern, add_examples=added, drop_examples=dropped)
