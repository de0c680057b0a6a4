import numpy as np
import pytest

from bovw.data.copies import Fingerprints
from bovw.detection import load_detector, save_detector
from bovw.detection.base import VERSION
from bovw.support.archive import ModelFileError
from tests.helpers import ROOT, spoil_header

NAN = float("nan")


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_files_of_every_version_keep_their_detections(version):
    if version == 2:
        pytest.importorskip("torch")
    detector = load_detector(ROOT / f"tests/fixtures/v{version}_detector.npz")
    with np.load(ROOT / f"tests/fixtures/v{version}_detections.npz") as expected:
        boxes, scores = detector.detect(expected["image"], 0.3 if version == 2 else 0)
        np.testing.assert_allclose(boxes, expected["boxes"], atol=1)
        np.testing.assert_allclose(scores, expected["scores"], atol=0.03)


@pytest.mark.parametrize("version", [1, 3])
def test_a_file_of_any_version_can_be_saved_again(version):
    detector = load_detector(ROOT / f"tests/fixtures/v{version}_detector.npz")
    assert detector.rescorer
    save_detector(detector, "again")
    with np.load(ROOT / f"tests/fixtures/v{version}_detections.npz") as kept:
        image = kept["image"]
    np.testing.assert_equal(load_detector("again").detect(image), detector.detect(image))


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
def test_a_wrong_value_in_the_header_of_templates_is_refused(place, value):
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
def test_a_wrong_value_in_the_header_of_a_network_is_refused(place, value):
    pytest.importorskip("torch")
    spoil_header("v2_detector.npz", place, value, "m")
    with pytest.raises(ModelFileError, match="m is damaged"):
        load_detector("m")


def test_the_first_version_of_that_file_opens():
    detector = load_detector(ROOT / "tests/fixtures/v1_parts.txt")
    with np.load(ROOT / "tests/fixtures/v1_detections.npz") as file:
        exact, _ = detector.fingerprints.copies_among(Fingerprints.of([file["image"]], 1))
    assert exact.tolist() == [True]


def test_several_mirrored_templates_keep_their_detections():
    """An earlier release trained this model, without a rescorer, and found these boxes with it."""
    detector = load_detector(ROOT / "tests/fixtures/v3_templates.npz")
    assert (len(detector.templates), len(detector.scanner.groups)) == (3, 6)
    with np.load(ROOT / "tests/fixtures/v3_templates_detections.npz") as expected:
        found = detector.detect(expected["image"]).above(detector.shown)
        assert found.to_frame()["class"].tolist() == expected["names"].tolist()
        np.testing.assert_allclose(found.boxes, expected["boxes"], atol=1)
        np.testing.assert_allclose(found.scores, expected["scores"], atol=0.03)
