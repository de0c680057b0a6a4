"""Finding, for each point, the words with the highest linear score: weights·point + bias.

A point is a projected descriptor, and a word is the centre of a cluster of points; see
vocabulary.py. The word c that is nearest to a point x has the highest score c·x - |c|²/2, because
|x - c|² is |x|² minus twice that score. The likeliest Gaussian of a mixture is found likewise.

`@kernel` compiles a function with Numba, which makes its plain loops fast.
"""

import numpy as np

from bovw.support.jit import kernel

#: Points are handled this many at a time, so that their scores stay in the processor's cache.
_BLOCK = 256


@kernel
def best_words(
    points: np.ndarray, weights: np.ndarray, biases: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Find the `count` best words of each point (n, d), by `weights` (K, d) and `biases` (K,).

    Returns the words and their scores, both (count, n), best first.
    """
    words = np.empty((count, len(points)), np.int32)
    scores = np.empty((count, len(points)), np.float32)
    for start in range(0, len(points), _BLOCK):
        # `products` has a row for each word, so the loops below compare many points at once.
        products = np.dot(weights, points[start : start + _BLOCK].T)
        size = products.shape[1]
        for rank in range(count):
            best_word = words[rank, start:]
            best_score = scores[rank, start:]
            for i in range(size):
                best_word[i] = 0
                best_score[i] = -np.inf
            for k in range(len(weights)):
                bias = biases[k]
                word = np.int32(k)
                # Both results are always written, since an `if` would keep this from vectorising.
                for i in range(size):
                    score = products[k, i] + bias
                    old_score, old_word = best_score[i], best_word[i]
                    best_word[i] = word if score > old_score else old_word
                    best_score[i] = score if score > old_score else old_score
            for i in range(size):
                products[best_word[i], i] = -np.inf  # so that the next rank finds another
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
    """Find the `count` best words of each point (n, d), among those on its branch's short list.

    A branch is a coarse cluster of points, and `branch` (n,) says which one each point is in.
    Point i tries the words `lists[branch[i]]`. `weights` (branches, listed, d) and `biases`
    (branches, listed) are those of the listed words. Returns words and scores, both (count, n).
    """
    n_points, width = points.shape
    # Sort the points by branch, so that each branch needs only one matrix product. This is a
    # counting sort: `next_slot[b]` begins at the start of branch b's rows, and ends at their end.
    next_slot = np.zeros(len(lists) + 1, np.int64)
    for i in range(n_points):
        next_slot[branch[i] + 1] += 1
    for b in range(len(lists)):
        next_slot[b + 1] += next_slot[b]
    order = np.empty(n_points, np.int64)
    grouped = np.empty((n_points, width), np.float32)
    for i in range(n_points):
        slot = next_slot[branch[i]]
        next_slot[branch[i]] += 1
        order[slot] = i
        for k in range(width):
            grouped[slot, k] = points[i, k]

    words = np.empty((count, n_points), np.int32)
    scores = np.empty((count, n_points), np.float32)
    start = 0
    for b in range(len(lists)):
        end = next_slot[b]
        places_on_list, best_scores = best_words(grouped[start:end], weights[b], biases[b], count)
        for rank in range(count):
            for j in range(end - start):
                words[rank, order[start + j]] = lists[b, places_on_list[rank, j]]
                scores[rank, order[start + j]] = best_scores[rank, j]
        start = end
    return words, scores
