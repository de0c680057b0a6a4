"""From a photo's codes to a short list of pictures, without looking at most of the collection.

Each code is filed under its visual word. A photo's code is compared only with those filed under
its few nearest words, and votes for the pictures of the closest (Jégou et al. 2008).
"""

from collections.abc import Sequence
from itertools import product

import faiss
import numpy as np
from faiss.contrib import ivf_tools

from bovw.encoding.settings import VocabularySettings
from bovw.encoding.vocabulary import Vocabulary
from bovw.features.keypoints import CODE_BYTES, Keypoints
from bovw.search.hamming import single_threaded_faiss

BITS = 8 * CODE_BYTES

_FEWEST_A_WORD, _SAMPLE_A_WORD, _MOST_WORDS = 256, 20, 8192
_PROBES, _NEIGHBOURS, _FLOOR_PERCENTILE = 6, 12, 4
#: Angles and sizes are stored in this many steps, and compared in this many bins.
_STEPS, _BINS, _OCTAVES = 256, 16, 6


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

    def add(self, pictures: Sequence[Keypoints], words: Sequence[np.ndarray]) -> None:
        """File the next pictures. A code's id tells its picture and its pose."""
        turns, sizes = _poses(np.concatenate([own.frames for own in pictures]))
        owners = np.repeat(self._count + np.arange(len(pictures)), list(map(len, words)))
        codes, ids = (
            np.concatenate([own.codes for own in pictures]),
            (owners * _STEPS + turns) * _STEPS + sizes,
        )
        ivf_tools.add_preassigned(self._lists, codes, np.concatenate(words, dtype=np.int64), ids)
        self._count += len(pictures)

    def ranking(self, photo: Keypoints, wanted: int) -> np.ndarray:
        """The pictures that the photo votes for, most votes first; of copies, `wanted` or more."""
        if not len(photo.codes):
            return np.empty(0, int)
        voters, ids, weights = self._votes(photo.codes, int(np.clip(wanted, _NEIGHBOURS, 1000)))
        owners, pose = np.divmod(ids, _STEPS**2)
        pictures, owners = np.unique(owners, return_inverse=True)
        # A keypoint votes once for a picture, or a repeated pattern would outvote everything else.
        nearest = np.unique(voters * len(pictures) + owners, return_index=True)[1]
        # True votes agree on how the picture is turned and scaled. Each goes to a 2 × 2 block of
        # coarse bins, so that none is lost at a bin's edge.
        changes = np.array(_poses(photo.frames))[:, voters] - np.divmod(pose, _STEPS)
        turns, growths = changes[:, nearest] % _STEPS * _BINS // _STEPS
        blocks = [
            (owners[nearest] * _BINS + (turns + a) % _BINS) * _BINS + (growths + b) % _BINS
            for a, b in product(range(2), repeat=2)
        ]
        bins, places = np.unique(np.concatenate(blocks), return_inverse=True)
        best = np.zeros(len(pictures))
        np.maximum.at(best, bins // _BINS**2, np.bincount(places, np.tile(weights[nearest], 4)))
        return pictures[np.argsort(-best, kind="stable")]

    def _votes(self, codes: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Which code votes, for which id, and with what weight; each code's nearest first."""
        words = self._vocabulary.nearest(_as_points(codes), self._lists.nprobe)[0]
        probes = np.ascontiguousarray(words.T, np.int64)
        unused = np.zeros(probes.shape, np.int32)  # the distances to the words
        with single_threaded_faiss():
            distances, ids = self._lists.search_preassigned(codes, count, probes, unused)
        # A neighbour counts by how much nearer it is than the last, so common ones count little.
        # Among copies of a picture even the last is near, so a low percentile is a floor.
        distances = distances.clip(0, BITS // 2)
        last = distances[:, -1:]
        weights = np.maximum(last, np.percentile(last, _FLOOR_PERCENTILE)) - distances + 1
        return np.nonzero(ids >= 0)[0], ids[ids >= 0], weights[ids >= 0]


def _poses(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each keypoint's angle and the logarithm of its size, in whole steps that wrap around."""
    sizes, angles = (frames[:, column].astype(np.float32) for column in (2, 3))
    turns, steps = angles * (_STEPS / (2 * np.pi)), np.log2(sizes) * (_STEPS / _OCTAVES)
    return np.floor(turns).astype(np.int32) % _STEPS, np.floor(steps).astype(np.int32) % _STEPS
