"""Writing to the terminal. Results go to stdout; progress bars, notes and errors to stderr."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from time import perf_counter
from typing import Any, TextIO

lazy from tqdm import tqdm

from bovw.support.progress import Advance
from bovw.support.text import printable

#: The standard streams have the file descriptors 0, 1 and this.
_STDERR_DESCRIPTOR = 2


class TolerantStream:
    """A text stream whose failure does not stop the work. It keeps the first error for later."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self.error: OSError | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with self._surviving_errors():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._surviving_errors():
            self._stream.flush()

    @contextmanager
    def _surviving_errors(self) -> Iterator[None]:
        """Keep an OSError in place of raising it, and discard all text from then on."""
        try:
            yield
        except OSError as error:
            self.error = self.error or error
            # Send the stream to the null device, or Python's own flush at exit would fail too.
            with suppress(OSError), open(os.devnull, "w") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())


def open_closed_streams() -> None:
    """Point closed standard streams at the null device.

    If stderr stayed closed, the next file to be opened would get its descriptor, 2. C libraries
    would then write their warnings into that file.
    """
    # Each call takes the lowest free descriptor, so this fills the closed ones in turn.
    descriptor = os.open(os.devnull, os.O_RDWR)
    while descriptor <= _STDERR_DESCRIPTOR:
        os.set_inheritable(descriptor, True)
        descriptor = os.open(os.devnull, os.O_RDWR)
    sys.stdout = sys.stdout or os.fdopen(descriptor, "w", closefd=False)
    sys.stderr = sys.stderr or os.fdopen(descriptor, "w", errors="replace", closefd=False)


def note(message: str) -> None:
    """Tell the user something that is not the result."""
    print(printable(message), file=sys.stderr)


def short_path(path: str) -> str:
    """A path for people to read: relative to the current folder, if it lies in there."""
    here = Path.cwd()
    if Path(path).is_relative_to(here):
        return str(Path(path).relative_to(here))
    return path


class Failures(list[str]):
    """The error messages of a command that goes on past bad pictures."""

    def add(self, error: Exception) -> None:
        """Keep an error's message, and show it at once."""
        self.append(str(error))
        note(f"error: {error}")


def json_lines(key: str, answers: Iterable[object], failures: Failures) -> Iterator[str]:
    """Yield one JSON object in lines: each answer as soon as it is known, and then the errors."""
    yield f'{{"{key}": ['
    for number, answer in enumerate(answers):
        separator = "," if number > 0 else " "
        yield separator + json.dumps(answer)
    yield f'], "errors": {json.dumps(failures)}}}'


def print_as_utf8() -> None:
    """Switch stdout to UTF-8, for output that is meant as a file and not for the console."""
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")


@contextmanager
def progress_bar(name: str, steps: int) -> Iterator[Advance]:
    """Show a stage of work: as a bar on a terminal, and as one plain line in a log.

    Yields a function, which the work calls with the number of steps that it has just finished.
    """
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
