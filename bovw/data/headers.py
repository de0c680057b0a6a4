"""Sizes and rotations read from a file's header. Pillow gives none past its limit on pixels."""

import struct
from contextlib import suppress
from typing import BinaryIO

from PIL import ExifTags, Image

JPEG_START = b"\xff\xd8\xff"
#: The EXIF orientations that swap width and height.
SIDEWAYS = (5, 6, 7, 8)
#: The width and height as they are stored, and the EXIF orientation.
Header = tuple[int, int, int]

_FRAME_MARKERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_EMPTY_MARKERS = {0x00, 0x01, 0xFF, *range(0xD0, 0xDA)}
_EXIF_MARKER, _SCAN_MARKER = 0xE1, 0xDA


def jpeg_header(file: BinaryIO) -> Header:
    """Read up to the start of the pixels. Raises ValueError or struct.error if that is damaged."""
    width = height = 0
    exif = b""
    previous = None
    while byte := file.read(1):
        marker, is_marker = byte[0], previous == b"\xff"
        previous = byte
        if not is_marker or marker in _EMPTY_MARKERS:
            continue
        if marker == _SCAN_MARKER and width and height:
            return width, height, exif_orientation(exif)
        (length,) = struct.unpack(">H", file.read(2))
        segment = file.read(max(length - 2, 0))
        if marker in _FRAME_MARKERS:
            height, width = struct.unpack_from(">xHH", segment)
        elif marker == _EXIF_MARKER and segment.startswith(b"Exif"):
            exif = exif or segment
    raise ValueError("The JPEG has no pixels.")


def webp_header(data: bytes) -> Header:
    """The canvas, from whichever of the three kinds of first chunk the file has."""
    kind = data[12:16]
    if kind == b"VP8 ":
        width, height = struct.unpack_from("<HH", data, 26)
        return width & 0x3FFF, height & 0x3FFF, 1
    if kind == b"VP8L":
        (bits,) = struct.unpack_from("<I", data, 21)
        return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1, 1
    width, height = (int.from_bytes(data[at : at + 3], "little") + 1 for at in (24, 27))
    has_exif = data[20] & 8
    exif = data[data.rfind(b"EXIF") + 8 :] if has_exif else b""
    return width, height, exif_orientation(exif)


def exif_orientation(exif: bytes) -> int:
    """The orientation in an EXIF block; upright where there is none, or the block is damaged."""
    tags = Image.Exif()
    with suppress(SyntaxError, ValueError, OSError, struct.error):
        tags.load(exif)
        return tags.get(ExifTags.Base.Orientation, 1)
    return 1
