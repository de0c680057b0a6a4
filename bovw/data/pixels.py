"""Operations on arrays of pixels: conversion to 8 bits, resizing, and encoding as a file."""

import cv2
import numpy as np

from bovw.data.levels import Scale, eight_bit_levels, eight_bit_opacity
from bovw.support.errors import InputError

#: A drawing whose mean is above this in every channel would vanish on white.
_LIGHT_DRAWING = 215
_JPEG_QUALITY = 90


def to_eight_bit(
    pixels: np.ndarray, colour: bool, scale: Scale | None = None, white_at_zero: bool = False
) -> np.ndarray:
    """Convert (H, W) or (H, W, 1 to 4) pixels to uint8 grey (H, W) or RGB (H, W, 3).

    Channels are grey, grey + alpha, RGB or RGBA. Transparent parts are laid on white, or on black
    where the drawing itself is light and would vanish. `levels.py` says how more than 8 bits are
    mapped, with or without a `scale`. With `white_at_zero` the pixels are a negative.
    """
    ink, alpha = split_alpha(pixels)  # the ink is the grey or RGB values
    ink = eight_bit_levels(ink, scale)
    if white_at_zero:
        ink = 255 - ink
    if alpha is not None:
        ink = _flatten(ink, eight_bit_opacity(alpha))
    ink = np.ascontiguousarray(ink)
    if ink.shape[2:] == (3,):
        return ink if colour else cv2.cvtColor(ink, cv2.COLOR_RGB2GRAY)
    grey = ink.reshape(ink.shape[:2])
    return cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB) if colour else grey


def split_alpha(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """The grey or RGB values of an array that must be a picture, and its alpha if it has one."""
    channels = pixels.shape[2] if pixels.ndim == 3 else 1
    if pixels.ndim not in (2, 3) or channels > 4 or not pixels.size:
        raise InputError(
            f"An image must have the shape (height, width) or (height, width, 1 to 4 channels), "
            f"not {pixels.shape}."
        )
    if pixels.dtype.kind not in "buif":
        raise InputError(f"An image must hold numbers, not {pixels.dtype}.")
    if channels in (2, 4):
        return pixels[..., :-1], pixels[..., -1]
    return pixels, None


def _flatten(ink: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """Lay a drawing (H, W, channels) with its opacity (H, W) on a plain background."""
    if not alpha.any():  # an alpha of all zeros is only padding, and not an invisible picture
        return ink
    visible_means = cv2.mean(ink, alpha)[: ink.shape[2]]  # of each channel, where alpha is not 0
    is_light = min(visible_means) > _LIGHT_DRAWING
    opacity = np.repeat(alpha[..., None], ink.shape[2], axis=2)
    if is_light:
        return cv2.multiply(ink, opacity, scale=1 / 255)  # on black
    return 255 - cv2.multiply(255 - ink, opacity, scale=1 / 255)  # on white


def resize(pixels: np.ndarray, width: int, height: int) -> np.ndarray:
    """Resize an image, without aliasing when shrinking and without blocks when enlarging."""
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
    quality = [] if suffix.lower() == ".png" else [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY]
    return cv2.imencode(suffix, rgb[..., ::-1], quality)[1].tobytes()


def is_grey(image: np.ndarray) -> bool:
    """Whether an image (H, W) or (H, W, 3) has no colour."""
    return image.ndim == 2 or bool((image == image[..., :1]).all())
