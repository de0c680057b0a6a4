"""Retrieval in two stages: rank the pictures by votes, then verify the first few by geometry.

Each of a photo's keypoints votes for the pictures that have a similar one (inverted_file.py). A
picture is verified if its keypoints and the photo's agree on one view, its fit (verification.py).
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import batched

from bovw.encoding.vocabulary import Vocabulary
from bovw.features.keypoints import Keypoints
from bovw.search.contents import Entry
from bovw.search.inverted_file import InvertedFile
from bovw.search.verification import HomographyFit, verify

#: Once a picture has been verified, this many failures in a row end the search.
_PATIENCE_AFTER_A_FIT = 2
#: Pictures are added this many at a time, so that their codes are never all copied at once.
_BATCH = 500


class Retriever:
    """Finds the pictures that a photo shows, among those that were added to it."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._inverted_file = InvertedFile(vocabulary)
        self._names: list[str] = []
        self._keypoints: dict[str, Keypoints] = {}

    def add(self, entries: Mapping[str, Entry]) -> None:
        """Add pictures under new names. Their words must come from this retriever's vocabulary."""
        for batch in batched(entries.values(), _BATCH, strict=False):
            keypoints = [entry.keypoints for entry in batch]
            words = [entry.words for entry in batch]
            self._inverted_file.add(keypoints, words)
        for name, entry in entries.items():
            self._names.append(name)
            self._keypoints[name] = entry.keypoints

    def ranking(self, photo: Keypoints, wanted: int) -> Iterator[str]:
        """The names of the pictures that the photo votes for, most votes first."""
        return (self._names[number] for number in self._inverted_file.ranking(photo, wanted))

    def verify_in_order(
        self,
        names: Iterable[str],
        photo: Keypoints,
        *,
        wanted: int,
        min_coverage: float,
        patience: int,
    ) -> dict[str, HomographyFit]:
        """Verify the named pictures in turn, and return the fits of the first `wanted` that pass.

        A fit passes if its matched keypoints cover `min_coverage` of the picture. The search gives
        up if the first `patience` pictures all fail.
        """
        fits = {}
        failures = 0
        for name in names:
            fit = verify(self._keypoints[name], photo)
            if fit is not None and fit.coverage >= min_coverage:
                fits[name] = fit
                failures = 0
                patience = _PATIENCE_AFTER_A_FIT
            else:
                failures += 1
            if failures == patience or len(fits) == wanted:
                break
        return fits
