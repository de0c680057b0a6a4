"""Cross-validating many settings at once, doing each piece of work that they share only once.

descriptors ⊃ vocabulary and word search ⊃ pooling ⊃ base kernel matrix ⊃ kernel and C
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import groupby
from operator import attrgetter
from typing import Any

import numpy as np

from bovw.classification.mixing import learn_weights
from bovw.classification.model import svm_input
from bovw.classification.recipes import planned
from bovw.classification.settings import Settings
from bovw.data.pictures import Source
from bovw.encoding.codebook import TooFewDescriptorsError
from bovw.encoding.settings import EncoderSettings, PoolingSettings, VocabularySettings
from bovw.features.extractor import Described, size_in_bytes
from bovw.features.settings import DescriptorSettings
from bovw.support.matrices import stack
from bovw.support.memo import Memo
from bovw.support.parallel import single_threaded_libraries
from bovw.support.parameters import Parameters
from bovw.support.progress import shown_by, timed
from bovw.svm.calibration import fair_scores
from bovw.svm.kernels import Kernel, base_matrix
from bovw.svm.problem import Problem


def identity(settings: Settings, group: type[Parameters] = Settings) -> tuple[Any, ...]:
    """Equal for settings that agree on `group`'s parameters."""
    return tuple(getattr(settings, name) for name in group.rules())


def grouped(trials: Iterable[Settings], group: type[Parameters]) -> list[list[Settings]]:
    """The trials that agree on `group`'s parameters, together."""
    groups = defaultdict(list)
    for settings in trials:
        groups[identity(settings, group)].append(settings)
    return list(groups.values())


@dataclass
class Workbench:
    """The tuning pictures under one choice of descriptor settings."""

    images: Sequence[Source]
    targets: np.ndarray
    groups: np.ndarray
    #: Base kernel matrices are small, so one memo keeps them for the whole sweep.
    matrices: Memo
    descriptors: Memo = field(default_factory=Memo)

    def errors(self, trials: list[Settings], held: np.ndarray) -> dict[tuple[Any, ...], float]:
        """Each trial's error on the `held` pictures, when everything is fitted to the others.

        It is NaN where those give fewer descriptors than the trial has words.
        """
        errors: dict[tuple[Any, ...], float] = {}
        with single_threaded_libraries(), shown_by(None), timed():
            for sharing_words in grouped(trials, VocabularySettings):
                groups = grouped(sharing_words, PoolingSettings)
                encode = cache(partial(self._encode, [group[0] for group in groups], held))
                try:
                    for index, group in enumerate(groups):
                        errors |= self._svm_errors(group, held, encode, index)
                except TooFewDescriptorsError:
                    errors |= dict.fromkeys(map(identity, sharing_words), np.nan)
        return errors

    def _encode(self, poolings: list[Settings], held: np.ndarray) -> list[np.ndarray]:
        """The vectors under each pooling, which are cut from one vector of all their channels."""
        plans, train = list(map(planned, poolings)), np.flatnonzero(~held).tolist()
        joint = replace(plans[0], channels=[channel for plan in plans for channel in plan.channels])

        def described(index: int) -> Described:
            make = partial(joint.describe, self.images[index])
            return self.descriptors.get(index, make, size_in_bytes)

        learned = joint.fitted(lambda place: described(train[place]), len(train))
        vectors = stack((learned.vector(described(n)) for n in range(len(held))), len(held))
        return np.hsplit(vectors, np.cumsum([plan.length for plan in plans[:-1]], dtype=int))

    def _svm_errors(
        self,
        trials: list[Settings],
        held: np.ndarray,
        encode: Callable[[], list[np.ndarray]],
        pooling: int,
    ) -> dict[tuple[Any, ...], float]:
        key = (identity(trials[0], DescriptorSettings), identity(trials[0], EncoderSettings))

        def compute(base: str) -> np.ndarray:
            rows = svm_input(encode()[pooling], base)
            if trials[0].recipe == "flat":
                return base_matrix(base, rows, rows)
            plan, train = planned(trials[0]), np.flatnonzero(~held)
            start = np.array([channel.weight for channel in plan.channels])
            grams = np.array([rows[:, span] @ rows[:, span].T for span in plan.spans()], float)
            grams /= start[:, None, None]
            seen = grams[:, train[:, None], train]
            weights = learn_weights(seen, self.targets[train], self.groups[train], start)
            return np.tensordot(weights, grams, 1)

        @cache
        def recall(base: str) -> np.ndarray:
            make = partial(compute, base)
            return self.matrices.get((key, base, held.tobytes()), make, lambda made: made.nbytes)

        errors, ones, no_rows = {}, np.ones(len(held)), np.empty((len(held), 0))
        for kernel, sharing_kernel in groupby(
            sorted(trials, key=attrgetter("kernel", "gamma", "degree")), Kernel.of
        ):
            gram = kernel.from_base(recall(kernel.base))
            for settings in sharing_kernel:
                problem = Problem(no_rows, gram, self.targets, ones, settings)
                wrong = fair_scores(problem, held, self.groups).argmax(axis=1) != self.targets[held]
                errors[identity(settings)] = float(wrong.mean())
        return errors
