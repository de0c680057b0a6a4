"""What a TIFF's samples mean. tifffile decodes them; tags make them grey or RGB, and alpha."""

import logging
from io import BytesIO
from math import ceil, prod
from typing import Any

import numpy as np
import tifffile
from PIL import TiffImagePlugin
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from bovw.data.levels import eight_bit_opacity

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # a bad file gets our error alone

_COLOUR_SAMPLES = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.YCBCR: 3,
    PHOTOMETRIC.CIELAB: 3,
    PHOTOMETRIC.SEPARATED: 4,
}
_ORIENTATION, _NO_DATA = 274, 42113
#: The second comes of a tag that is missing, or of the wrong type.
DAMAGE_ERRORS = (tifffile.TiffFileError, AttributeError)


class TiffPicture:
    """The first page that is neither a thumbnail nor a mask."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        pages: Any = tifffile.TiffFile(BytesIO(data)).pages
        self._page = next((p for p in pages if not (p.is_reduced or p.is_mask)), pages[0])
        self._pages = pages
        self.size = int(self._page.imagewidth), int(self._page.imagelength)
        self.orientation = self._page.tags.valueof(_ORIENTATION, 1)
        #: Whether `pixels` gives a negative. Deep values can be inverted only once they are 8-bit.
        self.white_at_zero = self._page.photometric == PHOTOMETRIC.MINISWHITE

    def holds_more(self) -> bool:
        """Whether the file has further pages or bands, which `pixels` leaves out."""
        pictures = [page for page in self._pages if not (page.is_reduced or page.is_mask)]
        alphas = sum(kind != EXTRASAMPLE.UNSPECIFIED for kind in self._page.extrasamples)
        return len(pictures) > 1 or len(self._page.extrasamples) > alphas

    def pixels(self) -> np.ndarray:
        """Grey or RGB at the stored depth, then any alpha.

        Raises NotImplementedError for a kind that is not read.
        """
        page = self._page
        if page.photometric not in _COLOUR_SAMPLES:
            raise NotImplementedError(f"colour model {_name(page.photometric)}")
        if self._is_cut_short():
            raise EOFError
        if self._needs_pillow():
            return self._with_pillow()
        samples, count = self._samples(), _COLOUR_SAMPLES[page.photometric]
        colours, extras = samples[..., :count], samples[..., count:]
        kinds = list(page.extrasamples)
        if not kinds and count == 3:  # some writers leave RGBA's alpha undeclared
            kinds = [EXTRASAMPLE.UNASSALPHA]
        for kind, extra in zip(kinds, np.moveaxis(extras, 2, 0), strict=False):
            if kind != EXTRASAMPLE.UNSPECIFIED:
                alpha = eight_bit_opacity(extra)
                if kind == EXTRASAMPLE.ASSOCALPHA:
                    colours = _unmultiplied(colours, alpha)
                colours = self._grey_or_rgb(colours)
                return np.dstack([colours, alpha if colours.dtype == np.uint8 else extra])
        return self._grey_or_rgb(colours)

    def _is_cut_short(self) -> bool:
        """Whether the file lacks some strips or tiles, which tifffile would fill in with black."""
        page = self._page
        offsets, counts = np.array(page.dataoffsets, int), np.array(page.databytecounts, int)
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
        """(H, W, samples), however they are stored; of a volume, the first slice."""
        page = self._page
        if page.compression not in tifffile.TIFF.DECOMPRESSORS:
            raise NotImplementedError(f"compression {_name(page.compression)}")
        if page.dtype is None or page.dtype.kind == "c":
            raise NotImplementedError("its type of number")
        planes = page.asarray(maxworkers=1).reshape(page.shaped)[:, 0]
        return planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, 2)

    def _grey_or_rgb(self, colours: np.ndarray) -> np.ndarray:
        page = self._page
        if page.photometric == PHOTOMETRIC.PALETTE:
            palette = page.colormap.T
            if palette.max() > 255:  # as it should be, but some writers store 8 bits
                palette = palette >> 8
            return palette.astype(np.uint8).take(colours[..., 0], axis=0)
        if page.photometric == PHOTOMETRIC.SEPARATED:
            paper = 255 - eight_bit_opacity(colours).astype(np.uint16)
            return ((paper[..., :3] * paper[..., 3:] + 127) // 255).astype(np.uint8)
        if colours.dtype == np.uint8 and page.bitspersample < 8:
            colours = np.rint(colours * (255 / (2**page.bitspersample - 1))).astype(np.uint8)
        elif colours.dtype != np.uint8 and _NO_DATA in page.tags:
            colours = np.where(colours == page.nodata, np.float32("nan"), colours)
        return colours

    def _needs_pillow(self) -> bool:
        """tifffile leaves Lab and YCbCr as they are, and lacks some fax and early JPEG codecs."""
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
        self.orientation = 1  # Pillow turns a TIFF as it loads it
        self.white_at_zero = False  # and inverts it
        return np.asarray(image.convert("L" if page.samplesperpixel == 1 else "RGB"))


def _unmultiplied(colours: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    straight = colours * 255.0 / np.maximum(alpha, 1)[..., None]
    if colours.dtype.kind in "ui":
        straight = straight.clip(max=np.iinfo(colours.dtype).max)
    return straight.astype(colours.dtype)


def _name(code: int) -> str:
    return str(getattr(code, "name", code))
