import numpy as np

from bovw import BovwClassifier


def test_embedding(bovw, model, shapes):
    (shapes / "ring/001.png").write_bytes(b"no picture")
    assert "001.png" in bovw("embed", model, shapes / "ring", "-o", "vectors.npz").error
    with np.load("vectors.npz", allow_pickle=False) as saved:
        paths, vectors = saved["paths"], saved["vectors"]
    assert len(paths) == 11
    np.testing.assert_array_equal(vectors, BovwClassifier.load(model).transform(paths))
    assert "one of the inputs" in bovw("embed", model, shapes, "-o", model).error
