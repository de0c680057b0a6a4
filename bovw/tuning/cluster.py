"""Running tasks on a Dask cluster, through joblib."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from joblib import Parallel, delayed, parallel_config

from bovw.support.errors import InputError

Output = TypeVar("Output")


def run_on_cluster(tasks: Sequence[Callable[[], Output]], address: str) -> Iterator[Output]:
    """Yield each task's output in order. A task whose worker stops is run again on another."""
    from distributed import Client

    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError):
        raise InputError(
            f"No Dask scheduler answers at {address}; start one with `dask scheduler`, and pass "
            "the address that it prints."
        ) from None
    # The pictures travel inside each task. Scattered ahead, they would be lost with their worker.
    with client, parallel_config(backend="dask"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        try:
            client.wait_for_workers(1, timeout=60)
        except TimeoutError:
            raise InputError(f"The cluster has no workers; run `dask worker {address}`.") from None
        parallel = Parallel(n_jobs=-1, batch_size=1, return_as="generator")
        yield from parallel(delayed(task)() for task in tasks)
