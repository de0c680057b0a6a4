"""Choosing settings by cross-validation on the training pictures."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from bovw.api.arguments import as_path, whole_or_none
from bovw.api.datasets import experiment_dataset, log_reading
from bovw.api.experiment import Experiment, own_test_split
from bovw.api.settings import ChosenSettings, choose_settings
from bovw.api.tuning_result import TuningResult
from bovw.classification.effects import refuse_unused, unused_by_recipe
from bovw.data.class_choice import ClassChoice
from bovw.data.dataset import FOLD_1
from bovw.data.pictures import digests
from bovw.data.split import Split, split_classes
from bovw.support.errors import InputError
from bovw.tuning.outcome import Tuning, ValidationCurve
from bovw.tuning.search import run_sweep
from bovw.tuning.sweep import Sweep, default_sweep, own_kernel, read_sweep, sweep_from_table

log = logging.getLogger(__name__)

#: The headings of a table of trials lie within this many bytes of its start.
_HEADER_BYTES = 4096


def tune(
    data_path: str | Path | None = None,
    class_indices: ClassChoice | None = None,
    *,
    sweep: str | Path | Mapping[str, Any] | None = None,
    demo: bool = False,
    train: int | None = None,
    seed: int | None = None,
    split: str | None = None,
    preset: str | None = None,
    config: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    trials_file: str | Path | None = None,
    scheduler: str | None = None,
    n_jobs: int | None = -1,
) -> TuningResult:
    """Choose settings by cross-validation on training pictures, as `bovw run --tune` does.

    The classes are fold 1 of Caltech101, or else all, unless `class_indices` names others. `sweep`
    is a sweep file, or the same as a dictionary. What `settings` names is held fixed. Trials are
    saved in the CSV `trials_file`, if one is given, and a later call resumes from it.

    >>> tuning = tune(demo=True, class_indices=["one", "seven"], sweep={"C": [1, 10]})
    >>> tuning.trials["C"].tolist()
    [1.0, 10.0]
    """
    experiment = Experiment(
        chosen=choose_settings(preset, config, settings, for_tuning=True, for_demo=demo),
        dataset=experiment_dataset(data_path, demo),
        n_train=whole_or_none("train", train, 1),
        seed=whole_or_none("seed", seed, 0),
        test_split=split,
        n_jobs=n_jobs,
    )
    steps = choose_sweep(sweep, experiment.chosen)
    pictures = tuning_split(experiment, class_indices)
    log_path = None if trials_file is None else _checked_log_path(trials_file)
    outcome = tune_split(experiment, pictures, steps, log_path, scheduler)
    hashes = digests([picture.source for picture in pictures.train], n_jobs)
    return TuningResult(outcome, frozenset(hashes))


def _checked_log_path(trials_file: str | Path) -> Path:
    """The path of the table of trials, unless another kind of file is there."""
    path = as_path("trials_file", trials_file)
    if path.exists():
        if not path.is_file():
            raise InputError(f"{path} is no file; give trials_file the name of a CSV.")
        with path.open("rb") as file:
            start = file.read(_HEADER_BYTES)
        if start and b"fold_errors" not in start:
            raise InputError(f"{path} holds no trials; give trials_file another name.")
    return path


def choose_sweep(given: str | Path | Mapping[str, Any] | None, chosen: ChosenSettings) -> Sweep:
    """The given sweep or else the default one, without the settings that the user has fixed."""
    if given is None:
        sweep = default_sweep(chosen.settings)
    elif isinstance(given, Mapping):
        sweep = sweep_from_table(given)
    else:
        sweep = read_sweep(as_path("sweep", given))
    refuse_unused(chain(*sweep.steps), unused_by_recipe(chosen.settings))

    if "kernel" in chosen.fixed:  # then another kernel's gamma or degree is of no use
        kernel = chosen.fixed["kernel"]
        steps = [step for step in sweep.steps if own_kernel(step).get("kernel", kernel) == kernel]
        sweep = replace(sweep, steps=steps)
    not_tuned = [name for name in chain(*sweep.steps) if name in chosen.fixed]
    if not_tuned:
        log.info(f"Not tuned, because --set fixes them: {', '.join(not_tuned)}")
    sweep = sweep.without(chosen.fixed)
    if not sweep.steps:
        raise InputError("--set fixes everything that the sweep would tune; drop one of the two.")
    return sweep


def tuning_split(
    experiment: Experiment, classes: ClassChoice | None, already_read: Split | None = None
) -> Split:
    """The tuning classes, divided as a run would divide them. Only its `train` part is tuned on.

    They are the given `classes`, or else fold 1 of Caltech101, or else the experiment's own.
    """
    dataset = experiment.dataset
    if classes is None:
        classes = FOLD_1 if dataset.has_folds else experiment.classes
    pictures = dataset.select(classes)
    if already_read is None:
        log_reading(dataset, chain(*pictures.values()), experiment.chosen.in_words)
    elif list(pictures) != already_read.classes:
        log_reading(dataset, chain(*pictures.values()))
    # Where the test pictures lie in a split of their own, none is set aside here.
    stand_in = pictures if own_test_split(experiment) else None
    return split_classes(pictures, experiment.n_train, experiment.n_test, experiment.seed, stand_in)


def tune_split(
    experiment: Experiment,
    split: Split,
    sweep: Sweep,
    log_path: Path | None,
    scheduler: str | None,
    on_curve: Callable[[ValidationCurve], object] = lambda curve: None,
) -> Tuning:
    """Run the sweep on the split's training pictures, starting at the experiment's settings."""
    return run_sweep(
        split.train,
        experiment.chosen.settings,
        sweep,
        log_path,
        experiment.n_jobs,
        scheduler=scheduler,
        resume=experiment.use_cache,
        network_cache=experiment.network_cache,
        on_curve=on_curve,
    )
