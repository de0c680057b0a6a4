"""Named stages of work, which stay silent until a caller listens to them."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from time import perf_counter

Advance = Callable[[int], object]
#: Given a stage's name and its number of steps, opens a display and yields its step counter.
Display = Callable[[str, int], AbstractContextManager[Advance]]

_display: ContextVar[Display | None] = ContextVar("display", default=None)
_seconds: ContextVar[dict[str, float] | None] = ContextVar("seconds", default=None)


@contextmanager
def shown_by(display: Display | None) -> Iterator[None]:
    """Send the stages inside this block to `display`, or to nowhere."""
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
    display, seconds = _display.get(), _seconds.get()
    start = perf_counter()
    with display(name, steps) if display else nullcontext(lambda done: None) as advance:
        yield advance
    if seconds is not None:
        seconds[name] = seconds.get(name, 0) + perf_counter() - start
