"""Gathering what a report needs to explain a test: the model's words, and its worst mistakes.

A confusion is a pair of a true class and the wrong class that its pictures were given. The worst
mistakes have the lowest margins: their own class's score lies furthest below the winner's.
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from bovw.classification.explain import MAP_SHAPE, evidence, evidence_channels, evidence_map
from bovw.classification.model import Model
from bovw.classification.result import Result, worst_confusions
from bovw.classification.words import telling_words
from bovw.data.dataset import Picture
from bovw.support.disk_cache import Arrays
from bovw.support.matrices import take
from bovw.support.parallel import parallel_map
from bovw.svm.settings import ADDITIVE

# A report explains the worst mistakes of each class, and those of the commonest confusions.
_MISTAKES_PER_CLASS = 2
_CONFUSIONS = 3
_MISTAKES_PER_CONFUSION = 10


class Mistake(NamedTuple):
    """Why one test picture was given a wrong class, which is called the winner."""

    #: A map of the patches' votes for the winner, less their votes for the true class.
    heat: np.ndarray
    #: The sum of those votes in the channels that see shapes, and in those that see only colour.
    shape_votes: float
    colour_votes: float
    #: The rows (2,) of the most similar training pictures of the winner and of the true class.
    nearest: np.ndarray
    #: The cosine similarity (2,) to each of those, or NaN without training pictures.
    similarity: np.ndarray


class Reasons(NamedTuple):
    """What a report shows beyond the scores."""

    #: Each class's example patches and mean heat map, from `telling_words`.
    words: np.ndarray
    class_heat: np.ndarray
    #: The mistakes that were explained, by their row among the test pictures.
    mistakes: dict[int, Mistake]
    #: The training pictures, unless the model came from a file.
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


def find_reasons(
    model: Model,
    result: Result,
    n_jobs: int | None,
    train: Sequence[Picture] = (),
    vectors: np.ndarray | None = None,
) -> Reasons:
    """Explain the model's words, and its worst mistakes in this test.

    `vectors` (N, D) are what the SVMs saw of the `train` pictures.
    """
    train_labels = np.array([picture.label for picture in train])

    def explain(row: int) -> Mistake:
        winner = result.classes[result.predicted[row]]
        return _explain_mistake(model, result.test[row], winner, vectors, train_labels)

    lists_of_rows = worst_by_class(result) + worst_by_confusion(result)
    rows = sorted(set(chain.from_iterable(lists_of_rows)))
    mistakes = list(parallel_map(explain, rows, n_jobs, "Explaining mistakes"))
    words, class_heat = telling_words(model, train or result.test, result.classes, n_jobs)
    return Reasons(words, class_heat, dict(zip(rows, mistakes, strict=True)), train)


def worst_by_class(result: Result) -> list[list[int]]:
    """For each class, the rows of the test pictures that are its most confident mistakes."""
    is_wrong = result.truth != result.predicted
    return [
        _lowest_margins(result, is_wrong & (result.truth == true), _MISTAKES_PER_CLASS)
        for true in range(len(result.classes))
    ]


def worst_by_confusion(result: Result) -> list[list[int]]:
    """For each of the commonest confusions, the rows of its most confident mistakes."""
    rows = []
    for true, winner in worst_confusions(result.confusion, _CONFUSIONS):
        is_confused = (result.truth == true) & (result.predicted == winner)
        rows.append(_lowest_margins(result, is_confused, _MISTAKES_PER_CONFUSION))
    return rows


def _lowest_margins(result: Result, mask: np.ndarray, count: int) -> list[int]:
    """The rows of the test pictures under the mask that have the lowest margins."""
    rows = np.flatnonzero(mask).tolist()
    return sorted(rows, key=lambda row: result.margins[row])[:count]


def _explain_mistake(
    model: Model,
    picture: Picture,
    winner: str,
    train_vectors: np.ndarray | None,
    train_labels: np.ndarray,
) -> Mistake:
    """Find the patches, and the training picture, that drew this picture to the class `winner`."""
    image = model.vectoriser.preprocessing.image(picture.source)
    true_column = model.names.index(picture.label)
    parts = evidence(model, image, model.names.index(winner), rival=true_column)
    shape_votes = 0.0
    colour_votes = 0.0
    for channel, part in zip(evidence_channels(model), parts, strict=True):
        if channel.extractor.sees() == {"colour"}:
            colour_votes += part.amounts.sum()
        else:
            shape_votes += part.amounts.sum()

    nearest = np.zeros(2, int)
    similarity = np.full(2, np.nan)
    if train_vectors is not None:
        vector = model.vector(image)
        for place, label in enumerate([winner, picture.label]):
            rows = np.flatnonzero(train_labels == label)
            cosines = _cosines(vector, train_vectors, rows, model.settings.kernel)
            nearest[place] = rows[cosines.argmax()]
            similarity[place] = cosines.max()
    return Mistake(evidence_map(parts, MAP_SHAPE), shape_votes, colour_votes, nearest, similarity)


def _cosines(vector: np.ndarray, others: np.ndarray, rows: np.ndarray, kernel: str) -> np.ndarray:
    """The cosine between a vector (D,) and each of these rows of `others` (N, D)."""

    def direction(seen_by_svm: np.ndarray) -> np.ndarray:
        plain = np.sqrt(seen_by_svm) if kernel in ADDITIVE else seen_by_svm  # undoes `svm_input`
        return plain / (np.linalg.norm(plain) or 1)

    own = direction(vector)
    return np.array([own @ direction(take(others, row)) for row in rows])
