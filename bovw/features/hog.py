"""Histograms of oriented gradients with 31 channels a cell (Felzenszwalb et al. 2010).

A cell is a square of pixels, whose gradients vote for their directions. A block is 2 × 2 cells, so
each cell lies in four blocks. To cancel the lighting, a cell's votes are normalised four times,
once by the gradients' strength in each of those blocks. The channels are:

0-17   18 directions, 20 degrees apart, with y pointing down; each summed over the four blocks
18-26  9 directions, in which opposite gradients count together; summed likewise
27-30  the four blocks, each summed over the 18 directions
"""

from collections.abc import Sequence

import cv2
import numpy as np

from bovw.features.gradients import orientation_votes
from bovw.support.jit import kernel

f32 = np.float32

CHANNELS = 31
#: A normalised vote is capped at this, so that no single strong edge rules its cell.
_CAP = 0.2
#: 1 / √18, which weighs a sum over the 18 directions like one channel.
_STRENGTH_WEIGHT = 0.2357
#: `features[:, ::-1, MIRROR]` is the HOG of the mirrored image.
MIRROR = np.concatenate(
    [
        (9 - np.arange(18)) % 18,  # a direction θ becomes 180° - θ, and 180° is 9 channels
        18 + (9 - np.arange(9)) % 9,  # likewise where opposite gradients count together
        [28, 27, 30, 29],  # the left and right blocks change places
        [31],  # the channel that marks padding stays; see `padded_hog`
    ]
)


def hog(image: np.ndarray, cell: int = 8) -> np.ndarray:
    """Compute the HOG (rows, columns, 31) of a uint8 image, grey (H, W) or colour (H, W, 3)."""
    return padded_hog(cv2.split(image), cell, 0)[..., :CHANNELS]


def padded_hog(planes: Sequence[np.ndarray], cell: int, padding: int) -> np.ndarray:
    """Compute the HOG (rows, columns, 32) of colour planes, with `padding` more cells all round.

    The last channel is 1 in those outer cells, so that a filter can learn about the picture's edge.
    In memory the order is (rows, channels, columns), which is faster to fill and to scan.
    """
    height, width = planes[0].shape
    padded = np.empty((len(planes), height + 2, width + 2), np.uint8)
    for plane, target in zip(planes, padded, strict=True):
        cv2.copyMakeBorder(plane, 1, 1, 1, 1, cv2.BORDER_REPLICATE, target)
    # The shift centres histogram 1 on the first cell. Histogram 0 takes votes that spill outside.
    votes = orientation_votes(padded, bins=18, pitch=cell, shift=(cell + 1) / 2, gain=f32(1 / 255))
    histograms = votes.reshape(len(votes), -1, 18)
    # The number of cells is rounded to the nearest whole number.
    rows = (height + cell // 2) // cell
    columns = (width + cell // 2) // cell
    return _normalise(histograms, rows, columns, padding).transpose(0, 2, 1)


def mirrored(features: np.ndarray) -> np.ndarray:
    """Flip features or templates (..., rows, columns, 31 or 32) from left to right."""
    return features[..., ::-1, MIRROR[: features.shape[-1]]]


@kernel
def _normalise(votes: np.ndarray, rows: int, columns: int, padding: int) -> np.ndarray:
    """Turn histograms of 18 directions into features (rows, 32, columns), with padding all round.

    `votes[y + 1, x + 1]` is the histogram of the cell in row y and column x.
    """
    # A cell's energy is the squared length of its histogram, with opposite directions added.
    energy = np.zeros((rows + 2, columns + 2), f32)
    for y in range(min(rows + 2, len(votes))):
        for x in range(min(columns + 2, votes.shape[1])):
            total = f32(0)
            for k in range(9):
                unsigned = votes[y, x, k] + votes[y, x, k + 9]
                total += unsigned * unsigned
            energy[y, x] = total

    # A block's scale is 1 / √(the energy of its four cells).
    scales = np.empty((rows + 1, columns + 1), f32)
    for y in range(rows + 1):
        for x in range(columns + 1):
            block = energy[y, x] + energy[y, x + 1] + energy[y + 1, x] + energy[y + 1, x + 1]
            scales[y, x] = f32(1) / np.sqrt(block + f32(1e-7))

    features = np.empty((rows + 2 * padding, 32, columns + 2 * padding), f32)
    bins = np.empty((27, columns), f32)
    half = f32(0.5)
    cap = f32(_CAP)
    for y in range(-padding, rows + padding):
        # Start every cell as padding: all 0, but for a 1 in the last channel.
        row = features[y + padding]
        for k in range(32):
            for x in range(row.shape[1]):
                row[k, x] = 1 if k == 31 else 0
        if not 0 <= y < rows:
            continue

        # Gather this row's 27 bins: 18 directions, and 9 sums of a direction and its opposite.
        source = votes[y + 1, 1:]
        for k in range(9):
            for x in range(columns):
                forward, backward = source[x, k], source[x, k + 9]
                bins[k, x] = forward
                bins[k + 9, x] = backward
                bins[k + 18, x] = forward + backward

        # Channels 0-26: each bin, scaled by each of the cell's four blocks, capped and summed.
        up, down = scales[y], scales[y + 1]
        for k in range(27):
            out = row[k, padding:]
            vote = bins[k]
            for x in range(columns):
                above = min(vote[x] * up[x], cap) + min(vote[x] * up[x + 1], cap)
                below = min(vote[x] * down[x], cap) + min(vote[x] * down[x + 1], cap)
                out[x] = half * (above + below)

        # Channels 27-30: the same capped votes, summed over the directions for each block.
        for corner in range(4):
            scale = scales[y + corner // 2, corner % 2 :]
            out = row[27 + corner, padding:]
            for k in range(0, 18, 3):  # three directions a pass, for speed
                a, b, c = bins[k], bins[k + 1], bins[k + 2]
                for x in range(columns):
                    s = scale[x]
                    out[x] += f32(_STRENGTH_WEIGHT) * (
                        min(a[x] * s, cap) + min(b[x] * s, cap) + min(c[x] * s, cap)
                    )

        # These cells are not padding.
        for x in range(columns):
            row[31, padding + x] = 0
    return features


def render(features: np.ndarray, cell: int = 24) -> np.ndarray:
    """Draw HOG as a uint8 image: a stroke along each edge, as bright as its positive weight."""
    strokes = np.zeros((9, cell, cell), np.uint8)
    middle = np.array([cell - 1, cell - 1]) / 2
    for k, stroke in enumerate(strokes):
        along = 0.45 * cell * np.array([-np.sin(k * np.pi / 9), np.cos(k * np.pi / 9)])
        # With shift=4, OpenCV takes the ends in sixteenths of a pixel.
        start = np.rint(16 * (middle - along)).astype(int).tolist()
        end = np.rint(16 * (middle + along)).astype(int).tolist()
        cv2.line(stroke, start, end, 255, 1, cv2.LINE_AA, shift=4)
    # Channels k, k + 9 and k + 18 all stand for stroke k.
    positive = np.maximum(features[..., :27], 0)
    weights = positive.reshape(*features.shape[:2], 3, 9).sum(axis=2)
    tiles = (weights[..., None, None] * strokes).max(axis=2)  # (rows, columns, cell, cell)
    picture = tiles.transpose(0, 2, 1, 3).reshape(len(features) * cell, -1)
    return np.rint(picture * 255 / (picture.max() or 1)).astype(np.uint8)
