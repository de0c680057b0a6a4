"""Marking named stages of work, so that a caller can show their progress or time them.

Code that does the work wraps it in `with stage("Encoding", len(pictures)) as advance`, and calls
`advance(1)` after each picture. Nothing is shown or recorded unless a caller, however far up, is
inside `shown_by` or `timed`.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from time import perf_counter

#: A function that is called with the number of steps that were just done.
Advance = Callable[[int], object]
#: A function that opens a display, such as a progress bar, given a stage's name and its number of
#: steps. It is used in a `with`, and gives the `Advance` that moves the display on.
Display = Callable[[str, int], AbstractContextManager[Advance]]

# A context variable is like a global, but each thread has its own value.
_display: ContextVar[Display | None] = ContextVar("display", default=None)
_seconds: ContextVar[dict[str, float] | None] = ContextVar("seconds", default=None)


@contextmanager
def shown_by(display: Display | None) -> Iterator[None]:
    """Show the stages inside this block on `display`. With None, they are not shown."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


@contextmanager
def timed() -> Iterator[dict[str, float]]:
    """Collect the seconds that each stage inside this block takes."""
    seconds: dict[str, float] = {}
    token = _seconds.set(seconds)
    try:
        yield seconds
    finally:
        _seconds.reset(token)


@contextmanager
def stage(name: str, steps: int = 1) -> Iterator[Advance]:
    """Mark a stage of work. Call what this yields with each number of steps done."""
    display = _display.get() or _no_display
    seconds = _seconds.get()
    start = perf_counter()
    with display(name, steps) as advance:
        yield advance
    if seconds is not None:
        seconds[name] = seconds.get(name, 0) + perf_counter() - start


def _no_display(name: str, steps: int) -> AbstractContextManager[Advance]:
    return nullcontext(lambda done: None)
