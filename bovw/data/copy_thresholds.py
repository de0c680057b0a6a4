"""Choosing the similarity above which two pictures are near copies.

No one threshold suits all data: a fixed camera or very plain pictures make everything alike. So
the similarity of unrelated pictures is measured, and the threshold lies some way above it.
`signatures.py` defines a picture's signature, and the similarity of two, which is at most 1.
"""

import numpy as np

from bovw.data.lookalikes import lookalikes
from bovw.support.parallel import parallel_map

#: The threshold lies this far along the way from the similarity of unrelated pictures to 1.
_THRESHOLD_SHARE = 0.37
#: The measured similarity of unrelated pictures is clipped to this range. Photographs have 0.15.
_USUAL_UNRELATED = 0.15
_MOST_UNRELATED = 0.98
#: To measure that similarity, so many pictures of a class are compared with so many of the others.
_OWN_SAMPLE = 5
_OTHER_SAMPLE = 100
#: Without classes, so many random pairs are compared. Fewer than three are not trusted.
_RANDOM_PAIRS = 20
_FEWEST_PAIRS = 3


def copy_thresholds(
    signatures: np.ndarray, targets: np.ndarray | None, n_jobs: int | None
) -> np.ndarray:
    """For each of the signatures (n, 272), the similarity (n,) above which another is a near copy.

    `targets` (n,) are the pictures' classes, if they have any. Each class gets its own threshold.
    """
    order = np.random.default_rng(0).permutation(len(signatures))
    if targets is None or len(np.unique(targets)) == 1:
        unrelated = np.full(len(signatures), _similarity_of_random_pairs(signatures, order))
    else:
        unrelated = _similarity_to_other_classes(signatures, targets, order, n_jobs)
    unrelated = unrelated.clip(_USUAL_UNRELATED, _MOST_UNRELATED)
    return unrelated + _THRESHOLD_SHARE * (1 - unrelated)


def _similarity_of_random_pairs(signatures: np.ndarray, order: np.ndarray) -> float:
    """The median similarity of some pairs, which are taken in the random `order`."""
    sample = order[: 2 * _RANDOM_PAIRS]
    similarities = []
    for first, second in zip(sample[::2], sample[1::2], strict=False):
        similarities.append(lookalikes(signatures[[first]], signatures[[second]]).similarity[0])
    if len(similarities) < _FEWEST_PAIRS:
        return _USUAL_UNRELATED
    return float(np.median(similarities))


def _similarity_to_other_classes(
    signatures: np.ndarray, targets: np.ndarray, order: np.ndarray, n_jobs: int | None
) -> np.ndarray:
    """For each picture (n,), the typical similarity of its class to the nearest of other classes.

    Pictures of different classes are taken to be unrelated.
    """

    def measure(target: int) -> float:
        is_own = targets[order] == target
        own = order[is_own][:_OWN_SAMPLE]
        others = order[~is_own][:_OTHER_SAMPLE]
        pairs = lookalikes(signatures[own], signatures[others])
        best_matches = pairs.similarity[: len(own)]  # every query's likeliest match is listed first
        return float(np.median(best_matches))

    classes, class_of_picture = np.unique(targets, return_inverse=True)
    by_class = np.array(list(parallel_map(measure, classes.tolist(), n_jobs)))
    return by_class[class_of_picture]
