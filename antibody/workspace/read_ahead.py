"""Reading many small files without waiting for the disk one file at a time."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice

_OPEN_AT_ONCE = 64  # macOS allows a process 256 by default.
_SMALL = 64 * 1024
_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_advise = getattr(os, "posix_fadvise", None)
_WILL_NEED = getattr(os, "POSIX_FADV_WILLNEED", 0)


def read_ahead(paths: Iterable[str]) -> Iterator[bytes | None]:
    """Each file's content, in order. None stands for one that is large or could not be read."""
    paths = iter(paths)
    while descriptors := [_requested(path) for path in islice(paths, _OPEN_AT_ONCE)]:
        yield from [None if each is None else _read_and_close(each) for each in descriptors]


def _requested(path: str) -> int | None:
    descriptor = None
    try:
        descriptor = os.open(path, _FLAGS)
        if _advise:
            _advise(descriptor, 0, _SMALL, _WILL_NEED)
    except OSError:
        pass
    return descriptor


def _read_and_close(descriptor: int) -> bytes | None:
    try:
        content = os.read(descriptor, _SMALL)
    except OSError:
        return None
    finally:
        os.close(descriptor)
    return content if len(content) < _SMALL else None
