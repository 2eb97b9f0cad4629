"""Creating many small files in one folder, each of them whole or not at all."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from antibody.workspace.files import TEMPORARY_SUFFIX, replace_file
from antibody.workspace.processes import usable_cores

# Given a name and the content, it returns False if the name is taken.
Create = Callable[[str, memoryview], bool]

_FEWEST_FOR_TWO_THREADS = 100
_WRITE_FLAGS = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | getattr(os, "O_BINARY", 0)
_WRITE_FLAGS |= getattr(os, "O_NOFOLLOW", 0)  # A cloned repository can hold a link of any name.


def create_files(folder: Path, files: Sequence[tuple[str, memoryview]]) -> set[str]:
    """The names that were free. The caller keeps other writers out. Nothing is synced."""

    def create_each(part: Sequence[tuple[str, memoryview]], lane: int) -> set[str]:
        with _creating_in(folder, f".writing-{lane}{TEMPORARY_SUFFIX}") as create:
            return {name for name, data in part if create(name, data)}

    # With two cores, the other one is reading the log.
    if len(files) < _FEWEST_FOR_TWO_THREADS or usable_cores() <= 2:
        return create_each(files, 0)
    # Nearly all the time goes to the system, which lets the other thread run meanwhile.
    with ThreadPoolExecutor(1) as other:
        half = other.submit(create_each, files[1::2], 1)
        return create_each(files[::2], 0) | half.result()


@contextmanager
def _creating_in(folder: Path, temporary: str) -> Iterator[Create]:
    prefix = f"{folder}{os.sep}"  # pathlib costs more than writing a small file.
    with ExitStack() as descriptors:
        quick = _linking(folder, descriptors)

        def create(name: str, data: memoryview) -> bool:
            nonlocal quick
            if quick:
                try:
                    return quick(name, data)
                except OSError:  # Not every file system can. A real fault will recur below.
                    quick = None
            return _rename_into_place(prefix + temporary, prefix + name, data)

        yield create


def _rename_into_place(temporary: str, target: str, data: memoryview) -> bool:
    if os.access(target, os.F_OK):
        return False
    descriptor = os.open(temporary, _WRITE_FLAGS, 0o666)
    try:
        _write_all(descriptor, data)
    except OSError as error:
        error.filename = target
        raise
    finally:
        os.close(descriptor)
    replace_file(temporary, target)
    return True


def _write_all(descriptor: int, data: memoryview) -> None:
    while data:
        data = data[os.write(descriptor, data) :]


if sys.platform == "linux":

    def _linking(folder: Path, descriptors: ExitStack) -> Create | None:
        """A file that is named only once it is whole changes its folder once, not three times."""

        def opened(path: Path | str) -> int:
            descriptors.callback(os.close, descriptor := os.open(path, os.O_DIRECTORY))
            return descriptor

        with suppress(OSError):
            return partial(_link_into_place, opened(folder), opened("/proc/self/fd"))
        return None

    def _link_into_place(folder: int, open_files: int, name: str, data: memoryview) -> bool:
        descriptor = os.open(".", os.O_WRONLY | os.O_TMPFILE, 0o666, dir_fd=folder)
        try:
            _write_all(descriptor, data)
            os.link(str(descriptor), name, src_dir_fd=open_files, dst_dir_fd=folder)
        except FileExistsError:
            return False
        finally:
            os.close(descriptor)
        return True

else:

    def _linking(folder: Path, descriptors: ExitStack) -> Create | None:
        return None
