"""Choosing the device, CPU or GPU, that PyTorch runs a network on, and its number of threads."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from bovw.support.errors import InputError
from bovw.support.parallel import worker_count

#: A lock for work that only one thread may do at a time. PyTorch crashes if two threads use
#: Apple's GPU, which it calls "mps", at once.
one_at_a_time = threading.Lock()
if hasattr(os, "register_at_fork"):
    # A forked process keeps only the thread that forked. A lock held by any other thread would
    # stay locked there for ever, so a fork first waits for the lock.
    os.register_at_fork(
        before=one_at_a_time.acquire,
        after_in_parent=one_at_a_time.release,
        after_in_child=one_at_a_time.release,
    )


def default_device() -> str:
    """The name of the device to use: `BOVW_DEVICE`, or else a GPU if there is one, or the CPU."""
    name = os.environ.get("BOVW_DEVICE") or "auto"
    if name != "auto":
        return name
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.mps.is_available() else "cpu"


def chosen_device(name: str) -> torch.device:
    """Check that a device works, and return it. `name` is "auto", "cpu", "cuda:1" and so on."""
    advice = "try --device cpu"
    if name == "auto":
        name = default_device()
        advice = "set BOVW_DEVICE=cpu"
    try:
        torch.zeros(1, device=name).item()
    except RuntimeError, AssertionError, ImportError:
        raise InputError(f"PyTorch has no device {name!r} here; {advice}.") from None
    return torch.device(name)


def mixed_precision(device: torch.device) -> torch.autocast:
    """A context that uses half precision on CUDA where it is safe. A CPU seldom gains by it."""
    return torch.autocast(device.type, torch.float16, enabled=device.type == "cuda")


@contextmanager
def pytorch_threads(n_jobs: int | None) -> Iterator[None]:
    """Give PyTorch `n_jobs` threads for this block, then restore its threads and random state."""
    threads = torch.get_num_threads()
    torch.set_num_threads(worker_count(n_jobs))
    try:
        with torch.random.fork_rng(devices=[]):  # no random numbers are drawn on a GPU
            yield
    finally:
        torch.set_num_threads(threads)
