"""The four ways to summarise the points that fall near each visual word."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Protocol, Self

import numpy as np

from bovw.encoding.search import best_words
from bovw.encoding.settings import VocabularySettings
from bovw.encoding.spatial import Votes, pool
from bovw.encoding.vocabulary import Vocabulary, k_means
from bovw.support.jit import kernel

f32 = np.float32


class Coder(Protocol):
    """Turns points into votes, and the votes pooled in each cell into a code."""

    #: Whether the code needs the sums of x (1), of x and x² (2), or neither (0).
    moments: ClassVar[int]
    use_max: ClassVar[bool]

    @property
    def words(self) -> np.ndarray:
        """The centres (K, d)."""

    @classmethod
    def learn(cls, points: np.ndarray, settings: VocabularySettings) -> Self:
        """Fit the words to a sample of points (n, d)."""

    @staticmethod
    def shapes(n_words: int, width: int) -> dict[str, tuple[int, ...]]:
        """Of its arrays in a model file, where -1 allows any length."""

    def vote(self, points: np.ndarray) -> Votes:
        """Assign points (n, d) to words."""

    def code(self, sums: np.ndarray) -> np.ndarray:
        """The code (cells, K, any), a linear function of what `spatial.pool` returns."""


class Histogram(Vocabulary):
    """Counts the points nearest to each word (Csurka et al. 2004)."""

    moments: ClassVar[int] = 0
    use_max: ClassVar[bool] = False

    def vote(self, points: np.ndarray) -> Votes:
        words, scores = self.nearest(points)
        return Votes(points, words, np.ones_like(scores))

    def code(self, sums: np.ndarray) -> np.ndarray:
        return sums


class SoftAssignment(Histogram):
    """Shares a point between 5 near words and keeps each word's largest share (Liu et al. 2011)."""

    use_max: ClassVar[bool] = True

    def vote(self, points: np.ndarray) -> Votes:
        words, scores = self.nearest(points, count=5)
        return Votes(points, words, _softmax(scores * self._sharpness))

    @cached_property
    def _sharpness(self) -> np.float32:
        # Relative to the spread of the words, so that descriptors of any scale work.
        return f32(10 / (self.words.var(axis=0).sum() + 1e-12))


class Vlad(Histogram):
    """Sums each point's offset from its nearest word (Jégou et al. 2010)."""

    moments: ClassVar[int] = 1

    def code(self, sums: np.ndarray) -> np.ndarray:
        return sums[..., 1:] - sums[..., :1] * self.words


@dataclass(frozen=True)
class Fisher:
    """Gradients of a Gaussian mixture by its means and deviations (Perronnin et al. 2010).

    Departure from the paper: a point votes for its 3 likeliest Gaussians only.
    """

    words: np.ndarray  # (K, d) means
    variances: np.ndarray  # (K, d)
    priors: np.ndarray  # (K,)

    moments: ClassVar[int] = 2
    use_max: ClassVar[bool] = False

    @classmethod
    def learn(
        cls, points: np.ndarray, settings: VocabularySettings, signs: np.ndarray | None = None
    ) -> Self:
        """Expectation-maximisation from k-means, with the same votes that encoding uses.

        Given the `signs` that mirror a point, the later half of the words mirror the first.
        """
        size, spread = settings.words, points.var(axis=0) + f32(1e-12)
        means = k_means(points, size, settings.seed)
        if signs is not None:
            means[size // 2 :] = means[: size // 2] * signs
        even = np.full(size, 1 / size, f32)
        mixture = cls(means, np.full_like(means, spread.mean() / 2), even)
        anywhere = np.zeros((len(points), 2), f32)
        for _ in range(10):
            sums = pool(mixture.vote(points), anywhere, 1, size, cls.moments, cls.use_max)[0]
            if signs is not None:
                sums += np.roll(sums, size // 2, axis=0) * np.r_[1, signs, abs(signs)].astype(f32)
            mass = sums[:, :1] + f32(1e-3)
            means, squares = np.split(sums[:, 1:] / mass, 2, axis=1)
            variances = np.maximum(squares - means**2, 0) + f32(0.01) * spread.mean()
            mixture = cls(means.copy(), variances, mass[:, 0] / mass.sum())
        return mixture

    @staticmethod
    def shapes(n_words: int, width: int) -> dict[str, tuple[int, ...]]:
        return {"words": (n_words, width), "variances": (n_words, width), "priors": (n_words,)}

    def vote(self, points: np.ndarray) -> Votes:
        words, scores = best_words(_with_squares(points), *self._log_density, 3)
        return Votes(points, words, _softmax(scores))

    def code(self, sums: np.ndarray) -> np.ndarray:
        return _gradients(sums, self.words, self.variances, self.priors)

    @cached_property
    def _log_density(self) -> tuple[np.ndarray, np.ndarray]:
        """Weights and biases that make log(prior × density) linear in (x, x²)."""
        weights = np.hstack([self.words / self.variances, -0.5 / self.variances])
        constant = (self.words**2 / self.variances + np.log(self.variances)).sum(axis=1)
        return weights, np.log(self.priors) - constant / 2


@kernel
def _with_squares(points: np.ndarray) -> np.ndarray:
    count, width = points.shape
    both = np.empty((count, 2, width), f32)
    for i in range(count):
        for k in range(width):
            both[i, 0, k], both[i, 1, k] = points[i, k], points[i, k] * points[i, k]
    return both.reshape(count, 2 * width)


@kernel
def _gradients(
    sums: np.ndarray, means: np.ndarray, variances: np.ndarray, priors: np.ndarray
) -> np.ndarray:
    """By each mean, then by each deviation, from the sums of weight, weight × x and weight × x²."""
    n_words, width = means.shape
    code = np.empty((len(sums), n_words, 2, width), f32)
    for cell in range(len(sums)):
        for word in range(n_words):
            mass, first, second = (
                sums[cell, word, 0],
                sums[cell, word, 1:],
                sums[cell, word, 1 + width :],
            )
            scale = f32(1) / np.sqrt(priors[word])
            for k in range(width):
                mean, variance = means[word, k], variances[word, k]
                offset = first[k] - mass * mean
                excess = (second[k] - mean * (first[k] + offset)) / variance - mass
                code[cell, word, 0, k] = scale * offset / np.sqrt(variance)
                code[cell, word, 1, k] = scale * excess * f32(0.5**0.5)
    return code.reshape(len(sums), n_words, 2 * width)


def _softmax(scores: np.ndarray) -> np.ndarray:
    """Softmax of each column, whose first row is its largest. Shares too small to matter are 0."""
    shares = np.exp(np.maximum(scores - scores[0], -20))
    shares *= shares > 1e-3
    return shares / shares.sum(axis=0)


CODERS: dict[str, type[Coder]] = {
    "histogram": Histogram,
    "soft": SoftAssignment,
    "vlad": Vlad,
    "fisher": Fisher,
}
