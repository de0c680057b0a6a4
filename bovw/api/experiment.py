"""The main job: train on some pictures of each class, and test on others.

`run` does it in one call, for Python users. The command line takes the same steps one by one:
it makes an `Experiment`, and calls `draw_splits` and then `run_split`.
"""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from bovw.api.arguments import MOST_SPLITS, call_in_words, whole_number, whole_or_none
from bovw.api.datasets import experiment_dataset, log_reading, warn_of_repeats, with_classes_listed
from bovw.api.results import ClassifierResult
from bovw.api.settings import ChosenSettings, choose_settings
from bovw.classification.channels import build_preprocessing
from bovw.classification.result import Result
from bovw.classification.train_and_test import cached_train_and_test
from bovw.data.class_choice import ClassChoice
from bovw.data.dataset import FOLD_2, Dataset, Picture, from_folders
from bovw.data.pictures import preload
from bovw.data.split import Split, split_classes
from bovw.data.split_names import TEST, choose_split
from bovw.features.network import new_network_cache
from bovw.support.cache import Cache
from bovw.support.errors import InputError, naming
from bovw.support.progress import stage, timed
from bovw.support.text import listed
lazy from bovw.report.document import Report, make_report
lazy from bovw.report.notes import Notes
lazy from bovw.tuning.ablation import ablate
lazy from bovw.tuning.outcome import Tuning

log = logging.getLogger(__name__)


def run(
    data_path: str | Path | None = None,
    class_indices: ClassChoice | None = None,
    *,
    demo: bool = False,
    train: int | None = None,
    test: int | None = None,
    seed: int | None = None,
    splits: int = 1,
    split: str | None = None,
    preset: str | None = None,
    config: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    n_jobs: int | None = -1,
    use_cache: bool = True,
) -> ClassifierResult:
    """Train on some pictures of each class and test on others, as `python main.py` does.

    `data_path` is a folder with one folder a class, or a CSV of labels; by default, Caltech101.
    `class_indices` are numbers from 1, or names. The keywords are the options of `bovw run`, and
    `settings` holds what --set would change, such as {"K": 400}.

    >>> result = run(demo=True, class_indices=["one", "seven"], use_cache=False)
    >>> result.confusion_matrix.sum(axis=1).to_dict()
    {'one': 20, 'seven': 20}
    """
    splits = whole_number("splits", splits, 1, MOST_SPLITS)
    train = whole_or_none("train", train, 1)
    test = whole_or_none("test", test, 1)
    seed = whole_or_none("seed", seed, 0)
    experiment = Experiment(
        chosen=choose_settings(preset, config, settings, for_demo=demo),
        dataset=experiment_dataset(data_path, demo),
        class_indices=class_indices,
        n_train=train,
        n_test=test,
        seed=seed,
        test_split=split,
        n_jobs=n_jobs,
        use_cache=use_cache,
    )
    drawn = draw_splits(experiment, splits)
    results = [run_split(experiment, each) for each in drawn]
    warn_of_repeats(results)

    data = {"demo": demo, "train": train, "test": test, "seed": seed, "split": split}
    model = {"preset": preset, "config": config and str(config), "settings": settings}
    classes = drawn[0].classes
    call = call_in_words("bovw.run", data_path, class_indices=classes, **data, **model)
    dataset = with_classes_listed(experiment.dataset, classes)
    done = replace(experiment, dataset=dataset, class_indices=classes)
    return ClassifierResult(results, partial(experiment_report, done, drawn[0], call))


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """What a run is asked to do. A value of None stands for the usual one."""

    dataset: Dataset
    chosen: ChosenSettings
    class_indices: ClassChoice | None = None
    #: How many pictures of each class are for training, and at most for the test.
    n_train: int | None = None
    n_test: int | None = None
    #: Without a seed, each class is divided in the order of its files.
    seed: int | None = None
    #: The name of the split to test on, in data that comes with splits.
    test_split: str | None = None
    n_jobs: int | None = -1
    use_cache: bool = True
    #: Tuning and reports come back to the same pictures, which a network should see only once.
    network_cache: Cache = field(default_factory=new_network_cache)

    @property
    def classes(self) -> ClassChoice:
        """The classes that were asked for, or else fold 2 of Caltech101, or else all."""
        if self.class_indices is not None:
            return self.class_indices
        return FOLD_2 if self.dataset.has_folds else "all"


