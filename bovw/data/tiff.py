"""Reading TIFF files, which tifffile decodes, as grey or RGB.

A TIFF holds one or more *pages*, each an image with *tags* that describe it. A *sample* is one of a
pixel's numbers. The *photometric* tag names the colour model of the first samples. Any *extra*
samples after those are an alpha (opacity), or further *bands* such as infrared.
"""

import logging
from io import BytesIO
from math import ceil, prod
from typing import Any, NamedTuple

import numpy as np
import tifffile
from PIL import TiffImagePlugin
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from bovw.data.levels import eight_bit_opacity
from bovw.data.orientation import UPRIGHT

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # a bad file gets our error alone

#: How many samples give a pixel's colour, in each colour model. SEPARATED is CMYK.
_COLOUR_SAMPLES = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.YCBCR: 3,
    PHOTOMETRIC.CIELAB: 3,
    PHOTOMETRIC.SEPARATED: 4,
}
_ORIENTATION_TAG = 274
#: In maps and satellite pictures, this tag gives the value that marks a missing pixel.
_NO_DATA_TAG = 42113
#: What a damaged TIFF raises. The second comes of a tag that is missing, or of the wrong type.
DAMAGE_ERRORS = (tifffile.TiffFileError, AttributeError)


class TiffPixels(NamedTuple):
    """A TIFF's pixels, and what must still be done to show them."""

    #: (H, W) or (H, W, channels): grey or RGB at the stored depth, then any alpha.
    pixels: np.ndarray
    orientation: int
    #: Whether the pixels are a negative. The caller inverts them, once they are 8-bit.
    white_at_zero: bool


