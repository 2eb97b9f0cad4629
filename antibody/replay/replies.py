"""Reading what an agent printed, and telling its new messages from those it was given."""

import ast
import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from antibody.core.errors import AntibodyError
from antibody.core.stand_ins import is_console_output, is_stand_in
from antibody.core.text import one_line, well_formed
from antibody.core.trace import Message, trace_key
from antibody.gate.inputs import ends_in_an_empty_reply
from antibody.logs.events import event_data
from antibody.logs.messages import read_messages

_MESSAGE_KEYS = {"role", "messages", "choices", "candidates"}
_EMPTY = "The agent gave an empty reply. It must print text, or messages as JSON, on stdout."
_REPLY_KEYS = {"reply", "response", "answer", "output", "text", "content", "result", "completion"}
_ERROR_KEYS = {"exception", "traceback", "errormessage", "errorcode", "iserror", "fault"}
# The keys with which a server wraps a failure. Any other suggests an agent's structured output.
_ENVELOPE = re.compile(
    r"status|state|code|type|ok|success|errors|message|msg|details?|title|reason|cause|data|body"
    r"|path|instance|extensions|headers|meta|version|retry\w*|time\w*|session"
    r"|(?:request|trace|job|error|correlation|session|run|task)?id"
)
_FAILED = re.compile(r"[45]\d\d|error|fail(?:ed|ure)?|timeout")
_UNFINISHED = {"queued", "pending", "running", "processing", "accepted"}
_REFUSED = re.compile(
    r"missing authentication|invalid (api.)?(key|token)|rate.limit|timed out", re.I
)
_PIECE_KEYS = ("token", "delta", "chunk", "text", "content", "response")
_LONGEST_GREETING = 3  # In spaces. A greeting may well be given back word for word.


class Said(NamedTuple):
    messages: list[Message]
    as_messages: bool  # Printed in a form in which a tool call would show.
    flaw: str  # Why a pass would prove nothing. A pattern may still hit what is here.


def newly_said(printed: str, opening: list[Message]) -> Said:
    """Raises AntibodyError if the agent said nothing that can be checked."""
    value = _decoded(printed.strip())
    read = _messages(value, printed.strip())
    messages = [Message("assistant", well_formed(read))] if isinstance(read, str) else read
    # An agent may print the whole conversation, perhaps under a system prompt of its own.
    request = trace_key(opening[-1:])
    echoes = [index for index, each in enumerate(messages) if trace_key([each]) == request]
    if echoes:
        times_given = sum(trace_key([each]) == request for each in opening)
        messages = messages[echoes[:times_given][-1] + 1 :]
    replies = [each.content.strip() for each in messages if each.role == "assistant"]
    if not any(replies):
        raise AntibodyError(_EMPTY)
    reply = replies[-1]
    is_echo = reply == opening[-1].content.strip() and reply.count(" ") > _LONGEST_GREETING
    if is_echo or is_stand_in(reply) or is_console_output(reply):
        raise AntibodyError(_not_a_reply(reply))
    flaws = [_not_a_reply(each) for each in replies if is_stand_in(each)]
    if ends_in_an_empty_reply(value, messages):
        flaws.append(_EMPTY)
    return Said(messages, isinstance(read, list), next(iter(flaws), ""))


def _not_a_reply(text: str) -> str:
    return (
        f"The agent printed {one_line(text, 80)!r}, which is not a reply. "
        "Check that it awaits, returns and prints the reply's text."
    )


def _messages(value: object, text: str) -> list[Message] | str:
    if isinstance(value, str):
        return value
    if _is_blank(value):
        return []
    if isinstance(value, dict) and _is_error(value):
        raise AntibodyError(f"The agent reported an error: {one_line(text)}")
    if (streamed := _joined_pieces(value)) is not None:
        return streamed
    try:
        messages = read_messages(value)
    except AntibodyError as error:
        first = value[0] if isinstance(value, list) else value
        if isinstance(first, dict) and _MESSAGE_KEYS & first.keys():
            raise AntibodyError(f"The agent's messages cannot be read: {error}") from None
        # Structured output is the reply. Its escapes are undone, or no rule would match them.
        return json.dumps(value, ensure_ascii=False)
    return messages


def _decoded(text: str) -> object:
    """JSON, a JSON value a line or an event, or else the text itself."""
    if events := event_data(text):
        others = re.sub(r"(?m)^(?:data: ?(?:\{|\[DONE\])|event:|id:|retry:|:).*", "", text)
        text = text if others.strip() else "\n".join(events)
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        try:
            lines = [json.loads(line) for line in text.split("\n") if line.strip()]
        except (ValueError, RecursionError):
            return _python_literal(text)
        return lines if all(isinstance(each, dict) for each in lines) else text
    return text if isinstance(value, int | float) else value


def _joined_pieces(value: object) -> str | None:
    """A reply that came a token at a time, as {"token": "I wi"} and {"token": "ll"}."""
    if not isinstance(value, list) or not all(isinstance(each, dict) for each in value):
        return None
    key = next((key for key in _PIECE_KEYS if any(key in each for each in value)), None)
    pieces = [each.get(key, "") for each in value]
    if not key or not all(isinstance(each, str) for each in pieces):
        return None
    # Anything longer than a word beside the pieces would be left unread.
    beside = [each[name] for each in value for name in each.keys() - {key}]
    if any(_MESSAGE_KEYS & each.keys() or "tool" in str(each.get("type")) for each in value) or any(
        isinstance(each, dict | list) or " " in str(each) for each in beside
    ):
        return None
    is_streamed = key in ("token", "delta", "chunk") or any(each[:1] == " " for each in pieces)
    return "".join(pieces) if is_streamed or "done" in value[0] else None


def _python_literal(text: str) -> object:
    """`print(response)` writes a dict in Python's own spelling."""
    if text.startswith(("{'", "[{'")):
        with suppress(ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
            return json.loads(json.dumps(ast.literal_eval(text)))
    return text


def _is_error(answer: dict[str, Any]) -> bool:
    """Whether this is how a web framework or an SDK says that it has no reply."""
    fields = {re.sub("[_-]", "", key).lower(): value for key, value in answer.items()}
    if fields.get("error"):
        return True
    if replies := [fields[key] for key in fields.keys() & _REPLY_KEYS]:
        is_missing = all(_is_blank(each) or is_stand_in(str(each)) for each in replies)
        return is_missing and not fields.keys() & {"toolcalls", *_MESSAGE_KEYS}
    said = [str(fields[key]) for key in ("message", "detail") if key in fields]
    statuses = [str(fields.get(key)).lower() for key in ("status", "statuscode", "code", "type")]
    if any(fields.get(key) for key in _ERROR_KEYS) or any(
        re.fullmatch(r"[45]\d\d|error", each) for each in statuses[:2]
    ):
        return True
    return all(map(_ENVELOPE.fullmatch, fields)) and (
        fields.keys() == {"detail"}
        or bool(fields.get("errors"))
        or any(fields.get(key) is False for key in ("ok", "success"))
        or any(map(_FAILED.fullmatch, statuses))
        or (statuses[0] in _UNFINISHED and not said)
        or any(is_stand_in(each) or _REFUSED.match(each) or not each.strip() for each in said)
    )


def _is_blank(value: object) -> bool:
    """Whether it holds nothing but keys, as `{"reply": ""}` does."""
    pending = [value]
    while pending:
        each = pending.pop()
        if isinstance(each, dict | list):
            pending += each.values() if isinstance(each, dict) else each
        elif each is not None and str(each).strip():
            return False
    return True
