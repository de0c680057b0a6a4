"""Finding, for each point, the words with the highest linear score: weights·point + bias.

The nearest word c is such a search, with the score c·x - |c|²/2. So is the likeliest Gaussian.
"""

import numpy as np

from bovw.support.jit import kernel

#: Points are handled this many at a time, so that their scores stay in the processor's cache.
BLOCK = 256


@kernel
def best_words(
    points: np.ndarray, weights: np.ndarray, biases: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The `count` best words of each point and their scores, both (count, n), best first."""
    words = np.empty((count, len(points)), np.int32)
    scores = np.empty((count, len(points)), np.float32)
    for start in range(0, len(points), BLOCK):
        # With a row a word, the comparisons below run over many points at once.
        products = np.dot(weights, points[start : start + BLOCK].T)
        size = products.shape[1]
        for rank in range(count):
            word, score = words[rank, start:], scores[rank, start:]
            for i in range(size):
                word[i], score[i] = 0, -np.inf
            for k in range(len(weights)):
                bias, index = biases[k], np.int32(k)
                for i in range(size):
                    value, best, holder = products[k, i] + bias, score[i], word[i]
                    word[i] = index if value > best else holder
                    score[i] = value if value > best else best
            for i in range(size):
                products[word[i], i] = -np.inf
    return words, scores


@kernel
def best_listed_words(
    points: np.ndarray,
    branch: np.ndarray,
    lists: np.ndarray,
    weights: np.ndarray,
    biases: np.ndarray,
    count: int,
) -> tuple[np.ndarray, np.ndarray]:
    """As `best_words`, but point i tries only the words `lists[branch[i]]`.

    `weights` (branches, listed, d) and `biases` (branches, listed) are those of the listed words.
    """
    total, width = points.shape
    # A counting sort puts each branch's points side by side, for one matrix product a branch.
    ends = np.zeros(len(lists) + 1, np.int64)
    for i in range(total):
        ends[branch[i] + 1] += 1
    for b in range(len(lists)):
        ends[b + 1] += ends[b]
    order, grouped = np.empty(total, np.int64), np.empty((total, width), np.float32)
    for i in range(total):
        slot = ends[branch[i]]
        ends[branch[i]] += 1
        order[slot] = i
        for k in range(width):
            grouped[slot, k] = points[i, k]
    words, scores = np.empty((count, total), np.int32), np.empty((count, total), np.float32)
    start = 0
    for b in range(len(lists)):
        listed, best = best_words(grouped[start : ends[b]], weights[b], biases[b], count)
        for rank in range(count):
            for j in range(ends[b] - start):
                words[rank, order[start + j]] = lists[b, listed[rank, j]]
                scores[rank, order[start + j]] = best[rank, j]
        start = ends[b]
    return words, scores
