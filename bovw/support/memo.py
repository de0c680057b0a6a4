"""Results kept in memory, within a budget."""

import threading
from collections.abc import Callable, Hashable
from typing import Any


class Memo:
    """Remembers results until its budget of bytes is spent. It reaches another process empty."""

    def __init__(self, budget: int = 2**30) -> None:
        self._stored: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.Lock] = {}
        self._room = budget

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Memo, ()

    def peek(self, key: Hashable) -> Any:
        """The value under `key`, or None."""
        return self._stored.get(key)

    def get[Value](
        self, key: Hashable, make: Callable[[], Value], size: Callable[[Value], int]
    ) -> Value:
        """The value under `key`. Of several threads that ask at once, one makes it."""
        with self._locks.setdefault(key, threading.Lock()):
            if key in self._stored:
                return self._stored[key]
            value = make()
            self._room -= size(value)
            if self._room >= 0:
                self._stored[key] = value
            return value
