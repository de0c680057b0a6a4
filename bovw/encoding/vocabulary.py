"""A vocabulary of visual words, learned by k-means.

With `search="tree"`, k-means first finds √K branches and then the words within each. A point is
compared with the branches, then with its branch's short list: that branch's words and those just
over its borders. Both cost about √K comparisons instead of K; the word found is not always the
nearest.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from bovw.encoding.search import best_listed_words, best_words
from bovw.encoding.settings import VocabularySettings
from bovw.encoding.spatial import Votes, pool

_ITERATIONS = 8
_TREE_FROM_WORDS = 129
#: A short list is this many times as long as the average branch.
_OVERLAP = 2.5


@dataclass(frozen=True)
class Vocabulary:
    """Words (K, d) and the branches (B, d) that lead to them; one branch means exact search."""

    words: np.ndarray
    branches: np.ndarray

    def __post_init__(self) -> None:
        if not 0 < len(self.branches) <= len(self.words):  # the compiled search trusts this
            raise ValueError("the branches do not fit the words")

    @classmethod
    def learn(cls, points: np.ndarray, settings: VocabularySettings) -> Self:
        """Cluster points (n, d) into `settings.words` words."""
        size, seed = settings.words, settings.seed
        if settings.search == "exact" or size < _TREE_FROM_WORDS:
            return cls(k_means(points, size, seed), points.mean(axis=0, keepdims=True))
        n_branches = round(size**0.5)
        branches = k_means(points[:: max(1, len(points) // (400 * n_branches))], n_branches, seed)
        branch = best_words(points, branches, _biases(branches), 1)[0][0]
        # Each branch gets words in proportion to its points, and the shares add up to K exactly.
        bounds = np.bincount(branch, minlength=n_branches).cumsum() * size // len(points)
        shares = np.diff(bounds, prepend=0)
        words = [k_means(points[branch == b], n, seed) for b, n in enumerate(shares) if n]
        return cls(np.concatenate(words), branches)

    @staticmethod
    def shapes(n_words: int, width: int) -> dict[str, tuple[int, ...]]:
        """Of its arrays in a model file."""
        return {"words": (n_words, width), "branches": (-1, width)}

    def nearest(self, points: np.ndarray, count: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """Each point's `count` nearest words and their scores c·x - |c|²/2, both (count, n)."""
        if len(self.branches) == 1:
            return best_words(points, self.words, _biases(self.words), count)
        branch = best_words(points, self.branches, _biases(self.branches), 1)[0][0]
        return best_listed_words(points, branch, *self._short_lists, count)

    @cached_property
    def _short_lists(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        scores = self.branches @ self.words.T + _biases(self.branches)[:, None]
        beyond_border = scores.max(axis=0) - scores
        length = round(_OVERLAP * len(self.words) / len(self.branches))
        lists = beyond_border.argsort(axis=1, kind="stable")[:, :length].copy()
        return lists, self.words[lists], _biases(self.words)[lists]


def _biases(centres: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", centres, centres) * np.float32(-0.5)


def k_means(points: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Lloyd's algorithm from random points. A centre that wins no point moves to a far one."""
    points = np.ascontiguousarray(points)
    centres = points[np.random.default_rng(seed).choice(len(points), count, replace=False)]
    ones, anywhere = np.ones((1, len(points)), np.float32), np.zeros((len(points), 2), np.float32)
    for _ in range(_ITERATIONS):
        nearest, scores = best_words(points, centres, _biases(centres), 1)
        sums = pool(Votes(points, nearest, ones), anywhere, 1, count, 1, False)[0]
        centres = sums[:, 1:] / np.maximum(sums[:, :1], 1)
        if len(empty := np.flatnonzero(sums[:, 0] == 0)):
            centres[empty] = points[np.argsort(scores[0] + _biases(points))[: len(empty)]]
    return centres
