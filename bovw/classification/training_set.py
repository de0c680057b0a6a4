"""Training pictures, read once, with their classes and their groups of near copies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from bovw.classification.novelty import contrast
from bovw.classification.recipes import planned
from bovw.classification.settings import Settings
from bovw.data.copies import Fingerprints, signature_of
from bovw.data.levels import Scale
from bovw.data.pictures import Preprocessing, Source, digests, preload
from bovw.data.scale import steady_scale, with_scale
from bovw.support.progress import stage
from bovw.svm.calibration import is_uneven
from bovw.svm.one_versus_all import check_labels, check_weights


@dataclass(frozen=True)
class TrainingSet:
    """Every array has a row a picture. `targets` are positions in the sorted `classes`."""

    #: How the working images are made, with any scale that was learned from these pictures.
    preprocessing: Preprocessing
    #: Working images, or beyond a budget of memory, their sources.
    images: Sequence[Source]
    classes: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    #: Equal for copies and near copies.
    groups: np.ndarray
    contrasts: np.ndarray
    fingerprints: Fingerprints
    #: Where deep pictures' values lie: the framing's scale, or that of one class at a steady level.
    usual_scale: Scale | None = None

    @classmethod
    def read(
        cls,
        sources: Sequence[Source],
        labels: ArrayLike,
        settings: Settings,
        n_jobs: int | None = None,
        sample_weight: ArrayLike | None = None,
        for_scores_alone: bool = False,
    ) -> Self:
        """Near copies are looked for, unless `for_scores_alone` and no score depends on a fold."""
        preprocessing = planned(Settings.of(settings)).within_limit().preprocessing
        classes, targets = check_labels(labels, len(sources), settings.kernel)
        weights = check_weights(sample_weight, targets)
        kept = np.flatnonzero(weights).tolist()
        sources, targets, weights = [sources[n] for n in kept], targets[kept], weights[kept]
        preprocessing = with_scale(preprocessing, sources, targets, n_jobs)
        if for_scores_alone and settings.recipe == "flat" and not is_uneven(targets):
            images, _ = preload(sources, preprocessing, n_jobs, "Reading images")
            alone = np.arange(len(sources))
            contrasts = np.zeros(len(alone))
            return cls(
                preprocessing,
                images,
                classes,
                targets,
                weights,
                alone,
                contrasts,
                Fingerprints.none(),
            )
        images, seen = preload(
            sources,
            preprocessing,
            n_jobs,
            "Reading images",
            lambda i: (signature_of(i), contrast(i)),
        )
        signatures, contrasts = map(np.array, zip(*seen, strict=True))
        with stage("Looking for near copies"):
            fingerprints = Fingerprints(np.array(digests(sources, n_jobs), np.uint64), signatures)
            groups = fingerprints.groups(targets, n_jobs)
        usual = steady_scale(sources, n_jobs) if len(classes) == 1 else preprocessing.scale
        return cls(
            preprocessing, images, classes, targets, weights, groups, contrasts, fingerprints, usual
        )

    def part(self, chosen: np.ndarray) -> TrainingSet:
        """The pictures at these positions, among which must be some of each class."""
        return replace(
            self,
            images=[self.images[index] for index in chosen],
            targets=self.targets[chosen],
            weights=self.weights[chosen],
            groups=self.groups[chosen],
            contrasts=self.contrasts[chosen],
            fingerprints=Fingerprints.none(),
        )
