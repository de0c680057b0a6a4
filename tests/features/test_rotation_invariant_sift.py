import cv2
import numpy as np
import pytest

from bovw.features.rotation_invariant_sift import rotation_invariant_sift
from bovw.features.sift import cell_lattice
from tests.helpers import scene


def middle_descriptor(image):
    """The unit descriptor at the middle of a 3 × 3 grid."""
    descriptors, _ = rotation_invariant_sift(cell_lattice(image, 8, 1), image.shape, 12, 8, 1)
    return descriptors[4] / 512


@pytest.mark.parametrize("angle", [90, 180, 30, 215])
@pytest.mark.parametrize("is_mirrored", [False, True])
def test_a_descriptor_is_the_same_at_any_angle(angle, is_mirrored):
    rotation = cv2.getRotationMatrix2D((24, 24), angle, 1)
    cosines = []
    for seed in range(15):
        image = scene(seed, 49, 49)
        other = cv2.flip(image, 1) if is_mirrored else image
        other = cv2.warpAffine(other, rotation, (49, 49), borderMode=cv2.BORDER_REFLECT)
        cosines.append(middle_descriptor(image) @ middle_descriptor(other))
    assert np.median(cosines) > 0.96
