"""Reading many trace files quickly, and telling one version of a file from the next."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from operator import attrgetter
from typing import TypeVar

Result = TypeVar("Result")

UNSTAMPED = 0  # For a file that could not be looked at. Every real stamp is odd.

_OPEN_AT_ONCE = 64  # macOS allows a process 256 by default.
_SMALL = 64 * 1024
_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_UNNOTICED = getattr(os, "O_NOATIME", 0)  # Or the first read of each file is also a write.
_version = attrgetter("st_mtime_ns", "st_ctime_ns", "st_size", "st_ino")
_changed = attrgetter("st_mtime_ns" if os.name == "nt" else "st_ctime_ns")
_SECOND = 1_000_000_000
_TICK, _COARSE_TICK = _SECOND // 50, 2 * _SECOND


def read_stamped(folder: str, names: Sequence[str]) -> Iterator[tuple[int, bytes | None]]:
    """Each file's stamp and content, in order. None is for one that is large or unreadable."""
    return chain.from_iterable(_in_groups(folder, names, _read, (UNSTAMPED, None)))


def stamps(folder: str, names: Sequence[str]) -> list[int]:
    """For each file, a number that changes whenever it does."""
    return list(chain.from_iterable(_in_groups(folder, names, _stamp, UNSTAMPED)))


def _in_groups(
    folder: str,
    names: Sequence[str],
    work: Callable[[Sequence[str], int | None], list[Result]],
    failed: Result,
) -> Iterator[list[Result]]:
    """A function call for each file would cost as much as the system's part of the work."""

    def attempt(paths: Sequence[str]) -> list[Result]:
        try:
            return work(paths, parent)
        except OSError:
            return [attempt([path])[0] for path in paths] if len(paths) > 1 else [failed]

    with _opened(folder) as (prefix, parent):
        for start in range(0, len(names), _OPEN_AT_ONCE):
            yield attempt([prefix + name for name in names[start : start + _OPEN_AT_ONCE]])


def _stamp(paths: Sequence[str], parent: int | None) -> list[int]:
    return _settled([os.stat(path, dir_fd=parent) for path in paths])


def _read(paths: Sequence[str], parent: int | None) -> list[tuple[int, bytes | None]]:
    files: list[int] = []
    try:
        try:
            files.extend(os.open(path, _FLAGS | _UNNOTICED, dir_fd=parent) for path in paths)
        except PermissionError:  # Only a file's owner may ask for that.
            files.extend(os.open(path, _FLAGS, dir_fd=parent) for path in paths[len(files) :])
        _read_ahead(files)
        statuses = list(map(os.fstat, files))
        versions, sizes = _settled(statuses), [each.st_size for each in statuses]
        # A byte more than it had, to notice that it has grown.
        contents = map(os.read, files, [size + 1 if size < _SMALL else 0 for size in sizes])
        return [
            (version, content if len(content) == size else None)
            for version, size, content in zip(versions, sizes, contents, strict=True)
        ]
    finally:
        for descriptor in files:
            os.close(descriptor)


@contextmanager
def _opened(folder: str) -> Iterator[tuple[str, int | None]]:
    """What to put before a name, or an open folder to look it up in, which is quicker."""
    descriptor = None
    if os.open in os.supports_dir_fd:
        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield (folder + os.sep if descriptor is None else ""), descriptor
    finally:
        if descriptor is not None:
            os.close(descriptor)


def _read_ahead(descriptors: list[int]) -> None:
    """Ask the disk for all at once, unless a look at the first and last finds them in memory."""
    if sys.platform == "linux":
        try:
            for descriptor in (descriptors[0], descriptors[-1]):
                os.preadv(descriptor, [bytearray(1)], 0, os.RWF_NOWAIT)
        except (OSError, AttributeError, NotImplementedError):
            with suppress(OSError):
                for descriptor in descriptors:
                    os.posix_fadvise(descriptor, 0, _SMALL, os.POSIX_FADV_WILLNEED)


def _settled(statuses: list[os.stat_result]) -> list[int]:
    """A write in the same tick of the clock leaves a stamp as it is, so read only after it."""
    latest_change = max(map(_changed, statuses))
    tick = _TICK if latest_change % _SECOND else _COARSE_TICK
    age = time.time_ns() - latest_change
    if abs(age) < tick:
        time.sleep((tick - age) / _SECOND)
    return [version | 1 for version in map(hash, map(_version, statuses))]
