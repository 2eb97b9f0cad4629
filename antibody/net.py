"""The one HTTP client: addresses from the environment, bounded calls, and bounded retries.

httpx2 and tenacity are imported by the first call, so naming an address costs nothing.
"""

import math
import os
import random
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from ipaddress import ip_address
from typing import TYPE_CHECKING, Self, TypeVar
from urllib.parse import urlsplit

import msgspec

from antibody.core.errors import AntibodyError
from antibody.core.text import one_line
from antibody.core.version import VERSION

if TYPE_CHECKING:
    from tenacity import RetryCallState

Result = TypeVar("Result")

FIRST_WAIT_SECONDS = 0.5


@dataclass(frozen=True)
class Address:
    """A server and its token. Never from a file, so that a pull request cannot redirect text."""

    url: str = field(repr=False)
    token: str = field(repr=False)
    token_variable: str

    @classmethod
    def from_environment(
        cls, url_variable: str, token_variable: str, default_url: str = ""
    ) -> Self | None:
        """None if no address is set. Raises AntibodyError for an unusable address or token."""
        if not (url := os.environ.get(url_variable, "").strip() or default_url):
            return None
        if not _is_web_address(url):
            raise AntibodyError(
                f"{url_variable} is not a web address. Set it to an http:// or https:// address."
            )
        token = os.environ.get(token_variable, "").strip()
        if not (token.isascii() and token.isprintable()):
            raise AntibodyError(f"{token_variable} holds characters that no key has. Set it again.")
        return cls(url, token, token_variable)

    @property
    def origin(self) -> str:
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

    def quoted(self, said: str, length: int = 160) -> str:
        """What the server said, on one line. Some repeat the token, which would reach a CI log."""
        return one_line(said.replace(self.token, "[key]") if len(self.token) >= 8 else said, length)


class CallError(Exception):
    """One attempt failed. Whoever knows what was being called puts it into words."""

    transient = False  # Whether another attempt could go differently.
    retry_after: float | None = None  # The wait that the server asked for.


class TimedOutError(CallError):
    """Not tried again: the server may still be working on the request, and charging for it."""


class UnreachableError(CallError):
    transient = True


class OversizedError(CallError):
    """The answer is longer than the caller allows."""


class StatusError(CallError):
    """Any status outside 2xx. That includes a redirect, which is never followed."""

    def __init__(self, status: int, body: str, headers: Mapping[str, str]) -> None:
        super().__init__(f"HTTP {status}")
        self.status = status
        self.body = body
        self.headers = headers
        self.retry_after = _retry_after(headers)
        by_status = status in (408, 409, 429) or status >= 500
        advice = {"true": True, "false": False}
        self.transient = advice.get(headers.get("x-should-retry", ""), by_status)


@dataclass
class Patience:
    """How long one piece of work may wait, across all of its requests."""

    retry_seconds: float  # What is left for sleeping between attempts.
    deadline: float | None = None  # A `time.monotonic()` reading.

    def seconds_left(self) -> float:
        return math.inf if self.deadline is None else max(0.0, self.deadline - time.monotonic())

    def timeout(self) -> float | None:
        """The time left, as the waits in `threading` take it."""
        return None if self.deadline is None else self.seconds_left()

    def allows(self, seconds: float) -> bool:
        return seconds <= self.retry_seconds and seconds < self.seconds_left()

    def sleep(self, seconds: float) -> None:
        self.retry_seconds -= seconds
        time.sleep(seconds)


