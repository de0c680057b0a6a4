"""Exact nearest neighbours of binary codes, by Faiss on the calling thread alone.

The Hamming distance of two codes is the number of bits in which they differ.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import faiss
import numpy as np


@contextmanager
def single_threaded_faiss() -> Iterator[None]:
    """Keep Faiss from starting threads of its own inside this block.

    OpenMP keeps a thread count for each calling thread, so this affects no other.
    """
    before = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(before)


def two_nearest(codes: np.ndarray, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Find each code's two nearest rows of `among`. Return distances (n, 2) and rows (n, 2)."""
    with single_threaded_faiss():
        distances, rows = faiss.knn_hamming(codes, among, 2)
    return distances, rows
