"""From a photo's codes to a short list of pictures, without looking at most of the collection.

Each code is filed under its visual word. A photo's code is compared only with those filed under
its few nearest words, and votes for the pictures of the closest (Jégou et al. 2008).
"""

from collections.abc import Sequence

import faiss
import numpy as np
from faiss.contrib import ivf_tools

from bovw.encoding.settings import VocabularySettings
from bovw.encoding.vocabulary import Vocabulary
from bovw.features.keypoints import CODE_BYTES
from bovw.search.hamming import single_threaded_faiss

BITS = 8 * CODE_BYTES

_FEWEST_A_WORD, _SAMPLE_A_WORD, _MOST_WORDS = 256, 20, 8192
_PROBES, _NEIGHBOURS = 3, 8
#: A vote has the weight exp(-(distance / this)²).
_VOTE_WIDTH = 28


def learn_vocabulary(pictures: Sequence[np.ndarray]) -> Vocabulary:
    """From each picture's codes. More codes get more words, so that the lists stay short."""
    total = sum(map(len, pictures))
    count = int(np.clip(min(total / _FEWEST_A_WORD, 2 * total**0.5), 1, _MOST_WORDS))
    if count == 1:
        return Vocabulary(*np.zeros((2, 1, BITS), np.float32))
    rng, share = np.random.default_rng(0), _SAMPLE_A_WORD * count / total
    sample = np.concatenate([codes[rng.random(len(codes)) < share] for codes in pictures])
    return Vocabulary.learn(_as_points(sample), VocabularySettings(words=count))


def words_of(codes: np.ndarray, vocabulary: Vocabulary) -> np.ndarray:
    """The word (n,) that each code is filed under."""
    return vocabulary.nearest(_as_points(codes))[0][0].astype(np.uint16)


def _as_points(codes: np.ndarray) -> np.ndarray:
    return np.unpackbits(codes, axis=1).astype(np.float32)


class InvertedFile:
    """Pictures are numbered from 0 as they are added."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary, self._count = vocabulary, 0
        # The words are found by the vocabulary, so Faiss's own quantiser stays empty.
        self._lists = faiss.IndexBinaryIVF(faiss.IndexBinaryFlat(BITS), BITS, len(vocabulary.words))
        self._lists.is_trained = True
        self._lists.nprobe = min(_PROBES, len(vocabulary.words))

    def add(self, codes: np.ndarray, words: np.ndarray) -> None:
        """File the next picture."""
        owner = np.full(len(codes), self._count, np.int64)
        ivf_tools.add_preassigned(self._lists, codes, words.astype(np.int64), owner)
        self._count += 1

    def ranking(self, codes: np.ndarray) -> np.ndarray:
        """The pictures that any of these codes votes for, most votes first."""
        words = self._vocabulary.nearest(_as_points(codes), self._lists.nprobe)[0]
        probes = np.ascontiguousarray(words.T, np.int64)
        with single_threaded_faiss():
            unused = np.zeros(probes.shape, np.int32)  # the distances to the words
            distances, owners = self._lists.search_preassigned(codes, _NEIGHBOURS, probes, unused)
        # A code votes once for a picture, or a repeated pattern would outvote everything else.
        voters = np.nonzero(owners >= 0)[0]
        distances, owners = distances[owners >= 0], owners[owners >= 0]
        nearest = np.unique(voters * self._count + owners, return_index=True)[1]
        voters, owners = voters[nearest], owners[nearest]
        weights = np.exp(-((distances[nearest] / _VOTE_WIDTH) ** 2))
        # Nor does a common pattern count for much.
        weights /= np.sqrt(np.bincount(voters, weights)[voters])
        pictures, places = np.unique(owners, return_inverse=True)
        return pictures[np.argsort(-np.bincount(places, weights), kind="stable")]
