"""A trained classifier: pictures in, one score a class out."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from bovw.classification.novelty import Novelty
from bovw.classification.settings import Settings
from bovw.data.copies import Fingerprints
from bovw.data.decode import UnreadableImageError
from bovw.data.pictures import Source
from bovw.encoding.vectoriser import Vectoriser
from bovw.support.parallel import parallel_map
from bovw.svm.calibration import Calibration
from bovw.svm.one_versus_all import BinarySvm, n_class_SVM_predict
from bovw.svm.settings import ADDITIVE


class Answer(NamedTuple):
    """One picture's scores (M,), how strange it is, and whether it is of none of the classes."""

    scores: np.ndarray
    novelty: float
    unknown: bool


@dataclass(frozen=True)
class Model:
    """The settings and everything that was learned with them."""

    settings: Settings
    vectoriser: Vectoriser
    svms: list[BinarySvm]
    calibration: Calibration
    class_sizes: list[int]
    #: Of the training pictures, so that a later test notices when it repeats one.
    fingerprints: Fingerprints = field(default_factory=Fingerprints.none)
    novelty: Novelty = field(default_factory=Novelty.none)
    #: What matters in the pictures, in words, if the channels' weights were learned.
    findings: str = ""

    @property
    def classes(self) -> np.ndarray:
        """The sorted labels, in the order of the score columns."""
        return np.array([svm.label for svm in self.svms])

    @property
    def names(self) -> list[str]:
        """`classes` as text."""
        return [str(label) for label in self.classes]

    def vector(self, source: Source) -> np.ndarray:
        """What the SVMs see of one picture."""
        vector = self.vectoriser.vector(self.vectoriser.describe(source))
        return svm_input(vector, self.settings.kernel)

    def scores(self, sources: Sequence[Source], n_jobs: int | None = None) -> np.ndarray:
        """The score (N, M) of each picture for each class."""
        rows = [answer.scores for answer in self.answers(sources, n_jobs)]
        return np.array(rows).reshape(len(sources), len(self.svms))

    def answers(self, sources: Sequence[Source], n_jobs: int | None = None) -> list[Answer]:
        """One for each picture. An error names every unreadable one."""
        outcomes = list(self.stream(sources, n_jobs))
        if errors := [str(outcome) for outcome in outcomes if not isinstance(outcome, Answer)]:
            raise UnreadableImageError("\n".join(errors))
        return [outcome for outcome in outcomes if isinstance(outcome, Answer)]

    def stream(
        self, sources: Sequence[Source], n_jobs: int | None = None
    ) -> Generator[Answer | UnreadableImageError]:
        """Yield each picture's answer, or the reason that it cannot be read."""
        # Only kernel SVMs gain from a batch: they read all their support vectors once for it.
        size = 1 if self.svms[0].basis is None else 16
        batches = [sources[start : start + size] for start in range(0, len(sources), size)]
        with closing(parallel_map(self._answer, batches, n_jobs, "Classifying images")) as answered:
            for batch in answered:
                yield from batch

    def _answer(self, batch: Sequence[Source]) -> list[Answer | UnreadableImageError]:
        outcomes = [self.vectoriser.preprocessing.image_or_error(source) for source in batch]
        images = [image for image in outcomes if isinstance(image, np.ndarray)]
        sources = [s for s, own in zip(batch, outcomes, strict=True) if isinstance(own, np.ndarray)]
        vectors = [self.vector(image) for image in images]
        raw = (
            n_class_SVM_predict(vectors, self.svms)[1] if images else np.empty((0, len(self.svms)))
        )
        scores = self.calibration.adjust(raw)
        answers = (
            Answer(own, *self.novelty.judge(source, image, vector, own))
            for source, image, vector, own in zip(sources, images, vectors, scores, strict=True)
        )
        return [next(answers) if isinstance(own, np.ndarray) else own for own in outcomes]


def svm_input(vectors: np.ndarray, kernel: str) -> np.ndarray:
    """Additive kernels compare histograms that sum to 1, as the squares of a unit vector do."""
    return vectors * vectors if kernel in ADDITIVE else vectors
