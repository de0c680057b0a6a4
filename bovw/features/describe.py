"""From a picture to its channels: the sets of descriptors that are encoded apart."""

from typing import NamedTuple

import cv2
import numpy as np

from bovw.classification.settings import DescriptorSettings
from bovw.data.pictures import Source, working_image
from bovw.data.pixels import resize
from bovw.features import colour, sift
from bovw.features.colour import colour_descriptors
from bovw.features.sift import dense_sift, opencv_sift, span

# Colour changes slowly, so one coarse grid serves whatever SIFT's is.
_COLOUR_STEP, _COLOUR_CELLS = 6, (4, 8)


class Descriptors(NamedTuple):
    """Local descriptors (n, d), and their centres (n, 2) as x, y fractions of the picture."""

    values: np.ndarray
    positions: np.ndarray
    #: Each patch's width and height (n, 2), as fractions too. Only drawings need them.
    sizes: np.ndarray


def describe(source: Source, settings: DescriptorSettings) -> list[Descriptors]:
    """One channel for each shape and band of scales, then one for colour if it is used."""
    image = working_image(source, settings)
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.ndim == 3 else image
    # Without this, a dim or flat picture would fall under the threshold for blank patches.
    views = [cv2.normalize(grey, np.empty_like(grey), 0, 255, cv2.NORM_MINMAX)]
    if settings.shape == "both":
        views.append(resize(views[0], settings.size, settings.size))
    bands = np.array_split(settings.scales, settings.bands)
    channels = [_sift(view, band.tolist(), settings) for view in views for band in bands]
    if settings.colour:
        found = [colour_descriptors(image, _COLOUR_STEP, cell) for cell in _COLOUR_CELLS]
        channels.append(_join(found, [span(cell) for cell in _COLOUR_CELLS], image.shape))
    return channels


def descriptor_lengths(settings: DescriptorSettings) -> list[int]:
    """How long the descriptors of each channel are."""
    n_sift = settings.bands * (2 if settings.shape == "both" else 1)
    return [sift.LENGTH] * n_sift + [colour.LENGTH] * (settings.colour > 0)


def size_in_bytes(channels: list[Descriptors]) -> int:
    """The memory that one picture's descriptors take."""
    return sum(array.nbytes for channel in channels for array in channel)


def _sift(grey: np.ndarray, scales: list[int], settings: DescriptorSettings) -> Descriptors:
    if settings.descriptor == "opencv":
        found = [opencv_sift(grey, settings.step, size) for size in scales]
        return _join(found, [6 * size for size in scales], grey.shape)
    found = [dense_sift(grey, settings.step, cell) for cell in scales]
    return _join(found, [4 * cell for cell in scales], grey.shape)


def _join(
    found: list[tuple[np.ndarray, np.ndarray]], widths: list[int], shape: tuple[int, ...]
) -> Descriptors:
    values, centres = (np.concatenate(part) for part in zip(*found, strict=True))
    for axis, side in enumerate((shape[1], shape[0])):
        centres[:, axis] = (centres[:, axis] + 0.5) / side
    fractions = np.divide.outer(widths, shape[1::-1]).astype(np.float32)
    return Descriptors(values, centres, fractions.repeat([len(part) for part, _ in found], axis=0))
