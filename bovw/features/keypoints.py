"""Keypoints that survive scale, rotation and some perspective, each with a 256-bit code.

A keypoint is a spot that can be found again in another view of the same thing. OpenCV's SIFT (Lowe
2004) finds keypoints, and describes the patch around each by 128 numbers. The code keeps two bits
for each number: whether it is above the median of the 128, and whether it is above their upper
quartile (Zhou et al. 2012). Nothing in a code is learned, so it means the same in any collection of
pictures, and a vocabulary can be learned again from the codes alone.
"""

from math import sqrt
from typing import NamedTuple

import cv2
import numpy as np

from bovw.data.pictures import Source, pixels_and_size
from bovw.data.pixels import resize

CODE_BITS = 256
CODE_BYTES = CODE_BITS // 8

#: The columns of `Keypoints.frames`.
POSITION = slice(0, 2)
DIAMETER = 2
ANGLE = 3

#: The x, y of a square's corners, clockwise from the top left.
UNIT_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])

#: A picture is small if both sides have fewer pixels than this.
_SMALL_SIDE = 300
#: SIFT drops keypoints with less contrast than this, in a picture whose grey levels have the
#: nominal standard deviation. The threshold is scaled with a picture's own deviation, so that
#: exposure hardly matters, but is lowered at most `_MAX_GAIN` times.
_CONTRAST_THRESHOLD = 0.02
_NOMINAL_DEVIATION = 60
_MAX_GAIN = 4
#: The blur of SIFT's first scale, and its number of scales for each doubling.
_SIGMA = 1.4
_LAYERS_PER_OCTAVE = 4


class Keypoints(NamedTuple):
    """The keypoints of one picture.

    Lengths are fractions of the picture's longer side, measured from its top-left corner.
    """

    #: (n, 4) float16: x, y, diameter, and the angle in radians, clockwise.
    frames: np.ndarray
    #: (n, 32) uint8: the 256 bits that describe each keypoint.
    codes: np.ndarray
    #: The picture's width and height in pixels.
    size: tuple[int, int]

    @property
    def extent(self) -> np.ndarray:
        """The picture's width and height (2,), as fractions of its longer side."""
        return np.divide(self.size, max(self.size))

    @property
    def corners(self) -> np.ndarray:
        """The picture's corners (4, 2), clockwise from the top left."""
        return UNIT_SQUARE * self.extent

    @property
    def is_small(self) -> bool:
        """Whether the picture is so small that it may have been enlarged to find keypoints."""
        return max(self.size) < _SMALL_SIDE

    def largest(self, count: int) -> Keypoints:
        """The keypoints with the largest diameters, which best survive shrinking and blur."""
        rows = np.argsort(-self.frames[:, DIAMETER], kind="stable")[:count]
        return Keypoints(self.frames[rows], self.codes[rows], self.size)

    def mirrored(self) -> Keypoints:
        """The keypoints that the picture would have if it were flipped from left to right."""
        frames = self.frames.astype(np.float32)
        width = self.size[0] / max(self.size)
        frames[:, 0] = width - frames[:, 0]
        frames[:, ANGLE] = (np.pi - frames[:, ANGLE]) % (2 * np.pi)
        # A code's bits are (2 thresholds, 4 rows, 4 cells, 8 angles), and a row runs along the
        # keypoint's direction. A mirror reverses the order of the rows, and negates the angles.
        bits = np.unpackbits(self.codes, axis=1).reshape(-1, 2, 4, 4, 8)
        bits = np.flip(bits, axis=2)
        reversed_angles = -np.arange(8) % 8
        bits = bits[..., reversed_angles]
        codes = np.packbits(bits.reshape(-1, CODE_BITS), axis=1)
        return Keypoints(frames.astype(np.float16), np.ascontiguousarray(codes), self.size)


class KeypointSettings(NamedTuple):
    """The size at which a picture is searched for keypoints, and how many are kept.

    A picture's side means √(width × height) here, in pixels.
    """

    #: A smaller picture is enlarged towards this side, by at most `max_enlargement`.
    min_side: int
    #: A larger picture is shrunk to this side.
    max_side: int
    #: At most this many keypoints are kept, the strongest ones.
    max_keypoints: int
    max_enlargement: float = 2


def find_keypoints(
    source: Source, settings: KeypointSettings, settings_if_small: KeypointSettings | None = None
) -> Keypoints:
    """Find the keypoints of a file or an array. A small picture may have settings of its own."""
    grey, size = pixels_and_size(source, colour=False, min_side=settings.max_side // 2)
    if settings_if_small is not None and max(size) < _SMALL_SIDE:
        settings = settings_if_small
    width, height = size
    side = sqrt(width * height)
    wanted_side = np.clip(side, settings.min_side, settings.max_side)
    scale = min(wanted_side / side, settings.max_enlargement)

    # OpenCV's SIFT starts by doubling the picture's size, which is most of its cost. Given half the
    # wanted size, it works at the wanted size.
    half_width = max(1, round(width * scale / 2))
    half_height = max(1, round(height * scale / 2))
    frames, descriptors = _sift(resize(grey, half_width, half_height), settings.max_keypoints)

    to_fractions = np.divide(size, (half_width, half_height)) / max(size)
    frames[:, POSITION] *= to_fractions
    frames[:, DIAMETER] *= to_fractions.min()
    return Keypoints(frames.astype(np.float16), binary_codes(descriptors), size)


def _sift(grey: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Detect up to `count` keypoints. Return frames (n, 4) in pixels, and descriptors (n, 128)."""
    _, deviation = cv2.meanStdDev(grey)
    gain = min(_NOMINAL_DEVIATION / max(deviation.item(), 1), _MAX_GAIN)
    sift = cv2.SIFT.create(
        nfeatures=count,
        nOctaveLayers=_LAYERS_PER_OCTAVE,
        contrastThreshold=_CONTRAST_THRESHOLD / gain,
        sigma=_SIGMA,
    )
    points, descriptors = sift.detectAndCompute(grey, None)
    if not points:
        return np.empty((0, 4)), np.empty((0, 128), np.float32)
    frames = np.array([(*point.pt, point.size, point.angle) for point in points[:count]])
    # Measure from the corner. OpenCV measures from the centre of the doubled picture's first pixel,
    # which is a quarter of a pixel inside.
    frames[:, POSITION] += 0.25
    frames[:, ANGLE] = np.radians(frames[:, ANGLE])
    return frames, descriptors[:count]


def binary_codes(descriptors: np.ndarray) -> np.ndarray:
    """Turn SIFT descriptors (n, 128) into codes (n, 32), with two bits for each entry."""
    ranked = np.sort(descriptors, axis=1)
    median = ranked[:, [63]]  # the 64th of 128
    upper_quartile = ranked[:, [95]]  # the 96th
    bits = np.hstack([descriptors > median, descriptors > upper_quartile])
    return np.packbits(bits, axis=1)
