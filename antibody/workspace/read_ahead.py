"""Reading many small files without waiting for the disk one file at a time."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice

_OPEN_AT_ONCE = 64  # macOS allows a process 256 by default.
_BLOCK = 64 * 1024
_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_advise = getattr(os, "posix_fadvise", None)
_WILL_NEED = getattr(os, "POSIX_FADV_WILLNEED", 0)


def read_ahead(paths: Iterable[str]) -> Iterator[bytes | None]:
    """Each file's content, in order, or None if it could not be read."""
    paths = iter(paths)
    while descriptors := [_requested(path) for path in islice(paths, _OPEN_AT_ONCE)]:
        try:
            for descriptor in descriptors:
                yield None if descriptor is None else _content(descriptor)
        finally:
            for descriptor in descriptors:
                if descriptor is not None:
                    os.close(descriptor)


def _requested(path: str) -> int | None:
    descriptor = None
    try:
        descriptor = os.open(path, _FLAGS)
        if _advise:
            _advise(descriptor, 0, _BLOCK, _WILL_NEED)
    except OSError:
        pass
    return descriptor


def _content(descriptor: int) -> bytes | None:
    blocks = []
    try:
        while block := os.read(descriptor, _BLOCK):
            blocks.append(block)
    except OSError:
        return None
    return b"".join(blocks)
