"""The context that is worth keeping in a trace's `meta`."""

import re
from datetime import UTC, datetime, timedelta
from typing import Any

from antibody.core.clock import parse_timestamp, timestamp
from antibody.core.trace import CONVERSATION_ID
from antibody.logs.fields import NOTHING, Fields, as_name, decoded, dig, first, fold

RESPONSE_ID = "response_id"
PREVIOUS_RESPONSE_ID = "previous_response_id"
KEPT_BY_SERVER = "conv_"

_CONVERSATION_KEYS = (
    *("conversationid", "convid", "threadid", "chatid", "sessionid", "dialogid", "dialogueid"),
    *(
        "conversationuuid",
        "conversationno",
        "chatuuid",
        "sessionuuid",
        "conv",
        "ticketid",
        "messagetreeid",
        "session",
        "thread",
        "conversation",
    ),
)
_ANY_CONVERSATION_KEY = frozenset(_CONVERSATION_KEYS)
_TIME_KEYS = (
    *("timestamp", "createdat", "created", "createtime", "starttime", "time", "datetime", "ts"),
    "date",
)
_MODEL_KEYS = ("model", "modelid", "modelname", "modelversion")
CONTEXT_KEYS = (*_CONVERSATION_KEYS, *_TIME_KEYS, *_MODEL_KEYS, "meta", "metadata", "tags")
_BODY_KEYS = ("request", "response", "body")
_LONGEST_ID = 200
_EARLIEST_SECOND = 1e8
_LATEST_SECOND = 1e11  # A larger number counts milli-, micro- or nanoseconds.

_TIME = re.compile(
    r"\s*(\d{1,4})[/.-](\d\d?)[/.-](\d{1,4}),?\s+"
    r"(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?\s*(?:([ap])\.?m\.?)?(?:\s*(?:utc|gmt))?\s*",
    re.IGNORECASE,
)


def context(
    conversation_id: object = None, model: object = None, time: object = None, **more: object
) -> dict[str, Any]:
    known = {
        CONVERSATION_ID: as_name(conversation_id),
        "model": as_name(model),
        "time": iso_time(time),
        **more,
    }
    return {key: value for key, value in known.items() if value or value not in NOTHING}


def context_of(fields: Fields, *, is_whole: bool = True) -> dict[str, Any]:
    """The context in a record of no particular format. Its own `meta` is kept as it is.

    Where the record is a whole conversation, its `id` or `trace_id` is the conversation's.
    """
    if len(fields) == 1:
        return {}
    own = decoded(first(fields, "meta", "metadata"))
    own = own if isinstance(own, dict) else {}
    bodies = [fields, *[fold(fields[key]) for key in _BODY_KEYS if key in fields]]
    found = context(
        conversation_id_of(fields)
        or (own and conversation_id_of(fold(own)))
        or _checkpoint_thread(fields)
        or (is_whole and first(fields, "id", "traceid")),
        next((model for body in bodies if (model := first(body, *_MODEL_KEYS))), None),
        next((time for body in bodies if (time := time_of(body))), None),
        tags=decoded(fields.get("tags")),
    )
    return found | response_links(*bodies) | own


def merged_meta(earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    """The earlier context stands, but a later one may add a score or change it."""
    graded = [each["scores"] for each in (earlier, later) if isinstance(each.get("scores"), dict)]
    return later | earlier | ({"scores": graded[0] | graded[1]} if len(graded) == 2 else {})


def response_links(*bodies: Fields) -> dict[str, Any]:
    """The ids by which the Responses API chains its calls, from a request and its response."""
    links: dict[str, Any] = {}
    for outer in filter(None, bodies):
        for fields in (outer, fold(outer["body"])) if "body" in outer else (outer,):
            if (own := as_name(fields.get("id"))).startswith("resp_"):
                links[RESPONSE_ID] = own
            if previous := as_name(fields.get("previousresponseid")):
                links[PREVIOUS_RESPONSE_ID] = previous
            kept = fields.get("conversation")  # One that the server keeps.
            if kept and (name := as_name(dig(kept, "id") or kept)).startswith(KEPT_BY_SERVER):
                links[CONVERSATION_ID] = name
    return links


def _checkpoint_thread(fields: Fields) -> object:
    """LangGraph saves a thread again at every step, and names it only in the checkpoint."""
    if "checkpoint" not in fields and "config" not in fields:
        return None
    return dig(fields.get("checkpoint"), "threadid") or dig(
        fields.get("config"), "configurable", "threadid"
    )


def has_blank_conversation_id(fields: Fields) -> bool:
    return any(fields.get(key) == "" for key in _CONVERSATION_KEYS)


def conversation_id_of(fields: Fields) -> str:
    for key in _CONVERSATION_KEYS if not _ANY_CONVERSATION_KEY.isdisjoint(fields) else ():
        name = as_name(fields[key]) if key in fields else ""
        if 0 < len(name) <= _LONGEST_ID and not name.startswith(("[", "{")):
            # In LobeChat a session is an assistant, and each of its topics is a conversation.
            topic = (
                as_name(fields.get("topicid")) if key == "sessionid" and "role" in fields else ""
            )
            return f"{name}/{topic}" if topic else name
    return ""


def time_of(fields: Fields) -> object:
    if (time := first(fields, *_TIME_KEYS)) is None:
        return None
    is_duration = time is fields.get("time") and (epoch_seconds(time) or 0) < _EARLIEST_SECOND
    return None if is_duration and not is_dated(as_name(time)) else time


def epoch_seconds(value: object) -> float | None:
    """A time in any of the usual spellings, as a number that sorts."""
    if isinstance(value, list) and len(value) == 2 and all(type(each) is int for each in value):
        value = f"{value[0]}.{value[1]:09}"  # Seconds and nanoseconds, from Node.
    if not (text := as_name(value)):
        return None
    try:
        number = float(text)
    except ValueError:
        try:
            return parse_timestamp(text.strip()).timestamp()
        except (ValueError, OverflowError):
            return None
    if not 0 <= number < 1e20:
        return None
    while number > _LATEST_SECOND:
        number /= 1000
    return number


def iso_time(value: object) -> str | None:
    if not (seconds := epoch_seconds(value)):
        return as_name(value)[:_LONGEST_ID] or None
    try:
        return timestamp(datetime.fromtimestamp(seconds, UTC))
    except (ValueError, OverflowError, OSError):
        return None


def is_dated(text: str) -> bool:
    return bool(_TIME.fullmatch(text))


def ranks(times: list[str]) -> list[int] | None:
    """Numbers that sort as the times do. None if that depends on how a date is read."""
    matches = [match for each in times if (match := _TIME.fullmatch(each))]
    if len(matches) < len(times):
        return None
    readings = set()
    for is_day_first in (True, False):
        try:
            moments = [_moment(each, is_day_first=is_day_first) for each in matches]
        except ValueError:
            continue
        rank = {moment: number for number, moment in enumerate(sorted(set(moments)))}
        readings.add(tuple(rank[each] for each in moments))
    return list(readings.pop()) if len(readings) == 1 else None


def _moment(match: re.Match[str], *, is_day_first: bool) -> datetime:
    month, day, year, hour, minute = map(int, match.groups()[:5])
    if len(match[1]) == 4:
        year, month, day = month, day, year
    elif is_day_first:
        month, day = day, month
    if half := match[7]:
        hour = hour % 12 + (12 if half in "pP" else 0)
    start = datetime(year + 2000 if year < 100 else year, month, day, hour, minute)
    return start + timedelta(seconds=min(float(match[6] or 0), 59.999999))
