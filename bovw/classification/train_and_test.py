"""Training on one split's training pictures, and scoring its test pictures."""

import json
from dataclasses import replace

import numpy as np

from bovw.classification.channels import build_channels, cache_key
from bovw.classification.duplicates import find_duplicates
from bovw.classification.result import Result
from bovw.classification.settings import Settings, recipe_of
from bovw.classification.training import calibrate_if_uneven, fit
from bovw.classification.training_set import group_near_copies, read_training_set
from bovw.data.copies import Fingerprints
from bovw.data.pictures import digests, preload
from bovw.data.split import Split
from bovw.support.cache import Cache
from bovw.support.disk_cache import Arrays, cached, fingerprint
from bovw.support.progress import stage, timed
from bovw.svm.calibration import is_uneven
lazy from bovw.classification.reasons import Reasons, find_reasons


def train_and_test(
    split: Split,
    settings: Settings,
    *,
    n_jobs: int | None = -1,
    find_repeats: bool = False,
    explain: bool = False,
    network_cache: Cache | None = None,
) -> Result:
    """Fit a model to `split.train` alone, and score `split.test` with it.

    With `find_repeats`, the result says which test pictures are near copies of training pictures.
    With `explain`, it has the `reasons` that a report shows.
    """
    sources = [picture.source for picture in split.train]
    labels = [picture.label for picture in split.train]
    pictures = read_training_set(sources, labels, settings, n_jobs)
    # The test pictures are read now, so that a bad file is named before the training.
    test_sources = [picture.source for picture in split.test]
    test_images, _ = preload(test_sources, pictures.preprocessing, n_jobs, "Reading test pictures")

    # Learning channel weights, and calibrating classes of unequal size, both hold pictures out.
    # Near copies must then be held out together.
    if recipe_of(settings).learns_weights or is_uneven(pictures.targets):
        pictures = group_near_copies(pictures, n_jobs)
    fitted = fit(pictures, build_channels(settings, network_cache), settings, n_jobs)
    model = calibrate_if_uneven(fitted, n_jobs).model

    # The model's classes are sorted, and the result's are in the order that the user gave.
    columns = [model.names.index(name) for name in split.classes]
    scores = model.scores(test_images, n_jobs)[:, columns]
    result = _result(split, settings, scores, model.findings)
    if explain:
        reasons = find_reasons(model, result, n_jobs, split.train, fitted.vectors)
        result = replace(result, reasons=reasons)
    if find_repeats:
        with stage("Looking for training pictures"):
            tested = Fingerprints.of(test_images, n_jobs)
            test_labels = np.array([picture.label for picture in split.test])
            is_copy, is_near_copy = pictures.fingerprints.copies_among(tested, test_labels, n_jobs)
        result = replace(result, repeats=is_copy | is_near_copy)
    return result


def cached_train_and_test(
    split: Split,
    settings: Settings,
    *,
    n_jobs: int | None = -1,
    use_cache: bool = True,
    find_repeats: bool = False,
    explain: bool = False,
    network_cache: Cache | None = None,
) -> Result:
    """The result of `train_and_test`, which is reused from an earlier run if nothing differs.

    It also has the time that each stage took, and the pictures that are in the data twice.
    """
    everything = split.train + split.test
    hashes = digests([picture.source for picture in everything], n_jobs)

    def compute() -> Arrays:
        with timed() as seconds:
            result = train_and_test(
                split,
                settings,
                n_jobs=n_jobs,
                find_repeats=find_repeats,
                explain=explain,
                network_cache=network_cache,
            )
        return _as_arrays(replace(result, seconds=seconds))

    if use_cache:
        labels = [picture.label for picture in everything]
        data = hashes, labels, len(split.train), split.classes
        key = fingerprint("experiment", data, cache_key(settings), find_repeats, explain)
        arrays = cached(key, compute)
    else:
        arrays = compute()
    return replace(
        _result(split, settings, arrays["scores"], str(arrays["findings"])),
        seconds=json.loads(str(arrays["seconds"])),
        duplicates=find_duplicates(everything, hashes, len(split.train)),
        repeats=arrays.get("repeats"),
        reasons=Reasons.from_arrays(arrays, split.train) if explain else None,
    )


def _result(split: Split, settings: Settings, scores: np.ndarray, findings: str) -> Result:
    return Result(
        classes=split.classes,
        train_counts=[n_train for n_train, _ in split.counts().values()],
        test=split.test,
        scores=scores,
        settings=settings,
        split_seed=split.seed,
        findings=findings,
    )


def _as_arrays(result: Result) -> Arrays:
    """The parts of a result that took work, as the cache on disk stores them."""
    arrays = {
        "scores": result.scores,
        "findings": np.array(result.findings),
        "seconds": np.array(json.dumps(result.seconds)),
    }
    if result.repeats is not None:
        arrays["repeats"] = result.repeats
    if result.reasons is not None:
        arrays |= result.reasons.arrays()
    return arrays
