"""Times as a spreadsheet writes them, where 1/2/2025 may be in January or in February."""

import re
from datetime import datetime, timedelta

_TIME = re.compile(
    r"\s*(\d{1,4})[/.-](\d\d?)[/.-](\d{1,4}),?\s+"
    r"(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?\s*(?:([ap])\.?m\.?)?(?:\s*(?:utc|gmt))?\s*",
    re.IGNORECASE,
)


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
