"""From a photo's keypoints to verified fits, among some indexed pictures."""

from collections.abc import Iterable, Iterator, Mapping

from bovw.encoding.vocabulary import Vocabulary
from bovw.features.keypoints import Keypoints
from bovw.search.index_file import Entry
from bovw.search.inverted_file import InvertedFile
from bovw.search.verification import Fit, verify

#: Verification stops after this many failures in a row: before the first fit, and after it.
_PATIENCE, _THEN = 8, 2
_BATCH = 500


class Lookup:
    """The entries' words must be this vocabulary's."""

    def __init__(self, vocabulary: Vocabulary, entries: Mapping[str, Entry]) -> None:
        self._inverted = InvertedFile(vocabulary)
        self._names: list[str] = []
        self._keypoints: dict[str, Keypoints] = {}
        self.add(entries)

    def add(self, entries: Mapping[str, Entry]) -> None:
        """Take in more, under new names."""
        new = list(entries.values())
        for start in range(0, len(new), _BATCH):
            batch = new[start : start + _BATCH]
            self._inverted.add(
                [entry.keypoints for entry in batch], [entry.words for entry in batch]
            )
        self._names += entries
        self._keypoints |= {name: entry.keypoints for name, entry in entries.items()}

    def fits(self, photo: Keypoints, coverage: float, most: int) -> dict[str, Fit]:
        """Up to `most` with this `Fit.coverage`, verified in the order of their votes."""
        return self.verified(self.ranking(photo, most), photo, coverage, most, _PATIENCE)

    def ranking(self, photo: Keypoints, wanted: int) -> Iterator[str]:
        """The pictures that the photo votes for, most votes first."""
        return (self._names[number] for number in self._inverted.ranking(photo, wanted))

    def verified(
        self, names: Iterable[str], photo: Keypoints, coverage: float, most: int, patience: int
    ) -> dict[str, Fit]:
        """The first `most` that fit. `patience` is how many may fail before the first does."""
        fits, failures = {}, 0
        for name in names:
            fit = verify(self._keypoints[name], photo)
            if fit and fit.coverage >= coverage:
                fits[name], failures = fit, 0
            else:
                failures += 1
            if failures == (_THEN if fits else patience) or len(fits) == most:
                break
        return fits
