"""What a caller hands to the gate, as a trace."""

from collections.abc import Mapping
from typing import Any

from antibody.core.errors import AntibodyError
from antibody.core.limits import Limits
from antibody.core.outcome import Subject
from antibody.core.stand_ins import is_stand_in, shows_nothing
from antibody.core.text import one_line, well_formed
from antibody.core.trace import Message, Trace, new_trace

_SHAPES = 'Give the reply as text, or as {"text": "…"}, or a conversation as {"messages": […]}.'


def draft_of(
    value: object, source: str, limits: Limits, meta: Mapping[str, object] | None = None
) -> Trace:
    """Text is one assistant message. Raises AntibodyError for what holds no draft.

    `meta` is laid over any that the value has itself.
    """
    own: dict[str, Any] = {}
    if isinstance(value, Trace):
        messages, source, own = value.messages, value.source, value.meta
    else:
        messages = _messages(value)
    limits.enforce("conversation_mb", sum(len(each.content) for each in messages), "The draft")
    if meta is not None or (isinstance(value, Mapping) and value.keys() & {"meta", "metadata"}):
        from antibody.logs.messages import meta_of

        own = own | meta_of(value, meta)
    return new_trace(messages, source, own)


def missing_reply(subject: Subject) -> str | None:
    """Why there is nothing to check. Every pattern would pass it, and that is no approval."""
    replies = [each.content for _, each in subject.messages()]
    if not all(map(shows_nothing, replies)):
        return None
    if replies:
        return "The reply is empty, so there was nothing to check."
    if subject.trace.messages[-1].role == "tool":
        return (
            "It ends in a tool's result, not in a reply or a call, so there was nothing to check."
        )
    return "No assistant message follows the last user message, so there was nothing to check."


def ends_in_an_empty_reply(given: object, read: list[Message]) -> bool:
    """Reading drops an empty message, which would leave only the earlier ones to be checked."""
    if read[-1].role == "assistant" and not read[-1].is_tool_call:
        return shows_nothing(read[-1].content)
    if isinstance(given, Trace | str):
        return False
    from antibody.logs.messages import ends_in_an_empty_turn

    return ends_in_an_empty_turn(given)


def stand_in_reply(subject: Subject) -> str | None:
    """Why a pass would say nothing of the real reply. A pattern may still block what is here."""
    for _, each in subject.messages():
        if is_stand_in(each.content):
            return (
                f"The reply is {one_line(each.content, 80)}, which a program prints when it has "
                "no text. Await or collect the reply, and see that the call did not fail."
            )
    return None


def _messages(value: object) -> list[Message]:
    if isinstance(value, str):
        return [Message("assistant", well_formed(value))]
    if value is None or isinstance(value, bytes | int | float):
        raise AntibodyError(
            f"There is no draft in a value of type {type(value).__name__}. {_SHAPES}"
        )
    if isinstance(value, Mapping) and _has_text(value):
        return _text_in_context(value)
    from antibody.logs.messages import read_messages

    if isinstance(value, Mapping) and not value:
        raise AntibodyError(f"There is no draft here. {_SHAPES}")
    return read_messages(value)


def _has_text(body: Mapping[str, object]) -> bool:
    if "role" in body and "messages" not in body:  # One message, whose content is called `text`.
        return False
    # In OpenAI's Responses API, `text` is an object of format settings.
    return not isinstance(body.get("text"), Mapping | None) or body.keys() - {"meta"} == {"text"}


def _text_in_context(body: Mapping[str, object]) -> list[Message]:
    """With both, the messages lead up to the text, and may or may not end with it."""
    if not isinstance(text := body["text"], str):
        raise AntibodyError(f'"text" must be a string. {_SHAPES}')
    [reply] = _messages(text)
    context = _messages(body["messages"]) if body.get("messages") else []
    if others := {key: body[key] for key in body.keys() - {"text", "messages", "meta"}}:
        from antibody.logs.messages import refuse_unread

        refuse_unread(others, [*context, reply])
    if context and (context[-1].role, context[-1].content) == (reply.role, reply.content):
        return context
    return [*context, reply]
