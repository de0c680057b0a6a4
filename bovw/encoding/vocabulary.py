"""A vocabulary of visual words, learned by k-means.

A point is a descriptor after `Projection`. A visual word is the centre of a cluster of points, and
so stands for one kind of patch, such as a corner or a stripe. A vocabulary has K of them.

With `search="tree"`, k-means first finds √K coarse clusters, called branches, and then the words
within each. A point is compared with the branches' centres, and then with the nearest branch's
short list: that branch's words and the words just over its borders. Each step costs about √K
comparisons instead of K, but the word found is not always the nearest.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from bovw.encoding.best_words import best_listed_words, best_words
from bovw.encoding.settings import VocabularySettings
from bovw.encoding.spatial import Votes, sums_by_word

#: k-means runs for this many rounds.
_ITERATIONS = 8
#: A vocabulary of up to this many words is always searched exactly.
_MAX_WORDS_WITHOUT_TREE = 128
#: The branches are learned from a sample of about this many points for each.
_SAMPLE_PER_BRANCH = 400
#: A short list has this many times as many words as the average branch.
_OVERLAP = 2.5


@dataclass(frozen=True)
class Vocabulary:
    """Visual words (K, d), and the centres (B, d) of the branches that lead to them.

    With one branch, the search is exact.
    """

    words: np.ndarray
    branches: np.ndarray

    def __post_init__(self) -> None:
        # The search in best_words.py is compiled, and does not check its indices.
        if not 0 < len(self.branches) <= len(self.words):
            raise ValueError("the branches do not fit the words")

    @classmethod
    def learn(cls, points: np.ndarray, settings: VocabularySettings) -> Self:
        """Cluster points (n, d) into `settings.words` words."""
        if settings.search == "exact" or settings.words <= _MAX_WORDS_WITHOUT_TREE:
            words = k_means(points, settings.words, settings.seed)
            branches = points.mean(axis=0, keepdims=True)
        else:
            words, branches = _two_level_k_means(points, settings.words, settings.seed)
        return cls(words, branches)

    @staticmethod
    def shapes(n_words: int, width: int) -> dict[str, tuple[int, ...]]:
        """The shapes of a vocabulary's arrays in a model file, where -1 allows any length."""
        return {"words": (n_words, width), "branches": (-1, width)}

    def nearest(self, points: np.ndarray, count: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """Find the `count` nearest words c of each point x (n, d).

        Returns the words and their scores c·x - |c|²/2, both (count, n), nearest first.
        """
        if len(self.branches) == 1:
            return best_words(points, self.words, _biases(self.words), count)
        branch = _nearest_centre(points, self.branches)
        lists, weights, biases = self._short_lists
        return best_listed_words(points, branch, lists, weights, biases, count)

    @cached_property
    def _short_lists(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each branch's list of words (B, L), with their centres (B, L, d) and biases (B, L)."""
        # A score (B, K) is higher the nearer the word is to the branch's centre.
        scores = self.branches @ self.words.T + _biases(self.branches)[:, None]
        # This is 0 for a branch's own words, and grows the farther a word is over its border.
        beyond_border = scores.max(axis=0) - scores
        length = round(_OVERLAP * len(self.words) / len(self.branches))
        lists = beyond_border.argsort(axis=1, kind="stable")[:, :length].copy()
        return lists, self.words[lists], _biases(self.words)[lists]


def k_means(points: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Cluster points (n, d) by Lloyd's algorithm, and return the centres (count, d)."""
    points = np.ascontiguousarray(points)
    rng = np.random.default_rng(seed)
    centres = points[rng.choice(len(points), count, replace=False)]
    ones = np.ones((1, len(points)), np.float32)
    for _ in range(_ITERATIONS):
        # Assign each point to its nearest centre, then move each centre to its points' mean.
        nearest, scores = best_words(points, centres, _biases(centres), 1)
        # Each centre's row of `sums` has the number of its points, and then their sum.
        sums = sums_by_word(Votes(points, nearest, ones), count, moments=1)
        sizes = sums[:, :1]
        centres = sums[:, 1:] / np.maximum(sizes, 1)
        # A centre that won no point moves to one of the points that fit their centres worst.
        empty = np.flatnonzero(sizes == 0)
        if len(empty) > 0:
            closeness = scores[0] + _biases(points)  # -|x - c|²/2
            centres[empty] = points[np.argsort(closeness)[: len(empty)]]
    return centres


def _two_level_k_means(
    points: np.ndarray, n_words: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Cluster points into √K branches, and each branch into words. Return words and branches."""
    n_branches = round(n_words**0.5)
    stride = max(1, len(points) // (_SAMPLE_PER_BRANCH * n_branches))
    branches = k_means(points[::stride], n_branches, seed)
    branch_of_point = _nearest_centre(points, branches)
    # Each branch gets words in proportion to its points. Rounding the running total, and not each
    # share, makes the shares add up to K exactly.
    sizes = np.bincount(branch_of_point, minlength=n_branches)
    running_total = sizes.cumsum() * n_words // len(points)
    shares = np.diff(running_total, prepend=0)
    words = []
    for branch, share in enumerate(shares):
        if share > 0:
            words.append(k_means(points[branch_of_point == branch], share, seed))
    return np.concatenate(words), branches


def _nearest_centre(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The index (n,) of each point's nearest centre."""
    nearest, _ = best_words(points, centres, _biases(centres), 1)
    return nearest[0]


def _biases(centres: np.ndarray) -> np.ndarray:
    """The term -|c|²/2 for each centre c. The centre nearest to x has the highest c·x - |c|²/2."""
    return np.einsum("ij,ij->i", centres, centres) * np.float32(-0.5)
