from dataclasses import replace

import numpy as np
import pytest

from bovw.classification.settings import Settings, changed
from bovw.classification.train_and_test import cached_train_and_test
from bovw.classification.training import fit
from bovw.data.dataset import from_folders
from bovw.data.split import split_classes
from tests.helpers import SMALL, texture


def run(split, n_jobs=1, use_cache=False, **changes):
    return cached_train_and_test(
        split, changed(Settings(), SMALL | changes), n_jobs=n_jobs, use_cache=use_cache
    )


@pytest.fixture
def split(shapes):
    return split_classes(from_folders(shapes).select("all"))


@pytest.mark.parametrize(
    "changes",
    [
        {"words": 150},
        {"kernel": "chi2"},
        {"kernel": "rbf", "encoder": "soft"},
        {"encoder": "vlad", "cells": (1, 2)},
        {"encoder": "fisher", "shape": "both", "bands": 2, "colour": 0.2, "words": 4},
        {"descriptor": "opencv", "step": 10, "dimensions": 0, "vocabularies": 1},
    ],
)
def test_learns_and_gives_the_same_scores_on_any_number_of_workers(split, changes):
    one, three = run(split, 1, **changes), run(split, 3, **changes)
    assert one.n_errors <= 1
    np.testing.assert_array_equal(one.scores, three.scores)


def test_the_seed_matters(split):
    assert not np.array_equal(run(split).scores, run(split, seed=1).scores)


def test_test_images_shape_nothing(split):
    others = [p._replace(source=texture(i)) for i, p in enumerate(split.test[1:])]
    swapped = replace(split, test=[split.test[0], *others])
    np.testing.assert_array_equal(run(split).scores[0], run(swapped).scores[0])


def test_class_order_changes_only_the_columns(shapes, split):
    backwards = run(split_classes(from_folders(shapes).select([3, 2, 1])))
    assert backwards.classes == ["square", "ring", "cross"]
    np.testing.assert_array_equal(backwards.scores[:, ::-1], run(split).scores)


def test_the_cache_is_reused_only_for_the_same_files_and_settings(split, monkeypatch):
    first, trainings = run(split, use_cache=True), []
    monkeypatch.setattr(
        "bovw.classification.train_and_test.fit", lambda *a: trainings.append(1) or fit(*a)
    )
    np.testing.assert_array_equal(run(split, use_cache=True).scores, first.scores)
    assert not trainings
    run(split, use_cache=True, C=3)
    split.train[0].source.write_bytes(split.test[-1].source.read_bytes())
    result = run(split, use_cache=True)
    assert len(trainings) == 2
    assert result.duplicates == [[split.train[0].name, split.test[-1].name]]


def test_fold_2_beats_vlfeats_recipe(caltech):
    split = split_classes(from_folders(caltech).select("11-20"))
    assert cached_train_and_test(split, Settings()).test_error <= 0.125  # the recipe: 0.175
