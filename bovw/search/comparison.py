"""Whether one indexed picture is a copy of another: keypoints align them, and pixels decide."""

from functools import lru_cache
from math import prod
from typing import NamedTuple

import cv2
import numpy as np

from bovw.data.decode import holds_more
from bovw.data.scale import values_agree
from bovw.features.keypoints import Keypoints
from bovw.search.agreement import (
    CERTAIN,
    CLOSE_SIDE,
    LEAST_SCORE,
    agreement,
    is_grey,
    rough_differences,
    thumbnail,
    working_picture,
)
from bovw.search.index_file import Entry
from bovw.search.originals import pixels_of
from bovw.search.verification import Fit, verify

#: The least share of the wider view that both pictures show.
_LEAST_OVERLAP = 0.25
#: The least share of the narrower view that lies in the wider. A turned copy loses its corners.
_LEAST_INSIDE = 0.8
#: The middle of a picture, in shares of its sides. No half of a collage covers all of it.
_MIDDLE = np.array([[0.47, 0.47], [0.53, 0.47], [0.53, 0.53], [0.47, 0.53]])
#: So many decoded pictures are kept, since those with one layout are compared again and again.
_DECODED, _THUMBNAILS = 32, 1024
_GRID = 200
#: Pictures with more pixels than this hold detail that their working pictures lack.
_LARGE = 1_500_000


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

    def is_grey(self, picture: Entry) -> bool:
        """Whether the picture has no colour."""
        return is_grey(self._decoded(pixels_of(picture)))

    def _measured(self, first: Entry, second: Entry) -> Similarity:
        # A fit may be found in one direction alone, such as from a crop to the whole.
        for one, other in ((first, second), (second, first)):
            if found := _best_fit(one.keypoints, other.keypoints):
                fit, mirrored = found
                return Similarity(self._score(one, other, fit, mirrored), mirrored)
        return Similarity(0.0)

    def _score(self, picture: Entry, base: Entry, fit: Fit, mirrored: bool) -> float:
        files = pixels_of(picture), pixels_of(base)

        def score_of(first: np.ndarray, second: np.ndarray) -> float:
            return agreement(first, cv2.flip(second, 1) if mirrored else second, fit.outline)

        score = score_of(*map(self._decoded, files))
        if score < LEAST_SCORE:
            return score
        # The working pictures show neither further pages nor a deep picture's level.
        if any(map(holds_more, files)) or not values_agree(*files):
            return 0.0
        area = min(prod(picture.keypoints.size), prod(base.keypoints.size))
        if score < CERTAIN and area > _LARGE:
            return score_of(*(working_picture(file, CLOSE_SIDE) for file in files))
        return score


def _best_fit(picture: Keypoints, base: Keypoints) -> tuple[Fit, bool] | None:
    """How the picture lies on the base or on its mirror image, and whether on the latter."""
    found = []
    for mirrored, view in ((False, base), (True, base.mirrored())):
        fit = verify(picture, view)
        if fit and overlaps_enough(fit, view):
            found.append((fit, mirrored))
    return max(found, key=lambda pair: len(pair[0].in_photo), default=None)


def overlaps_enough(fit: Fit, base: Keypoints) -> bool:
    """Whether one view lies inside the other, and covers its middle and enough of the rest."""
    outline = fit.outline.astype(np.float32)
    corners = base.corners.astype(np.float32)
    wider, narrower = sorted([outline, corners], key=cv2.contourArea, reverse=True)
    shared = _shared_area(outline, corners)
    unit_square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
    onto_wider = cv2.getPerspectiveTransform(unit_square, wider)
    middle = cv2.perspectiveTransform(_MIDDLE[None], onto_wider)[0]
    return (
        shared >= _LEAST_OVERLAP * cv2.contourArea(wider)
        and shared >= _LEAST_INSIDE * cv2.contourArea(narrower)
        and all(cv2.pointPolygonTest(narrower, point, False) > 0 for point in middle.tolist())
    )


def _shared_area(outline: np.ndarray, corners: np.ndarray) -> float:
    """By counting a grid's points: OpenCV's intersection can fail where edges nearly coincide."""
    width, height = np.maximum((corners[2] * _GRID).round(), 1).astype(int).tolist()
    shared = np.zeros((height, width), np.uint8)
    cv2.fillConvexPoly(shared, (outline * _GRID).round().astype(np.int32), (1,))
    return cv2.countNonZero(shared) / _GRID**2
