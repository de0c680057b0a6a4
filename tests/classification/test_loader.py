import cv2
import numpy as np
import pytest

from bovw import load_images
from bovw.support.disk_cache import cache_folder
from tests.helpers import draw, write_classes


def test_the_loader_stacks_images_and_notices_changes(tmp_path):
    root = write_classes(tmp_path / "data", count=3)
    images, labels = load_images(root, [3, 1], size=32, per_class=2)
    assert images.shape == (32, 32, 4)
    assert labels.tolist() == [3, 3, 1, 1]
    expected = cv2.resize(
        cv2.cvtColor(draw(0, 1), cv2.COLOR_RGB2GRAY), (32, 32), None, 0, 0, cv2.INTER_AREA
    )
    np.testing.assert_array_equal(images[..., 3], expected)
    (root / "cross/001.png").write_bytes((root / "square/000.png").read_bytes())
    np.testing.assert_array_equal(load_images(root, [3, 1], 32, 2)[0][..., 3], images[..., 0])


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:900] + b"\1\2\3" + b[903:]],
)
def test_a_damaged_cache_entry_is_recomputed(shapes, damage):
    images, _ = load_images(shapes, size=32)
    (entry,) = cache_folder().rglob("*.npz")
    size = entry.stat().st_size
    entry.write_bytes(damage(entry.read_bytes()))
    np.testing.assert_array_equal(load_images(shapes, size=32)[0], images)
    assert entry.stat().st_size == size


def test_a_cache_that_cannot_be_written_is_no_error(shapes):
    cache_folder().write_text("a file in the folder's place")
    assert load_images(shapes, size=32)[0].shape == (32, 32, 36)
