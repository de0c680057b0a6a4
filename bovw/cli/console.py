"""The terminal. Everything but results goes to stderr: progress bars, notes and errors."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter

from bovw.progress import Advance
from bovw.text import printable


def note(message: str) -> None:
    """Tell the user something that is not the result."""
    print(printable(message), file=sys.stderr)


@contextmanager
def progress_bar(name: str, steps: int) -> Iterator[Advance]:
    """A bar on a terminal; a plain line a stage in a log."""
    if not sys.stderr.isatty():
        start = perf_counter()
        print(f"{name} ...", end=" ", file=sys.stderr, flush=True)
        try:
            yield lambda done: None
        finally:
            note(f"{perf_counter() - start:.1f} s")
        return
    from tqdm import tqdm

    layout = "{desc:<28}{bar:24} {n_fmt}/{total_fmt} [{elapsed}<{remaining}]"
    with tqdm(desc=name, total=steps, bar_format=layout, leave=False) as bar:
        yield bar.update
