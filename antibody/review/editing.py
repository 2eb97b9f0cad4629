"""Editing a checker as a form of text fields, and trying the edit before it is saved.

Nothing here knows one type of checker from another: each type says what its settings are.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import yaml
from msgspec import Struct

from antibody.calibrate.assess import assess
from antibody.calibrate.measure import Measurement
from antibody.calibrate.report import Report
from antibody.checkers.base import Setting
from antibody.checkers.table import CHECKER_TYPES, checker_type, describe
from antibody.core.errors import AntibodyError, FieldError, not_one_of
from antibody.core.pattern import Pattern
from antibody.core.spending import CallMode, Spending
from antibody.core.text import well_formed
from antibody.engine.patterns import own_test_failures, validate_checker
from antibody.engine.sweep import sweep
from antibody.index.labels import Answers
from antibody.index.shelf import Shelf
from antibody.index.snapshot import Snapshot
from antibody.review.pattern_views import Match, in_context
from antibody.workspace import front_matter
from antibody.workspace.pattern_files import JUDGE_PROMPT
from antibody.workspace.workspace import Workspace

_SAMPLE = 1500
_MOST_MATCHES = 30
_EMPTY_TEXT = "''"  # An empty field leaves its setting out, so the empty text needs a spelling.


class EditConflictError(AntibodyError):
    """The checker in the file is no longer the one that the edit started from."""


class CheckerForm(Struct, frozen=True):
    type: str
    fields: dict[str, str] = {}  # By setting. One that is not named stays as it is in the file.
    prompt: str | None = None


class TypeOffer(Struct, frozen=True):
    name: str
    summary: str
    settings: tuple[Setting, ...]
    uses_prompt: bool
    runs_here: bool  # With no model and no service.


class TriedChecker(Struct, frozen=True):
    """An edited checker, tried on every labelled trace and a sample of the rest."""

    error: str | None  # Why it cannot be saved. Nothing else is filled in then.
    sentence: str = ""
    sampled: int = 0
    traces: int = 0  # In the store.
    before: Report | None = None  # The saved checker, on the same traces.
    after: Report | None = None  # Judge it by `counts`: it was written with these labels in view.
    matches: tuple[Match, ...] = ()


def type_offers() -> list[TypeOffer]:
    offers = []
    for name in CHECKER_TYPES.names():
        with suppress(AntibodyError):  # A broken plugin is reported by any pattern that uses it.
            kind = CHECKER_TYPES[name]
            offers.append(
                TypeOffer(name, kind.summary, kind.settings, kind.uses_prompt, kind.runs_here)
            )
    return offers


def form_of(pattern: Pattern) -> CheckerForm:
    kind = checker_type(pattern)
    fields = {each.name: _as_text(each, pattern.checker.get(each.name)) for each in kind.settings}
    return CheckerForm(
        pattern.checker_type, fields, pattern.judge_prompt if kind.uses_prompt else None
    )


def edited(workspace: Workspace, pattern: Pattern, form: CheckerForm) -> Pattern:
    """Raises unless the result is a pattern that would load, and pass its own tests."""
    checker = dict(pattern.checker) if form.type == pattern.checker_type else {"type": form.type}
    kind = checker_type(replace(pattern, checker=checker))
    settings = {each.name: each for each in kind.settings}
    for name, text in form.fields.items():
        if name not in settings:
            raise FieldError("checker", not_one_of(name, settings))
        if text != _as_text(settings[name], checker.get(name)):
            checker[name] = _from_text(settings[name], well_formed(text))
            if checker[name] is None:
                del checker[name]
    draft = replace(pattern, checker=checker)
    if kind.uses_prompt and form.prompt is not None:
        draft = replace(draft, judge_prompt=well_formed(form.prompt).strip())
    validate_checker(draft)
    if failures := own_test_failures(workspace, [draft]):
        raise AntibodyError(failures[0][1])
    return draft


def save(workspace: Workspace, pattern: Pattern, form: CheckerForm, base: str) -> None:
    """`base` is the `checker_hash` that the edit started from."""
    if pattern.checker_hash != base:
        raise EditConflictError(f"The checker of {pattern.label} changed while you edited it.")
    draft = edited(workspace, pattern, form)
    fields = {"checker": dict(draft.checker), "runner_up": front_matter.REMOVE}
    changed = draft.judge_prompt != pattern.judge_prompt
    sections = {JUDGE_PROMPT: draft.judge_prompt} if changed else {}
    workspace.registry.update(pattern, fields, sections=sections)


def preview(snapshot: Snapshot, shelf: Shelf, pattern: Pattern, form: CheckerForm) -> TriedChecker:
    workspace, judgments, labelled = snapshot.workspace, snapshot.judgments, snapshot.labelled
    try:
        draft = edited(workspace, pattern, form)
    except AntibodyError as error:
        return TriedChecker(str(error))
    ids = list(dict.fromkeys([*labelled, *islice(shelf.sent.shuffled("preview"), _SAMPLE)]))
    swept = sweep(workspace, [pattern, draft], ids, spending=Spending(CallMode.CACHED))
    before, after = (
        assess(
            workspace,
            Measurement(
                result.pattern,
                Answers.of(replace(swept, results=[result]), result.pattern),
                judgments,
                labelled.values(),
            ),
            judgments,
        )
        for result in swept.results
    )
    # What the edit adds comes first, since that is what its author needs to look at.
    old, new = (result.hits for result in swept.results)
    hits = sorted(new.values(), key=lambda hit: hit.trace.id in old)[:_MOST_MATCHES]
    matches = (
        in_context(
            snapshot,
            draft,
            hit.trace.id,
            hit.finding,
            judgments.label(hit.trace, draft, hit.finding.line),
        )
        for hit in hits
    )
    sampled = len(set(swept.ids) - swept.drafts)
    return TriedChecker(
        None, describe(draft), sampled, len(shelf.sent), before, after, tuple(matches)
    )


def _as_text(setting: Setting, value: Any) -> str:
    if value is None:
        return ""
    if setting.form != "yaml":
        return str(value) or _EMPTY_TEXT
    # A mapping gets a line for each key. A list of plain values stays on one.
    flow = isinstance(value, list) and not any(isinstance(each, Mapping) for each in value)
    options: dict[str, Any] = {"sort_keys": False, "allow_unicode": True, "width": 10**9}
    text: str = yaml.dump(value, Dumper=front_matter.Dumper, default_flow_style=flow, **options)
    return text.removesuffix("...\n").strip()


def _from_text(setting: Setting, text: str) -> Any:
    if not text.strip():
        return None
    if setting.form != "yaml":
        return "" if text == _EMPTY_TEXT else text if setting.form == "code" else text.strip()
    # Through the reader of pattern files, so that the text means here what it would mean there.
    indented = "".join(f"  {line}\n" for line in text.splitlines())
    try:
        return front_matter.load(f"{setting.name}:\n{indented}")[setting.name]
    except FieldError as error:
        raise FieldError(f"checker.{setting.name}", error.problem) from None
