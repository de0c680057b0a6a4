"""Turning a picture, which may be a file, its bytes or an array, into a working image.

The *working image* is the small 8-bit array from which descriptors, such as SIFT, are computed.
"""

import hashlib
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import sqrt
from typing import Any

import numpy as np

from bovw.data.decode import MAX_FILE_BYTES, Encoded, File, UnreadableImageError, read_with_size
from bovw.data.levels import Scale
from bovw.data.pixels import resize, to_eight_bit
from bovw.support.parallel import parallel_map

#: A picture as it is given: a path, a file's bytes, or an array (H, W) or (H, W, 1 to 4).
Source = File | np.ndarray

#: Where the shape is kept, longer pictures are squeezed to this ratio so that patches still fit.
MAX_ASPECT = 3
#: A large JPEG is decoded at a reduced size, but at least this many times the working size.
_DECODING_MARGIN = 1.25
#: The memory that `preload` may fill with working images.
_PRELOAD_BYTES = 200 * 2**20
#: How many pictures a worker hashes at once, since one is too little work.
_HASH_BATCH = 32


@dataclass(frozen=True)
class Preprocessing:
    """How a picture becomes a working image: its size, its shape, and grey or colour."""

    #: The working image has `size` × `size` pixels.
    size: int
    #: Whether it has the picture's proportions instead, with about the same area.
    keep_shape: bool = False
    colour: bool = False
    #: For pictures of more than 8 bits, the range of values that is mapped to greys. Without it,
    #: each picture's own range is used. See `levels.py`.
    scale: Scale | None = None

    def image(self, source: Source) -> np.ndarray:
        """The working image, as uint8 (H, W) or (H, W, 3). Applying this twice changes nothing."""
        min_side = round(_DECODING_MARGIN * self.size)
        pixels = source_pixels(source, self.colour, min_side, self.scale)
        height, width = pixels.shape[:2]
        aspect = 1.0
        if self.keep_shape:
            aspect = min(max(width, height) / min(width, height), MAX_ASPECT)
        short = round(self.size / sqrt(aspect))
        long = round(self.size**2 / short)
        return resize(pixels, long, short) if width > height else resize(pixels, short, long)

    def image_or_error(self, source: Source) -> np.ndarray | UnreadableImageError:
        """The working image, or why there is none, for callers that go on past a bad file."""
        try:
            return self.image(source)
        except UnreadableImageError as error:
            # A new error has no traceback, which would keep the file's bytes in memory.
            return UnreadableImageError(str(error))


def colour_image(source: Source, long_side: int) -> np.ndarray:
    """The picture for people to look at: uint8 RGB (H, W, 3), in its own proportions."""
    pixels = source_pixels(source, colour=True, min_side=long_side)
    height, width = pixels.shape[:2]
    zoom = long_side / max(height, width)
    return resize(pixels, max(1, round(width * zoom)), max(1, round(height * zoom)))


def source_pixels(
    source: Source, colour: bool, min_side: int | None = None, scale: Scale | None = None
) -> np.ndarray:
    """The picture as uint8 grey (H, W) or RGB (H, W, 3).

    With `min_side`, a large JPEG is decoded at a reduced size whose sides are at least that long.
    """
    return pixels_and_size(source, colour, min_side, scale)[0]


def pixels_and_size(
    source: Source, colour: bool, min_side: int | None, scale: Scale | None = None
) -> tuple[np.ndarray, tuple[int, int]]:
    """The picture as `source_pixels` gives it, and its width and height before any reduction."""
    if isinstance(source, np.ndarray):
        return to_eight_bit(source, colour, scale), (source.shape[1], source.shape[0])
    return read_with_size(source, colour, min_side, scale)


def preload(
    sources: Sequence[Source],
    preprocessing: Preprocessing,
    n_jobs: int | None,
    stage: str | None,
    measure: Callable[[np.ndarray], Any] = lambda image: None,
) -> tuple[list[Source], list[Any]]:
    """Decode every picture once, so that bad files are named before long work starts.

    Returns two lists. The first has the working images that fit a fixed budget of memory, and then
    the remaining sources unchanged. The second has the result of `measure` for each working image.
    `stage` is the title of the progress bar.
    """

    def read(source: Source) -> tuple[np.ndarray | UnreadableImageError, Any]:
        image = preprocessing.image_or_error(source)
        if isinstance(image, UnreadableImageError):
            return image, None
        return image, measure(image)

    loaded = list(sources)
    findings = []
    errors = []
    total_bytes = 0
    for index, (image, finding) in enumerate(parallel_map(read, sources, n_jobs, stage)):
        findings.append(finding)
        if isinstance(image, UnreadableImageError):
            errors.append(str(image))
            continue
        total_bytes += image.nbytes
        if total_bytes <= _PRELOAD_BYTES:
            loaded[index] = image
    if errors:
        raise UnreadableImageError("\n".join(errors))
    return loaded, findings


def digests(sources: Sequence[Source], n_jobs: int | None = -1) -> list[int]:
    """A 64-bit hash of each picture's bytes."""
    batches = [
        sources[start : start + _HASH_BATCH] for start in range(0, len(sources), _HASH_BATCH)
    ]
    hashed = parallel_map(lambda batch: [_sha256(source) for source in batch], batches, n_jobs)
    return [int.from_bytes(digest[:8]) for batch in hashed for digest in batch]


def _sha256(source: Source) -> bytes:
    if isinstance(source, np.ndarray):
        return hashlib.sha256(f"{source.shape}{source.dtype}".encode() + source.tobytes()).digest()
    if isinstance(source, Encoded):
        return hashlib.sha256(source.data).digest()
    with suppress(OSError), open(source, "rb") as file:
        if 0 < os.fstat(file.fileno()).st_size <= MAX_FILE_BYTES:
            return hashlib.file_digest(file, "sha256").digest()
    return hashlib.sha256(os.fsencode(source)).digest()  # unreadable; the decoder says why
