"""An indexed picture's original: its file, or a JPEG that the index keeps of an array.

Searching needs only keypoints. Drawing a match and finding duplicates need the original.
"""

import os

import numpy as np

from bovw.data.decode import Encoded
from bovw.data.pictures import Source, digests
from bovw.data.pixels import encoded
from bovw.search.contents import Entry
from bovw.search.pixels import working_picture
from bovw.support.errors import InputError

#: Why an entry may have no original.
NO_ORIGINAL = "added by name to an older index, which kept no pixels (add again)"


def digest_of(source: Source) -> int:
    """A 64-bit hash of one picture's bytes."""
    return digests([source], n_jobs=1)[0]


def original_to_keep(name: str, source: Source) -> str | Encoded:
    """The original to store for a picture: its file's path, or a JPEG if it has no file."""
    if isinstance(source, np.ndarray | Encoded):
        return Encoded(name, encoded(working_picture(source)))
    return os.path.abspath(source)


def has_original(entry: Entry, source: Source) -> bool:
    """Whether the entry already stores this source's path, or a JPEG if the source has no file."""
    if isinstance(source, np.ndarray | Encoded):
        return isinstance(entry.original, Encoded)
    return entry.original == os.path.abspath(source)


def original_of(entry: Entry) -> str | Encoded:
    """The entry's file or JPEG. It is an error if the index has neither."""
    if entry.original is None:
        raise InputError(f"This picture was {NO_ORIGINAL}.")
    return entry.original


def is_unchanged(entry: Entry) -> bool:
    """Whether the pixels that were indexed can still be read."""
    if isinstance(entry.original, str):
        return os.path.isfile(entry.original) and digest_of(entry.original) == entry.digest
    return entry.original is not None
