"""What every request passes before it reaches a route, and the headers on every response."""

import secrets
from collections.abc import Collection
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders, QueryParams
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from antibody.core.limits import MEGABYTE, Limits, over_limit
from antibody.web.messages import HttpError, error_response

LOOPBACK_NAMES = frozenset({"127.0.0.1", "localhost", "::1"})

SECURITY_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}


def new_token() -> str:
    return secrets.token_urlsafe(24)


@dataclass(frozen=True)
class Access:
    """Who may talk to a server."""

    token: str | None = field(default_factory=new_token)  # None: no request needs one.
    hosts: Collection[str] | None = LOOPBACK_NAMES  # None: any, for a server behind a proxy.
    open_paths: Collection[str] = ()  # Need no token, like the page itself and /static/.

    def needs_token(self, path: str) -> bool:
        is_open = path == "/" or path.startswith("/static/") or path in self.open_paths
        return self.token is not None and not is_open


class Guards:
    def __init__(self, app: ASGIApp, access: Access, limits: Limits) -> None:
        self._app = app
        self._access = access
        self._request_mb = limits.request_mb

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(SECURITY_HEADERS)
            await send(message)

        headers = Headers(scope=scope)
        try:
            self._check_host(headers)
            self._check_origin(headers)
            self._check_token(scope, headers)
            declared = headers.get("content-length", "")
            self._check_size(int(declared) if declared.isdecimal() else 0)
        except HttpError as refusal:
            await error_response(str(refusal), refusal.status)(scope, receive, send_with_headers)
            return
        await self._app(scope, self._capped(receive), send_with_headers)

    def _check_host(self, headers: Headers) -> None:
        # Another site can point its own name at 127.0.0.1, but cannot make the browser hide it.
        hosts = self._access.hosts
        if hosts is not None and _host_name(headers.get("host", "")) not in hosts:
            raise HttpError(403, "This server answers only at the address that it printed.")

    def _check_origin(self, headers: Headers) -> None:
        origin, host = headers.get("origin"), headers.get("host")
        if origin is not None and origin not in (f"http://{host}", f"https://{host}"):
            raise HttpError(403, "Requests from other sites are refused.")

    def _check_token(self, scope: Scope, headers: Headers) -> None:
        if not self._access.needs_token(scope["path"]):
            return
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            given = QueryParams(scope["query_string"]).get("token", "")
        if not secrets.compare_digest(given.encode(), (self._access.token or "").encode()):
            raise HttpError(
                401,
                "The token is missing or from an earlier run. Open the full link that antibody "
                "printed, or send its token as 'Authorization: Bearer TOKEN'.",
            )

    def _check_size(self, size: int) -> None:
        if size > self._request_mb * MEGABYTE:
            raise HttpError(413, str(over_limit("The request", "request_mb", self._request_mb)))

    def _capped(self, receive: Receive) -> Receive:
        """A chunked body declares no length, so count it as it arrives."""
        received = 0

        async def receive_counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            self._check_size(received)
            return message

        return receive_counted


def _host_name(host: str) -> str | None:
    try:
        parts = urlsplit(f"//{host}")
    except ValueError:
        return None
    return parts.hostname if parts.netloc == host and "@" not in host else None
