"""Token counts, estimated locally: every model has its own tokenizer, and asking costs a call."""

import json
import math
import string
from bisect import bisect_right

from antibody.llm.request import Request

_WORDLIKE = (string.ascii_lowercase + " ").encode()
_ASCII = bytes(range(128))
_FRAMING_TOKENS = 40  # A chat template's own markers.
_HIDDEN_PROMPT_TOKENS = 400  # A provider may add instructions of its own for structured output.


def estimate_tokens(text: str) -> int:
    """Errs high, since a server may trim in silence a prompt that was thought to fit."""
    encoded = text.encode("utf-8", "surrogatepass")
    symbols = encoded.translate(None, _WORDLIKE)
    beyond_ascii = len(symbols.translate(None, _ASCII))
    wordlike = len(encoded) - len(symbols)
    # Capitals, digits and punctuation can take a token each, and other scripts nearly one a byte.
    return math.ceil(wordlike / 3.2 + (len(symbols) - beyond_ascii) + beyond_ascii * 0.75)


def prompt_tokens(request: Request) -> int:
    return estimate_tokens(request.system) + estimate_tokens(request.user) + _FRAMING_TOKENS


def most_prompt_tokens(request: Request) -> int:
    """A ceiling for budgets: no token is shorter than a byte."""
    text = request.system + request.user + json.dumps(request.schema)
    return len(text.encode("utf-8", "surrogatepass")) + _HIDDEN_PROMPT_TOKENS


def fitting_length(text: str, tokens: int) -> int:
    """How many characters from the start of `text` fit in `tokens`."""
    lengths = range(1, min(len(text), tokens * 4) + 1)
    return bisect_right(lengths, tokens, key=lambda length: estimate_tokens(text[:length]))
