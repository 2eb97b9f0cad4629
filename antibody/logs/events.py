"""Server-sent events: the text in which a streamed reply arrives, a chunk an event."""

import re

_OPENING = re.compile(r"\s*((event|id|retry)?:.*\n[\r\n]*){0,9}data: ?\{")
_DATA = re.compile(r"^data: ?(\{.*)", re.MULTILINE)


def opens_as_events(head: str) -> bool:
    """Of a file, in which comments and ids may come before the first data."""
    return bool(_OPENING.match(head))


def event_data(text: str) -> list[str]:
    """The JSON of each event. Nothing, unless the text begins with one."""
    return _DATA.findall(text) if text.startswith(("data:", "event:")) else []
