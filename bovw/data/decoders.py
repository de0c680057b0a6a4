"""Decoding the bytes of each picture format with the library that suits it.

    JPEG                        OpenCV, which is fastest
    TIFF                        tifffile, through `tiff.py`
    deep colour PNG and PPM     OpenCV, since Pillow would cut them down to 8 bits
    the other formats           Pillow, since OpenCV loses some transparency and rotations
    huge AVIF, WebP and GIF     imagecodecs, since Pillow refuses so many pixels

A *deep* picture has more than 8 bits a value.
"""

import struct
from contextlib import suppress
from io import BytesIO
from typing import NamedTuple

import cv2
import numpy as np
from PIL import (
    AvifImagePlugin,
    BmpImagePlugin,
    GifImagePlugin,
    Image,
    ImageOps,
    PngImagePlugin,
    PpmImagePlugin,
    WebPImagePlugin,
)
lazy from imagecodecs import avif_decode, gif_decode, webp_decode

from bovw.data.headers import JPEG_START, exif_orientation, jpeg_header, webp_header
from bovw.data.orientation import upright_array
lazy from bovw.data.tiff import DAMAGE_ERRORS, TiffPicture

#: Above the largest phone cameras, which have 200 megapixels.
MAX_PIXELS = 300_000_000
DAMAGED = "it is damaged or cut short; replace it or remove it"

# Called directly, since `Image.open` applies a process-wide pixel limit below ours.
_PILLOW_READERS = (
    PngImagePlugin.PngImageFile,
    WebPImagePlugin.WebPImageFile,
    BmpImagePlugin.BmpImageFile,
    GifImagePlugin.GifImageFile,
    PpmImagePlugin.PpmImageFile,
)
#: OpenCV's flags for grey and for colour, by the factor by which a JPEG is shrunk in decoding.
_JPEG_FLAGS = {
    8: (cv2.IMREAD_REDUCED_GRAYSCALE_8, cv2.IMREAD_REDUCED_COLOR_8),
    4: (cv2.IMREAD_REDUCED_GRAYSCALE_4, cv2.IMREAD_REDUCED_COLOR_4),
    2: (cv2.IMREAD_REDUCED_GRAYSCALE_2, cv2.IMREAD_REDUCED_COLOR_2),
    1: (cv2.IMREAD_GRAYSCALE, cv2.IMREAD_COLOR),
}
_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+", b"II\0*", b"MM*\0")
#: The position of the byte that says how many bits a PNG's values have.
_PNG_DEPTH = 24
#: How many of a file's first bytes `starts_as_deep` needs.
START_BYTES = _PNG_DEPTH + 1
_JPEG_END = b"\xff\xd9"


class RefusedError(Exception):
    """The reason why some bytes are not decoded, for a message that also names the file."""


class Decoded(NamedTuple):
    """Upright pixels at the depth of their file, and whether they are a negative."""

    pixels: np.ndarray
    white_at_zero: bool = False


def decode(data: bytes, colour: bool, min_side: int | None) -> Decoded:
    """Decode a file's bytes, whose start tells the format. Only JPEG heeds the other arguments."""
    if not data:
        raise RefusedError("the file is empty; replace it or remove it")
    if data.startswith(JPEG_START):
        return Decoded(_decode_jpeg(data, colour, min_side))
    if data.startswith(_TIFF_STARTS):
        return _decode_tiff(data)
    if _is_avif_or_kin(data):
        return Decoded(_decode_avif(data))
    try:
        return Decoded(_decode_other(data))
    except Image.DecompressionBombError:
        return Decoded(_decode_large_webp_or_gif(data))


def has_further_pictures(data: bytes) -> bool:
    """Whether a file's bytes hold more pages, frames or channels than `decode` gives."""
    if data.startswith(JPEG_START):  # a phone's further frames are previews and depth maps
        return False
    if data.startswith(_TIFF_STARTS):
        return TiffPicture(data).holds_more()
    if _is_avif_or_kin(data):
        return data[8:12] == b"avis"  # the code for an animated AVIF
    try:
        return bool(getattr(_open_with_pillow(data), "is_animated", False))
    except Image.DecompressionBombError:  # too large for Pillow to count its frames
        return True


def starts_as_deep(start: bytes) -> bool:
    """Whether a file's first bytes allow more than 8 bits: a TIFF, a PGM or PPM, or a deep PNG."""
    return _is_deep_png(start) or start.startswith((*_TIFF_STARTS, b"P"))


def _is_deep_png(data: bytes) -> bool:
    return data.startswith(b"\x89PNG") and len(data) > _PNG_DEPTH and data[_PNG_DEPTH] == 16


