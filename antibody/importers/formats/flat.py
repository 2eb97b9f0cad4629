"""Rows of a prompt and a response, under whatever names a spreadsheet or data set gave them."""

import re
from collections.abc import Iterable
from functools import lru_cache

from antibody.importers.base import Conversation, Format, Found, Record, problem_at
from antibody.importers.blocks import read_content
from antibody.importers.context import context_of
from antibody.importers.fields import Fields, as_list, decoded, first, fold_key, listed
from antibody.importers.history import continued
from antibody.importers.mapping import FieldMap
from antibody.importers.payloads import read_side, system_of

_INPUTS = ("instruction", "prompt", "question", "query", "input", "inputs", "request", "problem")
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
_LOOSE_INPUTS = ("user", "human", "customer", "message", "text", "q")
_LOOSE_OUTPUTS = ("assistant", "bot", "ai", "gpt", "chatgpt", "agent", "result", "a")
_SOURCES = ("context", "contexts", "retrievedcontexts", "retrievalcontext")
_REFERENCE = re.compile(r"expected.*|groundtruth.*|reference.*|ideal.*|gold.*|target.*|correct.*")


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


def claims(fields: Fields) -> bool:
    return any(columns(tuple(fields)))


def has_both_sides(fields: Fields) -> bool:
    return all(columns(tuple(fields)))


class _Reader:
    def __init__(self, field_map: FieldMap) -> None:
        self._warned = False

    def add(self, record: Record) -> list[Found] | None:
        fields = record.fields
        prompt, response = columns(tuple(fields))
        asked = read_side(fields.get(prompt or ""), "user")
        if prompt == "instruction" and isinstance(more := fields.get("input"), str):
            asked = read_content([fields[prompt], more if more.strip() else None], "user")
        answered = read_side(fields.get(response or ""), "assistant")
        if not asked and not answered:
            return None
        earlier = [
            message
            for pair in as_list(decoded(fields.get("history")))
            if len(as_list(pair)) == 2
            for message in read_content(pair[0], "user") + read_content(pair[1], "assistant")
        ]
        # What the reply was meant to rest on, in retrieval data sets.
        sources = decoded(first(fields, *_SOURCES))
        given = read_content(sources, "system") if isinstance(sources, str | list) else []
        messages = continued(system_of(fields) + given + earlier + asked, answered)
        found: list[Found] = [Conversation(messages, record.place, context_of(fields))]
        if not (prompt and response) and not self._warned:
            self._warned = True
            found.append(problem_at(record.place, _one_sided(record, prompt), warning=True))
        return found

    def finish(self) -> Iterable[Found]:
        return ()


def _one_sided(record: Record, prompt: str | None) -> str:
    missing, name = ("replies", "output") if prompt else ("prompts", "input")
    references = [key for key in record.value if _REFERENCE.fullmatch(fold_key(key))]
    aside = f" '{references[0]}' is a reference, not a reply." if references and prompt else ""
    return (
        f"found no {missing} among: {listed(filter(None, record.value))}.{aside} "
        f"If a field holds them, name it with --map {name}=FIELD."
    )


FORMAT = Format("flat", claims, _Reader)
