"""A stand-in fact-check service on loopback, for the demo and tests. It knows no facts.

It gives every text the same score, and reports the claims that it was told to look for.
Run one with: python -m antibody.gate.standin --fault slow
"""

import argparse
import json
import sys
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self, cast

FAULTS = (
    "down",
    "slow",
    "trickle",
    "rate_limited",
    "error",
    "garbage",
    "wrong_shape",
    "unavailable",
    "not_scored",
)


@dataclass(frozen=True)
class Call:
    body: Any
    authorization: str | None


@dataclass
class StandIn:
    """Use it in a `with` block. Any field may be changed while it runs."""

    score: float = 86
    contradicted: dict[str, str] = field(default_factory=dict)  # Each claim, with its evidence.
    unverified: dict[str, str] = field(default_factory=dict)
    fault: str | None = None
    answer: object = None  # Sent as it is, to stand in for a service with another shape.
    port: int = 0
    calls: deque[Call] = field(default_factory=lambda: deque(maxlen=1000), init=False)
    stopping: threading.Event = field(default_factory=threading.Event, init=False)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}/check"

    def __enter__(self) -> Self:
        self.stopping.clear()
        self._server = _Server(self)
        self.port = self._server.server_address[1]
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stopping.set()
        self._server.shutdown()
        self._server.server_close()

    def respond(self, text: str) -> tuple[int, bytes]:
        if self.fault == "garbage":
            return 200, b"<html><h1>Back soon</h1></html>"
        if self.fault in ("rate_limited", "error"):
            return 429 if self.fault == "rate_limited" else 500, b'{"error": "Try again later."}'
        return 200, json.dumps(self._report(text)).encode()

    def _report(self, text: str) -> object:
        if self.fault == "wrong_shape":
            return {"ok": True, "trust": self.score}
        if self.fault in ("unavailable", "not_scored"):
            return {"score": self.score, "accuracy": self.fault, "claims": []}
        if self.answer is not None:
            return self.answer
        known = {"contradicted": self.contradicted, "unverified": self.unverified}
        claims = [
            {"text": claim, "status": status, "evidence": evidence}
            for status, listed in known.items()
            for claim, evidence in listed.items()
            if claim in text
        ]
        return {"score": self.score, "accuracy": "scored", "claims": claims}


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, standin: StandIn) -> None:
        super().__init__(("127.0.0.1", standin.port), _Handler)
        self.standin = standin


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        standin = cast(_Server, self.server).standin
        try:
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))))
            text = str(body["text"])
        except (ValueError, KeyError, TypeError):
            self.send_error(400, 'Send JSON with a "text" key')
            return
        standin.calls.append(Call(body, self.headers.get("Authorization")))
        if standin.fault == "slow":
            standin.stopping.wait(120)
        if standin.fault != "down":
            with suppress(ConnectionError):  # The caller may have stopped waiting.
                self._send(standin, *standin.respond(text))

    def _send(self, standin: StandIn, status: int, content: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        if status == 429:
            self.send_header("Retry-After", "60")
        self.end_headers()
        while content and standin.fault == "trickle" and not standin.stopping.wait(0.1):
            self.wfile.write(content[:1])
            content = content[1:]
        self.wfile.write(content)

    def log_message(self, format: str, *args: object) -> None:
        """Stay quiet: the demo's output is the gate's."""


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m antibody.gate.standin", description="A stand-in fact-check service."
    )
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--score", type=int, default=86)
    parser.add_argument("--fault", choices=FAULTS, help="fail in this way")
    parser.add_argument("--contradict", action="append", default=[], metavar="CLAIM")
    options = parser.parse_args()
    contradicted = dict.fromkeys(options.contradict, "The stand-in was told to contradict this.")
    standin = StandIn(options.score, contradicted, fault=options.fault, port=options.port)
    try:
        with standin, suppress(KeyboardInterrupt):
            sys.stdout.write(f"ANTIBODY_SERVICE_FACTCHECK_URL={standin.url}\n")
            sys.stdout.flush()
            while not standin.stopping.wait(1):  # Windows delivers Ctrl-C only between waits.
                pass
    except (OSError, OverflowError) as error:
        parser.error(f"cannot listen on port {options.port}: {error}")


if __name__ == "__main__":
    main()
