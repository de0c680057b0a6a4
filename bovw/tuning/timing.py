"""Measuring the CPU time that a trial's settings cost.

The time is only reported. It varies from run to run, so it plays no part in choosing the settings.
"""

from collections.abc import Callable
from functools import partial
from statistics import median
from time import thread_time

#: A time is the median over this many pictures. The first may be slow, while Numba compiles code.
TIMED_PICTURES = 5


def cpu_seconds(work: Callable[[], object]) -> float:
    """The CPU time that this thread spends on the work."""
    start = thread_time()
    work()
    return thread_time() - start


def median_seconds(work: Callable[[int], object], n_pictures: int) -> float:
    """The typical CPU time of `work(row)`, measured on the first few pictures."""
    rows = range(min(n_pictures, TIMED_PICTURES))
    return median(cpu_seconds(partial(work, row)) for row in rows)
