"""A header with a wrong value is refused as the file opens, not half-way through the work."""

import pytest

from bovw.detection import load_detector
from bovw.support.archive import ModelFileError
from tests.helpers import spoil_header

NAN = float("nan")


@pytest.mark.parametrize(
    ("place", "value"),
    [
        ("version", 0),
        ("method", "unknown"),
        ("classes", "abc"),
        ("classes", ["a", "a", "b"]),
        ("classes 0", None),
        ("thresholds", [0]),
        ("thresholds 0", "0"),
        ("overlap", -1),
        ("overlap", NAN),
        ("pyramid cell", 0),
        ("templates 0 bias", NAN),
        ("templates 0 label", 3),
        ("rescorer cells 0", 10**9),
        ("rescorer gamma", -1),
        ("rescorer share", 2),
        ("rescorer bias 0", NAN),
        ("history label_order", 7),
        ("history stage", []),
    ],
)
def test_templates(place, value):
    spoil_header("v3_detector.npz", place, value, "m")
    with pytest.raises(ModelFileError, match="m is damaged"):
        load_detector("m")


@pytest.mark.parametrize(
    ("place", "value"),
    [
        ("classes", ["cart", "tent", "cart"]),
        ("design side", 96.5),
        ("design stride", 24),
        ("design anchors 0 0", "1"),
        ("design anchors", [[1, 1]]),
        ("design reach", None),
        ("curve 0 0", None),
    ],
)
def test_a_network(place, value):
    pytest.importorskip("torch")
    spoil_header("v2_detector.npz", place, value, "m")
    with pytest.raises(ModelFileError, match="m is damaged"):
        load_detector("m")