class HttpClient:
    """Safe to share between threads."""

    def __init__(self, address: Address, scheme: str | None = "Bearer") -> None:
        """`scheme` goes before the token in the Authorization header. None sends no token."""
        import httpx2

        headers = {"User-Agent": f"antibody/{VERSION}"}
        if scheme and address.token:
            headers["Authorization"] = f"{scheme} {address.token}"
        self.pool = httpx2.Client(
            headers=headers,
            follow_redirects=False,  # Text goes only where the user pointed.
            # A transport of its own turns proxies off: one would take local text off the machine.
            transport=httpx2.HTTPTransport() if address.is_loopback else None,
        )

    def send(
        self,
        url: str,
        seconds: float,
        *,
        json: object = None,
        form: Mapping[str, str] | None = None,
        max_bytes: float = math.inf,
    ) -> bytes:
        """One attempt: a POST of `json` or `form`, else a GET. Raises CallError, in `seconds`."""
        content = None if json is None else msgspec.json.encode(json)
        headers = {"Accept": "application/json"}
        if content:
            headers["Content-Type"] = "application/json"
        method = "POST" if content or form else "GET"
        deadline = time.monotonic() + seconds

        def exchange() -> bytes:
            body = bytearray()
            with (
                transport_errors(),
                self.pool.stream(
                    method, url, content=content, data=form, headers=headers, timeout=seconds
                ) as response,
            ):
                for chunk in response.iter_bytes():
                    body += chunk
                    if time.monotonic() > deadline:  # Nobody is waiting any more.
                        raise TimedOutError
                    if len(body) > max_bytes:
                        raise OversizedError
            if not response.is_success:
                said = body.decode("utf-8", "replace")
                raise StatusError(response.status_code, said, response.headers)
            return bytes(body)

        return within(seconds, exchange)

    def close(self) -> None:
        self.pool.close()


def with_retries(
    attempt: Callable[[], Result],
    patience: Patience,
    *,
    attempts: int | Callable[[CallError], int] = 3,
    first_wait: float | None = None,
    on_wait: Callable[[CallError, float], None] = lambda failure, seconds: None,
) -> Result:
    """Repeat `attempt` after each transient CallError, and in the end raise the last one.

    The wait is the one that the server asks for, else it doubles from `first_wait`. A wait that
    `patience` does not allow is not begun. `attempts` may depend on the failure.
    """
    import tenacity

    def failure_in(state: "RetryCallState") -> CallError:
        failure = state.outcome and state.outcome.exception()
        assert isinstance(failure, CallError)
        return failure

    def wait(state: "RetryCallState") -> float:
        asked = failure_in(state).retry_after
        doubled: float = (first_wait or FIRST_WAIT_SECONDS) * 2 ** (state.attempt_number - 1)
        return doubled * random.uniform(0.75, 1) if asked is None else asked

    def stop(state: "RetryCallState") -> bool:
        most = attempts(failure_in(state)) if callable(attempts) else attempts
        return state.attempt_number >= most or not patience.allows(state.upcoming_sleep)

    return tenacity.Retrying(
        retry=tenacity.retry_if_exception(lambda e: isinstance(e, CallError) and e.transient),
        wait=wait,
        stop=stop,
        before_sleep=lambda state: on_wait(failure_in(state), state.upcoming_sleep),
        sleep=patience.sleep,
        reraise=True,
    )(attempt)


def within(seconds: float, work: Callable[[], Result]) -> Result:
    """A socket's timeout starts again with every byte and omits DNS, so wait from outside."""
    if seconds <= 0:
        raise TimedOutError
    answer: Future[Result] = Future()

    def run() -> None:
        try:
            answer.set_result(work())
        except BaseException as error:
            answer.set_exception(error)

    threading.Thread(target=run, name="antibody-request", daemon=True).start()
    try:
        return answer.result(seconds)
    except TimeoutError:
        raise TimedOutError from None


@contextmanager
def transport_errors() -> Iterator[None]:
    """Turn httpx2's failures into ours."""
    import httpx2

    try:
        yield
    except httpx2.TimeoutException:
        raise TimedOutError from None
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
        raise UnreachableError(str(error)) from None


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _retry_after(headers: Mapping[str, str]) -> float | None:
    from email.utils import parsedate_to_datetime

    value = headers.get("retry-after", "")
    try:
        seconds = float(value)
    except ValueError:
        try:
            seconds = (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds()
        except (ValueError, TypeError):
            return None
    return None if math.isnan(seconds) else max(seconds, 0)
