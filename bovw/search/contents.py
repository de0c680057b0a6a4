"""The data that an index stores: an entry for each picture, and a vocabulary."""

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
    #: The full path of the picture's file, or a JPEG of a picture that has no file. An index file
    #: of version 1 kept neither for a picture that was added under a name.
    original: str | Encoded | None


@dataclass
class Contents:
    """The entries of an index by name, and the vocabulary that their words come from."""

    entries: dict[str, Entry] = field(default_factory=dict)
    vocabulary: Vocabulary = field(default_factory=lambda: learn_vocabulary([]))
    #: How many more keypoints may be added before the vocabulary is learned again.
    fresh_for: int = 0