def draw_splits(experiment: Experiment, count: int = 1) -> list[Split]:
    """Divide each class into training and test pictures, `count` times with seeds that count up."""
    pictures = experiment.dataset.select(experiment.classes)
    log_reading(experiment.dataset, chain(*pictures.values()), experiment.chosen.in_words)
    seeds = [experiment.seed]
    if count > 1:
        first = experiment.seed or 0
        seeds = list(range(first, first + count))
    own_test = _own_test_pictures(experiment, list(pictures))
    return [
        split_classes(pictures, experiment.n_train, experiment.n_test, seed, own_test)
        for seed in seeds
    ]


def run_split(experiment: Experiment, split: Split, explain: bool = False) -> Result:
    """Train and test on one split. With `explain`, the result has what a report shows."""
    dataset = experiment.dataset
    # Caltech101 and the digits are fixed protocols, whose pictures are used as they come.
    is_fixed_protocol = dataset.has_folds or dataset.path is None
    result = cached_train_and_test(
        split,
        experiment.chosen.settings,
        n_jobs=experiment.n_jobs,
        use_cache=experiment.use_cache,
        find_repeats=not is_fixed_protocol,
        explain=explain,
        network_cache=experiment.network_cache if explain else None,
    )
    return replace(result, title=dataset.title)


def experiment_report(
    experiment: Experiment, split: Split, command: str, notes: Notes, tuning: Tuning | None
) -> Report:
    """Test on the split, explain the mistakes, validate each stage, and typeset the report."""
    result = run_split(experiment, split, explain=True)
    with timed() as ablation_seconds:
        ablation = ablate(
            split.train,
            result.settings,
            experiment.n_jobs,
            experiment.use_cache,
            experiment.network_cache,
        )
    seconds = {}
    if tuning:
        seconds["Tuning" if tuning.seconds else "Tuning (reused)"] = tuning.seconds
    result = replace(result, seconds=seconds | result.seconds | ablation_seconds)
    with stage("Writing the report"):
        return make_report(result, tuning, ablation, notes, command)


def check_readable(experiment: Experiment, split: Split) -> None:
    """Decode the split's pictures, so that a bad file is named before a long tuning."""
    sources = [picture.source for picture in split.train + split.test]
    preload(sources, build_preprocessing(experiment.chosen.settings), experiment.n_jobs, None)


def own_test_split(experiment: Experiment) -> str | None:
    """The data's own split to test on, or None if the training split must be divided."""
    dataset = experiment.dataset
    if experiment.test_split and not dataset.splits:
        raise InputError(f"{dataset.title} has no training and test splits; drop --split.")
    if not (dataset.has_test_split or experiment.test_split):
        return None
    with naming(dataset.title):
        name = choose_split(dataset.splits, TEST, experiment.test_split)
    return None if name == dataset.split else name


def _own_test_pictures(
    experiment: Experiment, classes: list[str]
) -> dict[str, list[Picture]] | None:
    """These classes' pictures in the data's own test split, if it has one."""
    training = experiment.dataset
    name = own_test_split(experiment)
    if name is None or training.path is None:
        return None
    tested = from_folders(training.path, TEST, name)
    for remark in tested.remarks:
        if remark not in training.remarks:
            log.warning(remark)
    unknown = [each for each in tested.classes if not tested.label_of(each, training.classes)]
    if unknown:
        log.warning(f"not in the training split, and so left out: {listed(unknown)}")
    pictures = tested.relabelled(classes)
    log_reading(tested, chain(*pictures.values()))
    return pictures
