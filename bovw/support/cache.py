"""A cache of bounded size, for results that one job needs more than once.

A full cache takes nothing more. It does not drop its oldest entries, because jobs here go through
their pictures in order, again and again: each entry would be dropped just before it is needed.
"""

import pickle
import threading
import weakref
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import is_dataclass
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp
from typing import Any
from uuid import uuid4

import numpy as np

MEGABYTE = 2**20


class Cache:
    """Holds values by key, up to `max_bytes` in all. Threads can share it.

    With `on_disk`, the values lie in a temporary folder, which is deleted with the cache.

    >>> cache = Cache(max_bytes=100)
    >>> cache.get("ones", lambda: np.ones(3)).tolist()
    [1.0, 1.0, 1.0]
    >>> "ones" in cache
    True
    """

    def __init__(self, max_bytes: int, on_disk: bool = False) -> None:
        self._max_bytes = max_bytes
        self._free_bytes = max_bytes
        self._on_disk = on_disk
        #: Whether a value has been turned away for lack of room.
        self.is_full = False
        #: The values themselves, or with `on_disk` the paths of their files.
        self._entries: dict[Hashable, Any] = {}
        self._folder: Path | None = None
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[int, bool]]:
        """A cache reaches another process empty."""
        return Cache, (self._max_bytes, self._on_disk)

    def __contains__(self, key: Hashable) -> bool:
        return key in self._entries

    def __getitem__(self, key: Hashable) -> Any:
        entry = self._entries[key]
        return pickle.loads(entry.read_bytes()) if self._on_disk else entry

    def get[Value](self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """The value under `key`. If there is none, it is computed, and kept if there is room."""
        if key in self:
            return self[key]
        value = compute()
        self.put(key, value)
        return value

    def put(self, key: Hashable, value: object) -> None:
        """Keep the value, if there is room."""
        size = size_in_bytes(value)
        with self._lock, suppress(OSError):  # on a full disk, the value is just not kept
            if key in self:
                return
            if size > self._free_bytes:
                self.is_full = True
                return
            self._entries[key] = self._write(value) if self._on_disk else value
            self._free_bytes -= size

    def pop(self, key: Hashable) -> Any:
        """Remove the value under `key` and return it, or None if there is none."""
        with self._lock:
            if key not in self:
                return None
            value = self[key]
            entry = self._entries.pop(key)
            if self._on_disk:
                entry.unlink()
            self._free_bytes += size_in_bytes(value)
            return value

    def _write(self, value: object) -> Path:
        if self._folder is None:
            self._folder = Path(mkdtemp(prefix="bovw-"))  # only its owner can read or write it
            # Delete the folder when the cache is garbage-collected, or when Python exits.
            weakref.finalize(self, rmtree, self._folder, ignore_errors=True)
        path = self._folder / uuid4().hex
        path.write_bytes(pickle.dumps(value))
        return path


def size_in_bytes(value: object) -> int:
    """The size of the arrays in a value, however deep in lists, dictionaries or dataclasses."""
    if isinstance(value, np.ndarray):
        return value.nbytes
    if isinstance(value, list | tuple):
        return sum(size_in_bytes(item) for item in value)
    if isinstance(value, dict):
        return size_in_bytes(list(value.values()))
    if is_dataclass(value):
        return size_in_bytes(vars(value))
    return 0
