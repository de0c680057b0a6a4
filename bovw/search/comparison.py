"""Whether one indexed picture is a copy of another: keypoints align them, and pixels decide."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from bovw.features.keypoints import Keypoints
from bovw.search.agreement import agreement, working_picture
from bovw.search.index_file import Entry
from bovw.search.originals import pixels_of
from bovw.search.verification import Fit, verify

#: The least share of the wider view that both pictures show.
_LEAST_OVERLAP = 0.25
#: So many decoded pictures are kept, since those with one layout are compared again and again.
_DECODED = 32


class Similarity(NamedTuple):
    """How well two pictures agree where they agree least, from 0 to 1."""

    score: float
    mirrored: bool = False


class Comparer:
    """Compares pictures, and each pair only once. Threads may share it."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, int], Similarity] = {}
        self._decoded = lru_cache(_DECODED)(working_picture)

    def similarity(self, first: Entry, second: Entry) -> Similarity:
        """The same in either order."""
        if first.digest == second.digest:
            return Similarity(1.0)
        if first.digest > second.digest:
            first, second = second, first
        key = first.digest, second.digest
        if key not in self._known:
            self._known[key] = self._measured(first, second)
        return self._known[key]

    def _measured(self, first: Entry, second: Entry) -> Similarity:
        # A fit may be found in one direction alone, such as from a crop to the whole.
        for one, other in ((first, second), (second, first)):
            if found := _best_fit(one.keypoints, other.keypoints):
                fit, mirrored = found
                picture, base = self._decoded(pixels_of(one)), self._decoded(pixels_of(other))
                if mirrored:
                    base = cv2.flip(base, 1)
                return Similarity(agreement(picture, base, fit.outline), mirrored)
        return Similarity(0.0)


def _best_fit(picture: Keypoints, base: Keypoints) -> tuple[Fit, bool] | None:
    """How the picture lies on the base or on its mirror image, and whether on the latter."""
    found = []
    for mirrored, view in ((False, base), (True, base.mirrored())):
        fit = verify(picture, view)
        if fit and overlaps_enough(fit, view):
            found.append((fit, mirrored))
    return max(found, key=lambda pair: len(pair[0].in_photo), default=None)


def overlaps_enough(fit: Fit, base: Keypoints) -> bool:
    """Whether the fitted picture and the base share enough of the wider view."""
    first, second = fit.outline.astype(np.float32), base.corners.astype(np.float32)
    shared, _ = cv2.intersectConvexConvex(first, second)
    return shared >= _LEAST_OVERLAP * max(cv2.contourArea(first), cv2.contourArea(second))
