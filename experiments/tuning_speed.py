"""A sweep beside GridSearchCV over the same estimator, grid and folds, on fold 1.

The errors differ a little, as the sweep's vocabularies come from halves of the pictures.
"""

import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np
from sklearn.model_selection import GridSearchCV, ParameterGrid

from bovw import BovwClassifier
from bovw.classification.settings import Settings
from bovw.data.copies import Fingerprints
from bovw.data.dataset import FOLD_1, from_folders
from bovw.data.split import split_classes
from bovw.tuning.cv_splits import draw_cv_splits
from bovw.tuning.search import run_sweep
from bovw.tuning.sweep import Sweep
from experiments.measure import command_line, publish

FOLDS = (3, 5)
GRIDS = [
    {"C": [0.1, 1.0, 10.0, 100.0, 1000.0]},
    {"C": [1.0, 10.0, 100.0], "gamma": [0.1, 0.3, 1.0], "kernel": ["rbf"]},
    {"C": [1.0, 10.0], "cells": [(2,), (4,)], "words": [250, 500]},
    {"words": [125, 250, 500, 1000]},
]


def main() -> None:
    dataset = from_folders(command_line(__doc__).parse_args().data_path)
    pictures, rows = split_classes(dataset.select(FOLD_1)).train, []
    paths, labels = [p.source for p in pictures], [p.label for p in pictures]
    targets = np.unique(labels, return_inverse=True)[1]
    groups = Fingerprints.of(paths, -1).groups(targets)

    def grid_search(grid, n_folds):
        held = draw_cv_splits(targets, groups, n_folds, 1).held[0]
        folds = [(np.flatnonzero(~part), np.flatnonzero(part)) for part in held]
        search = GridSearchCV(BovwClassifier(n_jobs=1), grid, cv=folds, refit=False, n_jobs=-1)
        return 1 - search.fit(paths, labels).cv_results_["mean_test_score"]

    def sweep(grid, n_folds):
        with tempfile.TemporaryDirectory() as scratch:
            tuning = run_sweep(
                pictures, Settings(), Sweep([grid], n_folds), Path(scratch, "trials.csv")
            )
        return np.array([trial.error for trial in tuning.curves[0].trials])

    def timed(search, *task):
        start = time.perf_counter()
        return search(*task), time.perf_counter() - start

    for search in (grid_search, sweep):  # start the workers and load the kernels
        search({"words": [200]}, 2)
    for n_folds, grid in product(FOLDS, GRIDS):
        (expected, theirs), (found, ours) = (
            timed(search, grid, n_folds) for search in (grid_search, sweep)
        )
        rows.append(
            {"grid": " x ".join(grid), "folds": n_folds, "trials": len(ParameterGrid(grid))}
            | {"bovw_seconds": ours, "grid_search_seconds": theirs, "speedup": theirs / ours}
            | {"largest_error_difference": abs(found - expected).max()}
        )
    publish("tuning_speed", rows)


if __name__ == "__main__":
    main()
