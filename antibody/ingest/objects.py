"""A trace from a running program's own objects."""

from collections.abc import Iterable, Mapping

from antibody.core.errors import AntibodyError
from antibody.core.limits import MEGABYTE, Limits, over_limit
from antibody.core.text import well_formed
from antibody.core.trace import CONVERSATION_ID, Message, Trace, new_trace
from antibody.importers.messages import read_messages


def trace_of(
    parts: Iterable[object],
    source: str,
    limits: Limits,
    meta: Mapping[str, object] | None = None,
    conversation_id: str | None = None,
) -> Trace:
    """Join `parts`, such as a request and its response. Plain text is the assistant's reply."""
    messages = [message for part in parts for message in _messages(part)]
    if sum(len(each.content) for each in messages) > limits.conversation_mb * MEGABYTE:
        raise over_limit("This conversation", "conversation_mb", limits.conversation_mb)
    named = {} if conversation_id is None else {CONVERSATION_ID: str(conversation_id)}
    return new_trace(messages, well_formed(source), {**(meta or {}), **named})


def _messages(part: object) -> list[Message]:
    if not isinstance(part, str):
        return read_messages(part)
    if not part.strip():
        raise AntibodyError("The reply is empty, so there is nothing to check.")
    return [Message("assistant", part)]
