"""Calling a fact-check service, with one time limit over the connection, retries and reading."""

import ipaddress
import os
import threading
import time
from concurrent.futures import Future
from dataclasses import dataclass, field

import httpx2
import msgspec

from antibody.core.errors import AntibodyError
from antibody.core.version import VERSION

RETRY_WAITS = (0.1, 0.4)
RETRIED_STATUSES = frozenset({408, 429, 500, 502, 503, 504})


class OutageError(Exception):
    """The service gave no usable answer. The message never holds its address or token."""

    def __init__(self, cause: str, body: bytes = b"", retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.body = body
        self.retry_after = retry_after  # None when asking again would not help.


@dataclass(frozen=True)
class Endpoint:
    url: httpx2.URL = field(repr=False)
    token: str = field(repr=False)

    @property
    def on_this_machine(self) -> bool:
        try:
            return ipaddress.ip_address(self.url.host).is_loopback
        except ValueError:
            return self.url.host == "localhost"


def variable(name: str, suffix: str) -> str:
    return f"ANTIBODY_SERVICE_{name.upper().replace('-', '_')}_{suffix}"


def find_endpoint(name: str) -> Endpoint:
    """Only the environment gives an address, so that a pull request cannot redirect drafts."""
    address = os.environ.get(variable(name, "URL"), "").strip()
    if not address:
        raise AntibodyError(f"The {name} service has no address. Set {variable(name, 'URL')}.")
    try:
        url = httpx2.URL(address)
    except (httpx2.InvalidURL, UnicodeError):
        url = httpx2.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise AntibodyError(f"{variable(name, 'URL')} must be an http:// or https:// address.")
    token = os.environ.get(variable(name, "TOKEN"), "").strip()
    if not (token.isascii() and token.isprintable()):
        raise AntibodyError(f"{variable(name, 'TOKEN')} holds characters that a header cannot.")
    return Endpoint(url, token)


class ServiceClient:
    def __init__(self) -> None:
        # A proxy cannot reach this machine's loopback, so those calls go around it.
        self._clients: dict[bool, httpx2.Client] = {}
        self._lock = threading.Lock()

    def post(self, endpoint: Endpoint, payload: object, seconds: float, max_bytes: int) -> bytes:
        """The body of a successful answer. Raises OutageError, after `seconds` at the latest."""
        if seconds <= 0:
            raise OutageError("was not called, since no time was left")
        deadline = time.monotonic() + seconds
        content = msgspec.json.encode(payload)
        answer: Future[bytes] = Future()

        def call() -> None:
            try:
                answer.set_result(self._with_retries(endpoint, content, deadline, max_bytes))
            except Exception as error:
                answer.set_exception(error)

        # Socket timeouts restart with every byte and do not cover DNS, so wait from outside.
        threading.Thread(target=call, name="antibody-service", daemon=True).start()
        try:
            return answer.result(seconds)
        except (TimeoutError, httpx2.TimeoutException):
            raise OutageError(f"did not answer within {round(seconds, 1):g} s") from None

    def close(self) -> None:
        with self._lock:
            while self._clients:
                self._clients.popitem()[1].close()

    def _with_retries(
        self, endpoint: Endpoint, content: bytes, deadline: float, max_bytes: int
    ) -> bytes:
        for backoff in RETRY_WAITS:
            try:
                return self._attempt(endpoint, content, deadline, max_bytes)
            except OutageError as outage:
                wait = max(backoff, outage.retry_after or 0)
                if outage.retry_after is None or time.monotonic() + wait >= deadline:
                    raise
                time.sleep(wait)
        return self._attempt(endpoint, content, deadline, max_bytes)

    def _attempt(
        self, endpoint: Endpoint, content: bytes, deadline: float, max_bytes: int
    ) -> bytes:
        headers = {"Content-Type": "application/json", "Accept": "application/json"}
        if endpoint.token:
            headers["Authorization"] = f"Bearer {endpoint.token}"
        client = self._client(direct=endpoint.on_this_machine)
        timeout = deadline - time.monotonic()
        if timeout <= 0:
            raise TimeoutError
        try:
            with client.stream(
                "POST", endpoint.url, content=content, headers=headers, timeout=timeout
            ) as response:
                body = _read(response, deadline, max_bytes)
        except httpx2.TimeoutException:
            raise
        except httpx2.DecodingError:
            raise OutageError("answered with a body that cannot be unpacked") from None
        except httpx2.ConnectError:
            raise OutageError("could not be reached", retry_after=0) from None
        except httpx2.HTTPError:
            raise OutageError("dropped the connection", retry_after=0) from None
        if not response.is_success:
            raise _refusal(response, body)
        return body

    def _client(self, direct: bool) -> httpx2.Client:
        with self._lock:
            if direct not in self._clients:
                self._clients[direct] = httpx2.Client(
                    headers={"User-Agent": f"antibody/{VERSION}"},
                    follow_redirects=False,  # A draft goes only where the user pointed.
                    transport=httpx2.HTTPTransport() if direct else None,
                )
            return self._clients[direct]


def _read(response: httpx2.Response, deadline: float, max_bytes: int) -> bytes:
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if time.monotonic() > deadline:
            raise TimeoutError
        if len(body) > max_bytes:
            raise OutageError("answered with more than limits.request_mb in config.json allows")
    return bytes(body)


def _refusal(response: httpx2.Response, body: bytes) -> OutageError:
    status = response.status_code
    cause = {
        401: "refused the token",
        403: "refused the token",
        429: "is rate-limiting these calls",
    }.get(status, "failed")
    if status not in RETRIED_STATUSES:
        return OutageError(f"{cause} (HTTP {status})", body)
    asked = response.headers.get("Retry-After", "").strip()
    return OutageError(f"{cause} (HTTP {status})", body, float(asked) if asked.isdecimal() else 0)
