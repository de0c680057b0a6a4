"""Joining the near copies within one class into groups (single-linkage clustering).

Two pictures are *linked* if their similarity is above the threshold. A group is all that links
connect, and is known by the position of its first picture.
"""

import numpy as np
lazy from scipy.cluster.hierarchy import DisjointSet

from bovw.data.lookalikes import SimilarPairs, lookalikes

#: A chain that is cut up gives groups of at most one part in this many, one for each of five folds.
_CHAIN_PIECES = 5
#: To recognise a chain, a few pictures of a group are each compared with a sample of it.
_CHAIN_PROBES = 4
_CHAIN_SAMPLE = 24
#: In a chain, less than this share of those pairs is directly alike.
_CHAIN_SHARE = 0.6


def near_copy_groups(signatures: np.ndarray, threshold: float, n_jobs: int | None) -> np.ndarray:
    """For each of one class's signatures (n, 272), the first picture (n,) of its group."""
    count = len(signatures)
    links = SimilarPairs.joined([])
    groups = np.arange(count)
    # The frames of a burst are each other's best candidates, and hide any other. So the first
    # pictures of the groups are searched again, until no more groups are joined.
    searched = np.arange(count)
    while True:
        queries, found, similarity = lookalikes(signatures[searched], n_jobs=n_jobs)
        near = similarity > threshold
        if not near.any():
            break
        new_links = SimilarPairs(searched[queries[near]], searched[found[near]], similarity[near])
        links = SimilarPairs.joined([links, new_links])
        groups = _connected(links, count, largest=count)
        searched = np.flatnonzero(np.bincount(groups) > 1)

    # A group with most of the class in it would leave nothing of the class to test.
    largest_group = np.flatnonzero(groups == np.bincount(groups).argmax())
    is_most_of_class = len(largest_group) > max(count / 2, 1)
    if is_most_of_class and _is_weak_chain(largest_group, links, signatures, threshold):
        return _connected(links, count, largest=max(count // _CHAIN_PIECES, 2))
    return groups


def _is_weak_chain(
    members: np.ndarray, links: SimilarPairs, signatures: np.ndarray, threshold: float
) -> bool:
    """Whether a group's pictures mostly show different things, each a little like the next.

    One material at many zooms is such a chain. The frames of a pan form a chain too, but its links
    are strong, and it must stay together.
    """
    strong = threshold + (1 - threshold) / 3
    if np.median(links.similarity[np.isin(links.queries, members)]) >= strong:
        return False
    clearly_alike = threshold + (1 - threshold) / 8
    shuffled = members[np.random.default_rng(0).permutation(len(members))]
    sample = signatures[shuffled[:_CHAIN_SAMPLE]]
    similarities = [lookalikes(sample, probe[None]).similarity for probe in sample[:_CHAIN_PROBES]]
    return bool(np.mean(np.array(similarities) > clearly_alike) < _CHAIN_SHARE)


def _connected(links: SimilarPairs, count: int, largest: int) -> np.ndarray:
    """The first picture (count,) of each one's group, when the strongest links are followed first.

    A link that would make a group of more than `largest` pictures is passed over.
    """
    sets = DisjointSet(range(count))
    order = np.argsort(-links.similarity, kind="stable")
    for one, other in zip(links.queries[order].tolist(), links.found[order].tolist(), strict=True):
        if sets.subset_size(one) + sets.subset_size(other) <= largest:
            sets.merge(one, other)
    groups = np.empty(count, int)
    for members in sets.subsets():
        groups[list(members)] = min(members)
    return groups
