"""Arrays of any depth and channel count, turned into 8-bit pictures of the working size."""

import cv2
import numpy as np

from bovw.errors import InputError


def to_eight_bit(pixels: np.ndarray, colour: bool) -> np.ndarray:
    """Convert (H, W) or (H, W, 1 to 4) pixels to uint8 grey (H, W) or RGB (H, W, 3).

    Channels are grey, grey + alpha, RGB or RGBA. Transparent parts are laid on white, or on black
    where the drawing itself is light and would vanish.
    """
    channels = pixels.shape[2] if pixels.ndim == 3 else 1
    if pixels.ndim not in (2, 3) or channels > 4 or not pixels.size:
        raise InputError(
            f"An image must have the shape (height, width) or (height, width, 1 to 4 channels), "
            f"not {pixels.shape}."
        )
    if pixels.dtype.kind not in "buif":
        raise InputError(f"An image must hold numbers, not {pixels.dtype}.")
    if channels in (2, 4):
        pixels = _flatten(_rescale(pixels[..., :-1]), _rescale(pixels[..., -1]))
    pixels = np.ascontiguousarray(_rescale(pixels))
    if channels >= 3:
        return pixels if colour else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    grey = pixels.reshape(pixels.shape[:2])
    return cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB) if colour else grey


def _rescale(pixels: np.ndarray) -> np.ndarray:
    """Map the range that the data uses, which is seldom the range of its type, to 0..255."""
    if pixels.dtype == np.uint8:
        return pixels
    values = np.nan_to_num(pixels.astype(np.float32), copy=False, posinf=0, neginf=0)
    low, high = min(float(values.min()), 0), float(values.max())
    if low == 0 and high <= 1:
        high = 1
    elif low == 0 and (pixels.dtype.kind != "f" or high > 64):
        bits = max(8, int(high).bit_length())
        high = 2 ** (bits + bits % 2) - 1  # sensors have 8, 10, 12, 14 or 16 bits
    values -= low
    values *= 255 / (high - low or 1)
    return np.rint(values, out=values).astype(np.uint8)


def _flatten(ink: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    if not alpha.any():  # a fourth channel that is padding, not opacity
        return ink
    is_light = min(cv2.mean(ink, alpha)[: ink.shape[2]]) > 215
    opacity = np.repeat(alpha[..., None], ink.shape[2], axis=2)
    if is_light:
        return cv2.multiply(ink, opacity, scale=1 / 255)
    return 255 - cv2.multiply(255 - ink, opacity, scale=1 / 255)


def resize(pixels: np.ndarray, width: int, height: int) -> np.ndarray:
    """Resize without aliasing when shrinking and without blocks when enlarging."""
    old_height, old_width = pixels.shape[:2]
    # OpenCV averages areas only when neither side grows, so shrink first and enlarge after.
    shrunk = (min(width, old_width), min(height, old_height))
    if shrunk != (old_width, old_height):
        pixels = cv2.resize(pixels, shrunk, interpolation=cv2.INTER_AREA)
    if shrunk != (width, height):
        pixels = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR)
    return pixels


def encoded(rgb: np.ndarray, suffix: str = ".jpg") -> bytes:
    """The bytes of an RGB picture as a .jpg or .png file."""
    quality = [] if suffix.lower() == ".png" else [cv2.IMWRITE_JPEG_QUALITY, 90]
    return cv2.imencode(suffix, rgb[..., ::-1], quality)[1].tobytes()
