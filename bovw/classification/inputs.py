"""Reading an estimator's `X`: a collection of pictures, or of each picture's descriptors.

`X` is scikit-learn's name for the samples that `fit` and `predict` are given. Users pass many
forms, and these functions turn each of them into the one that estimators.py works with.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from bovw.data.decode import Encoded, upright_pixels
from bovw.data.pictures import Source
from bovw.features.extractor import Descriptors, Extractor
from bovw.support.errors import InputError

_BYTES = bytes | bytearray | memoryview


class Extracted(NamedTuple):
    """One channel of one picture, as `DenseSift` gives it.

    The first three fields are those of `Descriptors`, and the others say which channel it is.
    """

    values: np.ndarray
    positions: np.ndarray
    sizes: np.ndarray
    extractor: Extractor
    weight: float


@dataclass(kw_only=True, unsafe_hash=True)  # hashed by value, as every extractor is
class OwnDescriptors(Extractor):
    """A placeholder extractor, for descriptors that a user computed. It knows only their length."""

    length: int = 1

    def describe(self, image: np.ndarray) -> Descriptors:
        raise InputError("This encoder was fitted to descriptors, and takes no pictures.")


def as_items(X: Any, kind: str) -> list[Any]:
    """The items of a list, array, Series or one-column table. An error calls an item a `kind`."""
    shape: tuple[int, ...] = getattr(X, "shape", ())
    if len(shape) == 2 and shape[1] == 1:
        return list(np.asarray(X, object)[:, 0])
    is_one_picture = isinstance(X, str | os.PathLike) or _is_encoded(X)
    if len(shape) == 2 or is_one_picture or not isinstance(X, Iterable):
        given = f"an array of shape {shape}" if shape else f"one {type(X).__name__}"
        raise InputError(
            f"X must hold one {kind} per item, not {given}; for a single one, pass [X]."
        )
    return list(X)


def as_sources(X: Any, channel_order: str) -> list[Source]:
    """The pictures in `X`: paths as they are, bytes and files undecoded, and the rest as RGB."""
    if channel_order not in ("rgb", "bgr"):
        raise InputError(f"channel_order must be rgb or bgr, not {channel_order!r}.")
    if isinstance(X, np.ndarray) and X.ndim == 3 and _has_wrong_first_axis(*X.shape):
        raise InputError(
            f"X has the shape {X.shape}, but pictures must come first. For one colour picture pass "
            "[X]; for an S x S x N stack, np.moveaxis(X, -1, 0); if they do come first, list(X)."
        )
    sources: list[Source] = []
    for place, item in enumerate(as_items(X, "picture or path")):
        if isinstance(item, str | os.PathLike):
            sources.append(item)
        elif _is_encoded(item):
            sources.append(_encoded(item, f"X[{place}]"))
        else:
            sources.append(_rgb_pixels(item, is_bgr=channel_order == "bgr"))
    return sources


def _is_encoded(item: Any) -> bool:
    """Whether the item is an image file's bytes, or an open file."""
    return isinstance(item, _BYTES) or callable(getattr(item, "read", None))


def _encoded(item: Any, name: str) -> Encoded:
    """The item's bytes. A file that can seek is left where it was, so that it can be used again."""
    if isinstance(item, _BYTES):
        return Encoded(name, bytes(item))
    position = None
    data = None
    with suppress(AttributeError, OSError, ValueError):  # a stream may be unable to seek
        position = item.tell()
        item.seek(0)
    with suppress(ValueError):  # closed, or opened as text
        data = item.read()
    with suppress(AttributeError, OSError, TypeError, ValueError):
        item.seek(position)
    if not isinstance(data, _BYTES):
        raise InputError(f'{name} gives no bytes; pass a file that is open in the mode "rb".')
    return Encoded(name, bytes(data))


def _has_wrong_first_axis(first: int, second: int, third: int) -> bool:
    """Whether an array of this shape seems not to be a stack of grey images (N, height, width)."""
    is_one_colour_image = third <= 4  # (height, width, RGB or RGBA)
    has_pictures_last = first == second and second != third  # (S, S, N)
    return is_one_colour_image or has_pictures_last


def _rgb_pixels(item: Any, is_bgr: bool) -> np.ndarray:
    if isinstance(item, Image.Image):
        return upright_pixels(item.copy())
    pixels = np.asarray(item)
    if is_bgr and pixels.ndim == 3 and pixels.shape[2] == 3:
        return pixels[..., ::-1]
    if is_bgr and pixels.ndim == 3 and pixels.shape[2] == 4:
        return pixels[..., [2, 1, 0, 3]]  # alpha stays last
    return pixels


def as_channels(
    items: list[Any], length: int | None, needs_positions: bool
) -> list[list[Extracted]]:
    """Each picture's channels, from what `DenseSift` gave or from a user's own descriptors.

    `length` is that of one descriptor, or None if the first picture is to tell.
    """
    if all(_is_extracted(item) for item in items):
        return items
    # Each item becomes a pair: its descriptors, and their positions or None.
    pairs = [item[:2] if isinstance(item, tuple) else (item, None) for item in items]
    if length is None:
        arrays = [values for values, _ in pairs if values is not None and len(values)]
        length = np.shape(arrays[0])[-1] if arrays else 1
    extractor = OwnDescriptors(length=length)
    pictures = []
    for values, positions in pairs:
        descriptors = _checked_descriptors(values, positions, length, needs_positions)
        pictures.append([Extracted(*descriptors, extractor, weight=1)])
    return pictures


def has_positions(items: list[Any]) -> bool:
    """Whether any item says where its descriptors are."""
    return any(isinstance(item, tuple) or _is_extracted(item) for item in items)


def _is_extracted(item: Any) -> bool:
    return isinstance(item, list) and bool(item) and isinstance(item[0], Extracted)


def _checked_descriptors(
    values: Any, positions: Any, length: int, needs_positions: bool
) -> Descriptors:
    is_blank = values is None or not len(values)
    rows = np.empty((0, length), np.uint8) if is_blank else np.asarray(values)
    if rows.ndim != 2 or rows.shape[1] != length or not np.isfinite(rows).all():
        raise InputError(
            f"Descriptors must be finite and of shape (n, {length}), not {rows.shape}."
        )
    if positions is None and needs_positions and len(rows):
        raise InputError(
            "Spatial cells need positions; give each picture as (descriptors, positions)."
        )
    centres = np.full((len(rows), 2), 0.5, np.float32)  # without positions, the picture's middle
    if positions is not None and len(rows):
        centres = np.array(positions, np.float32, order="C")
    if centres.shape != (len(rows), 2) or not ((centres >= 0) & (centres <= 1)).all():
        raise InputError(
            f"Positions must have the shape ({len(rows)}, 2) and hold x, y from 0 to 1; divide "
            "pixel coordinates by the picture's width and height."
        )
    return Descriptors(rows, centres, sizes=np.zeros_like(centres))
