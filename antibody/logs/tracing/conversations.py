"""A trace's spans as conversations: the main agent's, and one for each subagent or side call."""

import re
from collections.abc import Iterable, Iterator
from math import inf
from typing import Any

from msgspec import structs

from antibody.core.trace import CONVERSATION_ID, Message
from antibody.logs.base import Conversation, Place
from antibody.logs.context import PREVIOUS_RESPONSE_ID, RESPONSE_ID, context, merged_meta
from antibody.logs.fields import ShapeError, decoded, fold
from antibody.logs.history import continued, with_history
from antibody.logs.payloads import system_of
from antibody.logs.sides import alternatives
from antibody.logs.tracing.spans import DEEPEST, TracedSpan
from antibody.logs.tracing.threads import ModelCall, Thread, Turn, add_tool_spans, weave
from antibody.logs.tracing.wrappers import pair_lone_results, read_span_side

_NOT_A_NAME = re.compile(r"[\d\W]")
_NOT_A_LETTER = re.compile(r"\\+.|\W")


class _SpanTree:
    def __init__(self, spans: list[TracedSpan]) -> None:
        self._by_id = {span.id: span for span in spans if span.id}

    def above(self, span: TracedSpan) -> Iterator[TracedSpan]:
        """A span's ancestors, as far as the tool that it ran inside."""
        for _ in range(DEEPEST):
            if (parent := self._by_id.get(span.parent)) is None:
                return
            yield (span := parent)
            if span.kind == "tool":
                return

    def owner(self, span: TracedSpan) -> TracedSpan | None:
        return next((each for each in self.above(span) if each.kind == "tool"), None)


def conversations_in(spans: list[TracedSpan], place: Place) -> Iterator[Conversation]:
    has_models = any(span.kind == "model" for span in spans)
    spans = [each for span in spans for each in _for_each_reply(span, has_models=has_models)]
    tree = _SpanTree(spans)
    models = [span for span in spans if span.kind == "model" and (span.inputs or span.outputs)]
    for span in models:
        # Some tracers log the instructions once, on the agent's span.
        span.system = span.system or next(
            (each.system for each in tree.above(span) if each.system), None
        )
    calls = {id(span): _read_call(span) for span in models}
    calls = {key: call for key, call in calls.items() if call.messages or call.answered}
    called = {turn.message.tool for call in calls.values() for turn in call.answered}
    for span in spans:
        if not span.kind and span.name in called:
            span.kind = "tool"  # Older tracers give a tool's span no kind.
    _drop_wrappers(calls, tree)
    scopes: dict[str | None, list[TracedSpan]] = {None: []}
    for span in spans:
        owner = tree.owner(span)
        scopes.setdefault(owner.id if owner else None, []).append(span)
    shared: dict[str, Any] = {}
    for span in spans:
        shared = merged_meta(shared, span.meta)
    root = next((span for span in spans if span.kind != "noise"), spans[0])
    for scope in scopes.values():
        owner = tree.owner(scope[0]) if scope else None
        threads = _threads(scope, calls, tree, is_main=owner is None)
        # Turns of one application are alike but for a number, as in "turn 2".
        name = _NOT_A_NAME.sub("", root.name) if len(threads) == 1 else ""
        for thread in threads:
            own = context(
                time=thread.first.span.start,
                subagent=owner and owner.name,
                scores=shared.get("scores"),
            )
            meta = shared | thread.first.span.meta | own
            meta |= _links(thread, meta)
            messages = [each.message for each in thread.turns]
            pair_lone_results(messages)
            is_turn = not owner and root.kind != "case"
            yield Conversation(messages, place, meta, name if is_turn else None)


def _for_each_reply(span: TracedSpan, *, has_models: bool) -> list[TracedSpan]:
    """A call that gave several replies is read as that many calls."""
    is_speaker = span.kind == "model" or (not has_models and span.kind in ("", "agent"))
    replies = alternatives(decoded(span.outputs)) if is_speaker else []
    return [structs.replace(span, outputs=each) for each in replies] if replies[1:] else [span]


def _links(thread: Thread, meta: dict[str, Any]) -> dict[str, Any]:
    return context(
        meta.get(CONVERSATION_ID) or thread.first.links.get(CONVERSATION_ID),
        **{
            PREVIOUS_RESPONSE_ID: thread.first.links.get(PREVIOUS_RESPONSE_ID),
            RESPONSE_ID: thread.last.links.get(RESPONSE_ID),
        },
    )


