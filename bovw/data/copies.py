"""Copies and near copies: one file twice, or one view turned, cropped, relit or recompressed."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import numpy as np
lazy from scipy.cluster.hierarchy import DisjointSet

from bovw.data.decode import UnreadableImageError
from bovw.data.lookalikes import Pairs, lookalikes
from bovw.data.pictures import Source, digests, source_pixels
from bovw.data.signatures import SIGNATURE_BYTES, signature
from bovw.support.archive import Archive
from bovw.support.parallel import parallel_map

#: A near copy's likeness lies this far along the way from that of unrelated pictures to 1.
_BAR = 0.37
_UNRELATED = 0.15
#: How many pictures of a class, and of the others, show what unrelated means for it.
_SAMPLE, _OTHERS = 5, 100


@dataclass(frozen=True)
class Fingerprints:
    """What recognises pictures again: hashes (n,) of their bytes, and their signatures (n, 272).

    Those from an older model file have no signatures.
    """

    digests: np.ndarray
    signatures: np.ndarray

    @classmethod
    def of(cls, sources: Sequence[Source], n_jobs: int | None) -> Self:
        """Read these pictures."""
        signatures = parallel_map(signature_of, sources, n_jobs)
        return cls(
            np.array(digests(sources, n_jobs), np.uint64),
            np.array(list(signatures), np.uint8).reshape(-1, SIGNATURE_BYTES),
        )

    @classmethod
    def none(cls) -> Self:
        """Of no pictures."""
        return cls(np.empty(0, np.uint64), np.empty((0, SIGNATURE_BYTES), np.uint8))

    @classmethod
    def stored(cls, archive: Archive) -> Self:
        """Whichever of the `arrays` a file has."""
        arrays = cls.none().arrays()
        for name, empty in arrays.items():
            if name in archive.arrays:
                arrays[name] = archive.array(name, -1, *empty.shape[1:], dtype=empty.dtype.type)
        return cls(**arrays)

    def __add__(self, other: Fingerprints) -> Fingerprints:
        digests = np.concatenate([self.digests, other.digests])
        return Fingerprints(digests, np.concatenate([self.signatures, other.signatures]))

    def arrays(self) -> dict[str, np.ndarray]:
        """For a model file."""
        return {"digests": self.digests, "signatures": self.signatures}

    def copies_among(
        self, others: Fingerprints, targets: np.ndarray | None = None, n_jobs: int | None = -1
    ) -> tuple[np.ndarray, np.ndarray]:
        """Which `others`, of the classes `targets`, repeat one of these: exactly, and nearly."""
        exact, near = np.isin(others.digests, self.digests), np.zeros(len(others.digests), bool)
        if len(self.signatures) and len(near):
            bars = _bars(others.signatures, targets, n_jobs)
            pairs = lookalikes(others.signatures, self.signatures, n_jobs)
            near[pairs.queries[pairs.likeness > bars[pairs.queries]]] = True
        return exact, near & ~exact

    def groups(self, targets: np.ndarray, n_jobs: int | None = -1) -> np.ndarray:
        """For each picture, the position of the first among it, its copies and its near copies.

        Near copies are looked for within each class of `targets`.
        """
        _, firsts, kinds = np.unique(self.digests, return_index=True, return_inverse=True)
        groups, bars = firsts[kinds], _bars(self.signatures, targets, n_jobs)
        distinct = np.sort(firsts)
        classes = [distinct[targets[distinct] == t] for t in np.unique(targets[distinct])]
        inner_jobs = n_jobs if max(map(len, classes)) > len(distinct) / 4 else None

        def leaders(members: np.ndarray) -> np.ndarray:
            return members[_linked(self.signatures[members], bars[members[0]], inner_jobs)]

        found = parallel_map(leaders, classes, None if inner_jobs else n_jobs)
        leader = np.arange(len(groups))
        for members, own in zip(classes, found, strict=True):
            leader[members] = own
        return leader[groups]


def signature_of(source: Source) -> np.ndarray:
    """That of a blank picture, if it cannot be read."""
    with suppress(UnreadableImageError):  # whatever uses the picture names it
        return signature(source_pixels(source, colour=False, min_side=128))
    return np.zeros(SIGNATURE_BYTES, np.uint8)


def _bars(signatures: np.ndarray, targets: np.ndarray | None, n_jobs: int | None) -> np.ndarray:
    """The likeness (n,) above which a picture is a near copy.

    A fixed camera or very plain pictures make everything alike. Pictures of different classes are
    no copies, so they show how much; without classes, random pairs do.
    """
    rng = np.random.default_rng(0)
    order, unrelated = rng.permutation(len(signatures)), np.full(len(signatures), _UNRELATED)
    if targets is None or len(np.unique(targets)) == 1:
        halves = signatures[order[:40, None]]
        chance = [
            lookalikes(a, b).likeness[0] for a, b in zip(halves[::2], halves[1::2], strict=False)
        ]
        unrelated[:] = np.median(chance) if len(chance) > 2 else _UNRELATED
    else:

        def typical(target: int) -> float:
            is_own = targets[order] == target
            own, others = order[is_own][:_SAMPLE], order[~is_own][:_OTHERS]
            pairs = lookalikes(signatures[own], signatures[others])
            return float(np.median(pairs.likeness[: len(own)]))  # each one's first candidate

        classes, places = np.unique(targets, return_inverse=True)
        unrelated = np.array(list(parallel_map(typical, classes.tolist(), n_jobs)))[places]
    unrelated = unrelated.clip(_UNRELATED, 0.98)
    return unrelated + _BAR * (1 - unrelated)


def _linked(signatures: np.ndarray, bar: float, n_jobs: int | None) -> np.ndarray:
    """The first picture (n,) of each one's group, within one class.

    A burst's frames are each other's candidates, so the groups' first pictures search again.
    """
    count, links = len(signatures), Pairs(np.empty(0, int), np.empty(0, int), np.empty(0))
    asking = leaders = np.arange(count)
    while True:
        queries, found, likeness = lookalikes(signatures[asking], None, n_jobs)
        near = likeness > bar
        if not near.any():
            break
        new = asking[queries[near]], asking[found[near]], likeness[near]
        links = Pairs(*map(np.concatenate, zip(links, new, strict=True)))
        leaders = _joined(links, count, count)
        asking = np.flatnonzero(np.bincount(leaders) > 1)
    largest = np.flatnonzero(leaders == np.bincount(leaders).argmax())
    if len(largest) <= max(count / 2, 1):
        return leaders
    # The frames of a pan form a chain too, but a strong one, and must stay together.
    is_weak = np.median(links.likeness[np.isin(links.queries, largest)]) < bar + (1 - bar) / 3
    if is_weak and _is_chain(signatures[largest], bar + (1 - bar) / 8):
        return _joined(links, count, max(count // 5, 2))
    return leaders


def _is_chain(signatures: np.ndarray, bar: float) -> bool:
    """Whether a group's pictures mostly show different things, each overlapping the next.

    Such a group, like one material at many zooms, is cut up, or its class could not be tested.
    """
    sample = signatures[np.random.default_rng(0).permutation(len(signatures))[:24]]
    direct = [lookalikes(sample, one[None]).likeness > bar for one in sample[:4]]
    return bool(np.mean(direct) < 0.6)


def _joined(links: Pairs, count: int, most: int) -> np.ndarray:
    """Each picture's first fellow, when links join groups of up to `most`, strongest first."""
    sets = DisjointSet(range(count))
    for a, b in np.column_stack(links[:2])[np.argsort(-links.likeness, kind="stable")].tolist():
        if sets.subset_size(a) + sets.subset_size(b) <= most:
            sets.merge(a, b)
    leaders = np.empty(count, int)
    for members in sets.subsets():
        leaders[list(members)] = min(members)
    return leaders
