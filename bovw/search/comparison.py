"""Whether one indexed picture is a copy of another: keypoints align them, and pixels decide."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from bovw.features.keypoints import Keypoints
from bovw.search.agreement import agreement, rough_differences, thumbnail, working_picture
from bovw.search.index_file import Entry
from bovw.search.originals import pixels_of
from bovw.search.verification import Fit, verify

#: The least share of the wider view that both pictures show.
_LEAST_OVERLAP = 0.25
#: So many decoded pictures are kept, since those with one layout are compared again and again.
_DECODED, _THUMBNAILS = 32, 1024
_GRID = 200


class Similarity(NamedTuple):
    """How well two pictures agree where they agree least, from 0 to 1."""

    score: float
    mirrored: bool = False


class Comparer:
    """Compares pictures, and each pair only once. Threads may share it."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, int], Similarity] = {}
        self._decoded = lru_cache(_DECODED)(working_picture)
        self._thumbnail = lru_cache(_THUMBNAILS)(lambda pixels: thumbnail(self._decoded(pixels)))

    def rough_differences(
        self, picture: Entry, base: Entry, fit: Fit, mirrored: bool
    ) -> np.ndarray:
        """A quick map of where the picture differs from the base, on which it fits so."""
        first, second = self._thumbnail(pixels_of(picture)), self._thumbnail(pixels_of(base))
        return rough_differences(first, cv2.flip(second, 1) if mirrored else second, fit.outline)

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
    # By counting a grid's points: OpenCV's intersection can fail where edges nearly coincide.
    outline, corners = fit.outline * _GRID, base.corners * _GRID
    width, height = np.maximum(corners[2].round(), 1).astype(int).tolist()
    shared = np.zeros((height, width), np.uint8)
    cv2.fillConvexPoly(shared, outline.round().astype(np.int32), (1,))
    wider = max(cv2.contourArea(outline.astype(np.float32)), width * height)
    return cv2.countNonZero(shared) >= _LEAST_OVERLAP * wider
