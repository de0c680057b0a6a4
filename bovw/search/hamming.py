"""Faiss, on the caller's thread alone."""

from collections.abc import Iterator
from contextlib import contextmanager

import faiss
import numpy as np


@contextmanager
def single_threaded_faiss() -> Iterator[None]:
    """OpenMP keeps a thread count for each calling thread, so this affects no other."""
    before = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(before)


def two_nearest(codes: np.ndarray, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each code, the differing bits (n, 2) and the rows (n, 2) of its two nearest `among`."""
    with single_threaded_faiss():
        distances, rows = faiss.knn_hamming(codes, among, 2)
    return distances, rows
