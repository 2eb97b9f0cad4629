"""Where a model lives and which key opens it. Both come from the environment alone."""

import os
from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import urlsplit

from antibody.core.outcome import Obstacle
from antibody.llm.request import ModelError
from antibody.llm.settings import CLAUDE_PREFIX, name_problem

_ANTHROPIC_URL = "https://api.anthropic.com"


@dataclass(frozen=True)
class Endpoint:
    is_claude: bool
    url: str = field(repr=False)
    url_variable: str
    key: str = field(repr=False)
    key_variable: str

    @property
    def address(self) -> str:
        """Fit to print: without the password or token that a URL can carry."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"

    @property
    def is_loopback(self) -> bool:
        host = urlsplit(self.url).hostname or ""
        try:
            return ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"

    def redact(self, text: str) -> str:
        """Some servers repeat the key in their complaint, which would land in a CI log."""
        return text.replace(self.key, "[key]") if len(self.key) >= 8 else text


def endpoint_for(model: str) -> Endpoint:
    """Raises ModelError if the model cannot be used here. Touches no network."""
    if problem := name_problem(model):
        raise ModelError(problem, Obstacle.ERROR)
    endpoint = _claude(model) if model.startswith(CLAUDE_PREFIX) else _openai(model)
    if not _is_web_address(endpoint.url):
        raise ModelError(
            f"{endpoint.url_variable} is not a web address. "
            "Set it to one such as http://127.0.0.1:8080/v1.",
            Obstacle.ERROR,
        )
    if not (endpoint.key.isascii() and endpoint.key.isprintable()):
        raise ModelError(
            f"{endpoint.key_variable} holds characters that no key has. Set it again.",
            Obstacle.ERROR,
        )
    return endpoint


def _claude(model: str) -> Endpoint:
    # The SDK would also find a profile on disk, and so send conversations that nobody asked it to.
    url = _variable("ANTHROPIC_BASE_URL") or _ANTHROPIC_URL
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        if key := _variable(name):
            return Endpoint(True, url, "ANTHROPIC_BASE_URL", key, name)
    raise ModelError(f"No API key for {model}: set ANTHROPIC_API_KEY.", Obstacle.NO_MODEL)


def _openai(model: str) -> Endpoint:
    if url := _variable("OPENAI_BASE_URL"):
        key = _variable("OPENAI_API_KEY")
        return Endpoint(False, url, "OPENAI_BASE_URL", key, "OPENAI_API_KEY")
    raise ModelError(f"No server for {model}: set OPENAI_BASE_URL.", Obstacle.NO_MODEL)


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
