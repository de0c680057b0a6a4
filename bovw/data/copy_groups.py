"""Joining the near copies within one class into groups (single-linkage clustering).

Two pictures are *linked* if the similarity of their signatures (see `signatures.py`) is above the
threshold. A group is a set of pictures that links connect, directly or through others, and its
number is the position of its first picture. In a *chain*, A is like B and B is like C, but A is not
like C. A chain of weak links can swallow most of a class, and is then cut into smaller groups.
"""

import numpy as np
lazy from scipy.cluster.hierarchy import DisjointSet

from bovw.data.lookalikes import SimilarPairs, lookalikes

#: A chain is cut into groups of at most a fifth of the class, so that five folds can each get one.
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
    # `lookalikes` gives only a few matches a picture, so it can miss a link between two sets of
    # almost equal photos. So the groups' first pictures are compared again, until none are joined.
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

    Photos of one material at many zooms are such a chain. The frames of a panning video form a
    chain too, but their links are strong, and they must stay together.
    """
    strong = threshold + (1 - threshold) / 3  # a third of the way from the threshold to 1
    is_in_group = np.isin(links.queries, members)
    if np.median(links.similarity[is_in_group]) >= strong:
        return False
    clearly_alike = threshold + (1 - threshold) / 8
    shuffled = members[np.random.default_rng(0).permutation(len(members))]
    sample = signatures[shuffled[:_CHAIN_SAMPLE]]
    similarities = [lookalikes(sample, probe[None]).similarity for probe in sample[:_CHAIN_PROBES]]
    return bool(np.mean(np.array(similarities) > clearly_alike) < _CHAIN_SHARE)


def _connected(links: SimilarPairs, count: int, largest: int) -> np.ndarray:
    """Each picture's group (count,), found by following the links from the strongest down.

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
