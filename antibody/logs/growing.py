"""Reading a conversation that is handed over whole after each turn, a new part at a time."""

from collections import OrderedDict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field

from msgspec import structs

from antibody.core.errors import AntibodyError
from antibody.core.limits import MEGABYTE, Limits
from antibody.core.trace import Identity, Message, Trace
from antibody.logs.messages import trace_of

_FEWEST_MESSAGES = 20  # A shorter one is as soon read again.
_MOST_CONVERSATIONS = 64


@dataclass
class _Opening:
    """A conversation up to a user's message. Nothing after that changes how it reads."""

    given: list[object] = field(default_factory=list)  # A copy, since the caller may edit theirs.
    messages: list[Message] = field(default_factory=list)
    identity: Identity = field(default_factory=Identity)
    characters: int = 0


# One for the process, since an app may open a Workspace for each request.
_openings: OrderedDict[str, _Opening] = OrderedDict()


def grown_trace_of(
    parts: Sequence[object],
    source: str,
    limits: Limits,
    meta: Mapping[str, object] | None,
    name: str,
) -> Trace:
    """The same trace as `trace_of` gives. `name` is the conversation's id."""
    given, *more = parts
    if not isinstance(given, list) or len(given) < _FEWEST_MESSAGES:
        return trace_of(parts, source, limits, meta, name)

    def read_from(start: int) -> Trace:
        return trace_of([given[start:], *more], source, limits, meta, name)

    opening = _openings.pop(name, None)  # Taken out, so that no other thread has it.
    rest = None
    if opening and _still_opens(given, opening.given):
        with suppress(AntibodyError):  # The whole will fail too, with the right message number.
            rest = read_from(len(opening.given))
    if opening is None or rest is None or not _can_follow(opening, rest.messages, limits):
        opening, rest = _Opening(), read_from(0)
    identifier, key = opening.identity.extended(rest.messages).id_and_key
    messages = opening.messages + rest.messages

    known = len(opening.given)
    asked = (n for n in range(len(given) - 1, known, -1) if _is_a_question(given[n]))
    if cut := next(asked, None):
        with suppress(Exception):  # Whatever cannot be cut or copied is read whole next time.
            last = read_from(cut).messages
            if rest.messages[-len(last) :] == last:
                _extend(opening, deepcopy(given[known:cut]), rest.messages[: -len(last)])
    _openings[name] = opening
    if len(_openings) > _MOST_CONVERSATIONS:
        _openings.popitem(last=False)
    return structs.replace(rest, id=identifier, key=key, messages=messages)


def _can_follow(opening: _Opening, messages: list[Message], limits: Limits) -> bool:
    size = opening.characters + sum(len(each.content) for each in messages)
    # A result with an id and no tool may answer a call in the opening.
    unpaired = any(each.call_id and not each.tool for each in messages)
    return size <= limits.conversation_mb * MEGABYTE and not unpaired


def _still_opens(given: list[object], opening: list[object]) -> bool:
    try:
        size = len(opening)
        return len(given) > size and given[:size] == opening and _is_a_question(given[size])
    except Exception:  # An object of the caller's that cannot be compared.
        return False


def _is_a_question(item: object) -> bool:
    if isinstance(item, Mapping):
        return item.get("role") == "user" and isinstance(item.get("content"), str)
    return getattr(item, "type", None) == "human" or getattr(item, "role", None) == "user"


def _extend(opening: _Opening, given: list[object], messages: list[Message]) -> None:
    opening.given += given
    opening.messages += messages
    opening.identity = opening.identity.extended(messages)
    opening.characters += sum(len(each.content) for each in messages)
