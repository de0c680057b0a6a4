"""A lock that many readers may hold at once, or one writer."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition, Lock


class SharedLock:
    """A readers-writer lock. A thread that holds it must not take it again, or it may hang.

    A writer that is waiting goes before readers that come later.
    """

    def __init__(self) -> None:
        # Readers only pass through the entrance. A writer holds it, and so keeps new ones out.
        self._entrance = Lock()
        self._readers = 0
        self._changed = Condition()

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Hold the lock as a reader: nothing is written during this block."""
        with self._entrance, self._changed:
            self._readers += 1
        try:
            yield
        finally:
            with self._changed:
                self._readers -= 1
                self._changed.notify_all()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the lock as the writer: nothing else is read or written during this block."""
        with self._entrance:
            with self._changed:
                self._changed.wait_for(lambda: self._readers == 0)
            yield
