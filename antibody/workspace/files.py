"""Writes that survive a crash, a full disk and other writers."""

import os
import stat
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from antibody.core.errors import AntibodyError

FileStamp = tuple[str, int, int, int, int]

TEMPORARY_SUFFIX = ".tmp"
LOCK_WAIT_SECONDS = 120
_PAUSES_FOR_A_READER = (0.005, 0.02, 0.05, 0.1, 0.25, 0.5, 1.0)


def write_atomic(
    path: Path, content: bytes | str | Iterable[bytes | bytearray], *, sync: bool = True
) -> None:
    """Readers see the old file or the new one, never a part.

    Without `sync` that holds if the process is killed, but not if the machine loses power.
    """
    data = content.encode() if isinstance(content, str) else content
    temporary = path.with_name(f".{os.urandom(8).hex()}{TEMPORARY_SUFFIX}")
    try:
        with temporary.open("xb") as file:
            file.writelines([data] if isinstance(data, bytes) else data)
            if sync:
                file.flush()
                os.fsync(file.fileno())
        if sync:
            _copy_mode(path, temporary)
        replace_file(temporary, path)
    except BaseException as error:
        with suppress(OSError):
            temporary.unlink()
        if isinstance(error, OSError):
            error.filename, error.filename2 = str(path), None
        raise
    if sync:
        _sync_folder(path.parent)


def replace_file(source: Path | str, target: Path | str) -> None:
    """Rename over `target`. Windows refuses while a reader or a virus scanner has either open."""
    for pause in _PAUSES_FOR_A_READER if sys.platform == "win32" else ():
        try:
            os.replace(source, target)  # noqa: PTH105
            return
        except PermissionError:
            time.sleep(pause)
    os.replace(source, target)  # noqa: PTH105


def append_line(path: Path, line: bytes, lock: Path) -> None:
    """Add a line and have it on disk before returning. A failed append leaves nothing behind."""
    with locked(lock), path.open("a+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        if size:
            file.seek(size - 1)
            if file.read(1) != b"\n":  # Torn by a crash, or saved by an editor without one.
                line = b"\n" + line
        try:
            remaining = memoryview(line + b"\n")
            while remaining:
                remaining = remaining[file.write(remaining) :]
            os.fsync(file.fileno())
        except OSError as error:
            with suppress(OSError):
                file.truncate(size)
            error.filename = str(path)
            raise
    if not size:
        _sync_folder(path.parent)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Exclude other threads and processes. The system frees the lock if its holder dies."""
    from filelock import FileLock, Timeout

    lock = FileLock(path)
    try:
        lock.acquire(timeout=LOCK_WAIT_SECONDS, poll_interval=0.005)
    except Timeout:
        raise AntibodyError(
            f"Another antibody process has held {path} for {LOCK_WAIT_SECONDS} s. "
            "Let it finish or stop it, then try again."
        ) from None
    try:
        yield
    finally:
        lock.release()


def folder_stamp(folder: Path | str, shallow: str = "") -> tuple[FileStamp, ...]:
    """A value that changes when any file in a small folder does, at any depth.

    A folder named `shallow` is not entered: its files must only ever be replaced whole.
    """
    stamps: list[FileStamp] = []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            stamps.append(file_stamp(entry.path))
            if entry.name != shallow and entry.is_dir(follow_symlinks=False):
                stamps += folder_stamp(entry.path)
    return tuple(sorted(stamps))


def file_stamp(path: Path | str) -> FileStamp:
    """With the time of its last change of any kind, which a copy that keeps dates cannot keep."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return str(path), 0, 0, 0, 0
    return str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def file_name(name: str) -> str:
    """A name that reaches the disk as UTF-8, whatever the locale."""
    return os.fsdecode(name.encode())


def _copy_mode(original: Path, copy: Path) -> None:
    """An edit must not take a teammate's access to a file away, nor open it to others."""
    if os.name == "posix":
        with suppress(OSError):
            copy.chmod(stat.S_IMODE(original.stat().st_mode))


def _sync_folder(folder: Path) -> None:
    with suppress(OSError):  # Windows cannot open a folder, and does not need to.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
