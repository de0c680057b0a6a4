"""A picture is a file, its bytes or an array. Each becomes the same small 8-bit working image."""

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

Source = File | np.ndarray

#: Where the shape is kept, longer pictures are squeezed to this ratio so that patches still fit.
MAX_ASPECT = 3
_PRELOAD_BYTES = 200 * 2**20


@dataclass(frozen=True)
class Preprocessing:
    """How pictures are resized: to `size` × `size`, or to their own shape with about that area."""

    size: int
    keep_shape: bool = False
    colour: bool = False
    #: What deep pictures share, if their level counts. Without it, each is stretched by itself.
    scale: Scale | None = None

    def image(self, source: Source) -> np.ndarray:
        """The working image, which the descriptors see. Applying this twice changes nothing."""
        pixels = source_pixels(source, self.colour, round(1.25 * self.size), self.scale)
        height, width = pixels.shape[:2]
        aspect = min(max(width, height) / min(width, height), MAX_ASPECT) if self.keep_shape else 1
        short = round(self.size / sqrt(aspect))
        long = round(self.size**2 / short)
        return resize(pixels, long, short) if width > height else resize(pixels, short, long)

    def image_or_error(self, source: Source) -> np.ndarray | UnreadableImageError:
        """The working image, or why there is none, for callers that go on past a bad file."""
        try:
            return self.image(source)
        except UnreadableImageError as error:
            return UnreadableImageError(str(error))  # without the traceback, which holds the file


def colour_image(source: Source, long_side: int) -> np.ndarray:
    """The picture for people to look at: RGB, in its own proportions."""
    pixels = source_pixels(source, True, min_side=long_side)
    scale = long_side / max(pixels.shape[:2])
    return resize(pixels, *(max(1, round(side * scale)) for side in pixels.shape[1::-1]))


def source_pixels(
    source: Source, colour: bool, min_side: int | None = None, scale: Scale | None = None
) -> np.ndarray:
    """The picture as uint8 grey or RGB. With `min_side`, a large file may come reduced."""
    return pixels_and_size(source, colour, min_side, scale)[0]


def pixels_and_size(
    source: Source, colour: bool, min_side: int | None, scale: Scale | None = None
) -> tuple[np.ndarray, tuple[int, int]]:
    """`source_pixels`, and the picture's full width and height."""
    if isinstance(source, np.ndarray):
        return to_eight_bit(source, colour, scale), (source.shape[1], source.shape[0])
    return read_with_size(source, colour, min_side, scale)


def preload(
    sources: Sequence[Source],
    preprocessing: Preprocessing,
    n_jobs: int | None,
    stage: str | None,
    look: Callable[[np.ndarray], Any] = lambda image: None,
) -> tuple[list[Source], list[Any]]:
    """Decode every picture once, so that bad files are named before long work starts.

    Working images replace their sources while they fit in a fixed budget of memory. Beside them
    comes what `look` finds in each.
    """

    def read(source: Source) -> tuple[np.ndarray | UnreadableImageError, Any]:
        image = preprocessing.image_or_error(source)
        return image, look(image) if isinstance(image, np.ndarray) else None

    loaded, seen, errors, room = list(sources), [], [], _PRELOAD_BYTES
    for index, (image, finding) in enumerate(parallel_map(read, sources, n_jobs, stage)):
        seen.append(finding)
        if isinstance(image, UnreadableImageError):
            errors.append(str(image))
        elif (room := room - image.nbytes) >= 0:
            loaded[index] = image
    if errors:
        raise UnreadableImageError("\n".join(errors))
    return loaded, seen


def digests(sources: Sequence[Source], n_jobs: int | None = -1) -> list[int]:
    """A 64-bit hash of each picture's bytes."""
    batches = [sources[start : start + 32] for start in range(0, len(sources), 32)]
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
