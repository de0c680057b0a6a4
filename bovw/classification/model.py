"""A trained classifier: pictures in, one score a class out."""

import os
import tempfile
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from bovw.classification.recipes import planned
from bovw.classification.settings import Settings
from bovw.data.copies import Prints
from bovw.data.decode import UnreadableImageError
from bovw.data.pictures import Source, preload
from bovw.encoding.vectoriser import Vectoriser
from bovw.features.extractor import Described, size_in_bytes
from bovw.support.files import writing_to
from bovw.support.memo import Memo
from bovw.support.parallel import parallel_map
from bovw.support.progress import stage
from bovw.svm.calibration import Calibration, calibration_sample, is_uneven
from bovw.svm.kernels import Kernel
from bovw.svm.one_versus_all import (
    BinarySvm,
    check_labels,
    n_class_SVM_predict,
    n_class_SVM_train,
    uses_gram,
)
from bovw.svm.settings import ADDITIVE, SvmSettings

#: Training vectors beyond this size are kept in a temporary file instead of memory.
MAX_VECTOR_BYTES = 4 * 2**30


@dataclass(frozen=True)
class Model:
    """The settings and everything that was learned with them."""

    settings: Settings
    vectoriser: Vectoriser
    svms: list[BinarySvm]
    calibration: Calibration
    class_sizes: list[int]
    #: Of the training pictures, so that a later test notices when it repeats one.
    prints: Prints = field(default_factory=Prints.none)

    @property
    def classes(self) -> np.ndarray:
        """The sorted labels, in the order of the score columns."""
        return np.array([svm.label for svm in self.svms])

    @classmethod
    def train(
        cls,
        sources: Sequence[Source],
        labels: ArrayLike,
        settings: Settings,
        n_jobs: int | None = None,
        for_probabilities: bool = True,
        groups: np.ndarray | None = None,
    ) -> Self:
        """Learn the vocabulary, encode the pictures and train the SVMs.

        Classes of equal size need no calibration, unless it is `for_probabilities`. It keeps
        `groups` of near copies together, and finds them itself if they are not given.
        """
        settings = Settings.of(settings)
        plan = planned(settings).within_limit()
        _, targets = check_labels(labels, len(sources), settings.kernel)
        sizes = np.bincount(targets).tolist()
        images = preload(sources, plan.framing, n_jobs, "Preparing training images")
        calibrates, prints = for_probabilities or is_uneven(targets), Prints.none()
        if calibrates and groups is None:
            prints, groups = find_copies(sources, images, targets, n_jobs)
        # The pictures sampled for the vocabulary need not be described again, while they fit.
        memo = Memo(64 * 2**20)

        def described(index: int) -> Described:
            return memo.get(index, lambda: plan.describe(images[index]), size_in_bytes)

        def encode(index: int) -> np.ndarray:
            return svm_input(vectoriser.vector(described(index)), settings.kernel)

        vectoriser = plan.fitted(described, len(images), n_jobs)
        encoded = parallel_map(encode, range(len(images)), n_jobs, "Encoding training images")
        vectors = stack(encoded, len(images))
        with stage("Training the SVMs"):
            kernel = Kernel.of(settings)
            exact = uses_gram(settings.kernel, len(vectors))
            gram = kernel.matrix(vectors, vectors, n_jobs) if exact else None
            svm_settings = SvmSettings.of(settings).values()
            svms = n_class_SVM_train(vectors, labels, **svm_settings, gram=gram, n_jobs=n_jobs)
            calibration = Calibration(np.ones(len(svms)))
            if calibrates and groups is not None:
                if gram is None:
                    kept = calibration_sample(targets)
                    targets, groups, vectors = targets[kept], groups[kept], vectors[kept]
                    gram = kernel.matrix(vectors, vectors, n_jobs)
                calibration = Calibration.learn(gram, targets, groups, settings.C, n_jobs)
        return cls(settings, vectoriser, svms, calibration, sizes, prints)

    def vector(self, source: Source) -> np.ndarray:
        """What the SVMs see of one picture."""
        vector = self.vectoriser.vector(self.vectoriser.describe(source))
        return svm_input(vector, self.settings.kernel)

    def scores(self, sources: Sequence[Source], n_jobs: int | None = None) -> np.ndarray:
        """The score (N, M) of each picture for each class. An error names every unreadable one."""
        rows = list(self.stream_scores(sources, n_jobs))
        if errors := [str(row) for row in rows if isinstance(row, UnreadableImageError)]:
            raise UnreadableImageError("\n".join(errors))
        return np.array(rows).reshape(len(sources), len(self.svms))

    def stream_scores(
        self, sources: Sequence[Source], n_jobs: int | None = None
    ) -> Generator[np.ndarray | UnreadableImageError, None, None]:
        """Yield each picture's scores (M,), or the reason that it cannot be read."""
        # Only kernel SVMs gain from a batch: they read all their support vectors once for it.
        size = 1 if self.svms[0].basis is None else 16
        batches = [sources[start : start + size] for start in range(0, len(sources), size)]
        with closing(parallel_map(self._score, batches, n_jobs, "Classifying images")) as scored:
            for batch in scored:
                yield from batch

    def _score(self, batch: Sequence[Source]) -> list[np.ndarray | UnreadableImageError]:
        images = [self.vectoriser.framing.image_or_error(source) for source in batch]
        vectors = [self.vector(image) for image in images if isinstance(image, np.ndarray)]
        rows = iter(
            self.calibration.adjust(n_class_SVM_predict(vectors, self.svms)[1]) if vectors else []
        )
        return [next(rows) if isinstance(image, np.ndarray) else image for image in images]


def find_copies(
    sources: Sequence[Source], images: Sequence[Source], targets: np.ndarray, n_jobs: int | None
) -> tuple[Prints, np.ndarray]:
    """The prints of pictures that were preloaded as `images`, and their groups of near copies."""
    with stage("Looking for near copies"):
        prints = Prints.of(sources, n_jobs, images)
        return prints, prints.groups(targets, n_jobs)


def svm_input(vectors: np.ndarray, kernel: str) -> np.ndarray:
    """Additive kernels compare histograms that sum to 1, as the squares of a unit vector do."""
    return vectors * vectors if kernel in ADDITIVE else vectors


def stack(vectors: Iterable[np.ndarray], count: int) -> np.ndarray:
    """`count` vectors as a matrix, without ever holding them twice."""
    matrix = np.empty((0, 0), np.float32)
    for row, vector in enumerate(vectors):
        if row == 0:
            shape = (count, len(vector))
            if count * vector.nbytes <= MAX_VECTOR_BYTES:
                matrix = np.empty(shape, np.float32)
            else:
                with writing_to(Path(tempfile.gettempdir())), tempfile.TemporaryFile() as file:
                    if hasattr(os, "posix_fallocate"):  # a full disk would otherwise be a crash
                        os.posix_fallocate(file.fileno(), 0, count * vector.nbytes)
                    matrix = np.memmap(file, np.float32, "w+", shape=shape)
        matrix[row] = vector
    return matrix
