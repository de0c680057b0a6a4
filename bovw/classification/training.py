"""From training pictures to a model."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from bovw.classification.audition import Audition, turned_copy
from bovw.classification.mixing import findings
from bovw.classification.model import Model, svm_input
from bovw.classification.novelty import Novelty
from bovw.classification.recipes import planned
from bovw.classification.settings import Settings
from bovw.classification.training_set import TrainingSet
from bovw.encoding.vectoriser import Vectoriser
from bovw.features.extractor import Described, size_in_bytes
from bovw.support.matrices import stack
from bovw.support.memo import Memo
from bovw.support.parallel import parallel_map, single_threaded_libraries
from bovw.support.progress import stage
from bovw.svm.calibration import ENOUGH, FOLDS, Calibration, is_uneven
from bovw.svm.kernels import Kernel
from bovw.svm.one_versus_all import BinarySvm, binary_svms
from bovw.svm.problem import Problem


class Trainer:
    """Learns the vocabularies and the channels' weights, and encodes the pictures."""

    def __init__(self, data: TrainingSet, settings: Settings, n_jobs: int | None = None) -> None:
        self.data, self.settings, self.n_jobs = data, Settings.of(settings), n_jobs
        self._plan = replace(planned(self.settings), preprocessing=data.preprocessing)
        # The pictures sampled for the vocabulary need not be described again, while they fit.
        self._memo = Memo(256 * 2**20)
        self.vectoriser = self._plan.fitted(self._described, len(data.targets), n_jobs)
        self.audition: Audition | None = None
        everything, gram = np.arange(len(data.targets)), None
        if self.settings.recipe != "flat":
            self.audition = Audition(self.vectoriser, data, self.settings, self._encode, n_jobs)
            self.vectoriser = self.audition.vectoriser
        self.is_turned = bool(self.audition and self.audition.is_turned)
        #: The picture behind each row of the problem.
        self.origins = np.tile(everything, 2 if self.is_turned else 1)
        are_turned = np.arange(len(self.origins)) >= len(everything)
        vectors = self._encode(self.vectoriser, self.origins, are_turned)
        if self.audition and self.audition.is_whole:
            gram = self.audition.problem().gram
        self._memo = Memo(0)
        if self.audition:
            self.audition.vectors.clear()
        with stage("Comparing the images"):
            targets, weights = data.targets[self.origins], data.weights[self.origins]
            self.problem = Problem.of(vectors, targets, self.settings, weights, gram, n_jobs)

    def model(self, for_scores_alone: bool = False) -> Model:
        """`for_scores_alone` leaves out what only probabilities and novelty need."""
        data, calibration, novelty = (
            self.data,
            Calibration(np.ones(len(self.data.classes))),
            Novelty.none(),
        )
        with stage("Training the SVMs"), single_threaded_libraries():
            svms = self._svms()
            if not for_scores_alone or is_uneven(data.targets):
                calibration = Calibration.learn(self.held_out, data.targets)
            if not for_scores_alone:
                scores, groups = calibration.adjust(self.held_out), data.groups[self.origins]
                novelty = Novelty.learn(self.problem.rows, scores, groups, data.contrasts)
                novelty = replace(novelty, usual_scale=data.usual_scale)
        sizes = np.bincount(data.targets).tolist()
        learned = self.vectoriser, svms, calibration, sizes, data.fingerprints, novelty
        return Model(self.settings, *learned, self._findings())

    @cached_property
    def held_out(self) -> np.ndarray:
        """Each picture's scores (N, M) from SVMs that were trained without it, or else NaN."""
        count, groups = len(self.data.targets), self.data.groups[self.origins]
        if len(self.data.classes) == 1:
            return np.ones((count, 1))
        return self.problem.held_out(groups, FOLDS, ENOUGH)[:count]

    def _svms(self) -> list[BinarySvm]:
        if len(self.data.classes) > 1:
            return binary_svms(self.problem, self.data.classes)
        nothing, kernel = (
            np.zeros((1, self.vectoriser.length), np.float32),
            Kernel.of(self.settings),
        )
        if kernel.name == "linear":
            return [BinarySvm(self.data.classes[0], nothing[0], 1.0, kernel)]
        return [BinarySvm(self.data.classes[0], np.zeros(1), 1.0, kernel, nothing)]

    def _findings(self) -> str:
        distinct = self.data.targets[np.unique(self.data.groups, return_index=True)[1]]
        has_learned = (np.bincount(distinct) > 1).sum() > 1
        if not (self.audition and has_learned and self.settings.recipe == "auto"):
            return ""
        images = (
            self._plan.preprocessing.image(self.data.images[n]) for n in self.audition.sample[::10]
        )
        is_grey = all(image.ndim == 2 or (image[..., 0] == image[..., 2]).all() for image in images)
        return findings(
            self.vectoriser.channels, is_grey, self.is_turned, self.audition.turning_harms
        )

    def _described(self, index: int) -> Described:
        source = self.data.images[index]
        return self._memo.get(index, lambda: self._plan.describe(source), size_in_bytes)

    def _encode(
        self, vectoriser: Vectoriser, pictures: np.ndarray, turned: np.ndarray | bool
    ) -> np.ndarray:
        def encode(view: tuple[int, bool]) -> np.ndarray:
            (index, is_turned), source = view, self.data.images[view[0]]
            known = self.audition.weighted_vector(*view) if self.audition else None
            if known is not None:
                return known
            if is_turned:
                described = vectoriser.describe(
                    turned_copy(vectoriser.preprocessing.image(source), index)
                )
            else:
                described = self._memo.peek(index) or vectoriser.describe(source)
            return svm_input(vectoriser.vector(described), self.settings.kernel)

        views = list(zip(pictures.tolist(), np.broadcast_to(turned, len(pictures)), strict=True))
        name = "Encoding turned copies" if np.all(turned) else "Encoding training images"
        is_work = not (self.audition and self.audition.is_whole)
        return stack(
            parallel_map(encode, views, self.n_jobs, name if is_work else None), len(views)
        )
