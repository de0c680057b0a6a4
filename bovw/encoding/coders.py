"""The four encoders: histograms, soft assignment, VLAD and Fisher vectors.

Each summarises the points that fall near each visual word, where a point is a descriptor after
`Projection`. It takes three steps: `vote` assigns points to words, `spatial.pool` adds up the votes
in each cell of the image, and `code` turns those sums into the cell's part of the image's vector.

A visual word is the centre of a cluster of points; see vocabulary.py. Shapes are given for n points
of d dimensions, and K words.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Protocol, Self

import numpy as np

from bovw.encoding.best_words import best_words
from bovw.encoding.settings import VocabularySettings
from bovw.encoding.spatial import Votes, sums_by_word
from bovw.encoding.vocabulary import Vocabulary, k_means
from bovw.support.jit import kernel

f32 = np.float32

#: In soft assignment, a point is shared between this many words.
_SOFT_NEIGHBOURS = 5
#: The scores are multiplied by this before a softmax, so a larger value favours the nearest word.
#: It is meant for words whose total variance is 1.
_SOFT_INVERSE_TEMPERATURE = 10
#: In a Fisher vector, a point is shared between this many Gaussians.
_FISHER_NEIGHBOURS = 3
#: The rounds of expectation-maximisation that fit the Gaussians.
_EM_ITERATIONS = 10
#: This share of the points' variance is added to each Gaussian's, so that none shrinks to a point.
_VARIANCE_FLOOR = 0.01
#: A word whose share of a point is below this, relative to the best word's, gets none.
_MIN_SHARE = 1e-3


class Coder(Protocol):
    """The interface of an encoder: from points to votes, and from pooled votes to a code."""

    #: What pooling must add up for each word: 0 means only the votes, 1 means the points x as well,
    #: and 2 means their squares x² too.
    moments: ClassVar[int]
    #: Whether pooling keeps each word's largest vote, in place of the sum of its votes.
    use_max: ClassVar[bool]

    @property
    def words(self) -> np.ndarray:
        """The visual words (K, d)."""

    @classmethod
    def learn(cls, points: np.ndarray, settings: VocabularySettings) -> Self:
        """Fit the words to a sample of points (n, d)."""

    @staticmethod
    def shapes(n_words: int, width: int) -> dict[str, tuple[int, ...]]:
        """The shapes of this encoder's arrays in a model file, where -1 allows any length."""

    def vote(self, points: np.ndarray) -> Votes:
        """Assign points (n, d) to words."""

    def code(self, sums: np.ndarray) -> np.ndarray:
        """Turn the sums from `spatial.pool` into a code (cells, K, numbers per word), linearly."""


class Histogram(Vocabulary):
    """The bag of words, which counts the points nearest to each word (Csurka et al. 2004)."""

    moments: ClassVar[int] = 0
    use_max: ClassVar[bool] = False

    def vote(self, points: np.ndarray) -> Votes:
        words, scores = self.nearest(points)
        return Votes(points, words, np.ones_like(scores))

    def code(self, sums: np.ndarray) -> np.ndarray:
        return sums


class SoftAssignment(Histogram):
    """Shares a point between near words, and keeps each word's largest share (Liu et al. 2011)."""

    use_max: ClassVar[bool] = True

    def vote(self, points: np.ndarray) -> Votes:
        words, scores = self.nearest(points, count=_SOFT_NEIGHBOURS)
        return Votes(points, words, _softmax(scores * self._inverse_temperature))

    @cached_property
    def _inverse_temperature(self) -> np.float32:
        # Relative to the spread of the words, so that descriptors of any scale work.
        return f32(_SOFT_INVERSE_TEMPERATURE / (self.words.var(axis=0).sum() + 1e-12))


class Vlad(Histogram):
    """VLAD, which sums each point's offset from its nearest word (Jégou et al. 2010)."""

    moments: ClassVar[int] = 1

    def code(self, sums: np.ndarray) -> np.ndarray:
        counts = sums[..., :1]
        point_sums = sums[..., 1:]
        return point_sums - counts * self.words


