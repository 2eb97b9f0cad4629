"""Any server with OpenAI's chat route: llama.cpp, Ollama, vLLM.

Those also offer Anthropic's route, but only this one enforces a schema on all of them.
"""

from typing import Annotated, Any

import httpx2
import msgspec

from antibody.core.text import one_line
from antibody.llm.backend import StatusError, TimedOutError, UnreachableError, complaint_in
from antibody.llm.completion import Completion
from antibody.llm.endpoint import Endpoint
from antibody.llm.prices import Tokens
from antibody.llm.request import ModelError, Request
from antibody.llm.settings import OPENAI_PREFIX


class _Message(msgspec.Struct):
    content: str | None = None
    refusal: str | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Response(msgspec.Struct):
    choices: Annotated[list[_Choice], msgspec.Meta(min_length=1)]
    usage: _Usage | None = None

    def completion(self) -> Completion:
        choice, usage = self.choices[0], self.usage or _Usage()
        tokens = None
        if usage.prompt_tokens is not None and usage.completion_tokens is not None:
            tokens = Tokens(usage.prompt_tokens, usage.completion_tokens)
        stop = "refusal" if choice.message.refusal else choice.finish_reason
        return Completion(choice.message.content or "", stop, tokens)


class OpenAICompatible:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        base = httpx2.URL(endpoint.url)
        self._url = base.copy_with(path=(base.path.rstrip("/") or "/v1") + "/chat/completions")
        self._client = httpx2.Client(
            headers={"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else None,
            trust_env=not endpoint.is_loopback,  # A proxy would take local text off the machine.
        )

    def complete(self, request: Request, timeout: float) -> Completion:
        try:
            response = self._client.post(self._url, json=_body(request), timeout=timeout)
        except httpx2.TimeoutException:
            raise TimedOutError from None
        except httpx2.HTTPError as error:
            raise UnreachableError(str(error)) from None
        if not response.is_success:
            raise StatusError(response.status_code, response.text, response.headers)
        try:
            return msgspec.json.decode(response.content, type=_Response).completion()
        except (msgspec.DecodeError, UnicodeError):
            shown = one_line(self._endpoint.redact(complaint_in(response.text)), 80)
            raise ModelError(
                f"{self._endpoint.address} gave a malformed reply, not a chat completion: {shown!r}"
            ) from None

    def close(self) -> None:
        self._client.close()


def _body(request: Request) -> dict[str, Any]:
    return {
        "model": request.model.removeprefix(OPENAI_PREFIX),
        "temperature": 0,
        "max_tokens": request.max_tokens,
        "messages": [
            {"role": "system", "content": request.system},
            {"role": "user", "content": request.user},
        ],
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "reply", "strict": True, "schema": request.schema},
        },
    }