def _read_call(span: TracedSpan) -> ModelCall:
    # A bare `content` is nobody's turn. Some tracers log one in place of the history.
    is_blank = fold(decoded(span.inputs)).keys() == {"content"}
    is_model = span.kind == "model"
    asked = [] if is_blank and is_model else read_span_side(span.inputs, "user", is_model=is_model)
    answered = read_span_side(span.outputs, "assistant", is_model=is_model)
    is_state = len(asked) == 1 and isinstance(decoded(asked[0].content), dict)
    if is_state and any(each.role == "user" for each in answered):
        asked = [each for each in answered if each.role == "system"]  # The output has it all.
    system = decoded(span.system)
    if not any(each.role == "system" for each in asked):
        asked = system_of({"system": system}) + asked
    asked = with_history(asked, answered)
    whole = continued(asked, answered)
    # A response can echo its instructions.
    echoed = [each for each in whole[len(asked) :] if each.role == "system"]
    return ModelCall(
        span, echoed + asked, [each for each in whole[len(asked) :] if each.role != "system"]
    )


def _drop_wrappers(calls: dict[int, ModelCall], tree: _SpanTree) -> None:
    """Keep the innermost record of a call that several layers logged."""
    inner: dict[int, list[Message]] = {}
    for key, call in list(calls.items()):
        outer = calls.get(id(next(tree.above(call.span), None)))
        is_blank = [each.message.content for each in call.answered] == ["None"]
        if is_blank and outer and any(each.message.is_tool_call for each in outer.answered):
            del calls[key]  # The inner layer saw no text, and does not log tool calls.
    for call in calls.values():
        for span in tree.above(call.span):
            inner.setdefault(id(span), []).extend(each.message for each in call.answered)
    for key, answers in inner.items():
        if answers and key in calls:
            tools = {None, *(each.tool for each in answers)}
            if all(each.message.tool in tools for each in calls[key].answered):
                del calls[key]


def _threads(
    scope: list[TracedSpan], calls: dict[int, ModelCall], tree: _SpanTree, *, is_main: bool
) -> list[Thread]:
    threads = weave([calls[id(span)] for span in scope if id(span) in calls])
    # Outside the main scope, a plain span is a tool's own business and no agent.
    outer = {
        id(span): span
        for span in scope
        if id(span) not in calls
        and (span.inputs or span.outputs)
        and span.kind in (("", "agent", "case", "model") if is_main else ("agent", "model"))
    }
    outermost = [
        span for span in outer.values() if not any(id(each) in outer for each in tree.above(span))
    ]
    if not threads:
        threads = weave([_read_call(span) for span in outermost])
    elif len(outermost) == 1:
        _add_ends(threads, outermost[0])
    if threads:
        add_tool_spans(threads, [span for span in scope if span.kind == "tool"])
    return threads


def _add_ends(threads: list[Thread], root: TracedSpan) -> None:
    """What the user asked and what they were shown, where no model call holds it."""
    try:
        whole = _read_call(root)
    except ShapeError:
        return  # An application's own state need not be messages.
    opening = threads[0].turns
    roles = {each.message.role for each in opening}
    for role in ("user", "system"):
        if role not in roles:
            at = sum(each.message.role == "system" for each in opening[:1])
            opening[at:at] = [Turn(each, -inf) for each in whole.messages if each.role == role]
    shown = whole.answered[-1].message if whole.answered else None
    if shown is None or shown.role != "assistant" or shown.is_tool_call:
        return
    is_prose = " " in shown.content and not re.match(r"[\[{<]|\w+[(=]", shown.content)
    said = (
        each.message
        for thread in threads
        for each in thread.turns
        if each.message.role == "assistant" and not each.message.is_tool_call
    )
    if is_prose and not _is_among(shown, said):
        max(threads, key=lambda each: each.last.span.start).turns.append(Turn(shown, inf))


def _is_among(message: Message, others: Iterable[Message]) -> bool:
    """Whether one is the other, wrapped or unwrapped, whatever the escaping."""
    letters = _NOT_A_LETTER.sub("", message.content)
    for other in others:
        known = _NOT_A_LETTER.sub("", other.content)
        if letters in known or (len(letters) / 2 < len(known) and known in letters):
            return True
    return False
