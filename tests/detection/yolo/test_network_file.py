import json

import numpy as np
import pytest

pytest.importorskip("torch")

from bovw.detection import load_detector
from bovw.support.archive import ModelFileError
from tests.helpers import ROOT


@pytest.mark.parametrize(
    "change", [{"side": 10**6}, {"backbone": [10**5, [1, 1, 1, 1], False]}, {"n_classes": 3}]
)
def test_an_impossible_network_is_refused(change):
    with np.load(ROOT / "tests/fixtures/v2_detector.npz") as file:
        arrays = dict(file)
    header = json.loads(arrays["header"].tobytes())
    header["design"] |= change
    np.savez("m.npz", **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    with pytest.raises(ModelFileError, match="damaged"):
        load_detector("m.npz")
