"""Ranking the indexed pictures for a photo, without looking at most of them (Jégou et al. 2008).

A code is the 256 bits (32 bytes) that describe a keypoint, and a visual word is the centre of a
cluster of codes. An inverted file has a list for each word, with the indexed codes that are nearest
to it. Each of a photo's codes is compared only with the lists of its few nearest words, and votes
for the pictures that its neighbours there come from. The library Faiss holds the lists.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import faiss
import numpy as np
from faiss.contrib import ivf_tools

from bovw.encoding.settings import VocabularySettings
from bovw.encoding.vocabulary import Vocabulary
from bovw.features.keypoints import ANGLE, CODE_BITS, DIAMETER, Keypoints
from bovw.search.hamming import single_threaded_faiss

#: The vocabulary is small enough for the average list to have at least this many codes.
_MIN_CODES_PER_WORD = 256
_MAX_WORDS = 8192
#: k-means learns from a sample of about this many codes for each word.
_SAMPLE_PER_WORD = 20

#: A photo's code is compared with the lists of this many words.
_PROBED_WORDS = 6
#: The limits on how many neighbours a code votes for.
_MIN_NEIGHBOURS = 12
_MAX_NEIGHBOURS = 1000
#: Unrelated codes differ in about half of their bits, so a greater distance means nothing more.
_UNRELATED_DISTANCE = CODE_BITS // 2
#: See `_vote_weights`.
_FLOOR_PERCENTILE = 4

#: A keypoint's angle and scale are each stored as one of this many steps, which wrap around:
#: the angle after a full circle, and the scale after `_OCTAVES` doublings.
_STEPS = 256
_OCTAVES = 6
#: Changes of angle and of scale are each counted in this many bins.
_BINS = 16


def learn_vocabulary(codes_by_picture: Sequence[np.ndarray]) -> Vocabulary:
    """Cluster the pictures' codes (n, 32) into words. More codes get more words."""
    total = sum(len(codes) for codes in codes_by_picture)
    # With about √n words, finding a code's word and reading that word's list both stay quick.
    wanted = min(2 * total**0.5, total / _MIN_CODES_PER_WORD)
    n_words = int(np.clip(wanted, 1, _MAX_WORDS))
    if n_words == 1:
        origin = np.zeros((1, CODE_BITS), np.float32)
        return Vocabulary(words=origin, branches=origin)
    rng = np.random.default_rng(0)
    share = _SAMPLE_PER_WORD * n_words / total
    sample = np.concatenate([codes[rng.random(len(codes)) < share] for codes in codes_by_picture])
    return Vocabulary.learn(_as_points(sample), VocabularySettings(words=n_words))


def nearest_words(codes: np.ndarray, vocabulary: Vocabulary) -> np.ndarray:
    """The nearest visual word (n,) of each code (n, 32)."""
    words, _ = vocabulary.nearest(_as_points(codes))
    return words[0].astype(np.uint16)


def _as_points(codes: np.ndarray) -> np.ndarray:
    """The codes' bits as numbers (n, 256). Their squared distance is the Hamming distance."""
    return np.unpackbits(codes, axis=1).astype(np.float32)


class _Neighbours(NamedTuple):
    """The indexed codes that are nearest to a photo's codes, with one array element for each."""

    #: Which of the photo's keypoints found this neighbour. Its neighbours come nearest first.
    voters: np.ndarray
    #: The indexed code's id, from `_pack_ids`.
    ids: np.ndarray
    weights: np.ndarray


