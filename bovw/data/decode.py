"""The package's one image decoder. A file's contents decide its format, never its name.

OpenCV decodes JPEG, where it is fastest, and colour deeper than 8 bits, which Pillow would cut
down. tifffile decodes TIFF. Pillow reads the rest, since OpenCV loses some of their transparency
and rotation, and imagecodecs those of them that are over Pillow's process-wide limit on pixels.
"""

import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, NamedTuple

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

from bovw.data.headers import JPEG_START, SIDEWAYS, exif_orientation, jpeg_header, webp_header
from bovw.data.levels import NO_VALUES, NoValuesError, Scale
from bovw.data.pixels import to_eight_bit
from bovw.support.errors import InputError
lazy from bovw.data.tiff import DAMAGE_ERRORS, TiffPicture

#: Above the largest phone cameras, which have 200 megapixels.
MAX_PIXELS = 300_000_000
MAX_FILE_BYTES = 2**31 - 1

# Called directly, since `Image.open` applies a process-wide pixel limit below ours.
_READERS = (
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
_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+", b"II\0*", b"MM*\0")
#: The place of the byte that holds a PNG's bits a sample.
_PNG_DEPTH = 24
_DECODING_ERRORS = (
    ArithmeticError,
    EOFError,
    LookupError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
    cv2.error,
    struct.error,
)
_DAMAGED = "it is damaged or cut short; replace it or remove it"


class UnreadableImageError(InputError):
    """A file that cannot be decoded as a picture."""


class _RefusedError(Exception):
    """Carries the reason, for a message that also names the file."""


@dataclass(frozen=True)
class Encoded:
    """A picture file's bytes, and what errors call it."""

    name: str
    data: bytes = field(repr=False)

    def __str__(self) -> str:
        return self.name


File = str | os.PathLike[str] | Encoded


class _Decoded(NamedTuple):
    """Upright pixels at the depth of their file, and whether they are a negative."""

    pixels: np.ndarray
    white_at_zero: bool = False


def read_image(path: File, colour: bool = False, min_side: int | None = None) -> np.ndarray:
    """Read a picture, upright, as uint8 grey (H, W) or RGB (H, W, 3).

    With `min_side`, a large JPEG is decoded at a reduced size whose sides are at least that long.
    """
    return read_with_size(path, colour, min_side)[0]


def read_with_size(
    path: File, colour: bool, min_side: int | None, scale: Scale | None = None
) -> tuple[np.ndarray, tuple[int, int]]:
    """As `read_image`, with the width and height that the picture has when it is not reduced."""
    with _naming_errors(path):
        data = _contents(path)
        decoded = _decode(data, colour, min_side)
        pixels = to_eight_bit(decoded.pixels, colour, scale, decoded.white_at_zero)
        if min_side and data.startswith(JPEG_START):
            return pixels, _jpeg_size(BytesIO(data))
        return pixels, (pixels.shape[1], pixels.shape[0])


def read_values(path: File) -> np.ndarray:
    """Read a picture, upright, with the numbers that its file holds."""
    with _naming_errors(path):
        return _decode(_contents(path), True, None).pixels


def holds_more(path: File) -> bool:
    """Whether a file has pages, frames or bands beyond the picture that is read from it."""
    with _naming_errors(path):
        data = _contents(path)
        if data.startswith(JPEG_START):  # a phone's further frames are previews and depth maps
            return False
        if data.startswith(_TIFF_STARTS):
            return TiffPicture(data).holds_more()
        if data[4:8] == b"ftyp":
            return data[8:12] == b"avis"  # the brand of an AVIF sequence
        try:
            return bool(getattr(_read_header(data), "is_animated", False))
        except Image.DecompressionBombError:  # too large for Pillow to count its frames
            return True


def may_be_deep(path: File) -> bool:
    """Whether a file's first bytes allow more than 8 bits: a TIFF, a PGM or PPM, or a deep PNG."""
    start = b""
    if isinstance(path, Encoded):
        start = path.data[: _PNG_DEPTH + 1]
    else:
        with suppress(OSError), open(path, "rb") as file:  # reading it will say what is wrong
            start = file.read(_PNG_DEPTH + 1)
    is_deep_png = start.startswith(b"\x89PNG") and start[_PNG_DEPTH:] == bytes([16])
    return is_deep_png or start.startswith((*_TIFF_STARTS, b"P"))


@contextmanager
def _naming_errors(path: File) -> Iterator[None]:
    """Whatever goes wrong in reading becomes an error that names the file and the reason."""
    try:
        yield
        return
    except _RefusedError as refusal:
        reason = str(refusal)
    except NoValuesError:
        reason = f"it {NO_VALUES}"
    except OSError as error:
        reason = f"{error.strerror.lower()}; check the file" if error.strerror else _DAMAGED
    except _DECODING_ERRORS:
        reason = _DAMAGED
    except Image.DecompressionBombError:
        reason = "it is too large for its kind of compression; save it as JPEG or PNG"
    name = path if isinstance(path, Encoded) else Path(path)
    raise UnreadableImageError(f"Cannot read {name}: {reason}.")


def read_size(path: Path) -> tuple[int, int]:
    """The upright picture's width and height; for a JPEG, without decoding it."""
    with suppress(OSError, ValueError, struct.error), open(path, "rb") as file:
        if file.peek().startswith(JPEG_START):
            return _jpeg_size(file)
    height, width = read_image(path).shape
    return width, height


def _jpeg_size(file: BinaryIO) -> tuple[int, int]:
    width, height, orientation = jpeg_header(file)
    return (height, width) if orientation in SIDEWAYS else (width, height)


def _contents(file: File) -> bytes:
    size = len(file.data) if isinstance(file, Encoded) else Path(file).stat().st_size
    if size > MAX_FILE_BYTES:
        raise _RefusedError("the file is over the limit of 2 GB; save it smaller")
    return file.data if isinstance(file, Encoded) else Path(file).read_bytes()


def _decode(data: bytes, colour: bool, min_side: int | None) -> _Decoded:
    if not data:
        raise _RefusedError("the file is empty; replace it or remove it")
    if data.startswith(JPEG_START):
        return _Decoded(_decode_jpeg(data, colour, min_side))
    if data.startswith(_TIFF_STARTS):
        return _decode_tiff(data)
    if data[4:8] == b"ftyp":
        return _Decoded(_decode_avif(data))
    try:
        return _Decoded(_decode_other(data))
    except Image.DecompressionBombError:
        return _Decoded(_decode_large_webp_or_gif(data))


def _decode_jpeg(data: bytes, colour: bool, min_side: int | None) -> np.ndarray:
    stream = BytesIO(data)
    width, height, _ = jpeg_header(stream)
    _check_size(width, height)
    # Some OpenCV versions fill in the missing part of a cut file with grey.
    if data.find(b"\xff\xd9", stream.tell()) < 0:
        raise _RefusedError(_DAMAGED)
    fitting = [n for n in _JPEG_FLAGS if min_side and min(width, height) >= n * min_side]
    as_grey, as_colour = _JPEG_FLAGS[max(fitting, default=1)]
    return _with_opencv(data, as_colour if colour else as_grey)


def _decode_tiff(data: bytes) -> _Decoded:
    try:
        picture = TiffPicture(data)
        _check_size(*picture.size)
        pixels = picture.pixels()
    except NotImplementedError as kind:
        raise _RefusedError(f"this kind of TIFF is not read ({kind}); save it as PNG") from None
    except MemoryError:
        raise _RefusedError("it is damaged, or too large for the memory; save it smaller") from None
    except DAMAGE_ERRORS:
        raise _RefusedError(_DAMAGED) from None
    return _Decoded(_turned(pixels, picture.orientation), picture.white_at_zero)


def _decode_avif(data: bytes) -> np.ndarray:
    brands = data[8 : int.from_bytes(data[:4])]
    if b"avif" not in brands and b"avis" not in brands:
        raise _RefusedError("HEIC, camera raw and video are not read; save it as JPEG or PNG")
    image = AvifImagePlugin.AvifImageFile(BytesIO(data))
    _check_size(*image.size)
    # Pillow holds AVIF to half of its limit, which is less than a phone's 48 megapixels.
    if 2 * image.width * image.height <= (Image.MAX_IMAGE_PIXELS or 2 * MAX_PIXELS):
        return upright_pixels(image)
    return _turned(avif_decode(data, index=0), exif_orientation(image.info.get("exif", b"")))


def _decode_other(data: bytes) -> np.ndarray:
    image = _read_header(data)
    _check_size(*image.size)
    is_deep_png = image.format == "PNG" and data[_PNG_DEPTH] == 16
    if (is_deep_png or image.format == "PPM") and image.mode in ("RGB", "RGBA"):
        pixels = _with_opencv(data, cv2.IMREAD_UNCHANGED)[..., : len(image.mode)]
        return _turned(pixels, exif_orientation(image.info.get("exif", b"")))
    return upright_pixels(image)


def _decode_large_webp_or_gif(data: bytes) -> np.ndarray:
    if data.startswith(b"GIF"):
        _check_size(*struct.unpack_from("<HH", data, 6))
        return gif_decode(data, index=0)
    width, height, orientation = webp_header(data)
    _check_size(width, height)
    return _turned(webp_decode(data, index=0), orientation)


def _read_header(data: bytes) -> Image.Image:
    for reader in _READERS:
        with suppress(SyntaxError, OSError):
            return reader(BytesIO(data))
    raise _RefusedError(
        "it is damaged, or not a JPEG, PNG, TIFF, WebP, AVIF, BMP, GIF or PGM picture; "
        "convert it or remove it"
    )


def _turned(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Stored pixels, set upright by their EXIF orientation."""
    if orientation in SIDEWAYS:
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return pixels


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
    opaque_mode = "L" if image.mode in ("1", "L") else "RGB"
    mode = "RGBA" if image.has_transparency_data else opaque_mode
    return np.asarray(image if image.mode == mode else image.convert(mode))
