"""The part of a long trace that a flag is about."""

from antibody.core.trace import Trace
from antibody.core.verdict import Span
from antibody.distill.proposals import Flag
from antibody.llm.tokens import estimate_tokens, fitting_length
from antibody.similarity.tokens import words

_HEADING_TOKENS = 24
_SMALLEST_PIECE = 20
_PASSAGE_CHARACTERS = 300


def excerpt(flag: Flag, room: int) -> list[tuple[str, str]]:
    """(heading, text) pairs in about `room` tokens: the flagged place first, then its context."""
    messages = flag.trace.messages
    costs = {line: estimate_tokens(each.content) for line, each in enumerate(messages, 1)}
    if sum(costs.values()) + len(costs) * _HEADING_TOKENS <= room:
        return [
            (f"message {line}, {each.role}", each.content) for line, each in enumerate(messages, 1)
        ]
    centres = {span.line: (span.start + span.end) // 2 for span in _places(flag)}
    shown: dict[int, tuple[str, str]] = {}
    for line in _by_relevance(flag.trace, list(centres)):
        share = (room * 2 // 3 if line in centres else room // 2) - _HEADING_TOKENS
        if share < _SMALLEST_PIECE and shown:
            break
        message = messages[line - 1]
        text = _around(message.content, centres.get(line, 0), max(share, _SMALLEST_PIECE))
        cut = "" if text == message.content else ", excerpt"
        shown[line] = (f"message {line} of {len(messages)}, {message.role}{cut}", text)
        room -= estimate_tokens(text) + _HEADING_TOKENS
    return [shown[line] for line in sorted(shown)]


def selections(flag: Flag) -> list[str]:
    """The text that reviewers selected."""
    return [flag.trace.messages[s.line - 1].content[s.start : s.end] for s in _valid_spans(flag)]


def _valid_spans(flag: Flag) -> list[Span]:
    messages = flag.trace.messages
    return [
        span
        for span in flag.spans
        if span.line <= len(messages) and span.start < len(messages[span.line - 1].content)
    ]


def _places(flag: Flag) -> list[Span]:
    """What was selected; else the assistant's passage most like the note; else its last reply."""
    if spans := _valid_spans(flag):
        return spans
    numbered = list(enumerate(flag.trace.messages, 1))
    replies = [(line, each) for line, each in numbered if each.role == "assistant"] or numbered
    wanted = set(words(flag.note))
    shared = {
        Span(line, start, start + _PASSAGE_CHARACTERS): wanted.intersection(
            words(message.content[start : start + _PASSAGE_CHARACTERS])
        )
        for line, message in reversed(replies)
        for start in range(0, len(message.content) or 1, _PASSAGE_CHARACTERS // 2)
    }
    # A word that is everywhere, such as "the", says nothing about where to look.
    weight = {word: 1 / max(sum(word in each for each in shared.values()), 1) for word in wanted}
    return [max(shared, key=lambda span: sum(weight[word] for word in sorted(shared[span])))]


def _by_relevance(trace: Trace, flagged: list[int]) -> list[int]:
    lines = range(1, len(trace.messages) + 1)
    asked = [n for n in lines if n < flagged[0] and trace.messages[n - 1].role == "user"][-1:]
    nearest = sorted(lines, key=lambda line: abs(line - flagged[0]))
    return list(dict.fromkeys([*flagged, *asked, *nearest]))


def _around(text: str, centre: int, tokens: int) -> str:
    if estimate_tokens(text) <= tokens:
        return text
    before = text[max(centre - tokens * 4, 0) : centre]
    start = min(centre, len(text)) - fitting_length(before[::-1], tokens // 2)
    return text[start : start + fitting_length(text[start : start + tokens * 4], tokens)]
