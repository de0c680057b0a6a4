"""Running trials on one machine, and keeping what later trials can use again.

A trial cross-validates one choice of settings. This file reads the pictures and manages the memory,
and trials.py does the cross-validation.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from bovw.classification.channels import build_channels, build_preprocessing
from bovw.classification.settings import Settings
from bovw.classification.training_set import Example, TrainingSet, descriptor_cache
from bovw.data.pictures import Preprocessing, Source, preload
from bovw.data.scale import with_scale
from bovw.features.network import new_network_cache
from bovw.support.cache import MEGABYTE, Cache
from bovw.support.progress import shown_by, timed
from bovw.tuning.cv_splits import CvSplits
from bovw.tuning.grouping import batches, descriptors_key
from bovw.tuning.kernel_matrices import release_freed_memory
from bovw.tuning.outcome import Trial
from bovw.tuning.timing import median_seconds
from bovw.tuning.trials import TrialData, run_trials

#: The memory for the vocabularies and kernel matrices that later trials may use again.
_RESULT_BYTES = 150 * MEGABYTE


@dataclass
class TrialRunner:
    """Runs trials on the tuning pictures. It keeps the latest trials' images and descriptors."""

    sources: Sequence[Source]
    splits: CvSplits
    n_jobs: int | None = None
    network_cache: Cache = field(default_factory=new_network_cache)
    _results: Cache = field(default_factory=partial(Cache, _RESULT_BYTES))
    #: Caches of a single entry: the resized images by their preprocessing, and the pictures with
    #: their descriptors by `descriptors_key`.
    _images: dict[Preprocessing, TrainingSet] = field(default_factory=dict)
    _data: dict[Hashable, TrialData] = field(default_factory=dict)

    def run(self, trials: list[Settings]) -> list[Trial]:
        """Cross-validate trials that have the same `descriptors_key`."""
        finished = []
        with shown_by(None), timed():  # a trial's stages are neither shown nor timed
            data = self._data_for(trials[0])
            for batch in batches(trials, len(self.sources)):
                if self._results.is_full:  # newer results are likelier to be needed again
                    self._results = Cache(_RESULT_BYTES)
                finished += run_trials(batch, data, self._results, self.n_jobs)
        return finished

    def _data_for(self, settings: Settings) -> TrialData:
        key = descriptors_key(settings)
        data = self._data.get(key)
        if data is None:
            self._data = {}  # frees the old descriptors before new ones are computed
            release_freed_memory()
            pictures = replace(self._pictures_for(settings), descriptors=descriptor_cache())
            channels = build_channels(settings, self.network_cache)
            describe = partial(pictures.describe_and_keep, channels=channels)
            seconds = median_seconds(describe, len(pictures))
            data = TrialData(pictures, self.splits, self.network_cache, seconds)
            self._data = {key: data}
        return data

    def _pictures_for(self, settings: Settings) -> TrainingSet:
        preprocessing = build_preprocessing(settings)
        pictures = self._images.get(preprocessing)
        if pictures is None:
            self._images = {}  # frees the old images before new ones are read
            pictures = self._read(preprocessing)
            self._images = {preprocessing: pictures}
        return pictures

    def _read(self, preprocessing: Preprocessing) -> TrainingSet:
        targets = self.splits.targets
        preprocessing = with_scale(preprocessing, self.sources, targets, self.n_jobs)
        images, _ = preload(self.sources, preprocessing, self.n_jobs, None)
        return TrainingSet(
            preprocessing=preprocessing,
            examples=[Example(number, image) for number, image in enumerate(images)],
            classes=np.unique(targets),
            targets=targets,
            weights=np.ones(len(targets)),
            groups=self.splits.groups,
        )
