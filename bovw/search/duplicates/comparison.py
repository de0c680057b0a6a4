"""Comparing two indexed pictures: their keypoints align them, and their pixels give the score.

One picture is laid on the other, which is called the base. A fit says where it lies in the base
(search/verification.py). A working picture is a version that was shrunk for speed, and a digest is
a hash of a picture's bytes.
"""

from functools import lru_cache
from math import prod
from typing import NamedTuple

import cv2
import numpy as np

from bovw.data.decode import Encoded, holds_more
from bovw.data.pixels import is_grey
from bovw.data.scale import values_agree
from bovw.features.keypoints import Keypoints
from bovw.search.contents import Entry
from bovw.search.duplicates.overlap import overlaps_enough
from bovw.search.duplicates.score import (
    CERTAIN_SCORE,
    MIN_COPY_SCORE,
    copy_score,
    thumbnail,
    thumbnail_differences,
)
from bovw.search.originals import original_of
from bovw.search.pixels import working_picture
from bovw.search.verification import HomographyFit, verify

#: Pictures with one layout are compared again and again, so this many stay decoded.
_CACHED_PICTURES = 32
_CACHED_THUMBNAILS = 1024
#: A picture with more pixels than this holds detail that its working picture lacks.
_LARGE_AREA = 1_500_000
#: Large pictures are compared again at the area of this square, to see if small print differs.
_DETAILED_SIDE = 2000


class Similarity(NamedTuple):
    """How well two pictures agree where they agree least, from 0 to 1."""

    score: float
    mirrored: bool = False

    @property
    def is_copy(self) -> bool:
        """Whether the two pictures are copies of each other."""
        return self.score >= MIN_COPY_SCORE


class Comparer:
    """Compares indexed pictures, and remembers each pair's result. Threads may share it."""

    def __init__(self) -> None:
        self._similarities: dict[tuple[int, int], Similarity] = {}
        self._working_picture = lru_cache(_CACHED_PICTURES)(working_picture)
        self._thumbnail = lru_cache(_CACHED_THUMBNAILS)(self._make_thumbnail)

    def similarity(self, first: Entry, second: Entry) -> Similarity:
        """Compare two pictures. Their order makes no difference."""
        if first.digest == second.digest:
            return Similarity(1.0)
        if first.digest > second.digest:
            first, second = second, first
        key = first.digest, second.digest
        if key not in self._similarities:
            self._similarities[key] = self._compare(first, second)
        return self._similarities[key]

    def thumbnail_differences(
        self, picture: Entry, base: Entry, fit: HomographyFit, *, mirrored: bool
    ) -> np.ndarray:
        """A quick map (H, W) of where a picture differs from the base, in which it has this fit."""
        first = self._thumbnail(original_of(picture))
        second = self._thumbnail(original_of(base))
        if mirrored:
            second = _mirror_image(second)
        return thumbnail_differences(first, second, fit.outline)

    def is_grey(self, picture: Entry) -> bool:
        """Whether an indexed picture has no colour."""
        return is_grey(self._working_picture(original_of(picture)))

    def _make_thumbnail(self, original: str | Encoded) -> np.ndarray:
        return thumbnail(self._working_picture(original))

    def _compare(self, first: Entry, second: Entry) -> Similarity:
        # A fit may be found in one direction alone, such as from a crop to the whole.
        for picture, base in ((first, second), (second, first)):
            fit, mirrored = _best_fit(picture.keypoints, base.keypoints)
            if fit is not None:
                return Similarity(self._score(picture, base, fit, mirrored=mirrored), mirrored)
        return Similarity(0.0)

    def _score(self, picture: Entry, base: Entry, fit: HomographyFit, *, mirrored: bool) -> float:
        """Score the working pictures. If they agree, check what shrinking them may have hidden."""

        def score_pixels(first: np.ndarray, second: np.ndarray) -> float:
            if mirrored:
                second = _mirror_image(second)
            return copy_score(first, second, fit.outline)

        first = original_of(picture)
        second = original_of(base)
        score = score_pixels(self._working_picture(first), self._working_picture(second))
        if score < MIN_COPY_SCORE:
            return score
        # A working picture has only a file's first page, in 8 bits. Files with more pages may
        # differ there, and files with more bits may differ in their true values.
        if holds_more(first) or holds_more(second) or not values_agree(first, second):
            return 0.0
        area = min(prod(picture.keypoints.size), prod(base.keypoints.size))
        if score < CERTAIN_SCORE and area > _LARGE_AREA:
            return score_pixels(
                working_picture(first, _DETAILED_SIDE), working_picture(second, _DETAILED_SIDE)
            )
        return score


def _best_fit(picture: Keypoints, base: Keypoints) -> tuple[HomographyFit | None, bool]:
    """Fit the picture to the base and to its mirror image, and keep the fit with more inliers.

    Returns that fit, if there is one, and whether it is to the mirror image.
    """
    best = None
    is_best_mirrored = False
    for mirrored in (False, True):
        view = base.mirrored() if mirrored else base
        fit = verify(picture, view)
        if fit is None or not overlaps_enough(fit, view):
            continue
        if best is None or len(fit.in_photo) > len(best.in_photo):
            best = fit
            is_best_mirrored = mirrored
    return best, is_best_mirrored


def _mirror_image(picture: np.ndarray) -> np.ndarray:
    return cv2.flip(picture, 1)
