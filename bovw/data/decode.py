"""Reading picture files, for the whole package. A file's contents, not its name, give its format.

Whatever goes wrong becomes one error that names the file. `decoders.py` knows the formats.
Pictures are returned *upright*: rotated as the camera's EXIF tag says (see `orientation.py`).
"""

import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from PIL import Image

from bovw.data.decoders import (
    DAMAGED,
    START_BYTES,
    RefusedError,
    decode,
    has_further_pictures,
    starts_as_deep,
    upright_pixels,
)
from bovw.data.headers import JPEG_START, jpeg_header
from bovw.data.levels import NO_VALUES, NoValuesError, Scale
from bovw.data.orientation import SIDEWAYS
from bovw.data.pixels import to_eight_bit
from bovw.support.errors import InputError

__all__ = [
    "MAX_FILE_BYTES",
    "Encoded",
    "File",
    "UnreadableImageError",
    "holds_more",
    "may_be_deep",
    "read_image",
    "read_size",
    "read_values",
    "read_with_size",
    "upright_pixels",
]

#: The most bytes that OpenCV can decode at once.
MAX_FILE_BYTES = 2**31 - 1

#: What the libraries raise for a damaged file.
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


class UnreadableImageError(InputError):
    """A file that cannot be decoded as a picture."""


@dataclass(frozen=True)
class Encoded:
    """A picture file's bytes, and what errors call it."""

    name: str
    data: bytes = field(repr=False)

    def __str__(self) -> str:
        return self.name


File = str | os.PathLike[str] | Encoded


def read_image(path: File, colour: bool = False, min_side: int | None = None) -> np.ndarray:
    """Read a picture, upright, as uint8 grey (H, W) or RGB (H, W, 3).

    With `min_side`, a large JPEG is decoded at a reduced size whose sides are at least that long.
    """
    return read_with_size(path, colour, min_side)[0]


def read_with_size(
    path: File, colour: bool, min_side: int | None, scale: Scale | None = None
) -> tuple[np.ndarray, tuple[int, int]]:
    """Read a picture as `read_image` does, with its width and height before any reduction."""
    with _naming_errors(path):
        data = _contents(path)
        decoded = decode(data, colour, min_side)
        pixels = to_eight_bit(decoded.pixels, colour, scale, decoded.white_at_zero)
        if min_side and data.startswith(JPEG_START):
            return pixels, _jpeg_size(BytesIO(data))
        return pixels, (pixels.shape[1], pixels.shape[0])


def read_values(path: File) -> np.ndarray:
    """Read a picture, upright, as (H, W) or (H, W, channels) of the numbers that its file holds."""
    with _naming_errors(path):
        return decode(_contents(path), colour=True, min_side=None).pixels


def holds_more(path: File) -> bool:
    """Whether a file has more pages, frames or channels than the picture read from it."""
    with _naming_errors(path):
        return has_further_pictures(_contents(path))


def may_be_deep(path: File) -> bool:
    """Whether a file may have more than 8 bits a value, judging by its first bytes alone."""
    if isinstance(path, Encoded):
        return starts_as_deep(path.data[:START_BYTES])
    with suppress(OSError), open(path, "rb") as file:  # reading it will say what is wrong
        return starts_as_deep(file.read(START_BYTES))
    return False


@contextmanager
def _naming_errors(path: File) -> Iterator[None]:
    """Turn whatever goes wrong in this block into an error that names the file and the reason."""
    try:
        yield
        return
    except RefusedError as refusal:
        reason = str(refusal)
    except NoValuesError:
        reason = f"it {NO_VALUES}"
    except OSError as error:
        reason = f"{error.strerror.lower()}; check the file" if error.strerror else DAMAGED
    except _DECODING_ERRORS:
        reason = DAMAGED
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
        raise RefusedError("the file is over the limit of 2 GB; save it smaller")
    return file.data if isinstance(file, Encoded) else Path(file).read_bytes()
