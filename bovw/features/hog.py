"""Histograms of oriented gradients with 31 channels a cell (Felzenszwalb et al. 2010).

A cell is a square of pixels, whose gradients vote for their directions. The votes are divided by
the gradients' strength in each of the four 2 × 2 blocks around the cell. The channels are:

0-17   18 directions, 20 degrees apart, with y pointing down
18-26  the same without their sign
27-30  the gradient's strength under each of the four normalisers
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
#: `features[:, ::-1, MIRROR]` is the HOG of the mirrored image. Channel 31 marks padding.
MIRROR = np.r_[(9 - np.arange(18)) % 18, 18 + -np.arange(9) % 9, 28, 27, 30, 29, 31]


def hog(image: np.ndarray, cell: int = 8) -> np.ndarray:
    """Compute the HOG (rows, columns, 31) of a uint8 image, grey (H, W) or colour (H, W, 3)."""
    return padded_hog(cv2.split(image), cell, 0)[..., :CHANNELS]


def padded_hog(planes: Sequence[np.ndarray], cell: int, padding: int) -> np.ndarray:
    """Compute the HOG (rows, columns, 32) of colour planes, with `padding` more cells all round.

    The last channel is 1 in those outer cells, so that a filter can learn about the picture's edge.
    In memory each channel's row is contiguous, which suits both this and the scanner.
    """
    height, width = planes[0].shape
    padded = np.empty((len(planes), height + 2, width + 2), np.uint8)
    for plane, target in zip(planes, padded, strict=True):
        cv2.copyMakeBorder(plane, 1, 1, 1, 1, cv2.BORDER_REPLICATE, target)
    # Lattice point 1 is the first cell's centre; point 0 takes the votes that spill over the edge.
    votes = orientation_votes(padded, 18, cell, (cell + 1) / 2, f32(1 / 255))
    rows, columns = ((side + cell // 2) // cell for side in (height, width))
    return _normalise(votes.reshape(len(votes), -1, 18), rows, columns, padding).transpose(0, 2, 1)


def mirrored(features: np.ndarray) -> np.ndarray:
    """Flip features or templates (..., rows, columns, 31 or 32) from left to right."""
    return features[..., ::-1, MIRROR[: features.shape[-1]]]


@kernel
def _normalise(votes: np.ndarray, rows: int, columns: int, padding: int) -> np.ndarray:
    """Divide each cell by the norms of the four 2 × 2 blocks that hold it, capped at 0.2."""
    energy = np.zeros((rows + 2, columns + 2), f32)
    for y in range(min(rows + 2, len(votes))):
        for x in range(min(columns + 2, votes.shape[1])):
            total = f32(0)
            for k in range(9):
                unsigned = votes[y, x, k] + votes[y, x, k + 9]
                total += unsigned * unsigned
            energy[y, x] = total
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
        row = features[y + padding]
        for k in range(32):
            for x in range(row.shape[1]):
                row[k, x] = 1 if k == 31 else 0
        if not 0 <= y < rows:
            continue
        source = votes[y + 1, 1:]
        for k in range(9):
            for x in range(columns):
                forward, backward = source[x, k], source[x, k + 9]
                bins[k, x] = forward
                bins[k + 9, x] = backward
                bins[k + 18, x] = forward + backward
        up, down = scales[y], scales[y + 1]
        for k in range(27):
            out = row[k, padding:]
            h = bins[k]
            for x in range(columns):
                above = min(h[x] * up[x], cap) + min(h[x] * up[x + 1], cap)
                below = min(h[x] * down[x], cap) + min(h[x] * down[x + 1], cap)
                out[x] = half * (above + below)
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
    weights = np.maximum(features[..., :27], 0).reshape(*features.shape[:2], 3, 9).sum(axis=2)
    picture = (weights[..., None, None] * strokes).max(axis=2).transpose(0, 2, 1, 3)
    picture = picture.reshape(len(features) * cell, -1)
    return np.rint(picture * 255 / (picture.max() or 1)).astype(np.uint8)
