"""What each stage buys: validation errors on the way from the textbook pipeline to a model's."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from bovw.classification.channels import build_channels, cache_key
from bovw.classification.presets import PRESETS
from bovw.classification.settings import Settings, changed
from bovw.data.dataset import Picture
from bovw.data.pictures import digests
from bovw.support.cache import Cache
from bovw.support.disk_cache import Arrays, cached, fingerprint
from bovw.support.errors import InputError
from bovw.support.progress import shown_by, stage, timed
from bovw.tuning.outcome import Trial
from bovw.tuning.validator import open_validator

#: In the order in which they take the model's values. Those that share descriptors come first.
_STAGES = {
    "spatial cells": "cells centre",
    "the normalisation and SVM": "power kernel C gamma degree loss",
    "the vocabulary": "encoder words vocabularies root dimensions search sample word_norm",
    "the kind of descriptor": "descriptor backbone precision",
    "the scales and grid": "scales step size shape bands",
    "colour": "colour",
}
#: Makes the textbook pipeline quick enough to validate for every report.
_QUICK = {"descriptor": "dense", "search": "tree", "sample": 20_000}
#: A large set is cut to about this many pictures, but leaves a class at least a few.
_PICTURES, _PER_CLASS = 400, 5
_FOLDS = 5
_REPEATS = 5


@dataclass(frozen=True)
class Ablation:
    """From the textbook pipeline to the tested one."""

    #: By the name of the stage that each adds.
    trials: dict[str, Trial]
    n_images: int

    def summary(self) -> list[dict[str, Any]]:
        """Plain data for JSON."""
        return [
            {"stage": name, "error": trial.error, "standard_error": trial.standard_error}
            | {"settings": trial.settings.values()}
            for name, trial in self.trials.items()
        ]


def ladder(tested: Settings) -> dict[str, Settings]:
    """The settings after each stage that changes any. Another recipe follows the defaults."""
    goal = tested if tested.recipe == "flat" else changed(Settings(), {"seed": tested.seed})
    quick = {} if goal.descriptor == "opencv" else _QUICK
    last = changed(Settings(), PRESETS["textbook"] | quick | {"seed": goal.seed})
    rungs, values = {"the textbook pipeline": last}, last.values()
    waiting = []
    for name, parameters in _STAGES.items():
        own = {key: getattr(goal, key) for key in parameters.split()}
        if values | own == values:
            continue
        values |= own
        waiting.append(name)
        with suppress(InputError):  # it does not work without the next stage, and joins that
            settings = changed(goal, values)
            build_channels(settings)
            rungs[" with ".join(waiting)], waiting = settings, []
    if tested.recipe != "flat":
        rungs[f"the {tested.recipe} recipe"] = tested
    return rungs


def ablate(
    pictures: Sequence[Picture],
    tested: Settings,
    n_jobs: int | None,
    use_cache: bool = True,
    network_cache: Cache | None = None,
) -> Ablation | None:
    """Validate the `ladder` on training pictures, unless it is one rung or they are too few."""
    rungs, pictures = ladder(tested), _thinned(pictures)
    if len(rungs) < 2:
        return None

    def compute() -> Arrays:
        validation = open_validator(
            pictures, _FOLDS, _REPEATS, n_jobs=n_jobs, network_cache=network_cache
        )
        with stage("Validating each stage"), shown_by(None), timed(), validation as validator:
            trials = validator.trials(list(rungs.values()), "Validating")
        return {"errors": np.array([trial.fold_errors for trial in trials])}

    keys, labels = digests([p.source for p in pictures], n_jobs), [p.label for p in pictures]
    key = fingerprint("ablation", keys, labels, [*map(cache_key, rungs.values())])
    try:
        errors = (cached(key, compute) if use_cache else compute())["errors"]
    except InputError:
        return None
    if len(errors) < len(rungs) or not np.isfinite(errors).all():
        return None
    trials = map(Trial, rungs.values(), errors, strict=True)
    return Ablation(dict(zip(rungs, trials, strict=True)), len(pictures))


def _thinned(pictures: Sequence[Picture]) -> list[Picture]:
    """An even spread of each class's pictures."""
    sizes, kept = Counter(picture.label for picture in pictures), []
    most = max(_PICTURES // len(sizes), _PER_CLASS)
    for label, size in sizes.items():
        own = [picture for picture in pictures if picture.label == label]
        kept += [own[place * size // min(size, most)] for place in range(min(size, most))]
    return kept