class TiffPicture:
    """The picture in a TIFF file: the first page that is neither a thumbnail nor a mask."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        pages: Any = tifffile.TiffFile(BytesIO(data)).pages
        self._pages = pages
        self._page = next(filter(_is_picture, pages), pages[0])
        self.size = int(self._page.imagewidth), int(self._page.imagelength)

    def holds_more(self) -> bool:
        """Whether the file has further pages or bands, which `decode` leaves out."""
        pictures = [page for page in self._pages if _is_picture(page)]
        alphas = sum(kind != EXTRASAMPLE.UNSPECIFIED for kind in self._page.extrasamples)
        return len(pictures) > 1 or len(self._page.extrasamples) > alphas

    def decode(self) -> TiffPixels:
        """Decode the page. Raises NotImplementedError for a kind of TIFF that is not read."""
        page = self._page
        orientation = page.tags.valueof(_ORIENTATION_TAG, UPRIGHT)
        if page.photometric not in _COLOUR_SAMPLES:
            raise NotImplementedError(f"colour model {_name(page.photometric)}")
        if self._is_cut_short():
            raise EOFError
        if self._needs_pillow():  # Pillow itself sets the pixels upright, and inverts a negative
            return TiffPixels(self._with_pillow(), UPRIGHT, white_at_zero=False)
        white_at_zero = page.photometric == PHOTOMETRIC.MINISWHITE
        return TiffPixels(self._with_tifffile(), orientation, white_at_zero)

    def _with_tifffile(self) -> np.ndarray:
        """The page as grey or RGB, followed by the first extra sample that is an alpha."""
        samples = self._samples()
        count = _COLOUR_SAMPLES[self._page.photometric]
        colours = samples[..., :count]
        extras = np.moveaxis(samples[..., count:], 2, 0)
        kinds = list(self._page.extrasamples)
        if not kinds and count == 3:  # some writers leave RGBA's alpha undeclared
            kinds = [EXTRASAMPLE.UNASSALPHA]
        for kind, extra in zip(kinds, extras, strict=False):
            if kind != EXTRASAMPLE.UNSPECIFIED:
                alpha = eight_bit_opacity(extra)
                if kind == EXTRASAMPLE.ASSOCALPHA:  # the colours are stored multiplied by alpha
                    colours = _unmultiplied(colours, alpha)
                colours = self._grey_or_rgb(colours)
                return np.dstack([colours, alpha if colours.dtype == np.uint8 else extra])
        return self._grey_or_rgb(colours)

    def _is_cut_short(self) -> bool:
        """Whether the file lacks some pixels, which tifffile would fill in with black.

        A page is stored in pieces, called strips or tiles, each with an offset and a length.
        """
        page = self._page
        offsets = np.array(page.dataoffsets, int)
        counts = np.array(page.databytecounts, int)
        if min(len(offsets), len(counts)) < prod(page.chunked):
            return True
        present = (len(self._data) - offsets).clip(0, counts).sum()
        needed = counts.sum()
        if page.compression == COMPRESSION.NONE and not page.is_tiled:
            # Some writers count a short last strip as a whole one.
            planes, depth, height, width, samples = page.shaped
            row_bytes = ceil(width * samples * np.max(page.bitspersample) / 8)
            needed = min(needed, planes * depth * height * row_bytes)
        return bool(present < needed)

    def _samples(self) -> np.ndarray:
        """The page's samples (H, W, samples), however they are stored. A volume gives one slice."""
        page = self._page
        if page.compression not in tifffile.TIFF.DECOMPRESSORS:
            raise NotImplementedError(f"compression {_name(page.compression)}")
        if page.dtype is None or page.dtype.kind == "c":  # complex numbers
            raise NotImplementedError("its type of number")
        # `shaped` is (planes, depth, H, W, samples). Either one plane holds all the samples, or
        # each sample has a plane of its own.
        planes = page.asarray(maxworkers=1).reshape(page.shaped)[:, 0]
        return planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, 2)

    def _grey_or_rgb(self, colours: np.ndarray) -> np.ndarray:
        page = self._page
        if page.photometric == PHOTOMETRIC.PALETTE:
            palette = page.colormap.T
            if palette.max() > 255:  # a palette should have 16 bits, but some writers store 8
                palette = palette >> 8
            return palette.astype(np.uint8).take(colours[..., 0], axis=0)
        if page.photometric == PHOTOMETRIC.SEPARATED:
            # From CMYK inks: red = (255 - C) × (255 - K) / 255, rounded; likewise green and blue.
            paper = 255 - eight_bit_opacity(colours).astype(np.uint16)
            return ((paper[..., :3] * paper[..., 3:] + 127) // 255).astype(np.uint8)
        if colours.dtype == np.uint8 and page.bitspersample < 8:
            colours = np.rint(colours * (255 / (2**page.bitspersample - 1))).astype(np.uint8)
        elif colours.dtype != np.uint8 and _NO_DATA_TAG in page.tags:
            colours = np.where(colours == page.nodata, np.float32("nan"), colours)
        return colours

    def _needs_pillow(self) -> bool:
        """Whether the page is Lab, YCbCr, fax or early JPEG, for which tifffile falls short."""
        page = self._page
        if page.photometric == PHOTOMETRIC.YCBCR:
            return page.compression != COMPRESSION.JPEG or page.shaped[0] > 1
        is_fax = _name(page.compression).startswith("CCITT")
        is_early_jpeg = page.compression == COMPRESSION.OJPEG
        return is_fax or is_early_jpeg or page.photometric == PHOTOMETRIC.CIELAB

    def _with_pillow(self) -> np.ndarray:
        page = self._page
        if page.bitspersample > 8:
            raise NotImplementedError(f"{page.bitspersample}-bit {_name(page.photometric)}")
        image = TiffImagePlugin.TiffImageFile(BytesIO(self._data))
        image.seek(page.index)
        return np.asarray(image.convert("L" if page.samplesperpixel == 1 else "RGB"))


def _is_picture(page: Any) -> bool:
    return not page.is_reduced and not page.is_mask


def _unmultiplied(colours: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """Divide colours by their alpha, where they were stored multiplied by it."""
    straight = colours * 255.0 / np.maximum(alpha, 1)[..., None]
    if colours.dtype.kind in "ui":
        straight = straight.clip(max=np.iinfo(colours.dtype).max)
    return straight.astype(colours.dtype)


def _name(code: int) -> str:
    return str(getattr(code, "name", code))
