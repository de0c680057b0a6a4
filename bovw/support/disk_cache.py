"""Keeping computed arrays on disk between runs.

An entry's key is a hash of everything that the arrays were computed from. A change to any of that
gives a new key, so an outdated entry is never read.
"""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from platformdirs import user_cache_path

from bovw.support.files import atomic_write

Arrays = dict[str, np.ndarray]

#: Past this size the entries that were used least recently are deleted.
MAX_BYTES = 2**30


def cache_folder() -> Path:
    """The user's cache folder for this package, or the one that `BOVW_CACHE` names."""
    return Path(os.environ.get("BOVW_CACHE") or user_cache_path("bovw", appauthor=False))


def fingerprint(*inputs: object) -> str:
    """A key that changes with the `repr` of any input, this package's code or its libraries."""
    return hashlib.sha256(ascii((_code_version(), inputs)).encode()).hexdigest()[:24]


@cache
def _code_version() -> str:
    digest = hashlib.sha256()
    for source in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(source.read_bytes())
    libraries = [version(name) for name in ("numpy", "numba", "scikit-learn")]
    return " ".join([digest.hexdigest(), cv2.__version__, *libraries])


def cached(key: str, compute: Callable[[], Arrays]) -> Arrays:
    """Return the arrays stored under `key`, or compute and store them.

    If the cache cannot be read or written, the arrays are still computed and returned.
    """
    path = cache_folder() / "arrays" / f"{key}.npz"
    # Damage surfaces as many kinds of error; the archive's checksums catch flipped bytes.
    with suppress(Exception), path.open("rb") as file, np.load(file) as archive:
        arrays = dict(archive)
        # An entry lists its own key and arrays, which shows that it is the right one, and whole.
        contents = arrays.pop("_contents")
        if sorted(contents) == sorted([key, *arrays]):
            with suppress(OSError):
                path.touch()  # marks the entry as recently used, for `_trim`
            return arrays
    arrays = compute()
    entry: dict[str, Any] = {"_contents": [key, *arrays], **arrays}
    with suppress(OSError):
        with atomic_write(path) as draft:
            np.savez(draft, **entry)
        _trim(path.parent)
    return arrays


def _trim(folder: Path) -> None:
    """Keep the most recently used entries that fit in `MAX_BYTES`, and delete the rest."""
    total = 0
    for entry in sorted(folder.glob("*.npz"), key=lambda path: -path.stat().st_mtime):
        total += entry.stat().st_size
        if total > MAX_BYTES:
            entry.unlink()
