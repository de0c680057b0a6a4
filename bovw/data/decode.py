"""The package's one image decoder. A file's contents decide its format, never its name.

OpenCV decodes JPEG, where it is fastest, and pictures deeper than 8 bits, which Pillow would cut
down. Pillow reads headers and the rest, since OpenCV loses some of their transparency and rotation.
"""

import struct
from contextlib import suppress
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
from PIL import (
    BmpImagePlugin,
    ExifTags,
    GifImagePlugin,
    Image,
    ImageOps,
    JpegImagePlugin,
    PngImagePlugin,
    PpmImagePlugin,
    TiffImagePlugin,
    WebPImagePlugin,
)

from bovw.data.pixels import to_eight_bit
from bovw.errors import InputError

#: Above the largest phone cameras, which have 200 megapixels.
MAX_PIXELS = 300_000_000
MAX_FILE_BYTES = 2**31 - 1

# Called directly, since `Image.open` applies a process-wide pixel limit below ours.
_READERS = (
    JpegImagePlugin.JpegImageFile,
    PngImagePlugin.PngImageFile,
    WebPImagePlugin.WebPImageFile,
    BmpImagePlugin.BmpImageFile,
    GifImagePlugin.GifImageFile,
    PpmImagePlugin.PpmImageFile,
)
_JPEG_FLAGS = {  # reduction: grey, colour
    8: (cv2.IMREAD_REDUCED_GRAYSCALE_8, cv2.IMREAD_REDUCED_COLOR_8),
    4: (cv2.IMREAD_REDUCED_GRAYSCALE_4, cv2.IMREAD_REDUCED_COLOR_4),
    2: (cv2.IMREAD_REDUCED_GRAYSCALE_2, cv2.IMREAD_REDUCED_COLOR_2),
    1: (cv2.IMREAD_GRAYSCALE, cv2.IMREAD_COLOR),
}
_DAMAGED = "it is damaged or cut short; replace it or remove it"


class UnreadableImageError(InputError):
    """A file that cannot be decoded as a picture."""


class _RefusedError(Exception):
    """Carries the reason, for a message that also names the file."""


def read_image(path: str | Path, colour: bool = False, min_side: int | None = None) -> np.ndarray:
    """Read a picture, upright, as uint8 grey (H, W) or RGB (H, W, 3).

    With `min_side`, a large JPEG is decoded at a reduced size whose sides are at least that long.
    """
    path = Path(path)
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise _RefusedError("the file is over the limit of 2 GB; save it smaller")
        return to_eight_bit(_decode(path.read_bytes(), colour, min_side), colour)
    except _RefusedError as refusal:
        reason = str(refusal)
    except OSError as error:
        reason = f"{error.strerror.lower()}; check the file" if error.strerror else _DAMAGED
    except (ValueError, SyntaxError, EOFError, KeyError, TypeError, struct.error, cv2.error):
        reason = _DAMAGED
    except Image.DecompressionBombError:
        reason = "it is too large for its format; save it as JPEG or PNG"
    raise UnreadableImageError(f"Cannot read {path}: {reason}.")


def read_size(path: Path) -> tuple[int, int]:
    """The upright picture's width and height; for a JPEG, without decoding it."""
    with suppress(OSError, SyntaxError, ValueError), JpegImagePlugin.JpegImageFile(path) as image:
        is_sideways = image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
        return (image.height, image.width) if is_sideways else image.size
    height, width = read_image(path).shape
    return width, height


def _decode(data: bytes, colour: bool, min_side: int | None) -> np.ndarray:
    if not data:
        raise _RefusedError("the file is empty; replace it or remove it")
    if data.startswith(tuple(TiffImagePlugin.PREFIXES)):
        return _decode_tiff(data)
    stream = BytesIO(data)
    image = _read_header(stream)
    _check_size(*image.size)
    if image.format == "JPEG":
        # Some OpenCV versions fill in the missing part of a cut file with grey.
        if data.find(b"\xff\xd9", stream.tell()) < 0:
            raise _RefusedError(_DAMAGED)
        fits = (n for n in _JPEG_FLAGS if min_side and min(image.size) >= n * min_side)
        return _with_opencv(data, _JPEG_FLAGS[next(fits, 1)][colour])
    if image.format == "PNG" and data[24] == 16 and image.mode in ("RGB", "RGBA"):
        upright = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR
        return _with_opencv(data, cv2.IMREAD_UNCHANGED if image.mode == "RGBA" else upright)
    if image.format == "PPM" and image.mode == "RGB":
        return _with_opencv(data, cv2.IMREAD_UNCHANGED)
    return upright_pixels(image)


def _read_header(stream: BytesIO) -> Image.Image:
    for reader in _READERS:
        stream.seek(0)
        with suppress(SyntaxError, OSError):
            return reader(stream)
    if stream.getvalue()[4:8] == b"ftyp":
        raise _RefusedError("HEIC and AVIF are not supported; save it as JPEG or PNG")
    raise _RefusedError(
        "it is damaged, or not a JPEG, PNG, TIFF, WebP, BMP, GIF or PGM picture; "
        "convert it or remove it"
    )


def _decode_tiff(data: bytes) -> np.ndarray:
    # Only the tags are read first: Pillow cannot even open colour TIFFs of floats.
    stream = BytesIO(data)
    tags = TiffImagePlugin.ImageFileDirectory_v2(data[: 16 if data[2] == 43 else 8])
    if tags.next + 14 > len(data):
        raise _RefusedError(_DAMAGED)
    stream.seek(tags.next)
    tags.load(stream)
    width, height = tags[TiffImagePlugin.IMAGEWIDTH], tags[TiffImagePlugin.IMAGELENGTH]
    _check_size(width, height)
    is_deep = max(tags.get(TiffImagePlugin.BITSPERSAMPLE, (1,))) > 8
    if is_deep or width * height > (Image.MAX_IMAGE_PIXELS or MAX_PIXELS):
        return _with_opencv(data, cv2.IMREAD_UNCHANGED)
    return upright_pixels(TiffImagePlugin.TiffImageFile(BytesIO(data)))


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise _RefusedError(
            f"{width} x {height} pixels is over the limit of {MAX_PIXELS // 10**6} megapixels; "
            "save it smaller"
        )


def _with_opencv(data: bytes, flags: int) -> np.ndarray:
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if pixels is None:
        raise _RefusedError(_DAMAGED)
    if pixels.ndim == 2:
        return pixels
    if pixels.dtype == np.uint8 and pixels.shape[2] == 3:
        return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)
    return pixels[..., [2, 1, 0, 3][: pixels.shape[2]]]


def upright_pixels(image: Image.Image) -> np.ndarray:
    """A Pillow image's pixels as grey, RGB or RGBA. The image is turned upright in place."""
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith(("I", "F")):
        return np.asarray(image)
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode in ("1", "L") else "RGB"
    return np.asarray(image if image.mode == mode else image.convert(mode))
