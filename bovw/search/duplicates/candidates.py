"""Finding a copy of one picture among many, with few comparisons of pixels.

The picture's keypoints vote for others with similar keypoints, and the first few are verified by
geometry (search/retrieval.py). Those that pass are look-alikes: copies, but also different invoices
on one letterhead. Only the pixels can tell which, and comparing pixels is slow.
"""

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
#: A copy wins the vote so clearly that a first search lets only this many keypoints vote.
_FEW_VOTERS = 150
#: A search gives up if this many pictures at the top of the ranking all fail verification.
_PATIENCE = 2
#: Each keypoint votes for this many times as many neighbours as pictures are wanted. Its neighbours
#: then reach past all the pictures that share a layout, so votes for that layout weigh little.
_RANKING_DEPTH = 4
#: At most this many look-alikes are sorted by how much their thumbnails differ from the picture's,
#: and at most `_MAX_COMPARED` are then compared in full.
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

    # The caller asks for more only if the first was no copy. Keypoints cannot tell which of the
    # look-alikes is one, so their thumbnails are compared.
    differences = {}
    for other, fit in search(keypoints, wanted=_MAX_LOOK_ALIKES).items():
        if overlaps_enough(fit, keypoints):
            differences[other] = comparer.thumbnail_differences(
                entries[other], picture, fit, mirrored=mirrored
            )
    yield from _closest(differences)


def _closest(differences: dict[str, np.ndarray]) -> list[str]:
    """Choose the look-alikes that are worth comparing, from their maps of differences (H, W).

    Blur and misalignment make every look-alike differ from the picture, which would hide a changed
    digit. So at each pixel, the least of their differences is subtracted. Each look-alike is then
    judged by the largest difference that remains.
    """
    if not differences:
        return []
    shared = np.fmin.reduce(list(differences.values()))
    excess = {name: np.nan_to_num(each - shared).max() for name, each in differences.items()}
    best, *others = sorted(excess, key=excess.__getitem__)[:_MAX_COMPARED]
    ties = [name for name in others if excess[name] <= _TIE]
    return [best, *ties]
