"""Runs an application. The port is bound first, so that its URL is right before it is shown."""

import errno
import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import uvicorn
from starlette.types import ASGIApp

from antibody.core.errors import AntibodyError

LOOPBACK = "127.0.0.1"
PORTS_TO_TRY = 20
LAST_PORT = 65535


@dataclass(frozen=True)
class Listener:
    """A bound port. Connections wait in its queue until a server takes it."""

    socket: socket.socket
    host: str
    port: int

    def url(self, token: str | None = None) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"http://{host}:{self.port}/" + (f"?token={token}" if token else "")


def listen(port: int, host: str = LOOPBACK, tries: int = PORTS_TO_TRY) -> Listener:
    """Bind `port`, or the next free one. Port 0 lets the system choose."""
    if not 0 <= port <= LAST_PORT:
        raise AntibodyError(f"{port} is not a port. Give --port a number up to {LAST_PORT}.")
    candidates = range(port, min(port + tries, LAST_PORT + 1))
    for candidate in candidates:
        try:
            bound = _bind(host, candidate)
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                continue
            raise AntibodyError(
                f"Cannot listen on {host}:{candidate}: {error.strerror}. Try another --port."
            ) from None
        return Listener(bound, host, bound.getsockname()[1])
    busy = f"Port {port} is" if len(candidates) == 1 else f"Ports {port} to {candidates[-1]} are"
    raise AntibodyError(f"{busy} in use. Choose another with --port, or --port 0 for any.")


def _bind(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    # Without IPPROTO_TCP, asyncio leaves Nagle's algorithm on, and each reply waits 40 ms.
    bound = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        if os.name == "posix":  # On Windows this option would let two servers share a port.
            bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        bound.bind((host, port))
        bound.listen(128)
    except OSError:
        bound.close()
        raise
    return bound


def run(app: ASGIApp, listener: Listener) -> None:
    """Serve until Ctrl-C, which is the ordinary way to stop and so is no error."""
    with listener.socket, suppress(KeyboardInterrupt):
        _server(app).run(sockets=[listener.socket])


@contextmanager
def running(app: ASGIApp, listener: Listener) -> Iterator[Listener]:
    """Serve from a thread for the length of a `with` block."""
    server = _server(app)
    thread = threading.Thread(target=server.run, args=([listener.socket],), daemon=True)
    thread.start()
    try:
        yield listener
    finally:
        server.should_exit = True
        thread.join()
        listener.socket.close()


def _server(app: ASGIApp) -> uvicorn.Server:
    # No access log: an address can hold the token, or words from a search.
    config = uvicorn.Config(
        app,
        log_config=None,
        log_level="error",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        timeout_graceful_shutdown=3,
    )
    return uvicorn.Server(config)
