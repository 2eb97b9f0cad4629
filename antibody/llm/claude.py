"""Claude, through Anthropic's SDK. Importing this takes seconds, so only a call does."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, cast

import anthropic
import httpx2
import msgspec

from antibody.llm.backend import StatusError, TimedOutError, UnreachableError
from antibody.llm.completion import Completion
from antibody.llm.endpoint import Endpoint
from antibody.llm.prices import Tokens
from antibody.llm.request import ModelError, Request


class _Block(msgspec.Struct):
    type: str
    text: str = ""


class _Usage(msgspec.Struct):
    input_tokens: int
    output_tokens: int
    cache_creation_input_tokens: int | None = None
    cache_read_input_tokens: int | None = None

    def tokens(self) -> Tokens:
        written, read = self.cache_creation_input_tokens, self.cache_read_input_tokens
        return Tokens(self.input_tokens, self.output_tokens, written or 0, read or 0)


class _Message(msgspec.Struct):
    content: list[_Block]
    stop_reason: str | None = None
    usage: _Usage | None = None

    def completion(self) -> Completion:
        text = "".join(block.text for block in self.content if block.type == "text")
        return Completion(text, self.stop_reason, self.usage.tokens() if self.usage else None)


class Claude:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        is_token = endpoint.key_variable == "ANTHROPIC_AUTH_TOKEN"
        self._client = anthropic.Anthropic(
            api_key=None if is_token else endpoint.key,
            auth_token=endpoint.key if is_token else None,
            base_url=endpoint.url,
            max_retries=0,  # The SDK obeys a Retry-After of any length, even days.
            open_telemetry=False,
            # A redirect would take the conversation to an address that the user never set.
            http_client=httpx2.Client(trust_env=not endpoint.is_loopback, follow_redirects=False),
        )

    def complete(self, request: Request, timeout: float) -> Completion:
        with self._translated_errors():
            # Raw, because the SDK builds a message out of any body without checking it.
            messages = self._client.messages.with_raw_response
            response = messages.create(**_parameters(request), timeout=timeout)
            return msgspec.json.decode(response.http_response.read(), type=_Message).completion()

    def submit_batch(self, requests: Mapping[str, Request], timeout: float) -> str:
        entries = [{"custom_id": key, "params": _parameters(one)} for key, one in requests.items()]
        with self._translated_errors():
            batches = self._client.messages.batches.with_raw_response
            response = batches.create(requests=cast(Any, entries), timeout=timeout)
            return msgspec.json.decode(response.http_response.read(), type=_Batch).id

    def batch_results(self, batch_id: str, timeout: float) -> dict[str, Completion | str] | None:
        """Each request's completion, or why it has none. None until the batch has ended."""
        batches = self._client.messages.batches
        with self._translated_errors():
            response = batches.with_raw_response.retrieve(batch_id, timeout=timeout)
            batch = msgspec.json.decode(response.http_response.read(), type=_Batch)
            if batch.processing_status != "ended":
                return None
            entries = (
                msgspec.convert(each.to_dict(warnings=False), _BatchEntry)
                for each in batches.results(batch_id, timeout=timeout)
            )
            return {each.custom_id: each.result.outcome() for each in entries}

    def close(self) -> None:
        self._client.close()

    @contextmanager
    def _translated_errors(self) -> Iterator[None]:
        try:
            yield
        except anthropic.APIStatusError as error:
            response = error.response
            raise StatusError(response.status_code, response.text, response.headers) from None
        except (anthropic.APITimeoutError, httpx2.TimeoutException):
            raise TimedOutError from None
        except (anthropic.APIConnectionError, httpx2.HTTPError) as error:
            raise UnreachableError(str(error.__cause__ or error)) from None
        except (anthropic.AnthropicError, msgspec.DecodeError, ValueError) as error:
            raise ModelError(
                f"{self._endpoint.address} gave a malformed reply, not one of the Claude API "
                f"({error})."
            ) from None


class _Batch(msgspec.Struct):
    id: str
    processing_status: str = ""


class _BatchResult(msgspec.Struct):
    type: str
    message: _Message | None = None
    error: dict[str, Any] | None = None

    def outcome(self) -> Completion | str:
        if self.type == "succeeded" and self.message:
            return self.message.completion()
        detail = (self.error or {}).get("error")
        return f"{self.type}: {detail.get('message')}" if isinstance(detail, dict) else self.type


class _BatchEntry(msgspec.Struct):
    custom_id: str
    result: _BatchResult


def _parameters(request: Request) -> dict[str, Any]:
    output: dict[str, Any] = {"format": {"type": "json_schema", "schema": request.schema}}
    if request.effort:
        output["effort"] = request.effort
    return {
        "model": request.model,
        "max_tokens": request.max_tokens,
        "system": [
            {"type": "text", "text": request.system, "cache_control": {"type": "ephemeral"}}
        ],
        "messages": [{"role": "user", "content": request.user}],
        "output_config": output,
    }
