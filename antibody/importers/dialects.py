"""Whose shape a chat record is in. This only names it: payloads.py reads them all alike."""

import re

from antibody.importers.fields import as_text

# The first mark found in the record's JSON decides. Quotes inside its strings are escaped.
_MARKS = {
    "langchain": r'"lc":1|"(additional_kwargs|channel_values)":|"type":"(human|ai)"',
    "pydantic-ai": r'"part_kind":',
    "tau-bench": r'"traj":\[',
    "sharegpt": r'"from":"(human|gpt)"',
    "vercel-ai": r'"toolCallId":|"type":"step-start"|"parts":\[\{"type":',
    "gemini": r'"(contents|candidates|parts)":\[',
    "bedrock-converse": r'"(modelId|toolUse|toolResult|stopReason)":'
    r'|"content":\[\{"text":"[^"]*"\}',
    "openai-responses": r'"(object":"response|type":"(function_call|input_text|output_text))"',
    "anthropic": r'"type":"(tool_use|tool_result|thinking)"|"(stop_reason|anthropic_version)":'
    r'|"model":"claude',
    "openai-chat": r'"(tool_calls|function_call|choices|model)":',
}
DIALECTS = tuple(_MARKS)


def dialect(value: object) -> str | None:
    text = as_text(value)[:200_000]
    return next((name for name, mark in _MARKS.items() if re.search(mark, text)), None)
