"""Finding a copy of one picture among many, with few comparisons of pixels."""

import numpy as np

from bovw.features.keypoints import Keypoints
from bovw.search.agreement import LEAST_SCORE
from bovw.search.comparison import Comparer, overlaps_enough
from bovw.search.index_file import Entry
from bovw.search.lookup import Lookup
from bovw.search.verification import Fit

#: The least `Fit.coverage` at which the pixels are worth comparing.
_COVERAGE = 0.5
#: A copy gets so many votes that few keypoints need cast them, and few failures end the search.
_VOTERS, _PATIENCE = 150, 2
#: So many pictures with one layout are sorted by their thumbnails, and at most so many compared.
_LOOK_ALIKES, _MOST_COMPARED = 32, 8
#: A thumbnail that differs no more than this beyond the closest, as a variance of greys, ties.
_TIE = 50


def a_copy_of(
    name: str, entries: dict[str, Entry], lookup: Lookup, comparer: Comparer
) -> str | None:
    """One other picture that agrees with this one, or with its mirror image."""
    picture = entries[name]

    def fits(view: Keypoints, voters: Keypoints, most: int) -> dict[str, Fit]:
        # A ranking that reaches past all the look-alikes gives their shared layout little weight.
        others = (other for other in lookup.ranking(voters, 4 * most) if other != name)
        return lookup.verified(others, view, _COVERAGE, most, _PATIENCE)

    def is_copy(other: str) -> bool:
        return comparer.similarity(picture, entries[other]).score >= LEAST_SCORE

    for mirrored in (False, True):
        view = picture.keypoints.mirrored() if mirrored else picture.keypoints
        first = next(iter(fits(view, view.largest(_VOTERS), most=1)), None)
        if first is None:
            continue
        if is_copy(first):
            return first
        # Keypoints cannot tell which of the invoices on one letterhead is the copy.
        differences = {
            other: comparer.rough_differences(entries[other], picture, fit, mirrored)
            for other, fit in fits(view, view, _LOOK_ALIKES).items()
            if overlaps_enough(fit, view)
        }
        for other in _closest(differences):
            if is_copy(other):
                return other
    return None


def _closest(differences: dict[str, np.ndarray]) -> list[str]:
    """The look-alikes that are worth comparing, by how much each differs where another does not.

    What all of them differ by comes from blur and misalignment, and would hide a changed number.
    """
    if not differences:
        return []
    least = np.fmin.reduce(list(differences.values()))
    excess = {name: np.nan_to_num(own - least).max() for name, own in differences.items()}
    best, *others = sorted(excess, key=excess.__getitem__)[:_MOST_COMPARED]
    return [best, *(name for name in others if excess[name] <= _TIE)]
