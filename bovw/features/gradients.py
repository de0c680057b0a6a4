"""Histograms of gradient orientation, on which both SIFT and HOG are built.

A pixel's gradient (dx, dy) points to where the image gets brighter. The pixel votes for that
direction, and the vote is as large as the gradient is long. Votes are collected at the points of a
lattice, which is a square grid whose points are `pitch` pixels apart.

`@kernel` compiles a function with Numba, which makes its plain loops fast. Constants are wrapped in
`f32`, since a Python float would turn the arithmetic into slower float64.
"""

import numpy as np

from bovw.support.jit import kernel

f32 = np.float32

#: atan(r) / 2π is close to r (c₁ + c₃ r² + c₅ r⁴) for r from 0 to 1.
_C1 = 0.158416
_C3 = -0.045946
_C5 = 0.012627


@kernel
def angle_in_turns(dx: np.float32, dy: np.float32) -> np.float32:
    """The direction of (dx, dy) as a fraction of a full circle: atan2(dy, dx) / 2π, in 0..1.

    It is right to within 0.04 degrees. Calling the exact atan2 for every pixel would cost more than
    the rest of SIFT together.
    """
    across, down = abs(dx), abs(dy)
    ratio = min(across, down) / (max(across, down) + f32(1e-20))
    square = ratio * ratio
    angle = ratio * (f32(_C1) + square * (f32(_C3) + square * f32(_C5)))
    # That is the angle within the first eighth of the circle. Three reflections give the rest.
    angle = f32(0.25) - angle if down > across else angle
    angle = f32(0.5) - angle if dx < 0 else angle
    return f32(1) - angle if dy < 0 else angle


@kernel
def orientation_votes(
    padded: np.ndarray, bins: int, pitch: int, shift: float, gain: np.float32
) -> np.ndarray:
    """Build a histogram of gradient orientations at each point of a lattice over an image.

    Each pixel's gradient is shared between the 2 nearest of the `bins` orientations, and between
    the 4 nearest lattice points. Pixel x lies at lattice position (x + shift) / pitch.

    `padded` is the image with a border of one pixel, (channels, H + 2, W + 2). A gradient is the
    difference between a pixel's two neighbours, times `gain`, in the colour channel where that
    gradient is longest.
    Returns (rows, columns × bins), so that each lattice point's histogram is contiguous.
    """
    height, width = padded.shape[1] - 2, padded.shape[2] - 2
    rows = int((height - 1 + shift) / pitch) + 2
    columns = int((width - 1 + shift) / pitch) + 2
    votes = np.zeros((rows, columns * bins), f32)

    # For each x: where its left lattice point's histogram starts, and the right point's share.
    left_start = np.empty(width, np.uint32)
    right_share = np.empty(width, f32)
    for x in range(width):
        left_start[x] = int((x + shift) // pitch) * bins
        right_share[x] = (x + shift) % pitch / pitch

    # Each step below is a simple loop over one row of pixels, which the compiler can vectorise.
    row_dx = np.empty(width, f32)
    row_dy = np.empty(width, f32)
    lower_vote = np.empty(width, f32)
    upper_vote = np.empty(width, f32)
    lower_slot = np.empty(width, np.uint32)
    upper_slot = np.empty(width, np.uint32)
    line = np.empty(columns * bins, f32)  # the histograms from one row of pixels
    n_bins = np.int32(bins)
    for y in range(height):
        # 1. Take each pixel's gradient from the channel where it is longest.
        for channel in range(len(padded)):
            above = padded[channel, y]
            here = padded[channel, y + 1]
            below = padded[channel, y + 2]
            for x in range(width):
                dx = f32(here[x + 2]) - f32(here[x])
                dy = f32(below[x + 1]) - f32(above[x + 1])
                old_dx, old_dy = row_dx[x], row_dy[x]
                is_longer = (channel == 0) | (dx * dx + dy * dy > old_dx * old_dx + old_dy * old_dy)
                row_dx[x] = dx if is_longer else old_dx
                row_dy[x] = dy if is_longer else old_dy

        # 2. Share its length between the two nearest orientations, which wrap around.
        for x in range(width):
            dx, dy = row_dx[x], row_dy[x]
            magnitude = gain * np.sqrt(dx * dx + dy * dy)
            position = angle_in_turns(dx, dy) * f32(bins)
            index = np.int32(position)
            upper_vote[x] = magnitude * (position - f32(index))
            lower_vote[x] = magnitude - upper_vote[x]
            index = index if index < n_bins else np.int32(0)
            lower_slot[x] = left_start[x] + index
            upper_slot[x] = left_start[x] + (index + 1 if index + 1 < n_bins else 0)

        # 3. Share those votes between the lattice points to the left and to the right.
        for i in range(line.size):
            line[i] = 0
        line_to_right = line[bins:]  # a view in which each slot is one lattice point further right
        for x in range(width):
            lower, upper = lower_slot[x], upper_slot[x]
            share = right_share[x]
            to_lower, to_upper = lower_vote[x], upper_vote[x]
            line[lower] += to_lower - share * to_lower
            line[upper] += to_upper - share * to_upper
            line_to_right[lower] += share * to_lower
            line_to_right[upper] += share * to_upper

        # 4. Share the whole line between the lattice rows above and below.
        row = int((y + shift) // pitch)
        share = f32((y + shift) % pitch / pitch)
        top, bottom = votes[row], votes[row + 1]
        for i in range(line.size):
            top[i] += line[i] - share * line[i]
            bottom[i] += share * line[i]
    return votes
