"""Matrices of vectors, which go to a temporary file when they are too large for memory.

That file is memory-mapped: it is used like any array, and the system loads the parts that are
touched. Those parts would pile up in memory, so the functions here release them as they go.
"""

import mmap
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from bovw.support.files import writing_to

#: A larger matrix is a memory-mapped file.
MAX_MEMORY_BYTES = 2 * 2**30
#: While such a file is filled, its memory is released after every so many rows.
_ROWS_PER_RELEASE = 256


def stack(vectors: Iterable[np.ndarray], count: int) -> np.ndarray:
    """Stack `count` vectors (D,) into a float32 matrix (count, D), without holding them twice."""
    matrix = np.empty((0, 0), np.float32)
    for row, vector in enumerate(vectors):
        if row == 0:
            matrix = _empty(count, len(vector))
        matrix[row] = vector
        if (row + 1) % _ROWS_PER_RELEASE == 0:
            _release(matrix)
    return matrix


def take(matrix: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Copy some rows of a matrix. Reading a mapped file this way does not fill the memory."""
    taken = np.asarray(matrix[rows])
    _release(matrix)
    return taken


def _empty(count: int, length: int) -> np.ndarray:
    """An unfilled float32 matrix (count, length), in memory or in a temporary file."""
    n_bytes = count * length * np.dtype(np.float32).itemsize
    if n_bytes <= MAX_MEMORY_BYTES:
        return np.empty((count, length), np.float32)
    with writing_to(Path(tempfile.gettempdir())), tempfile.TemporaryFile() as file:
        # Reserve the space now. A disk that fills up under a mapped file crashes the process.
        if hasattr(os, "posix_fallocate"):
            os.posix_fallocate(file.fileno(), 0, n_bytes)
        return np.memmap(file, np.float32, "w+", shape=(count, length))


def _release(matrix: np.ndarray) -> None:
    """Free the memory that a mapped matrix occupies. Its contents stay in the file."""
    if isinstance(matrix.base, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
        matrix.base.madvise(mmap.MADV_DONTNEED)
