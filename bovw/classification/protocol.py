"""The experiment: train on one part of each class and test on another."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bovw.classification.recipes import spelt_out
from bovw.classification.result import Result
from bovw.classification.settings import Settings
from bovw.classification.training import Trainer
from bovw.classification.training_set import TrainingSet
from bovw.data.copies import Fingerprints
from bovw.data.dataset import Picture
from bovw.data.pictures import digests, preload
from bovw.data.split import Split
from bovw.support.cache import Arrays, cached, fingerprint
from bovw.support.progress import stage, timed
lazy from bovw.classification.reasons import Reasons, find_reasons


def run_experiment(
    title: str,
    split: Split,
    settings: Settings,
    n_jobs: int | None = -1,
    use_cache: bool = True,
    with_reasons: bool = False,
    with_copies: bool = False,
) -> Result:
    """Fit a model to `split.train` alone, and score `split.test` with it.

    `with_copies` also finds the test pictures that are near copies of training pictures.
    """
    labels = [picture.label for picture in split.train]
    keys = digests([picture.source for picture in split.train + split.test], n_jobs)

    def scored(scores: np.ndarray) -> Result:
        counts = [n_train for n_train, _ in split.counts().values()]
        scores = scores[:, np.searchsorted(np.sort(split.classes), split.classes)]
        return Result(title, split.classes, counts, split.test, scores, settings, split.seed)

    def compute() -> Arrays:
        with timed() as seconds:
            train = [picture.source for picture in split.train]
            data = TrainingSet.read(train, labels, settings, n_jobs, for_scores_alone=True)
            test, _ = preload(
                [p.source for p in split.test], data.preprocessing, n_jobs, "Reading test images"
            )
            trainer = Trainer(data, settings, n_jobs)
            model = trainer.model(for_scores_alone=True)
            vectors = trainer.problem.rows if with_reasons else None
            del trainer
            arrays = {"scores": model.scores(test, n_jobs), "findings": np.array(model.findings)}
            if with_reasons:
                result = scored(arrays["scores"])
                arrays |= find_reasons(model, result, n_jobs, split.train, vectors)
            if with_copies:
                with stage("Looking for training pictures"):
                    classes = np.array([picture.label for picture in split.test])
                    seen = (
                        data.fingerprints
                        if len(data.fingerprints.digests)
                        else Fingerprints.of(train, n_jobs)
                    )
                    shown = Fingerprints.of(test, n_jobs)
                    arrays["repeats"] = np.any(seen.copies_among(shown, classes, n_jobs), axis=0)
        return arrays | {"seconds": np.array(json.dumps(seconds))}

    extras = split.classes if with_reasons else None, with_copies, [p.label for p in split.test]
    key = fingerprint("experiment", keys, labels, spelt_out(settings), extras)
    arrays = cached(key, compute) if use_cache else compute()
    return replace(
        scored(arrays["scores"]),
        seconds=json.loads(str(arrays["seconds"])),
        duplicates=find_duplicates(split.train + split.test, keys, len(split.train)),
        reasons=Reasons.of(arrays, split.train) if with_reasons else None,
        repeats=arrays.get("repeats"),
        findings=str(arrays["findings"]),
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