@dataclass(frozen=True)
class Fisher:
    """The Fisher vector, whose words are the Gaussians of a mixture (Perronnin et al. 2010).

    The code says how each Gaussian would have to change to fit the picture's points better. It is
    the gradient of their log-likelihood with respect to each mean and standard deviation.
    Departure from the paper: a point votes for its 3 likeliest Gaussians only.
    """

    words: np.ndarray  # (K, d) means
    variances: np.ndarray  # (K, d)
    priors: np.ndarray  # (K,) each Gaussian's share of the points

    moments: ClassVar[int] = 2
    use_max: ClassVar[bool] = False

    @classmethod
    def learn(
        cls, points: np.ndarray, settings: VocabularySettings, signs: np.ndarray | None = None
    ) -> Self:
        """Fit the mixture to points (n, d) by expectation-maximisation, starting from k-means.

        Mirroring the image turns a point x into x * `signs`, whose d entries are 1 or -1. If they
        are given, word k + K/2 is kept the mirror image of word k; see mirror.py.
        """
        n_words = settings.words
        mean_variance = (points.var(axis=0) + f32(1e-12)).mean()
        means = k_means(points, n_words, settings.seed)
        if signs is not None:
            means[n_words // 2 :] = means[: n_words // 2] * signs
        variances = np.full_like(means, mean_variance / 2)
        mixture = cls(means, variances, priors=np.full(n_words, 1 / n_words, f32))
        for _ in range(_EM_ITERATIONS):
            # Expectation: share the points between the Gaussians, just as encoding does.
            sums = sums_by_word(mixture.vote(points), n_words, cls.moments)
            if signs is not None:
                sums += _mirrored_sums(sums, signs)
            # Maximisation: fit each Gaussian to its share.
            mass = sums[:, :1] + f32(1e-3)  # a Gaussian may have won no point
            means, mean_squares = np.split(sums[:, 1:] / mass, 2, axis=1)
            variances = np.maximum(mean_squares - means**2, 0)
            variances += f32(_VARIANCE_FLOOR) * mean_variance
            mixture = cls(means.copy(), variances, priors=mass[:, 0] / mass.sum())
        return mixture

    @staticmethod
    def shapes(n_words: int, width: int) -> dict[str, tuple[int, ...]]:
        return {"words": (n_words, width), "variances": (n_words, width), "priors": (n_words,)}

    def vote(self, points: np.ndarray) -> Votes:
        weights, biases = self._log_density
        words, scores = best_words(_with_squares(points), weights, biases, _FISHER_NEIGHBOURS)
        return Votes(points, words, _softmax(scores))

    def code(self, sums: np.ndarray) -> np.ndarray:
        return _gradients(sums, self.words, self.variances, self.priors)

    @cached_property
    def _log_density(self) -> tuple[np.ndarray, np.ndarray]:
        """The weights (K, 2d) and biases (K,) that give log(prior × density) from (x, x²)."""
        weights = np.hstack([self.words / self.variances, -0.5 / self.variances])
        constant = (self.words**2 / self.variances + np.log(self.variances)).sum(axis=1)
        return weights, np.log(self.priors) - constant / 2


def _mirrored_sums(sums: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """The sums (K, 1 + 2d) that the mirror images of the same points would give."""
    # Each word takes the sums of its mirror partner, which is K/2 rows away.
    partner_sums = np.roll(sums, len(sums) // 2, axis=0)
    # Mirroring changes the sign of some of x, and leaves the weights and x² as they are.
    factors = np.concatenate([[1], signs, np.ones_like(signs)]).astype(f32)
    return partner_sums * factors


@kernel
def _with_squares(points: np.ndarray) -> np.ndarray:
    """Each point followed by its squares: (n, 2d) from (n, d)."""
    count, width = points.shape
    both = np.empty((count, 2, width), f32)
    for i in range(count):
        for k in range(width):
            value = points[i, k]
            both[i, 0, k] = value
            both[i, 1, k] = value * value
    return both.reshape(count, 2 * width)


@kernel
def _gradients(
    sums: np.ndarray, means: np.ndarray, variances: np.ndarray, priors: np.ndarray
) -> np.ndarray:
    """The Fisher code (cells, K, 2d), from the sums of w, w x and w x² over votes of weight w.

    for the mean μ:        Σ w (x - μ) / σ           / √prior
    for the deviation σ:   Σ w ((x - μ)² / σ² - 1)   / √(2 prior)
    """
    n_words, width = means.shape
    code = np.empty((len(sums), n_words, 2, width), f32)
    for cell in range(len(sums)):
        for word in range(n_words):
            mass = sums[cell, word, 0]
            sum_x = sums[cell, word, 1:]
            sum_xx = sums[cell, word, 1 + width :]
            scale = f32(1) / np.sqrt(priors[word])
            for k in range(width):
                mean, variance = means[word, k], variances[word, k]
                # These are Σ w (x - μ) and Σ w ((x - μ)² / σ² - 1), multiplied out.
                offset = sum_x[k] - mass * mean
                excess = (sum_xx[k] - mean * (sum_x[k] + offset)) / variance - mass
                code[cell, word, 0, k] = scale * offset / np.sqrt(variance)
                code[cell, word, 1, k] = scale * excess * f32(0.5**0.5)
    return code.reshape(len(sums), n_words, 2 * width)


def _softmax(scores: np.ndarray) -> np.ndarray:
    """Turn n points' scores for t words (t, n), best first, into shares that add up to 1."""
    # The floor of -20 changes no result, but keeps clear of numbers so tiny that they are slow.
    shares = np.exp(np.maximum(scores - scores[0], -20))
    shares *= shares > _MIN_SHARE  # zeroes the tiny shares, many times faster than np.where
    return shares / shares.sum(axis=0)


CODERS: dict[str, type[Coder]] = {
    "histogram": Histogram,
    "soft": SoftAssignment,
    "vlad": Vlad,
    "fisher": Fisher,
}
