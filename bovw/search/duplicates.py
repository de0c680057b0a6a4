"""Grouping the indexed pictures that show the same thing."""

from collections.abc import Iterator

import cv2
import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from bovw.search.index_file import Contents
from bovw.search.lookup import Lookup
from bovw.support.parallel import parallel_map

#: The least `Fit.coverage`, and the least share of the wider view that both pictures show.
_COVERAGE, _OVERLAP = 0.7, 0.25
#: A few links from each picture are enough to join a group.
_LINKS = 4


def duplicate_groups(contents: Contents, n_jobs: int | None) -> list[list[str]]:
    """The largest group first. A picture joins a group if it repeats any one member."""
    groups, first_with = DisjointSet(contents.entries), dict[int, str]()
    for name, entry in contents.entries.items():  # the same bytes, however plain the picture
        groups.merge(name, first_with.setdefault(entry.digest, name))
    among = asking = list(first_with.values())
    # Close copies use up each other's links, so the groups that grew ask again, by one member.
    while asking:
        grown = [
            name
            for name, other in _links(contents, asking, among, n_jobs)
            if groups.merge(name, other)
        ]
        among = [min(group) for group in groups.subsets()]
        asking = sorted({min(groups.subset(root)) for root in {groups[name] for name in grown}})
    several = [sorted(group) for group in groups.subsets() if len(group) > 1]
    return sorted(several, key=lambda group: (-len(group), group))


def _links(
    contents: Contents, asking: list[str], among: list[str], n_jobs: int | None
) -> Iterator[tuple[str, str]]:
    lookup = Lookup(contents.vocabulary, {name: contents.entries[name] for name in among})

    def repeated_by(name: str) -> list[str]:
        picture = contents.entries[name].keypoints
        fits = lookup.fits(picture, _COVERAGE, _LINKS).items()
        return [other for other, fit in fits if _overlap(fit.outline, picture.corners) >= _OVERLAP]

    found = parallel_map(repeated_by, asking, n_jobs, "Comparing pictures")
    for name, others in zip(asking, found, strict=True):
        yield from ((name, other) for other in others)


def _overlap(first: np.ndarray, second: np.ndarray) -> float:
    first, second = first.astype(np.float32), second.astype(np.float32)
    shared, _ = cv2.intersectConvexConvex(first, second)
    return shared / max(cv2.contourArea(first), cv2.contourArea(second))
