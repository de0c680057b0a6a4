"""Exact nearest neighbours of binary codes, found by the library Faiss.

A code is the 256 bits that describe a keypoint. The Hamming distance of two codes is the number of
bits in which they differ.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import faiss
import numpy as np


@contextmanager
def single_threaded_faiss() -> Iterator[None]:
    """Keep Faiss from starting threads of its own inside this block.

    Pictures are already searched in parallel. The limit holds only for the calling thread.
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
