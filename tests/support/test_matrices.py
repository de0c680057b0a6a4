import numpy as np

from bovw.support.matrices import stack


def test_vectors_past_the_memory_budget_go_to_disk(monkeypatch):
    monkeypatch.setattr("bovw.support.matrices.MAX_MEMORY_BYTES", 10)
    matrix = stack(iter(np.eye(4, dtype=np.float32)), 4)
    assert isinstance(matrix, np.memmap)
    np.testing.assert_array_equal(matrix, np.eye(4))
