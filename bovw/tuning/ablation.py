"""An ablation study, which measures what each stage of a model's pipeline is worth.

The study starts from the textbook pipeline, which is the preset `textbook`. One stage at a time,
it replaces the textbook's settings by those of the tested model, until the two are the same. The
pipeline is cross-validated after each change, and each such measurement is a trial.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from bovw.classification.channels import cache_key
from bovw.classification.presets import PRESETS
from bovw.classification.settings import Settings, changed, recipe_of
from bovw.data.dataset import Picture
from bovw.data.pictures import digests
from bovw.support.cache import Cache
from bovw.support.disk_cache import Arrays, cached, fingerprint
from bovw.support.errors import InputError
from bovw.support.progress import shown_by, stage, timed
from bovw.tuning.outcome import Trial
from bovw.tuning.sweep import allowed
from bovw.tuning.validator import open_validator

#: Each stage's settings, in the order of the study. Stages that can share descriptors come first.
_STAGES = {
    "spatial cells": ("cells", "centre"),
    "the normalisation and SVM": ("power", "kernel", "C", "gamma", "degree", "loss"),
    "the vocabulary": (
        "encoder",
        "words",
        "vocabularies",
        "root",
        "dimensions",
        "search",
        "sample",
        "word_norm",
    ),
    "the kind of descriptor": ("descriptor", "backbone", "precision"),
    "the scales and grid": ("scales", "step", "size", "shape", "bands"),
    "colour": ("colour",),
}
_TEXTBOOK = PRESETS["textbook"]
#: These make the textbook pipeline quick enough to validate for every report.
_SHORTCUTS = {"descriptor": "dense", "search": "tree", "sample": 20_000}
#: A large set is cut to about this many pictures, but a class keeps at least a few.
_MOST_PICTURES = 400
_FEWEST_PER_CLASS = 5
_FOLDS = 5
_REPEATS = 5


class StageEffect(NamedTuple):
    """The trials before and after one stage was added."""

    name: str
    before: Trial
    after: Trial

    @property
    def gain(self) -> float:
        """How far the stage lowered the error."""
        return self.before.error - self.after.error

    @property
    def verdict(self) -> str:
        """Whether the stage "helps" or "hurts", or else its effect is "noise"."""
        if self.after.beats(self.before):
            return "helps"
        if self.before.beats(self.after):
            return "hurts"
        return "noise"


@dataclass(frozen=True)
class Ablation:
    """The validation errors on the way from the textbook pipeline to the tested one."""

    #: The textbook pipeline's trial, and then each stage's, by name.
    trials: dict[str, Trial]
    n_pictures: int

    @property
    def took_shortcuts(self) -> bool:
        """Whether the first trial is a quicker form of the textbook pipeline."""
        first, *_ = self.trials.values()
        return not _has_textbook_descriptor(first.settings)

    def effects(self) -> list[StageEffect]:
        """The effect of each stage, in order."""
        return [
            StageEffect(name, before, after)
            for (_, before), (name, after) in pairwise(self.trials.items())
        ]

    def summary(self) -> list[dict[str, Any]]:
        """The trials as plain data for JSON."""
        return [
            {
                "stage": name,
                "error": trial.error,
                "standard_error": trial.standard_error,
                "settings": trial.settings.values(),
            }
            for name, trial in self.trials.items()
        ]


def ablate(
    pictures: Sequence[Picture],
    tested: Settings,
    n_jobs: int | None,
    use_cache: bool = True,
    network_cache: Cache | None = None,
) -> Ablation | None:
    """Cross-validate the pipeline after each stage, on the training pictures.

    Returns None if the tested pipeline is the textbook's, or the pictures are too few.
    """
    stages = settings_by_stage(tested)
    if len(stages) < 2:
        return None
    sample = _even_sample(pictures)

    def compute() -> Arrays:
        validation = open_validator(
            sample, _FOLDS, _REPEATS, n_jobs=n_jobs, network_cache=network_cache
        )
        # The validator's own stages are kept out of the progress display and the run's times.
        with stage("Validating each stage"), shown_by(None), timed(), validation as validator:
            trials = validator.trials(list(stages.values()), "Validating")
        return {"errors": np.array([trial.fold_errors for trial in trials])}

    hashes = digests([picture.source for picture in sample], n_jobs)
    labels = [picture.label for picture in sample]
    key = fingerprint("ablation", hashes, labels, [cache_key(each) for each in stages.values()])
    try:
        arrays = cached(key, compute) if use_cache else compute()
    except InputError:
        return None
    errors = arrays["errors"]
    if len(errors) < len(stages) or not np.isfinite(errors).all():
        return None
    trials = {}
    for name, fold_errors in zip(stages, errors, strict=True):
        trials[name] = Trial(stages[name], fold_errors)
    return Ablation(trials, len(sample))


def settings_by_stage(tested: Settings) -> dict[str, Settings]:
    """The textbook pipeline's settings, and then those after each stage that changes any."""
    if recipe_of(tested).learns_weights:
        # Such a recipe has its own list of channels, which cannot be built up a stage at a time.
        # So the study goes by stages to the default settings, and then to the recipe in one step.
        defaults = changed(Settings(), {"seed": tested.seed})
        return settings_by_stage(defaults) | {f"the {tested.recipe} recipe": tested}

    textbook = _TEXTBOOK | {"seed": tested.seed}
    if not _has_textbook_descriptor(tested):
        textbook |= _SHORTCUTS
    first = changed(Settings(), textbook)
    stages = {"the textbook pipeline": first}
    values = first.values()
    # A stage's settings may be invalid until the next stage's are in. The two then count as one.
    pending = []
    for name, setting_names in _STAGES.items():
        after = values | {setting: getattr(tested, setting) for setting in setting_names}
        if after == values:
            continue
        values = after
        pending.append(name)
        settings = allowed(tested, values)
        if settings is not None:
            stages[" with ".join(pending)] = settings
            pending = []
    return stages


def _has_textbook_descriptor(settings: Settings) -> bool:
    return settings.descriptor == _TEXTBOOK["descriptor"]


def _even_sample(pictures: Sequence[Picture]) -> list[Picture]:
    """A limited number of each class's pictures, spread evenly over the class."""
    by_label: dict[str, list[Picture]] = {}
    for picture in pictures:
        by_label.setdefault(picture.label, []).append(picture)
    quota = max(_MOST_PICTURES // len(by_label), _FEWEST_PER_CLASS)
    sample = []
    for members in by_label.values():
        count = min(len(members), quota)
        sample += [members[number * len(members) // count] for number in range(count)]
    return sample
