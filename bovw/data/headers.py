"""Reading a JPEG's or WebP's size and EXIF orientation from its header, without decoding it.

Pillow could do this, but refuses very large pictures. `orientation.py` explains orientations.
"""

import struct
from contextlib import suppress
from typing import BinaryIO

from PIL import ExifTags, Image

from bovw.data.orientation import UPRIGHT

JPEG_START = b"\xff\xd8\xff"
#: The width and height as they are stored, and the EXIF orientation.
Header = tuple[int, int, int]

# A JPEG is a series of segments. Each begins with the byte FF and a marker that says what it holds.
#: The segments that give the picture's size.
_FRAME_MARKERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
#: The markers that stand alone, with no length or data after them.
_EMPTY_MARKERS = {0x00, 0x01, 0xFF, *range(0xD0, 0xDA)}
_EXIF_MARKER = 0xE1
#: The pixels start here.
_SCAN_MARKER = 0xDA

#: A plain WebP stores its width and its height in 14 bits each.
_WEBP_SIDE_BITS = 14
_WEBP_SIDE_MASK = 2**_WEBP_SIDE_BITS - 1
_WEBP_EXIF_FLAG = 8


def jpeg_header(file: BinaryIO) -> Header:
    """Read a JPEG up to its pixels. Raises ValueError or struct.error if that part is damaged."""
    width = height = 0
    exif = b""
    previous = None
    while byte := file.read(1):
        marker = byte[0]
        is_marker = previous == b"\xff"
        previous = byte
        if not is_marker or marker in _EMPTY_MARKERS:
            continue
        if marker == _SCAN_MARKER and width and height:
            return width, height, exif_orientation(exif)
        (length,) = struct.unpack(">H", file.read(2))  # the length counts its own two bytes
        segment = file.read(max(length - 2, 0))
        if marker in _FRAME_MARKERS:
            height, width = struct.unpack_from(">xHH", segment)
        elif marker == _EXIF_MARKER and segment.startswith(b"Exif"):
            exif = exif or segment
    raise ValueError("The JPEG has no pixels.")


def webp_header(data: bytes) -> Header:
    """A WebP's size and orientation. Each of its three variants keeps the size at other offsets."""
    kind = data[12:16]
    if kind == b"VP8 ":  # lossy
        width, height = struct.unpack_from("<HH", data, 26)
        return width & _WEBP_SIDE_MASK, height & _WEBP_SIDE_MASK, UPRIGHT
    if kind == b"VP8L":  # lossless
        (bits,) = struct.unpack_from("<I", data, 21)
        width = (bits & _WEBP_SIDE_MASK) + 1
        height = ((bits >> _WEBP_SIDE_BITS) & _WEBP_SIDE_MASK) + 1
        return width, height, UPRIGHT
    # The third variant, VP8X or "extended", is the only one that may have EXIF.
    width = int.from_bytes(data[24:27], "little") + 1
    height = int.from_bytes(data[27:30], "little") + 1
    has_exif = data[20] & _WEBP_EXIF_FLAG
    # The EXIF data follows four bytes of name and four of length.
    exif = data[data.rfind(b"EXIF") + 8 :] if has_exif else b""
    return width, height, exif_orientation(exif)


def exif_orientation(exif: bytes) -> int:
    """The orientation in an EXIF block; upright where there is none, or the block is damaged."""
    tags = Image.Exif()
    with suppress(SyntaxError, ValueError, OSError, struct.error):
        tags.load(exif)
        return tags.get(ExifTags.Base.Orientation, UPRIGHT)
    return UPRIGHT
