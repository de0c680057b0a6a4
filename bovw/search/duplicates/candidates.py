"""Finding a copy of one picture among many, with few comparisons of pixels."""

from collections.abc import Iterator

import numpy as np

from bovw.features.keypoints import Keypoints
from bovw.search.contents import Entry
from bovw.search.duplicates.comparison import Comparer
from bovw.search.duplicates.overlap import overlaps_enough
from bovw.search.retrieval import Retriever
from bovw.search.verification import HomographyFit

#: The `HomographyFit.coverage` from which the pixels are worth comparing.
_MIN_COVERAGE = 0.5
#: A copy gets so many votes that few keypoints need cast them, and few failures end the search.
_FEW_VOTERS = 150
_PATIENCE = 2
#: A ranking this many times as long as is wanted reaches past all the pictures that share a
#: layout, and so gives that layout little weight.
_RANKING_DEPTH = 4
#: Look-alikes are pictures whose keypoints match, such as invoices on one letterhead. At most this
#: many are sorted by their thumbnails, and at most `_MAX_COMPARED` are then compared in full.
_MAX_LOOK_ALIKES = 32
_MAX_COMPARED = 8
#: A thumbnail ties with the closest if it differs by no more than this variance of grey levels.
_TIE = 50


def find_copy(
    name: str, entries: dict[str, Entry], retriever: Retriever, comparer: Comparer
) -> str | None:
    """The name of one other picture that is a copy of this one, or of its mirror image."""
    for mirrored in (False, True):
        for other in _candidates(name, entries, retriever, comparer, mirrored=mirrored):
            if comparer.similarity(entries[name], entries[other]).is_copy:
                return other
    return None


def _candidates(
    name: str,
    entries: dict[str, Entry],
    retriever: Retriever,
    comparer: Comparer,
    *,
    mirrored: bool,
) -> Iterator[str]:
    """Yield the picture's likely copies. The first is quick to find, and is usually enough."""
    picture = entries[name]
    keypoints = picture.keypoints.mirrored() if mirrored else picture.keypoints

    def search(voters: Keypoints, wanted: int) -> dict[str, HomographyFit]:
        ranking = retriever.ranking(voters, _RANKING_DEPTH * wanted)
        others = (other for other in ranking if other != name)
        return retriever.verify_in_order(
            others, keypoints, wanted=wanted, min_coverage=_MIN_COVERAGE, patience=_PATIENCE
        )

    first = search(keypoints.largest(_FEW_VOTERS), wanted=1)
    if not first:
        return
    yield from first

    # The first was only a look-alike. Keypoints cannot tell which of them is the copy.
    differences = {}
    for other, fit in search(keypoints, wanted=_MAX_LOOK_ALIKES).items():
        if overlaps_enough(fit, keypoints):
            differences[other] = comparer.thumbnail_differences(
                entries[other], picture, fit, mirrored=mirrored
            )
    yield from _closest(differences)


def _closest(differences: dict[str, np.ndarray]) -> list[str]:
    """Choose the look-alikes that are worth comparing, from their maps of differences (H, W).

    What all of them differ by comes from blur and misalignment, and would hide a changed number.
    So each is judged by how much it differs at a place where another does not.
    """
    if not differences:
        return []
    shared = np.fmin.reduce(list(differences.values()))
    excess = {name: np.nan_to_num(each - shared).max() for name, each in differences.items()}
    best, *others = sorted(excess, key=excess.__getitem__)[:_MAX_COMPARED]
    ties = [name for name in others if excess[name] <= _TIE]
    return [best, *ties]
