"""Worker processes that never outlive their parent."""

import gc
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager, suppress
from itertools import cycle
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from antibody.core.errors import AntibodyError
from antibody.core.limits import MEGABYTE

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_MOST_WORKERS_ON_WINDOWS = 61
_PARCELS_AHEAD = 3

_slots: list[Any] = []  # In a worker, the memory that it shares with its parent.


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def process_pool(
    workers: int, *, may_fork: bool = False, slots: Sequence[Any] = ()
) -> Iterator[Executor]:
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
    pool = Pool(workers, get_context(method), _prepare_worker, (gc.get_threshold(), slots))
    try:
        yield pool
    except BrokenExecutor:
        raise AntibodyError(
            "A worker process died, so the work is incomplete. "
            "Run the command again; if it recurs, check the machine's free memory."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def in_a_second_process(
    work: Callable[[memoryview], Result], parcels: Iterable[bytes], usual_size: int
) -> Iterator[Result]:
    """In order. The process may be forked, so first close any SQLite file that `work` opens.

    Parcels go through shared memory. A pipe would have the worker wait for each 64 KB of one.
    """
    from multiprocessing.sharedctypes import RawArray

    slots = [RawArray("B", usual_size) for _ in range(_PARCELS_AHEAD)]
    pending: deque[Future[Result]] = deque()
    with process_pool(1, may_fork=True, slots=slots) as pool:
        for slot, parcel in zip(cycle(range(len(slots))), parcels):
            while pending and (len(pending) == len(slots) or pending[0].done()):
                yield pending.popleft().result()
            if len(parcel) > usual_size:
                pending.append(pool.submit(_from_pipe, work, parcel))
            else:
                memoryview(slots[slot]).cast("B")[: len(parcel)] = parcel
                pending.append(pool.submit(_from_slot, work, slot, len(parcel)))
        while pending:
            yield pending.popleft().result()


def _from_pipe(work: Callable[[memoryview], Result], parcel: bytes) -> Result:
    return work(memoryview(parcel))


def _from_slot(work: Callable[[memoryview], Result], slot: int, size: int) -> Result:
    return work(memoryview(_slots[slot]).cast("B")[:size])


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


def _prepare_worker(collection: tuple[int, int, int], slots: Sequence[Any]) -> None:
    _slots[:] = slots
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
