"""Find a quote in a message, which has no print layout to forgive."""

from antibody.evidence.quotes.tokens import Tokens, typed_key
from antibody.evidence.quotes.walk import TooRepetitiveError, occurrences


def locate(quote: str, text: str) -> tuple[int, int] | None:
    """The offsets of a quote's first occurrence, forgiving only whitespace and curly quotes."""
    quote = quote.strip()
    if not quote:
        return None
    if (start := text.find(quote)) >= 0:
        return start, start + len(quote)
    source = Tokens(text, typed_key)
    try:
        found = next(occurrences(Tokens(quote, typed_key), source), None)
    except TooRepetitiveError:
        return None
    return found and (source.starts[found.first], source.ends[found.stop - 1])
