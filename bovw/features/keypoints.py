"""Keypoints that survive scale, rotation and some perspective, each with a 256-bit code.

They are OpenCV's SIFT (Lowe 2004). A code says which of the descriptor's 128 entries are in its
upper half, and which in its upper quarter (Zhou et al. 2012). Nothing in it is learned, so a code
means the same in any collection, and a vocabulary can be learned again from the codes alone.
"""

from math import sqrt
from typing import NamedTuple

import cv2
import numpy as np

from bovw.data.pictures import Source, pixels_and_size
from bovw.data.pixels import resize

CODE_BYTES = 32

#: A picture is small if both sides have fewer pixels than this.
_SMALL = 300
#: Pictures are brought to this spread of grey levels, so that exposure hardly matters.
_SPREAD, _MOST_GAIN = 60, 4
_CONTRAST, _SIGMA, _LAYERS = 0.02, 1.4, 4


class Keypoints(NamedTuple):
    """Lengths are fractions of the picture's longer side, from its top-left corner."""

    #: (n, 4) float16: x, y, diameter, and the angle in radians, clockwise.
    frames: np.ndarray
    #: (n, 32) uint8
    codes: np.ndarray
    #: The picture's width and height in pixels.
    size: tuple[int, int]

    @property
    def corners(self) -> np.ndarray:
        """The picture's (4, 2), clockwise from the top left."""
        return np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * self.size / max(self.size)

    @property
    def is_small(self) -> bool:
        """Whether the picture is a thumbnail, which may have been enlarged."""
        return max(self.size) < _SMALL

    def largest(self, count: int) -> Keypoints:
        """The keypoints with the largest diameters, which best survive shrinking and blur."""
        rows = np.argsort(-self.frames[:, 2], kind="stable")[:count]
        return Keypoints(self.frames[rows], self.codes[rows], self.size)

    def mirrored(self) -> Keypoints:
        """The keypoints that the picture would have if it were flipped from left to right."""
        frames = self.frames.astype(np.float32)
        frames[:, 0] = self.size[0] / max(self.size) - frames[:, 0]
        frames[:, 3] = (np.pi - frames[:, 3]) % (2 * np.pi)
        # A descriptor has 4 rows along the keypoint's direction, of 4 cells, of 8 angles. In a
        # mirror the rows swap sides, and the angles run the other way round.
        bits = np.unpackbits(self.codes, axis=1).reshape(-1, 2, 4, 4, 8)
        bits = np.flip(bits, axis=2)
        reversed_angles = -np.arange(8) % 8
        bits = bits[..., reversed_angles]
        codes = np.packbits(bits.reshape(-1, 8 * CODE_BYTES), axis=1)
        return Keypoints(frames.astype(np.float16), np.ascontiguousarray(codes), self.size)


class KeypointSettings(NamedTuple):
    """How closely a picture is looked at. A side is that of a square with the picture's area."""

    #: A smaller picture is enlarged towards the first, and a larger one shrunk to the second.
    least_side: int
    most_side: int
    #: The strongest are kept.
    most_keypoints: int
    most_enlargement: float = 2


def find_keypoints(
    source: Source, look: KeypointSettings, look_if_small: KeypointSettings | None = None
) -> Keypoints:
    """The keypoints of a file or an array. A thumbnail may be given a look of its own."""
    grey, size = pixels_and_size(source, colour=False, min_side=look.most_side // 2)
    if look_if_small and max(size) < _SMALL:
        look = look_if_small
    side, most = sqrt(size[0] * size[1]), look.most_keypoints
    scale = min(np.clip(side, look.least_side, look.most_side) / side, look.most_enlargement)
    # OpenCV starts by doubling its input, which is most of its cost. Half the size undoes that.
    half = resize(grey, *(max(1, round(length * scale / 2)) for length in size))
    spread = float(cv2.meanStdDev(half)[1][0, 0])
    gain = min(_SPREAD / max(spread, 1), _MOST_GAIN)
    sift = cv2.SIFT.create(most, _LAYERS, _CONTRAST / gain, 10, _SIGMA)
    points, descriptors = sift.detectAndCompute(half, None)
    if not points:
        return Keypoints(np.empty((0, 4), np.float16), np.empty((0, CODE_BYTES), np.uint8), size)
    frames = np.array([(*point.pt, point.size, point.angle) for point in points[:most]])
    to_fractions = np.divide(size, half.shape[::-1]) / max(size)
    # OpenCV counts from the centre of the doubled picture's first pixel.
    frames[:, :2] = (frames[:, :2] + 0.25) * to_fractions
    frames[:, 2] *= to_fractions.min()
    frames[:, 3] = np.radians(frames[:, 3])
    return Keypoints(frames.astype(np.float16), binary_codes(descriptors[:most]), size)


def binary_codes(descriptors: np.ndarray) -> np.ndarray:
    """From (n, 128) numbers to (n, 32) bytes."""
    ranked = np.sort(descriptors, axis=1)
    bits = np.hstack([descriptors > ranked[:, [63]], descriptors > ranked[:, [95]]])
    return np.packbits(bits, axis=1)
