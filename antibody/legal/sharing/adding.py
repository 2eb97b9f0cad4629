"""Adding what another team signed, and taking it out again. The team's own files never change."""

from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path

import msgspec

from antibody.checkers.table import checker_type
from antibody.core.errors import AntibodyError, FieldError, not_one_of
from antibody.core.limits import MEGABYTE
from antibody.core.pattern import Pattern
from antibody.core.text import one_line, slug
from antibody.engine.patterns import load_patterns, validate_checker
from antibody.legal.citations.lists import (
    Authorities,
    Authority,
    cites_of,
    list_files,
    read_list,
    write_list,
)
from antibody.legal.citations.rulings import would_condemn
from antibody.legal.sharing.bundle import SIGNERS, Bundle, SharedCase, SharedPattern, verified
from antibody.legal.sources.add_lists import entry_from
from antibody.tidy.patterns import delete
from antibody.workspace.files import file_name
from antibody.workspace.pattern_files import parse_pattern, render_pattern
from antibody.workspace.workspace import Workspace

# `sources add` slugs a list's name, so none of the team's own has a dot in it.
_SHARED_LIST = "shared."


@dataclass(frozen=True)
class Clash:
    """A case that the signer calls fabricated, and that this team trusts."""

    shared: Authority
    trusted: Authority


@dataclass
class Addition:
    signer: str
    fabricated: list[Authority] = field(default_factory=list)
    patterns: list[Pattern] = field(default_factory=list)
    seen: int = 0
    clashes: list[Clash] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


@dataclass
class Contribution:
    fabricated: list[Authority] = field(default_factory=list)
    patterns: list[Pattern] = field(default_factory=list)


def add_bundle(
    workspace: Workspace, path: Path, *, block_clashes: bool = False, dry_run: bool = False
) -> Addition:
    """Raises, having written nothing, unless an allowed signer signed these very bytes."""
    signer, bundle = verified(path, workspace.root / SIGNERS, workspace.limits)
    addition = Addition(signer)
    with workspace.lock("lists"):
        _plan_patterns(workspace, bundle, addition)
        if bundle.fabricated:
            _plan_cases(workspace, bundle, addition, block_clashes)
        if dry_run:
            return addition
        if addition.fabricated:
            target = _list_of(workspace, signer)
            earlier = list(read_list(target)) if target.exists() else []
            write_list(target, earlier + addition.fabricated)
        addition.patterns = [workspace.registry.create(each) for each in addition.patterns]
    return addition


def contributions(workspace: Workspace) -> dict[str, Contribution]:
    """By signer."""
    found: dict[str, Contribution] = defaultdict(Contribution)
    for path in filter(is_shared_list, list_files(workspace.sources, "fabricated")):
        for entry in read_list(path):
            found[entry.shared_by or path.stem].fabricated.append(entry)
    registry = workspace.registry.load()
    registry.require_valid()  # The file that cannot be read may be theirs.
    for pattern in registry.all:
        if signer := pattern.origin.get("signer"):
            found[str(signer)].patterns.append(pattern)
    return dict(sorted(found.items()))


def contribution_of(workspace: Workspace, signer: str) -> Contribution:
    found = contributions(workspace)
    if signer not in found:
        known = f"The signer {not_one_of(signer, found)}" if found else "No bundle was added here."
        raise AntibodyError(f"There is nothing to remove. {known}")
    return found[signer]


def remove_signer(workspace: Workspace, signer: str) -> None:
    with workspace.lock("lists"):
        for pattern in contribution_of(workspace, signer).patterns:
            delete(workspace, pattern.ref)
        _list_of(workspace, signer).unlink(missing_ok=True)


def is_shared_list(path: Path) -> bool:
    return path.stem.startswith(_SHARED_LIST)


def _list_of(workspace: Workspace, signer: str) -> Path:
    name = f"{_SHARED_LIST}{slug(signer, 40)}-{_digest(signer)}.jsonl"
    return workspace.sources / "fabricated" / file_name(name)


def _digest(*parts: str) -> str:
    return sha256("\0".join(parts).encode()).hexdigest()[:8]


def _plan_patterns(workspace: Workspace, bundle: Bundle, addition: Addition) -> None:
    registry = load_patterns(workspace)
    registry.require_valid()
    # By uid, a pattern is known even after the team has edited or retired it.
    known = {name for each in registry.all for name in (each.uid, each.checker_hash)}
    for shared in bundle.patterns:
        try:
            draft = _draft(shared, addition.signer, bundle.created, workspace)
        except AntibodyError as error:
            addition.problems.append(f"The pattern {one_line(shared.name, 60)!r}: {error}")
            continue
        if known & {draft.uid, draft.checker_hash}:
            addition.seen += 1
            continue
        known.add(draft.checker_hash)
        addition.patterns.append(draft)
        if not checker_type(draft).runs_here:
            addition.warnings.append(
                f"{draft.name} may send text to a model or service, if you have set one up."
            )


def _draft(shared: SharedPattern, signer: str, created: str, workspace: Workspace) -> Pattern:
    draft = Pattern(
        id="FM-000",
        name=slug(shared.name) or "shared",
        status="calibrating",
        action=shared.action,
        applies_to=shared.applies_to,
        # Which model is paid for, and sees the conversations, is this team's choice.
        checker={key: value for key, value in shared.checker.items() if key != "model"},
        description=shared.description or f"Shared by {signer}.",
        judge_prompt=shared.judge_prompt,
        origin={"signer": signer, "pattern": shared.ref, "created": created},
    )
    text = render_pattern(draft)
    if len(text.encode()) + 100 > workspace.limits.pattern_file_mb * MEGABYTE:
        raise FieldError("checker", "is too large for a pattern file.")
    draft = parse_pattern(text)  # As it will be read back, so that it cannot break the registry.
    validate_checker(draft)
    return replace(draft, uid=_digest(signer, shared.ref, draft.checker_hash))


def _plan_cases(
    workspace: Workspace, bundle: Bundle, addition: Addition, block_clashes: bool
) -> None:
    target = _list_of(workspace, addition.signer)
    # Kept even if another list has it, so that removing one signer leaves the others' whole.
    known = (
        {(each.name, each.citations) for each in read_list(target)} if target.exists() else set()
    )
    with closing(Authorities(workspace)) as authorities:
        for shared in bundle.fabricated:
            try:
                entry = _entry(shared, addition.signer)
            except AntibodyError as error:
                addition.problems.append(f"The case {one_line(shared.name, 60)!r}: {error}")
                continue
            if (entry.name, entry.citations) in known:
                addition.seen += 1
                continue
            known.add((entry.name, entry.citations))
            if trusted := _trusted_twin(entry, authorities):
                addition.clashes.append(Clash(entry, trusted))
            if block_clashes or not trusted:
                addition.fabricated.append(entry)


def _entry(shared: SharedCase, signer: str) -> Authority:
    entry = entry_from(msgspec.json.decode(msgspec.json.encode(shared)))
    return msgspec.structs.replace(entry, shared_by=signer)


def _trusted_twin(entry: Authority, authorities: Authorities) -> Authority | None:
    """An invented case often borrows a real cite, or a real name. Both together are a clash."""
    if cites := cites_of(entry):
        candidates = [each for cite in cites for each in authorities.at(cite)]
    else:
        candidates = authorities.named(entry.name)
    return next((each for each in candidates if would_condemn(each.name, entry)), None)
