"""Where a network runs."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from bovw.support.errors import InputError
from bovw.support.parallel import worker_count


def chosen_device(name: str) -> torch.device:
    """`auto` is a GPU if there is one. Any other name is PyTorch's, such as cpu, cuda:1 or mps."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.mps.is_available() else "cpu"
    try:
        torch.zeros(1, device=name).item()
    except RuntimeError, AssertionError, ImportError:
        raise InputError(f"PyTorch has no device {name!r} here; try --device cpu.") from None
    return torch.device(name)


def mixed_precision(device: torch.device) -> torch.autocast:
    """Half precision on CUDA where it is safe. On a CPU it would mostly be slower."""
    return torch.autocast(device.type, torch.float16, enabled=device.type == "cuda")


@contextmanager
def borrowed_pytorch(n_jobs: int | None) -> Iterator[None]:
    """Run on this many threads, then put PyTorch's threads and random state back as they were."""
    threads = torch.get_num_threads()
    torch.set_num_threads(worker_count(n_jobs))
    try:
        with torch.random.fork_rng(devices=[]):  # nothing here draws on a GPU
            yield
    finally:
        torch.set_num_threads(threads)
