"""A draft's footnotes, which is where a quotation's source may stand."""

import re

MARK = r"\[\^[\w-]{1,30}\]|\[\d{1,3}\]|[⁰¹²³⁴⁵⁶⁷⁸⁹]{1,3}"

_NOTE = re.compile(rf"^[ \t]{{0,3}}(?P<mark>{MARK})[:.]?[ \t*_]*(?P<text>.+)", re.MULTILINE)
_MARK_IN_SENTENCE = re.compile(
    rf"(?P<between>[^.?!\n]{{0,300}}?)[.,;?!\"“”’'»)*_]{{0,6}} ?(?P<mark>{MARK})"
)


class Footnotes:
    def __init__(self, prose: str) -> None:
        self._prose = prose
        self._notes = {each["mark"]: each.span("text") for each in _NOTE.finditer(prose)}

    def after(self, position: int) -> tuple[int, int, bool] | None:
        """The span of the first note that the rest of a sentence calls, and if it does at once."""
        call = _MARK_IN_SENTENCE.match(self._prose, position) if self._notes else None
        if not call or call["mark"] not in self._notes:
            return None
        return *self._notes[call["mark"]], not call["between"]
