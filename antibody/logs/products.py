"""What the readers of named products share."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from antibody.core.limits import Limits
from antibody.core.trace import Message, Role
from antibody.logs.base import (
    Conversation,
    Found,
    Held,
    Place,
    Problem,
    Record,
    Skipped,
    problem_at,
)
from antibody.logs.blocks import named_call, read_content, tool_result
from antibody.logs.fields import Fields, as_list, as_name, decoded, first, fold, listed, objects
from antibody.logs.groups import Group, Groups
from antibody.logs.metadata import typed

_TEXT_KEY = re.compile(r".*(text|content|message|prompt|output|result|answer|reply|value|query)s?")
_LONGEST_LABEL = 200


@dataclass(frozen=True)
class Harness:
    """How to tell what a person typed from what a product sent under their role."""

    injects: re.Pattern[str]  # Each match is the product's own text.
    wraps: re.Pattern[str] | None = None  # Its group is typed, and what is around it is not.

    def read(self, content: object, role: Role = "user") -> list[Message]:
        messages: list[Message] = []
        own: list[object] = []
        for is_injected, block in self.split(content):
            if is_injected:
                messages += read_content(own, role) + read_content(block, "system")
                own = []
            else:
                own.append(block)
        return messages + read_content(own, role)

    def split(self, content: object) -> Iterator[tuple[bool, object]]:
        """Each block, or piece of one, with whether the product wrote it."""
        for block in as_list(content) or [content]:
            text = block if isinstance(block, str) else as_name(fold(block).get("text"))
            if self.wraps and (wrapped := self.wraps.search(text)):
                yield True, text[: wrapped.start()].strip()
                yield False, wrapped[1].strip()
                yield True, text[wrapped.end() :].strip()
                continue
            done = 0
            for injected in self.injects.finditer(text):
                yield False, text[done : injected.start()]
                yield True, injected[0]
                done = injected.end()
            yield False, text[done:] if done else block


def tool_use(
    name: object, arguments: object, call_id: object, output: object, *, failed: bool = False
) -> list[Message]:
    """A call and its result, where a product logs them as one."""
    call = named_call(as_name(name), arguments, as_name(call_id))
    return [call, *tool_output(output, call.tool, call.call_id, failed=failed)]


def tool_output(
    output: object, name: object, call_id: object, *, failed: bool = False
) -> list[Message]:
    """A result, unless it says nothing at all."""
    result = tool_result(output, name, call_id, error=failed)
    return [result] if result.content.strip() or result.error else []


class Strangers:
    """The kinds of record or part that a reader does not know, and that may hold conversation."""

    def __init__(self, product: str) -> None:
        self._product = product
        self._kinds: dict[str, None] = {}

    def meet(self, kind: object, value: object) -> None:
        if _holds_text(value, is_named=False):
            self._kinds[repr(as_name(kind))] = None

    def report(self, place: Place) -> list[Problem]:
        kinds, self._kinds = listed(self._kinds), {}
        message = (
            f"{self._product} wrote text of a kind that antibody does not know: {kinds}. "
            "Update antibody, or accept the loss with --skip-bad."
        )
        return [problem_at(place, message)] if kinds else []

    def dismiss(self, kind: object, value: object, place: Place) -> Problem | Skipped:
        """What to say of a whole record of an unknown kind."""
        self.meet(kind, value)
        return next(iter(self.report(place)), Skipped())


def _holds_text(value: object, *, is_named: bool) -> bool:
    """Products add bookkeeping every month, so only text under a telling name counts."""
    if isinstance(value, str):
        return is_named and bool(value.strip())
    if isinstance(value, list):
        return any(_holds_text(each, is_named=is_named) for each in value)
    fields = fold(value)
    own = as_name(fields.get("type")).replace("_", "")  # A part's text may be under its kind.
    return any(
        _holds_text(each, is_named=key == own or bool(_TEXT_KEY.fullmatch(key)))
        for key, each in fields.items()
    )


class HeldRecords:
    """Records that each hold a part of a conversation, kept until all of them have been read."""

    def __init__(self, limits: Limits, setting: str) -> None:
        self._groups = Groups(limits, setting)

    def add(self, name: str, record: Record, fields: Fields, position: int = 0) -> Held:
        self._groups.add(name, record.place, (position, fields, record.extra))
        return Held()

    def drain(self, read: Callable[[list[Fields], Place], Iterable[Found]]) -> Iterator[Found]:
        """Read each conversation's records, by position and then as they came."""

        def read_group(group: Group) -> Iterator[Found]:
            items = sorted((item for _, item in group), key=itemgetter(0))
            _, parts, extras = zip(*items, strict=True)
            return with_extras(read(list(parts), group[0][0]), extras)

        return self._groups.drain(read_group)


def with_extras(found: Iterable[Found], extras: Iterable[dict[str, Any]]) -> Iterator[Found]:
    """Give a conversation what `--map` took from each of the records that were held for it."""
    extra = {key: value for each in extras for key, value in each.items()}
    for each in found:
        if isinstance(each, Conversation):
            each.meta |= extra
        yield each


def labels(metadata: object) -> dict[str, Any]:
    """Of a team's own metadata, the short values that a report can slice by."""
    held = decoded(metadata)
    return {
        key: value
        for key, value in (held.items() if isinstance(held, dict) else ())
        if isinstance(value, int | float)
        or (isinstance(value, str) and 0 < len(value) <= _LONGEST_LABEL)
    }


def scores(logged: object) -> dict[str, Any]:
    """Scores by name, from a mapping or from a list of `name` and `value`."""
    held = decoded(logged)
    if isinstance(held, list):
        held = {as_name(each.get("name")): _score(each) for each in objects(held)}
    return {name: typed(name, value) for name, value in labels(held).items() if name}


def _score(fields: Fields) -> object:
    if fields.get("datatype") == "BOOLEAN":
        return bool(fields.get("value"))
    return first(fields, "stringvalue", "value", "score")


def attached(files: object) -> list[str]:
    """A placeholder for each file that came with a message."""
    kinds = (as_name(first(each, "contenttype", "mime", "type")) for each in objects(files))
    return ["[image]" if kind.startswith("image") else "[file]" for kind in kinds]
