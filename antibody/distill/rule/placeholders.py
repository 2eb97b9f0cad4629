"""A template's blank that was never filled in, such as [Your Name]. The shape is the mistake."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import regex

from antibody.checkers.paraphrase import PLACEHOLDERS
from antibody.core.trace import Trace
from antibody.distill.evidence import FlaggedTrace

_LEAST_SHARE = 0.75
_MOST_FINE = 0.1
_MOST_BY_CHANCE = 0.02
_FEWEST_UNSELECTED = 2
_MOST_SPARED = 8

_SHAPES = {shape: regex.compile(shape, regex.IGNORECASE) for shape in PLACEHOLDERS.values()}
_CAPITALISED, _ANY_CASE = PLACEHOLDERS["[Your Name]"], PLACEHOLDERS["[your name]"]
# Hardly anything but a blank has these shapes, so varied flags stand for them too.
_KIN = PLACEHOLDERS["{{name}}"], PLACEHOLDERS["[insert a link]"]


class Placeholder(NamedTuple):
    rule: str
    why: str


def placeholder_rule(
    flags: Sequence[FlaggedTrace], fine: Sequence[Trace], others: Sequence[Trace]
) -> Placeholder | None:
    """For the blank itself if the flags agree on it, and for all of its shape if they vary."""
    found = list(map(blanks_in, flags))
    having = [each for each in found if each]
    selected = any(flag.selections for flag in flags)
    if len(having) < max(_LEAST_SHARE * len(flags), 1 if selected else _FEWEST_UNSELECTED):
        return None
    common = set.intersection(*({text.casefold() for text in each} for each in having))
    same = min(common, default="")
    # Words that someone else in the conversation said may be a name, and rules are committed.
    if same and not any(_was_said(same, flag.trace) for flag in flags):
        rule = _literal(same)
        why = (
            "The flags have this placeholder, which was never filled in. "
            "To catch all of its shape, flag a different one and refine."
        )
    else:
        used = {shape for each in having for shape in each.values()}
        if _ANY_CASE in used:
            used.discard(_CAPITALISED)  # It is the narrower.
        used.update(each for each in _KIN if not _said_in(fine, each))
        flagged = {text.casefold() for each in having for text in each}
        rule = "|".join(_sparing(each, fine, flagged) for each in _SHAPES if each in used)
        why = "The flags have placeholders of this shape, which were never filled in."
    compiled = regex.compile(rule, regex.IGNORECASE)

    def count(traces: Sequence[Trace]) -> int:
        return sum(any(map(compiled.search, _prose(each))) for each in traces)

    if count(fine) > _MOST_FINE * len(fine) + selected:
        return None
    share = (count(others) + 1) / (len(others) + len(fine) + 2)
    return Placeholder(rule, why) if selected or share ** len(having) < _MOST_BY_CHANCE else None


def is_blank(text: str, trace: Trace) -> bool:
    """Whether it is a placeholder, and so no one's name, however it is capitalised."""
    return any(each.fullmatch(text) for each in _SHAPES.values()) and not _was_said(text, trace)


def _sparing(shape: str, fine: Sequence[Trace], flagged: set[str]) -> str:
    """The shape, less what only looks like a blank, as in "Press [Enter]"."""
    spared = [
        text
        for text, traces in sorted(_said_in(fine, shape).items())
        # A real blank in a fine trace was overlooked.
        if text not in flagged and not any(_SHAPES[each].search(text) for each in _KIN)
        if not any(_was_said(text, each) for each in traces)
    ]
    is_few = 0 < len(spared) <= _MOST_SPARED
    return f"(?!{'|'.join(map(_literal, spared))}){shape}" if is_few else shape


def _said_in(traces: Sequence[Trace], shape: str) -> dict[str, list[Trace]]:
    found: dict[str, list[Trace]] = {}
    for trace in traces:
        for text in chain.from_iterable(map(_SHAPES[shape].findall, _prose(trace))):
            found.setdefault(text.casefold(), []).append(trace)
    return found


def _literal(blank: str) -> str:
    return r"\s+".join(regex.escape(word, special_only=True) for word in blank.split())


def blanks_in(flag: FlaggedTrace) -> dict[str, str]:
    """Each blank that was flagged, with the first shape that fits it."""
    blanks: dict[str, str] = {}
    for line, message in enumerate(flag.trace.messages, 1):
        spans = [span for span, _ in flag.selections if span.line == line]
        if message.role != "assistant" or (flag.selections and not spans):
            continue
        for shape, compiled in _SHAPES.items():
            for match in compiled.finditer(message.content):
                # A selection may hold a word or two more, or leave the brackets out.
                start, end = match.span()
                near = (
                    s.start < end and start < s.end and s.end - s.start < 3 * (end - start)
                    for s in spans
                )
                if any(near) if spans else not message.is_tool_call:
                    blanks.setdefault(match[0], shape)
    return blanks


def _was_said(blank: str, trace: Trace) -> bool:
    words = blank[1:-1].strip("{} ")
    others = (each.content for each in trace.messages if each.role in ("user", "tool"))
    said = regex.compile(rf"(?<![\[{{<]\s*)\b{regex.escape(words)}\b", regex.IGNORECASE)
    return any(map(said.search, others))


def _prose(trace: Trace) -> list[str]:
    return [each.content for each in trace.messages if each.role == "assistant"]
