"""What tokens cost. `models.prices` in config.json adds to this list and overrides it."""

import re
from typing import Annotated

from msgspec import Meta, Struct

Dollars = Annotated[float, Meta(ge=0)]

BATCH_DISCOUNT = 0.5
CACHE_WRITE_FACTOR = 1.25
CACHE_READ_FACTOR = 0.1


class Tokens(Struct, frozen=True):
    input: int = 0
    output: int = 0
    cache_write: int = 0
    cache_read: int = 0

    @property
    def prompt(self) -> int:
        return self.input + self.cache_write + self.cache_read


class Price(Struct, frozen=True, forbid_unknown_fields=True):
    """US dollars for a million tokens."""

    input: Dollars
    output: Dollars
    long_prompt_tokens: int | None = None  # A longer prompt multiplies the price of the whole call.
    long_prompt_factor: Annotated[float, Meta(ge=1)] = 1

    def of(self, tokens: Tokens) -> float:
        prompt = (
            tokens.input
            + tokens.cache_write * CACHE_WRITE_FACTOR
            + tokens.cache_read * CACHE_READ_FACTOR
        )
        long = self.long_prompt_tokens is not None and tokens.prompt > self.long_prompt_tokens
        usd = (prompt * self.input + tokens.output * self.output) / 1_000_000
        return usd * self.long_prompt_factor if long else usd


# Anthropic's list prices, as published between August and October 2026.
_LIST_PRICES = {
    "claude-haiku-5-5": Price(0.10, 0.50, long_prompt_tokens=100_000, long_prompt_factor=5),
    "claude-haiku-4-5": Price(1, 5),
    "claude-sonnet-5-5": Price(2, 10),
    "claude-sonnet-5": Price(2, 10),
    "claude-sonnet-4-6": Price(3, 15),
    "claude-opus-5-5": Price(4, 20),
    "claude-opus-4-8": Price(5, 25),
    "claude-opus-4-7": Price(5, 25),
    "claude-opus-4-6": Price(5, 25),
    "claude-fable-5-1": Price(10, 50),
}


def list_price(model: str) -> Price | None:
    """A dated snapshot costs what its model does. No other price is guessed from a name."""
    return _LIST_PRICES.get(re.sub(r"-[0-9]{8}$", "", model))
