"""Which of a row's fields is the prompt, and which the response."""

import re
from functools import lru_cache

_INPUTS = (
    "instruction",
    "prompt",
    "question",
    "query",
    "input",
    "inputs",
    "request",
    "problem",
    "prompts",
)
_OUTPUTS = ("response", "completion", "output", "outputs", "answer", "reply", "generation")
_INPUT = re.compile(
    r"(user|human|customer|input|original)(message|msg|text|input|query|question|prompt|request)"
    r"|(prompt|question|query)text"
)
_OUTPUT = re.compile(
    r"(actual|generated|predicted|model|assistant|ai|bot|chatbot|agent|llm|final|rag|claude"
    r"|(chat)?gpt\w{0,6})(response|answer|output|reply|completion|message|text)"
    r"|(response|answer|output|completion|reply)text|prediction"
)
# Each of these is a side of the conversation only beside a column that surely is the other.
_LOOSE_INPUTS = ("user", "human", "customer", "message", "text", "contents", "task", "q")
_LOOSE_OUTPUTS = ("assistant", "bot", "ai", "gpt", "chatgpt", "agent", "result", "a")


@lru_cache(maxsize=256)
def columns(keys: tuple[str, ...]) -> tuple[str | None, str | None]:
    """The prompt's column and the response's."""
    asked = [key for key in _INPUTS if key in keys]
    named = [key for key in keys if _INPUT.fullmatch(key)]
    asked = asked + named if "instruction" in asked else named + asked
    answered = [key for key in keys if _OUTPUT.fullmatch(key)]
    answered += [key for key in _OUTPUTS if key in keys]
    loose_asked = [key for key in _LOOSE_INPUTS if key in keys]
    loose_answered = [key for key in _LOOSE_OUTPUTS if key in keys]
    if not asked and answered:
        # Beside `message` and `response`, a `user` column is the user's name.
        asked = sorted(loose_asked, key=lambda key: key not in ("message", "text"))
    if not answered and (asked or loose_asked) and loose_answered:
        asked, answered = asked or loose_asked, loose_answered
    return next(iter(asked), None), next(iter(answered), None)
