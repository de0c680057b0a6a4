"""The terminal. Everything but results goes to stderr: progress bars, notes and errors."""

import sys
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter

from bovw.progress import Advance


def note(message: str) -> None:
    """Tell the user something that is not the result."""
    print(printable(message), file=sys.stderr)


def printable(text: str) -> str:
    """Text with its control characters spelt out, so that a name cannot drive the terminal."""
    return "".join(c if c >= " " and not "\x7f" <= c <= "\x9f" else ascii(c)[1:-1] for c in text)


def width(text: str) -> int:
    """The terminal columns that `text` takes."""
    letters = (c for c in text if not unicodedata.combining(c))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in letters)


def pad(text: str, columns: int) -> str:
    """`text` in exactly this many columns. A longer one loses its middle."""
    head, tail = text[: len(text) // 2], text[len(text) // 2 :]
    while width(text) > columns:
        head, tail = (head[:-1], tail) if len(head) > len(tail) else (head, tail[1:])
        text = f"{head}~{tail}"
    return text + " " * (columns - width(text))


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
