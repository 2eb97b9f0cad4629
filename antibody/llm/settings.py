"""The `models` section of config.json. Addresses and keys are never read from there."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field
from msgspec.structs import force_setattr

from antibody.llm.prices import Price, list_price

CLAUDE_PREFIX = "claude-"
OPENAI_PREFIX = "openai/"

_CHEAP_MODEL = "claude-haiku-5-5"
_STRONG_MODEL = "claude-opus-5-5"
_CLAUDE_CONTEXT = 200_000
_LOCAL_CONTEXT = 4096  # Ollama's default, past which it trims the prompt and says nothing.

ContextSize = Annotated[int, Meta(ge=1024)]


class ModelSettings(Struct, frozen=True):
    judge: str = ""
    distill: str = ""
    context_tokens: ContextSize | dict[str, ContextSize] | None = None
    reply_tokens: Annotated[int, Meta(ge=32, le=16_000)] | None = None
    effort: Literal["low", "medium", "high", "xhigh", "max"] | None = None
    timeout_seconds: Annotated[float, Meta(gt=0)] | None = None
    retry_seconds: Annotated[float, Meta(ge=0)] = 60
    prices: dict[str, Price] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # Whoever names their own server for one job has not agreed to Anthropic for the other.
        own = [each for each in (self.judge, self.distill) if each.startswith(OPENAI_PREFIX)]
        force_setattr(self, "judge", self.judge or next(iter(own), _CHEAP_MODEL))
        force_setattr(self, "distill", self.distill or next(iter(own), _STRONG_MODEL))

    def context_of(self, model: str) -> int:
        """How many tokens the model holds, prompt and reply together."""
        sizes = self.context_tokens
        size = sizes.get(model) if isinstance(sizes, dict) else sizes
        return size or (_CLAUDE_CONTEXT if model.startswith(CLAUDE_PREFIX) else _LOCAL_CONTEXT)

    def reply_limit(self, model: str, wanted: int, share: float) -> int:
        """Tokens for a reply and the thinking before it: at most a `share` of a small context."""
        return self.reply_tokens or min(wanted, int(self.context_of(model) * share))

    def price_of(self, model: str) -> Price | None:
        return self.prices.get(model) or list_price(model)

    def timeout_for(self, max_tokens: int) -> float:
        return self.timeout_seconds or max(120, max_tokens / 20)


def name_problem(model: object) -> str | None:
    """Why this is not the name of a model, if it is not."""
    prefixes = (CLAUDE_PREFIX, OPENAI_PREFIX)
    if isinstance(model, str) and model.startswith(prefixes) and model not in prefixes:
        return None
    return (
        f"{str(model)[:60]!r} is not a model name. Use claude-… for Claude, "
        "or openai/NAME for a model on an OpenAI-compatible server."
    )
