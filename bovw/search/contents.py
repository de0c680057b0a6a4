"""The data that an index stores: an entry for each picture, and a vocabulary.

The vocabulary is a set of visual words: cluster centres of the keypoints' codes (inverted_file.py).
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from bovw.data.decode import Encoded
from bovw.encoding.vocabulary import Vocabulary
from bovw.features.keypoints import Keypoints
from bovw.search.inverted_file import learn_vocabulary


class Entry(NamedTuple):
    """One indexed picture."""

    keypoints: Keypoints
    #: The visual word (n,) of each keypoint.
    words: np.ndarray
    #: A hash of the picture's bytes.
    digest: int
    #: The full path of the picture's file, or a JPEG of a picture that was added as an array.
    #: It is None only in an old index file (version 1), for a picture that was added under a name.
    original: str | Encoded | None


@dataclass
class Contents:
    """The entries of an index by name, and the vocabulary that their words come from."""

    entries: dict[str, Entry] = field(default_factory=dict)
    vocabulary: Vocabulary = field(default_factory=lambda: learn_vocabulary([]))
    #: How many more keypoints may be added before the vocabulary is learned again.
    fresh_for: int = 0
