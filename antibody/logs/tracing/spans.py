"""The spans of any tracer, in one shape, gathered by trace."""

from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Struct, structs

from antibody.logs.base import Place
from antibody.logs.context import merged_meta
from antibody.logs.fields import fold
from antibody.logs.groups import Group

# A case is one example of an eval, and a judge grades one: nothing inside it is conversation.
Kind = Literal["", "model", "tool", "agent", "case", "judge", "noise"]

DEEPEST = 500  # Also ends a loop of parents.


class TracedSpan(Struct, kw_only=True):
    """Its inputs and outputs stay as they were logged until the whole trace is known."""

    id: str
    parent: str = ""
    kind: Kind = ""
    name: str = ""
    start: float = 0
    end: float = 0
    inputs: Any = None
    outputs: Any = None
    system: Any = None
    error: str = ""
    failed: bool = False  # It is marked so, though there may be no `error` to say why.
    call_id: str = ""
    meta: dict[str, Any] = {}
    links: dict[str, Any] = {}  # A response's ids, where they were moved out of its `outputs`.
    is_event: bool = False  # One of several log records, each with a part of the span's messages.


def gathered(group: Group) -> Iterator[tuple[Place, list[TracedSpan]]]:
    """A trace's spans in order of time. One that was logged in parts is made whole."""
    located = [(place, TracedSpan(**fields)) for place, fields in group]
    files = [located]
    if _reuses_ids(located):
        names = dict.fromkeys(place.file for place, _ in located)
        files = [[each for each in located if each[0].file == name] for name in names]
    for parts in files:
        spans: dict[object, TracedSpan] = {}
        for number, (_, part) in enumerate(parts):
            span = spans.setdefault(part.id or number, part)
            if span is not part:
                _complete(span, part)
        yield parts[0][0], sorted(spans.values(), key=lambda each: each.start)


def cases(spans: list[TracedSpan]) -> list[list[TracedSpan]]:
    """A trace's spans, parted by the example that they ran for. A judge leaves only its scores."""
    if not any(each.kind in ("case", "judge") for each in spans):
        return [spans]
    by_id = {each.id: each for each in spans if each.id}
    parted: dict[str, list[TracedSpan]] = {}
    for span in spans:
        line = [span]
        while (parent := by_id.get(line[-1].parent)) and len(line) < DEEPEST:
            line.append(parent)
        is_judging = any(map(_is_judge, line, [*line[1:], None]))
        graded = {key: each for key, each in span.meta.items() if key == "scores"}
        kept = TracedSpan(id=span.id, kind="noise", meta=graded) if is_judging else span
        case = next((each for each in line if each.kind == "case"), None)
        if case and not case.inputs and kept.parent == case.id:
            case.inputs = kept.inputs  # The example itself may be a reference to a data set.
        parted.setdefault(case.id if case else "", []).append(kept)
    return list(parted.values())


def is_given_output(inputs: object) -> bool:
    return not fold(inputs).keys().isdisjoint(("output", "modeloutput"))


def _is_judge(span: TracedSpan, parent: TracedSpan | None) -> bool:
    """A scorer need not be marked: it is what an example's output is handed to."""
    is_in_case = parent is not None and parent.kind == "case"
    return span.kind == "judge" or (is_in_case and not span.kind and is_given_output(span.inputs))


def _reuses_ids(located: list[tuple[Place, TracedSpan]]) -> bool:
    """Whether separate files, such as anonymised ones, hold different spans under one id."""
    seen: dict[str, tuple[str, object]] = {}
    for place, span in located:
        if span.outputs and not span.is_event:
            file, outputs = seen.setdefault(span.id, (place.file, span.outputs))
            if file != place.file and outputs != span.outputs:
                return True
    return False


def _complete(span: TracedSpan, part: TracedSpan) -> None:
    for name, value in structs.asdict(part).items():
        held = getattr(span, name)
        if name == "meta":
            span.meta = merged_meta(held, value)
        elif name == "is_event":
            continue
        elif not held or (
            value and name in ("kind", "start") and not part.is_event and span.is_event
        ):
            setattr(span, name, value)
        elif part.is_event and isinstance(held, list) and isinstance(value, list):
            held += value
        elif value and name == "outputs" and not part.is_event:
            span.outputs = value  # An update comes after the record that it completes.
