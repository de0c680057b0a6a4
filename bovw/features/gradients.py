"""Histograms of gradient orientation, on which both SIFT and HOG are built."""

import numpy as np

from bovw.support.jit import kernel

f32 = np.float32


@kernel
def turns(dx: np.float32, dy: np.float32) -> np.float32:
    """atan2(dy, dx) / 2π, in 0..1, to within 0.04 degrees.

    The library's atan2 is a call a pixel and would cost more than the rest of SIFT together.
    """
    across, down = abs(dx), abs(dy)
    ratio = min(across, down) / (max(across, down) + f32(1e-20))
    square = ratio * ratio
    angle = ratio * (f32(0.158416) + square * (f32(-0.045946) + square * f32(0.012627)))
    angle = f32(0.25) - angle if down > across else angle
    angle = f32(0.5) - angle if dx < 0 else angle
    return f32(1) - angle if dy < 0 else angle


@kernel
def orientation_votes(
    padded: np.ndarray, bins: int, pitch: int, shift: float, gain: np.float32
) -> np.ndarray:
    """Share each pixel's gradient between 2 orientation bins and 4 lattice points.

    `padded` is (channels, H + 2, W + 2). A gradient is the central difference times `gain`, from
    the channel where it is longest, and pixel x lies at lattice position (x + shift) / pitch.
    Returns (rows, columns × bins): with orientations last, a point's votes are adjacent.
    """
    height, width = padded.shape[1] - 2, padded.shape[2] - 2
    rows, columns = int((height - 1 + shift) / pitch) + 2, int((width - 1 + shift) / pitch) + 2
    votes, line = np.zeros((rows, columns * bins), f32), np.empty(columns * bins, f32)
    across, down = np.empty(width, f32), np.empty(width, f32)
    lower, upper = np.empty(width, f32), np.empty(width, f32)
    low_slot, high_slot = np.empty(width, np.uint32), np.empty(width, np.uint32)
    left, share = np.empty(width, np.uint32), np.empty(width, f32)
    for x in range(width):
        left[x], share[x] = int((x + shift) // pitch) * bins, (x + shift) % pitch / pitch
    count = np.int32(bins)
    for y in range(height):
        for c in range(len(padded)):
            above, here, below = padded[c, y], padded[c, y + 1], padded[c, y + 2]
            for x in range(width):
                dx, dy = f32(here[x + 2]) - f32(here[x]), f32(below[x + 1]) - f32(above[x + 1])
                old_dx, old_dy = across[x], down[x]
                longer = (c == 0) | (dx * dx + dy * dy > old_dx * old_dx + old_dy * old_dy)
                across[x], down[x] = dx if longer else old_dx, dy if longer else old_dy
        for x in range(width):
            dx, dy = across[x], down[x]
            magnitude = gain * np.sqrt(dx * dx + dy * dy)
            position = turns(dx, dy) * f32(bins)
            index = np.int32(position)
            upper[x] = magnitude * (position - f32(index))
            lower[x] = magnitude - upper[x]
            index = index if index < count else np.int32(0)
            low_slot[x] = left[x] + index
            high_slot[x] = left[x] + (index + 1 if index + 1 < count else 0)
        for i in range(line.size):
            line[i] = 0
        right = line[bins:]
        for x in range(width):
            low, high, s, a, b = low_slot[x], high_slot[x], share[x], lower[x], upper[x]
            line[low] += a - s * a
            line[high] += b - s * b
            right[low] += s * a
            right[high] += s * b
        row, s = int((y + shift) // pitch), f32((y + shift) % pitch / pitch)
        top, bottom = votes[row], votes[row + 1]
        for i in range(line.size):
            top[i] += line[i] - s * line[i]
            bottom[i] += s * line[i]
    return votes
