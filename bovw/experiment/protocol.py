"""The experiment: train on one part of each class and test on another."""

import json
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from bovw.cache import Arrays, cached, fingerprint
from bovw.data.dataset import Picture
from bovw.data.pictures import digests, preload
from bovw.data.split import Split
from bovw.experiment.result import Result
from bovw.experiment.words import telling_words
from bovw.model import Model
from bovw.progress import timed
from bovw.settings import Settings, values


def run_experiment(
    title: str,
    split: Split,
    settings: Settings,
    n_jobs: int | None = -1,
    use_cache: bool = True,
    with_words: bool = False,
) -> Result:
    """Fit a model to `split.train` alone, and score `split.test` with it."""
    labels = [picture.label for picture in split.train]
    keys = digests([picture.source for picture in split.train + split.test], n_jobs)

    def compute() -> Arrays:
        with timed() as seconds:
            test = preload([p.source for p in split.test], settings, n_jobs, "Reading test images")
            train = [picture.source for picture in split.train]
            model = Model.train(train, labels, settings, n_jobs, for_probabilities=False)
            arrays = {"scores": model.scores(test, n_jobs)}
            if with_words:
                arrays["words"] = telling_words(model, split.train, split.classes, n_jobs)
        return arrays | {"seconds": np.array(json.dumps(seconds))}

    key = fingerprint("experiment", keys, labels, values(settings), with_words and split.classes)
    arrays = cached(key, compute) if use_cache else compute()
    return Result(
        title,
        split.classes,
        [n_train for n_train, _ in split.counts().values()],
        split.test,
        arrays["scores"][:, np.searchsorted(np.sort(split.classes), split.classes)],
        settings,
        split.seed,
        json.loads(str(arrays["seconds"])),
        find_duplicates(split.train + split.test, keys, len(split.train)),
        arrays.get("words"),
    )


def find_duplicates(
    pictures: Sequence[Picture], keys: Sequence[int], n_train: int
) -> list[list[str]]:
    """Identical pictures that differ in class, or lie both within and after the first `n_train`."""
    copies = defaultdict(list)
    for index, key in enumerate(keys):
        copies[key].append(index)
    return [
        [pictures[index].name for index in group]
        for group in copies.values()
        if len({(pictures[index].label, index < n_train) for index in group}) > 1
    ]
