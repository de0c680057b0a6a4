"""Gradient orientation, in a form that compilers vectorise."""

import numpy as np

from bovw.jit import kernel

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