def _is_avif_or_kin(data: bytes) -> bool:
    """Whether a file has the container that AVIF shares with HEIC and MP4 video."""
    return data[4:8] == b"ftyp"


def _decode_jpeg(data: bytes, colour: bool, min_side: int | None) -> np.ndarray:
    stream = BytesIO(data)
    width, height, _ = jpeg_header(stream)
    _check_size(width, height)
    # Some OpenCV versions fill in the missing part of a cut file with grey.
    if data.find(_JPEG_END, stream.tell()) < 0:
        raise RefusedError(DAMAGED)
    reduction = 1
    if min_side:
        reduction = max((n for n in _JPEG_FLAGS if min(width, height) >= n * min_side), default=1)
    as_grey, as_colour = _JPEG_FLAGS[reduction]
    return _with_opencv(data, as_colour if colour else as_grey)


def _decode_tiff(data: bytes) -> Decoded:
    try:
        picture = TiffPicture(data)
        _check_size(*picture.size)
        pixels, orientation, white_at_zero = picture.decode()
    except NotImplementedError as kind:
        raise RefusedError(f"this kind of TIFF is not read ({kind}); save it as PNG") from None
    except MemoryError:
        raise RefusedError("it is damaged, or too large for the memory; save it smaller") from None
    except DAMAGE_ERRORS:
        raise RefusedError(DAMAGED) from None
    return Decoded(upright_array(pixels, orientation), white_at_zero)


def _decode_avif(data: bytes) -> np.ndarray:
    # The file starts with a list of "brands": four-letter codes for the formats that it follows.
    brands = data[8 : int.from_bytes(data[:4])]
    if b"avif" not in brands and b"avis" not in brands:
        raise RefusedError("HEIC, camera raw and video are not read; save it as JPEG or PNG")
    image = AvifImagePlugin.AvifImageFile(BytesIO(data))
    _check_size(*image.size)
    # For AVIF, Pillow allows only half of its usual pixels: fewer than a phone's 48 megapixels.
    if 2 * image.width * image.height <= (Image.MAX_IMAGE_PIXELS or 2 * MAX_PIXELS):
        return upright_pixels(image)
    return upright_array(avif_decode(data, index=0), exif_orientation(image.info.get("exif", b"")))


def _decode_other(data: bytes) -> np.ndarray:
    image = _open_with_pillow(data)
    _check_size(*image.size)
    if (_is_deep_png(data) or image.format == "PPM") and image.mode in ("RGB", "RGBA"):
        pixels = _with_opencv(data, cv2.IMREAD_UNCHANGED)[..., : len(image.mode)]
        return upright_array(pixels, exif_orientation(image.info.get("exif", b"")))
    return upright_pixels(image)


def _decode_large_webp_or_gif(data: bytes) -> np.ndarray:
    if data.startswith(b"GIF"):
        _check_size(*struct.unpack_from("<HH", data, 6))
        return gif_decode(data, index=0)
    width, height, orientation = webp_header(data)
    _check_size(width, height)
    return upright_array(webp_decode(data, index=0), orientation)


def _open_with_pillow(data: bytes) -> Image.Image:
    for reader in _PILLOW_READERS:
        with suppress(SyntaxError, OSError):
            return reader(BytesIO(data))
    raise RefusedError(
        "it is damaged, or not a JPEG, PNG, TIFF, WebP, AVIF, BMP, GIF or PGM picture; "
        "convert it or remove it"
    )


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise RefusedError(
            f"{width} x {height} pixels is over the limit of {MAX_PIXELS // 10**6} megapixels; "
            "save it smaller"
        )


def _with_opencv(data: bytes, flags: int) -> np.ndarray:
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if pixels is None:
        raise RefusedError(DAMAGED)
    if pixels.ndim == 2:
        return pixels
    if pixels.dtype == np.uint8 and pixels.shape[2] == 3:
        return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)
    bgra_to_rgba = [2, 1, 0, 3]
    return pixels[..., bgra_to_rgba[: pixels.shape[2]]]


def upright_pixels(image: Image.Image) -> np.ndarray:
    """A Pillow image's pixels as grey, RGB or RGBA. The image is set upright in place."""
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith(("I", "F")):  # Pillow's modes for deep integers and floats
        return np.asarray(image)
    opaque_mode = "L" if image.mode in ("1", "L") else "RGB"  # "1" is black and white, "L" grey
    mode = "RGBA" if image.has_transparency_data else opaque_mode
    return np.asarray(image if image.mode == mode else image.convert(mode))
