"""A trained classifier: pictures in, one score a class out.

A new picture is described and encoded as the training pictures were, and each class's SVM scores
its vector. The predicted class is the one with the highest score.
"""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from bovw.classification.novelty import Novelty
from bovw.classification.settings import Settings
from bovw.data.copies import Fingerprints
from bovw.data.decode import UnreadableImageError
from bovw.data.names import matching
from bovw.data.pictures import Source
from bovw.encoding.vectoriser import Vectoriser
from bovw.support.errors import InputError
from bovw.support.parallel import parallel_map
from bovw.support.text import listed
from bovw.svm.calibration import Calibration
from bovw.svm.one_versus_all import BinarySvm, n_class_SVM_predict
from bovw.svm.settings import ADDITIVE

#: Kernel SVMs read all their support vectors once for each batch of this many pictures.
_KERNEL_BATCH = 16


class Prediction(NamedTuple):
    """What a model says about one picture."""

    #: A score (M,) for each class.
    scores: np.ndarray
    #: How unlike the training pictures it is; see novelty.py.
    novelty: float
    #: Whether it seems to belong to none of the classes.
    unknown: bool


@dataclass(frozen=True)
class Model:
    """A trained classifier: the settings, and everything that was learned with them."""

    settings: Settings
    #: Holds the visual words, and turns a picture into a vector.
    vectoriser: Vectoriser
    #: One SVM for each class.
    svms: list[BinarySvm]
    #: Makes the scores fair to small classes, and turns them into probabilities.
    calibration: Calibration
    #: How many training pictures each class had.
    class_sizes: list[int]
    #: What matters in the pictures, in words, if the channels' weights were learned.
    findings: str = ""
    #: Hashes of the training pictures, which show when a test picture was also trained on.
    fingerprints: Fingerprints = field(default_factory=Fingerprints.none)
    novelty: Novelty = field(default_factory=Novelty.none)

    @property
    def classes(self) -> np.ndarray:
        """The sorted labels (M,), in the order of the score columns."""
        return np.array([svm.label for svm in self.svms])

    @property
    def names(self) -> list[str]:
        """The classes' labels as text."""
        return [str(label) for label in self.classes]

    def column_of(self, name: object) -> int:
        """The score column of the class that a user means by this name."""
        match = matching(str(name), self.names)
        if match is None:
            raise InputError(f"The model has no class {name}; use {listed(self.names, 20)}.")
        return self.names.index(match)

    def vector(self, source: Source) -> np.ndarray:
        """The vector (D,) that the SVMs see of one picture."""
        vector = self.vectoriser.vector(self.vectoriser.describe(source))
        return svm_input(vector, self.settings.kernel)

    def scores(self, sources: Sequence[Source], n_jobs: int | None = None) -> np.ndarray:
        """The score (N, M) of each picture for each class."""
        rows = [prediction.scores for prediction in self.predict(sources, n_jobs)]
        return np.array(rows).reshape(len(sources), len(self.svms))

    def predict(self, sources: Sequence[Source], n_jobs: int | None = None) -> list[Prediction]:
        """A prediction for each picture. If some cannot be read, one error names them all."""
        predictions = []
        errors = []
        for outcome in self.predict_each(sources, n_jobs):
            if isinstance(outcome, Prediction):
                predictions.append(outcome)
            else:
                errors.append(str(outcome))
        if errors:
            raise UnreadableImageError("\n".join(errors))
        return predictions

    def predict_each(
        self, sources: Sequence[Source], n_jobs: int | None = None
    ) -> Generator[Prediction | UnreadableImageError]:
        """Yield each picture's prediction as soon as it is known, or why it cannot be read."""
        is_linear = self.svms[0].basis is None  # only kernel SVMs keep support vectors
        size = 1 if is_linear else _KERNEL_BATCH
        batches = [sources[start : start + size] for start in range(0, len(sources), size)]
        work = parallel_map(self._predict_batch, batches, n_jobs, "Classifying pictures")
        with closing(work):  # stops the work if the caller stops reading
            for outcomes in work:
                yield from outcomes

    def _predict_batch(self, batch: Sequence[Source]) -> list[Prediction | UnreadableImageError]:
        outcomes: dict[int, Prediction | UnreadableImageError] = {}
        images = {}
        for place, source in enumerate(batch):
            image = self.vectoriser.preprocessing.image_or_error(source)
            if isinstance(image, UnreadableImageError):
                outcomes[place] = image
            else:
                images[place] = image
        if images:
            vectors = [self.vector(image) for image in images.values()]
            # The best-scoring class is picked later, since calibration can change which it is.
            _, svm_scores = n_class_SVM_predict(vectors, self.svms)
            scores = self.calibration.adjust(svm_scores)
            for row, (place, image) in enumerate(images.items()):
                novelty, unknown = self.novelty.judge(
                    batch[place], image, vectors[row], scores[row]
                )
                outcomes[place] = Prediction(scores[row], novelty, unknown)
        return [outcomes[place] for place in range(len(batch))]


def svm_input(vectors: np.ndarray, kernel: str) -> np.ndarray:
    """The vectors as SVMs with this kernel need them.

    The chi2 and intersection kernels compare histograms that sum to 1. A picture's vector has
    length 1, so its squared entries are such a histogram. The other kernels need no change.
    """
    return vectors * vectors if kernel in ADDITIVE else vectors
