"""Worker processes that never outlive their parent."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import ParamSpec, TypeVar

from antibody.core.errors import AntibodyError
from antibody.core.limits import MEGABYTE

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_MOST_WORKERS_ON_WINDOWS = 61


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def process_pool(workers: int, *, may_fork: bool = False) -> Iterator[Executor]:
    """`may_fork` says that the work opens no SQLite file that this process has open."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    class Pool(ProcessPoolExecutor):
        def submit(
            self,
            work: Callable[Arguments, Result],
            /,
            *args: Arguments.args,
            **kwargs: Arguments.kwargs,
        ) -> Future[Result]:
            with _ctrl_c_put_off():  # This is where a worker starts.
                return super().submit(work, *args, **kwargs)

    if sys.platform == "win32":
        workers = min(workers, _MOST_WORKERS_ON_WINDOWS)
    _reuse_large_blocks()
    # A fork need not load the code again, but would copy the locks of any other thread.
    method = "fork" if may_fork and _is_the_only_thread() else "spawn"
    pool = Pool(workers, get_context(method), _prepare_worker, (gc.get_threshold(),))
    try:
        yield pool
    except BrokenExecutor:
        raise AntibodyError(
            "A worker process died, so the work is incomplete. "
            "Run the command again; if it recurs, check the machine's free memory."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _is_the_only_thread() -> bool:
    """Counting those of C libraries, which only Linux tells."""
    with suppress(OSError):
        return sys.platform == "linux" and len(list(Path("/proc/self/task").iterdir())) == 1
    return False


@contextmanager
def _ctrl_c_put_off() -> Iterator[None]:
    """A process that starts now inherits the blocked signal, so it cannot die loading Python."""
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return
    # Another thread can still receive it, and Python would then raise in this one.
    pressed: list[int] = []
    handler = signal.signal(signal.SIGINT, lambda number, _: pressed.append(number))
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        if pressed:
            signal.raise_signal(signal.SIGINT)


def _prepare_worker(collection: tuple[int, int, int]) -> None:
    gc.freeze()  # What a fork inherits is the parent's to finalise.
    gc.set_threshold(*collection)
    _follow_parent()
    _reuse_large_blocks()


def _reuse_large_blocks() -> None:
    """Once glibc has freed a block this large, it reuses smaller ones, and maps none anew."""
    bytes(16 * MEGABYTE)


def _follow_parent() -> None:
    from multiprocessing import parent_process

    def exit_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C for all.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # A fork has the parent's handler.
    threading.Thread(target=exit_with_parent, daemon=True).start()
