"""A lock that many readers may hold at once, or one writer."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition, Lock


class SharedLock:
    """A writer that is waiting goes before readers that come later. It is not re-entrant."""

    def __init__(self) -> None:
        self._entrance, self._changed, self._readers = Lock(), Condition(), 0

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Nothing is written during this block."""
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
        """Nothing else is read or written during this block."""
        with self._entrance:
            with self._changed:
                self._changed.wait_for(lambda: not self._readers)
            yield
