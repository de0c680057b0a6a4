"""Running a function over many items on threads, with the same results for any number of them.

The work on one item is always serial: libraries that would start threads of their own, and so
round their sums differently, are held to one thread meanwhile. Those are OpenCV and BLAS, the
library behind NumPy's matrix products. Start reading at `parallel_map`.
"""

import os
import sys
import threading
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext
from functools import cache, lru_cache
from numbers import Integral

import cv2
import numpy as np
from threadpoolctl import ThreadpoolController
lazy from joblib import cpu_count

from bovw.support.errors import InputError
from bovw.support.progress import stage

# This array is made only to be freed. After freeing so large a block, Linux's allocator (glibc)
# keeps smaller blocks for reuse. Otherwise it asks the system for fresh memory for each picture's
# arrays, which takes an eighth of the time of scanning a picture for objects.
np.empty(31 * 2**20, np.uint8)

#: Each worker may be this many items ahead of the consumer of the results.
_ITEMS_AHEAD = 4

#: Guards `_limits` and `_holders`. The libraries' settings are process-wide, so these are too.
_lock = threading.RLock()
#: Closing it restores the libraries' own settings.
_limits = ExitStack()
#: For each `with single_threaded_libraries()` that is open, the id of the thread that opened it.
_holders: list[int] = []


def _forget_other_threads() -> None:
    """In a forked child, drop the holders that stayed in the parent."""
    _holders[:] = [thread for thread in _holders if thread == threading.get_ident()]
    _lock.release()


if hasattr(os, "register_at_fork"):
    # A forked process keeps only the thread that forked. A lock held by any other thread would
    # stay locked there for ever, so a fork first waits for the lock.
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_forget_other_threads
    )


def thread_pools() -> ThreadpoolController:
    """The controller of the BLAS and OpenMP libraries that are loaded now."""
    return _find_thread_pools(len(sys.modules))


@lru_cache(maxsize=1)
def _find_thread_pools(_modules_imported: int) -> ThreadpoolController:
    # Finding the libraries takes longer than classifying a picture, so the answer is cached. Only
    # an import can change it, so the number of imported modules serves as the cache's key.
    return ThreadpoolController()


@contextmanager
def single_threaded_libraries() -> Iterator[None]:
    """Hold BLAS and OpenCV to one thread. The last thread to leave restores their settings."""
    thread = threading.get_ident()
    with _lock:
        if not _holders:
            _limits.callback(cv2.setNumThreads, cv2.getNumThreads())
            cv2.setNumThreads(1)
            # Warning filters are process-wide too, so they cannot be set on the worker threads.
            _limits.enter_context(warnings.catch_warnings())
            # A damaged picture raises InputError, and Pillow's warnings about it would add nothing.
            warnings.filterwarnings("ignore", module="PIL")
        blas = thread_pools().select(user_api="blas")
        if any(pool["num_threads"] > 1 for pool in blas.info()):
            _limits.enter_context(blas.limit(limits=1))
        _holders.append(thread)
    try:
        yield
    finally:
        with _lock:
            # After a fork, `_forget_other_threads` may have removed this entry already.
            if thread in _holders:
                _holders.remove(thread)
            if not _holders:
                _limits.close()


def worker_count(n_jobs: int | None) -> int:
    """Read `n_jobs` as scikit-learn does: None is one worker, -1 every core, -2 all but one."""
    if n_jobs is None:
        return 1
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise InputError(f"n_jobs must be a whole number other than 0, not {n_jobs!r}.")
    if n_jobs > 0:
        return n_jobs
    return max(1, _cores() + 1 + n_jobs)


@cache
def _cores() -> int:
    return cpu_count()


def parallel_map[Item, Output](
    function: Callable[[Item], Output],
    items: Sequence[Item],
    n_jobs: int | None,
    name: str | None = None,
) -> Generator[Output]:
    """Yield `function(item)` for each item, in order, computed on `n_jobs` threads.

    With a `name`, the work is shown as a stage of progress. Nothing runs until the first result is
    asked for. Workers then stay only a few items ahead, so that results do not pile up in memory.
    """
    workers = min(worker_count(n_jobs), len(items)) if len(items) > 1 else 1
    counter = stage(name, len(items)) if name else nullcontext(lambda done: None)
    with single_threaded_libraries(), counter as advance:
        outputs = _on_threads(function, items, workers) if workers > 1 else map(function, items)
        for output in outputs:
            advance(1)
            yield output


def _on_threads[Item, Output](
    function: Callable[[Item], Output], items: Sequence[Item], workers: int
) -> Iterator[Output]:
    pool = ThreadPoolExecutor(workers)
    running: deque[Future[Output]] = deque()
    try:
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) > _ITEMS_AHEAD * workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
