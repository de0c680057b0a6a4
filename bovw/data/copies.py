"""Recognising copies and near copies, so that no picture is tested against itself.

A *copy* is one file twice. A *near copy* is one view rotated, cropped, relit or recompressed.
Copies are found by a *digest*, which is an ordinary hash of the bytes. Near copies are found by a
*signature*, which changes little when the picture changes little; `signatures.py` computes it.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import numpy as np

from bovw.data.copy_groups import near_copy_groups
from bovw.data.copy_thresholds import copy_thresholds
from bovw.data.decode import UnreadableImageError
from bovw.data.lookalikes import lookalikes
from bovw.data.pictures import Source, digests, source_pixels
from bovw.data.signatures import SIGNATURE_BYTES, signature
from bovw.support.archive import Archive
from bovw.support.parallel import parallel_map

#: A signature needs little detail, so a large JPEG is decoded with sides of as few pixels as this.
_DECODED_SIDE = 128


@dataclass(frozen=True)
class Fingerprints:
    """Two hashes of each of n pictures, by which their copies and near copies are recognised."""

    #: (n,) uint64. A hash of each picture's bytes, which copies share.
    digests: np.ndarray
    #: (n, 272) uint8. Each picture's signature. It is empty if read from an older model file.
    signatures: np.ndarray

    @classmethod
    def of(cls, sources: Sequence[Source], n_jobs: int | None) -> Self:
        """Read some pictures, and compute their fingerprints."""
        signatures = parallel_map(signature_of, sources, n_jobs)
        return cls(
            np.array(digests(sources, n_jobs), np.uint64),
            np.array(list(signatures), np.uint8).reshape(-1, SIGNATURE_BYTES),
        )

    @classmethod
    def none(cls) -> Self:
        """The fingerprints of no pictures."""
        return cls(np.empty(0, np.uint64), np.empty((0, SIGNATURE_BYTES), np.uint8))

    @classmethod
    def stored(cls, archive: Archive) -> Self:
        """The fingerprints in a model file. An array that the file lacks is left empty."""
        arrays = cls.none().arrays()
        for name, empty in arrays.items():
            if name in archive.arrays:
                shape = (-1, *empty.shape[1:])  # -1 allows any number of pictures
                arrays[name] = archive.array(name, *shape, dtype=empty.dtype.type)
        return cls(**arrays)

    def __add__(self, other: Fingerprints) -> Fingerprints:
        return Fingerprints(
            np.concatenate([self.digests, other.digests]),
            np.concatenate([self.signatures, other.signatures]),
        )

    def arrays(self) -> dict[str, np.ndarray]:
        """The two arrays, under the names that they have in a model file."""
        return {"digests": self.digests, "signatures": self.signatures}

    def copies_among(
        self, others: Fingerprints, targets: np.ndarray | None = None, n_jobs: int | None = -1
    ) -> tuple[np.ndarray, np.ndarray]:
        """Which of m `others` are copies of these pictures, and which near copies: two masks (m,).

        `targets` (m,) are the classes of the `others`, if they are known.
        """
        is_copy = np.isin(others.digests, self.digests)
        is_near = np.zeros(len(others.digests), bool)
        if len(self.signatures) and len(others.digests):
            thresholds = copy_thresholds(others.signatures, targets, n_jobs)
            pairs = lookalikes(others.signatures, self.signatures, n_jobs)
            is_above = pairs.similarity > thresholds[pairs.queries]
            is_near[pairs.queries[is_above]] = True
        return is_copy, is_near & ~is_copy

    def groups(self, targets: np.ndarray, n_jobs: int | None = -1) -> np.ndarray:
        """A number (n,) for each picture, which it shares with its copies and near copies.

        The number is the position of the group's first picture. Near copies are looked for only
        within each class of `targets` (n,).
        """
        _, firsts, digest_numbers = np.unique(self.digests, return_index=True, return_inverse=True)
        first_copy = firsts[digest_numbers]
        distinct = np.sort(firsts)
        # The positions of each class's pictures, with only the first of any exact copies.
        classes = [distinct[targets[distinct] == target] for target in np.unique(targets[distinct])]
        thresholds = copy_thresholds(self.signatures, targets, n_jobs)

        # The workers take a class each, unless one class is so large that the others would wait.
        has_large_class = max(map(len, classes)) > len(distinct) / 4
        jobs_within = n_jobs if has_large_class else None
        jobs_across = None if has_large_class else n_jobs

        def groups_within(members: np.ndarray) -> np.ndarray:
            threshold = thresholds[members[0]]
            return members[near_copy_groups(self.signatures[members], threshold, jobs_within)]

        groups = np.arange(len(targets))
        by_class = parallel_map(groups_within, classes, jobs_across)
        for members, own_groups in zip(classes, by_class, strict=True):
            groups[members] = own_groups
        return groups[first_copy]


def signature_of(source: Source) -> np.ndarray:
    """A picture's signature (272,). An unreadable picture is treated as a blank one."""
    with suppress(UnreadableImageError):  # whatever uses the picture reports it
        return signature(source_pixels(source, colour=False, min_side=_DECODED_SIDE))
    return np.zeros(SIGNATURE_BYTES, np.uint8)
