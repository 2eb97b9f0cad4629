"""What a team has to share: its own fabricated cases and patterns, without anyone's notes."""

import re
from collections.abc import Iterable, Sequence

from antibody.checkers.table import checker_type
from antibody.core.clock import timestamp
from antibody.core.errors import AntibodyError
from antibody.core.pattern import Pattern
from antibody.engine.patterns import load_patterns
from antibody.legal.citations.lists import list_files, read_list
from antibody.legal.sharing.adding import is_shared_list
from antibody.legal.sharing.bundle import Bundle, SharedCase, SharedPattern
from antibody.workspace.workspace import Workspace

_NOTES_HEADING = "reviewers also wrote"
_COMPARED_WORDS = 20  # A long note is cut short where distill quotes it.


def gather(workspace: Workspace, only: Sequence[str] = ()) -> tuple[Bundle, list[str]]:
    """The bundle, and what was left out of it. A signer vouches only for the team's own work."""
    registry = load_patterns(workspace)
    registry.require_valid()
    notes = [each.note for each in workspace.verdicts.load().records]
    notes += [example.note for pattern in registry.all for example in pattern.examples]
    private = _Notes(notes)
    patterns, left_out = [], []
    for pattern in registry.chosen(only):
        prompt = pattern.judge_prompt if checker_type(pattern).uses_prompt else ""
        if pattern.origin and not only:
            continue
        if private.are_in(prompt):
            left_out.append(
                f"{pattern.label} is left out: its judge prompt quotes a reviewer's note. "
                f"Put the question in other words in {pattern.path}."
            )
        else:
            patterns.append(_shared(pattern, prompt, private))
    cases = [] if only else _own_cases(workspace)
    if not patterns and not cases:
        reason = " ".join(left_out) or "This workspace has no active pattern or fabricated case."
        raise AntibodyError(f"There is nothing to share. {reason}")
    return Bundle(created=timestamp(), fabricated=cases, patterns=patterns), left_out


def _own_cases(workspace: Workspace) -> list[SharedCase]:
    cases = (
        SharedCase(each.name, each.citations, each.year, each.court, each.url, each.source)
        for path in list_files(workspace.sources, "fabricated")
        if not is_shared_list(path)
        for each in read_list(path)
    )
    return list(dict.fromkeys(cases))


def _shared(pattern: Pattern, prompt: str, private: "_Notes") -> SharedPattern:
    paragraphs = re.split(r"\n\s*\n", pattern.description)
    kept = [
        each for each in paragraphs if not private.are_in(each) and _words(each) != _NOTES_HEADING
    ]
    return SharedPattern(
        ref=pattern.ref,
        name=pattern.name,
        checker=dict(pattern.checker),
        action=pattern.action,
        applies_to=pattern.applies_to,
        description="\n\n".join(kept),
        judge_prompt=prompt,
    )


class _Notes:
    """Distill makes descriptions and judge prompts from notes, which may name a client."""

    def __init__(self, notes: Iterable[str]) -> None:
        self._notes = {" ".join(_words(note).split()[:_COMPARED_WORDS]) for note in notes} - {""}

    def are_in(self, text: str) -> bool:
        whole, lines = f" {_words(text)} ", set(map(_words, text.splitlines()))
        # A note of a word or two is in many an honest sentence.
        return any(
            f" {note} " in whole if note.count(" ") > 1 else note in lines for note in self._notes
        )


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))
