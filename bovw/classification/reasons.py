"""Why a model answered as it did: its words, where it looks, and what misled it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bovw.classification.explain import MAP_SHAPE, channels_behind, evidence, spread
from bovw.classification.model import Model
from bovw.classification.result import Result, worst_confusions
from bovw.classification.words import telling_words
from bovw.data.dataset import Picture
from bovw.data.pictures import Source
from bovw.support.disk_cache import Arrays
from bovw.support.matrices import take
from bovw.support.parallel import parallel_map
from bovw.svm.settings import ADDITIVE

_PER_CLASS, _CONFUSIONS, _PER_CONFUSION = 2, 3, 10


class Mistake(NamedTuple):
    """The votes for the class that won, less those for the true class."""

    heat: np.ndarray
    #: Their sums over the channels that see shapes, and over those that see only colour.
    votes: np.ndarray
    #: The position of the most similar training picture of the winner, and of the true class.
    nearest: np.ndarray
    #: The cosines to those two; NaN without training pictures.
    likeness: np.ndarray


class Reasons(NamedTuple):
    """What a report shows beyond the scores."""

    #: See `words.telling_words`.
    words: np.ndarray
    class_heat: np.ndarray
    #: By position among the test pictures: those of the `gallery` and the `confusions`.
    mistakes: dict[int, Mistake]
    train: Sequence[Picture]

    def arrays(self) -> Arrays:
        """The reasons as named arrays, which the cache on disk can store."""
        arrays = {"words": self.words, "class_heat": self.class_heat}
        arrays["mistakes"] = np.array(list(self.mistakes), int)
        for name in Mistake._fields:
            arrays[name] = np.array([getattr(mistake, name) for mistake in self.mistakes.values()])
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays, train: Sequence[Picture]) -> Reasons:
        """The reasons that gave these `arrays`."""
        mistakes = {}
        for number, row in enumerate(arrays["mistakes"].tolist()):
            mistakes[row] = Mistake(**{name: arrays[name][number] for name in Mistake._fields})
        return cls(arrays["words"], arrays["class_heat"], mistakes, train)


def gallery(result: Result) -> list[list[int]]:
    """Each class's most confident mistakes."""
    wrong = result.truth != result.predicted
    classes = range(len(result.classes))
    return [_worst(result, wrong & (result.truth == own), _PER_CLASS) for own in classes]


def confusions(result: Result) -> list[list[int]]:
    """The most confident mistakes in each of the commonest confusions."""
    return [
        _worst(result, (result.truth == true) & (result.predicted == won), _PER_CONFUSION)
        for true, won in worst_confusions(result.confusion, _CONFUSIONS)
    ]


def _worst(result: Result, among: np.ndarray, most: int) -> list[int]:
    return sorted(np.flatnonzero(among).tolist(), key=lambda row: result.margins[row])[:most]


def find_reasons(
    model: Model,
    result: Result,
    n_jobs: int | None,
    train: Sequence[Picture] = (),
    vectors: np.ndarray | None = None,
) -> Reasons:
    """Explain the model's words and worst mistakes.

    `vectors` (N, D) are what the SVMs saw of the `train` pictures.
    """
    labels = np.array([picture.label for picture in train])

    def explain(row: int) -> Mistake:
        names = result.classes[result.predicted[row]], result.test[row].label
        image = model.vectoriser.preprocessing.image(result.test[row].source)
        found = evidence(model, image, *map(model.names.index, names))
        is_colour = [channel.extractor.sees() == {"colour"} for channel in channels_behind(model)]
        votes = np.bincount(is_colour, [part.amounts.sum() for part in found], 2)
        nearest, likeness = np.zeros(2, int), np.full(2, np.nan)
        if vectors is not None:
            for side, name in enumerate(names):
                own = np.flatnonzero(labels == name)
                cosines = _cosines(model, image, vectors, own)
                nearest[side], likeness[side] = own[cosines.argmax()], cosines.max()
        return Mistake(spread(found, MAP_SHAPE), votes, nearest, likeness)

    rows = sorted({row for own in gallery(result) + confusions(result) for row in own})
    mistakes = list(parallel_map(explain, rows, n_jobs, "Explaining mistakes"))
    words, class_heat = telling_words(model, train or result.test, result.classes, n_jobs)
    return Reasons(words, class_heat, dict(zip(rows, mistakes, strict=True)), train)


def _cosines(model: Model, source: Source, vectors: np.ndarray, rows: np.ndarray) -> np.ndarray:
    def unit(vector: np.ndarray) -> np.ndarray:
        vector = np.sqrt(vector) if model.settings.kernel in ADDITIVE else vector
        return vector / (np.linalg.norm(vector) or 1)

    own = unit(model.vector(source))
    return np.array([own @ unit(take(vectors, row)) for row in rows])
