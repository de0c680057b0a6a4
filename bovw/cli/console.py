"""The terminal. Everything but results goes to stderr: progress bars, notes and errors."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from time import perf_counter
from typing import Any, TextIO

lazy from tqdm import tqdm

from bovw.support.progress import Advance
from bovw.support.text import printable


class Outlet:
    """A stream whose failure does not stop the work. It keeps the error, and discards the text."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self.error: OSError | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with self._forgiven():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._forgiven():
            self._stream.flush()

    @contextmanager
    def _forgiven(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.error = self.error or error
            # Python would otherwise fail once more when it flushes the stream on the way out.
            with suppress(OSError), open(os.devnull, "w") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())


def open_closed_streams() -> None:
    """Point closed standard streams at nothing.

    A file that is opened later would otherwise take their number, and get C libraries' warnings.
    """
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    sys.stdout = sys.stdout or os.fdopen(descriptor, "w", closefd=False)
    sys.stderr = sys.stderr or os.fdopen(descriptor, "w", errors="replace", closefd=False)


def note(message: str) -> None:
    """Tell the user something that is not the result."""
    print(printable(message), file=sys.stderr)


class Failures(list[str]):
    """The errors of a command that goes on past bad pictures."""

    def add(self, error: Exception) -> None:
        """Keep the message, and show it at once."""
        self.append(str(error))
        note(f"error: {error}")


def json_lines(key: str, answers: Iterable[object], failures: Failures) -> Iterator[str]:
    """One JSON object, with a line for each answer as soon as it is known, and then the errors."""
    yield f'{{"{key}": ['
    for number, answer in enumerate(answers):
        yield ("," if number else " ") + json.dumps(answer)
    yield f'], "errors": {json.dumps(failures)}}}'


def print_as_utf8() -> None:
    """For output that is meant as a file, whatever the console's code page is."""
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")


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
    layout = "{desc:<28}{bar:24} {n_fmt}/{total_fmt} [{elapsed}<{remaining}]"
    with tqdm(desc=name, total=steps, bar_format=layout, leave=False) as bar:
        yield bar.update
