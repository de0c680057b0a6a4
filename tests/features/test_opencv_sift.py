import cv2
import numpy as np

from bovw.features.opencv_sift import opencv_sift
from tests.helpers import texture


def test_opencv_reference_is_cv2_sift():
    image = texture(1)
    found, centres = opencv_sift(image, 10, 8)
    assert centres[:2].tolist() == [[5, 5], [15, 5]]
    expected = cv2.SIFT.create().compute(image, [cv2.KeyPoint(15, 5, 8, 0)])[1]
    np.testing.assert_array_equal(found[1], expected[0])
