"""Finding a copy of one picture among many, with few comparisons of pixels."""

from math import inf
from typing import NamedTuple

from bovw.search.agreement import LEAST_SCORE
from bovw.search.comparison import Comparer, overlaps_enough
from bovw.search.index_file import Entry
from bovw.search.lookup import Lookup
from bovw.search.verification import Fit

#: The least `Fit.coverage` at which the pixels are worth comparing.
_COVERAGE = 0.5
#: A copy gets so many votes that few keypoints need cast them, and few failures end the search.
_VOTERS, _PATIENCE = 150, 2
#: So many pictures with one layout are sorted by their thumbnails, and the best few compared.
_LOOK_ALIKES, _COMPARED = 32, 2


class Candidate(NamedTuple):
    """An indexed picture, and how it lies on the one that is asked about or on its mirror image."""

    name: str
    fit: Fit
    mirrored: bool


def a_copy_of(
    name: str, entries: dict[str, Entry], lookup: Lookup, comparer: Comparer
) -> str | None:
    """One other picture that agrees with this one, or with its mirror image."""
    picture = entries[name]

    def candidates(mirrored: bool, voters: int | None, most: int) -> list[Candidate]:
        view = picture.keypoints.mirrored() if mirrored else picture.keypoints
        ranking = lookup.ranking(view.largest(voters) if voters else view, most)
        others = (other for other in ranking if other != name)
        fits = lookup.verified(others, view, _COVERAGE, most, _PATIENCE)
        return [Candidate(other, fit, mirrored) for other, fit in fits.items()]

    def is_copy(other: Candidate) -> bool:
        if not overlaps_enough(other.fit, picture.keypoints):
            return False
        return comparer.similarity(picture, entries[other.name]).score >= LEAST_SCORE

    def rough_difference(other: Candidate) -> float:
        if not overlaps_enough(other.fit, picture.keypoints):
            return inf
        return comparer.rough_difference(entries[other.name], picture, other.fit, other.mirrored)

    for mirrored in (False, True):
        for first in candidates(mirrored, _VOTERS, most=1):
            if is_copy(first):
                return first.name
            # Keypoints cannot tell which of the invoices on one letterhead is the copy.
            look_alikes = sorted(candidates(mirrored, None, _LOOK_ALIKES), key=rough_difference)
            for other in look_alikes[:_COMPARED]:
                if is_copy(other):
                    return other.name
    return None