class InvertedFile:
    """The codes of many pictures, listed by word. Pictures are numbered from 0 as they come."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._n_pictures = 0
        n_words = len(vocabulary.words)
        # Faiss wants an index in which to look up a code's word. The vocabulary does that here, so
        # Faiss gets an empty one, and is told that there is nothing to train.
        self._lists = faiss.IndexBinaryIVF(faiss.IndexBinaryFlat(CODE_BITS), CODE_BITS, n_words)
        self._lists.is_trained = True
        self._lists.nprobe = min(_PROBED_WORDS, n_words)

    def add(self, pictures: Sequence[Keypoints], words: Sequence[np.ndarray]) -> None:
        """Put more pictures' codes on the lists. `words[i]` has the words (n,) of `pictures[i]`."""
        numbers = self._n_pictures + np.arange(len(pictures))
        picture_of_code = np.repeat(numbers, [len(picture.codes) for picture in pictures])
        frames = np.concatenate([picture.frames for picture in pictures])
        codes = np.concatenate([picture.codes for picture in pictures])
        angles, scales = _angles_and_scales(frames)
        ids = _pack_ids(picture_of_code, angles, scales)
        ivf_tools.add_preassigned(self._lists, codes, np.concatenate(words, dtype=np.int64), ids)
        self._n_pictures += len(pictures)

    def ranking(self, photo: Keypoints, wanted: int) -> np.ndarray:
        """The numbers of the pictures that the photo votes for, most votes first.

        Each code votes for about `wanted` neighbours or more. So even if the index has `wanted`
        copies of one picture, all of them get votes.
        """
        if len(photo.codes) == 0:
            return np.empty(0, int)
        count = int(np.clip(wanted, _MIN_NEIGHBOURS, _MAX_NEIGHBOURS))
        voters, ids, weights = self._neighbours(photo.codes, count)
        numbers, angles, scales = _unpack_ids(ids)
        # `candidates` numbers the pictures that got votes from 0: it indexes `pictures`.
        pictures, candidates = np.unique(numbers, return_inverse=True)

        # A keypoint votes once for a picture, or a repeated pattern would outvote everything else.
        voter_and_picture = voters * len(pictures) + candidates  # one number for each such pair
        _, kept = np.unique(voter_and_picture, return_index=True)

        photo_angles, photo_scales = _angles_and_scales(photo.frames)
        rotations = photo_angles[voters] - angles
        scalings = photo_scales[voters] - scales
        scores = _consistent_votes(
            candidates[kept], rotations[kept], scalings[kept], weights[kept], len(pictures)
        )
        return pictures[np.argsort(-scores, kind="stable")]

    def _neighbours(self, codes: np.ndarray, count: int) -> _Neighbours:
        """Find up to `count` neighbours of each code on the lists of its nearest words."""
        words, _ = self._vocabulary.nearest(_as_points(codes), self._lists.nprobe)
        probes = np.ascontiguousarray(words.T, np.int64)
        word_distances = np.zeros(probes.shape, np.int32)  # Faiss asks for them, but needs none
        with single_threaded_faiss():
            distances, ids = self._lists.search_preassigned(codes, count, probes, word_distances)
        is_found = ids >= 0
        voters, _ = np.nonzero(is_found)
        return _Neighbours(voters, ids[is_found], _vote_weights(distances)[is_found])


def _vote_weights(distances: np.ndarray) -> np.ndarray:
    """Weigh each neighbour (n, count) by how much nearer it is than its code's last neighbour.

    A common code has many near neighbours, so its last one is near too, and its votes count little.
    But if the index has many copies of one picture, the same happens to a rare code. So the last
    distance is raised to a floor, which is a low percentile of all the codes' last distances.
    """
    distances = distances.clip(0, _UNRELATED_DISTANCE)
    last = distances[:, -1:]
    floor = np.percentile(last, _FLOOR_PERCENTILE)
    return np.maximum(last, floor) - distances + 1


def _consistent_votes(
    candidates: np.ndarray,
    rotations: np.ndarray,
    scalings: np.ndarray,
    weights: np.ndarray,
    n_candidates: int,
) -> np.ndarray:
    """Each candidate picture's greatest weight of votes for one rotation and scaling.

    True votes agree on both, and chance votes do not: this is weak geometric consistency.
    The arrays have an element for each vote. Rotations and scalings are in `_STEPS`.
    """
    rotation_bins = rotations % _STEPS * _BINS // _STEPS
    scaling_bins = scalings % _STEPS * _BINS // _STEPS
    # Each vote goes to a 2 × 2 block of bins, so that none is lost at a bin's edge.
    # Every candidate has its own grid of bins, and all the bins are numbered in one sequence.
    block = []
    for down, across in product(range(2), repeat=2):
        row = (rotation_bins + down) % _BINS
        column = (scaling_bins + across) % _BINS
        block.append((candidates * _BINS + row) * _BINS + column)
    bins, bin_of_vote = np.unique(np.concatenate(block), return_inverse=True)
    totals = np.bincount(bin_of_vote, np.tile(weights, len(block)))
    candidate_of_bin = bins // _BINS**2
    best = np.zeros(n_candidates)
    np.maximum.at(best, candidate_of_bin, totals)
    return best


def _angles_and_scales(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each keypoint's angle (n,) and the logarithm of its diameter (n,), in `_STEPS`."""
    angles = frames[:, ANGLE].astype(np.float32) * (_STEPS / (2 * np.pi))
    scales = np.log2(frames[:, DIAMETER].astype(np.float32)) * (_STEPS / _OCTAVES)
    return np.floor(angles).astype(np.int32) % _STEPS, np.floor(scales).astype(np.int32) % _STEPS


def _pack_ids(pictures: np.ndarray, angles: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """Pack three numbers into the one id that Faiss stores beside each code."""
    return (pictures * _STEPS + angles) * _STEPS + scales


def _unpack_ids(ids: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pictures' numbers, the angles and the scales that were packed into these ids."""
    rest, scales = np.divmod(ids, _STEPS)
    pictures, angles = np.divmod(rest, _STEPS)
    return pictures, angles, scales
