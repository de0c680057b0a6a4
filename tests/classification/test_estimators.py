import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from bovw import (
    BovwClassifier,
    DenseSift,
    InputError,
    OneVersusAllSvm,
    WordEncoder,
)
from bovw.encoding.settings import EncoderSettings
from bovw.features.settings import DescriptorSettings
from tests.helpers import SMALL, drawings

IMAGES, LABELS = drawings(8)
NEW, NEW_LABELS = drawings(2, first=100)


@pytest.fixture(scope="module")
def fitted():
    return BovwClassifier(**SMALL, colour=0.2).fit(IMAGES, LABELS)


@pytest.mark.parametrize("estimator", [BovwClassifier(), DenseSift(), WordEncoder()], ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_no_attributes_set_in_init",
        "check_parameters_default_constructible",
        "check_get_params_invariance",
        "check_set_params",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_mixin_order",
        "check_valid_tag_types",
    ],
)
def test_scikit_learns_checks_that_need_no_table(estimator, check):
    getattr(estimator_checks, check)(type(estimator).__name__, estimator)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_the_svm_passes_all_of_scikit_learns_checks():
    inexact = {"check_sample_weight_equivalence_on_dense_data": "the solver stops at 0.001"}
    estimator_checks.check_estimator(OneVersusAllSvm(n_jobs=1), expected_failed_checks=inexact)


def test_a_weight_is_as_good_as_repeats():
    rng = np.random.default_rng(0)
    X, y, weights = rng.random((30, 4)), np.arange(30) % 3, rng.integers(0, 4, 30)
    repeated = OneVersusAllSvm().fit(X.repeat(weights, axis=0), y.repeat(weights))
    weighted = OneVersusAllSvm().fit(X, y, weights)
    np.testing.assert_allclose(
        weighted.decision_function(X), repeated.decision_function(X), atol=0.01
    )


def test_the_stages_make_the_classifier(fitted):
    stages = (
        DenseSift(**DescriptorSettings.of(fitted).values()),
        WordEncoder(**EncoderSettings.of(fitted).values()),
    )
    pipeline = make_pipeline(*stages, OneVersusAllSvm()).fit(IMAGES, LABELS)
    np.testing.assert_allclose(
        pipeline.decision_function(NEW), fitted.decision_function(NEW), atol=1e-4
    )


def test_pipelines_can_give_data_frames(fitted):
    stages = DenseSift(size=48, scales=(4,)), WordEncoder(words=12), OneVersusAllSvm()
    for steps in (stages, (clone(fitted), OneVersusAllSvm())):
        pipeline = make_pipeline(*steps).set_output(transform="pandas").fit(IMAGES, LABELS)
        assert isinstance(pipeline[:-1].transform(NEW), pd.DataFrame)
        assert pipeline.score(NEW, NEW_LABELS) == 1


@pytest.mark.parametrize("encoder", ["histogram", "soft", "vlad", "fisher"])
@pytest.mark.parametrize("with_positions", [False, True])
def test_encoders_take_ones_own_descriptors(encoder, with_positions):
    rng, labels = np.random.default_rng(0), np.arange(20) % 2
    items = [rng.normal(0.6 * label, 1, (300, 10)) for label in labels]
    if with_positions:
        items = [(item, rng.random((300, 2))) for item in items]
    pipeline = make_pipeline(
        WordEncoder(encoder=encoder, words=60 if encoder == "soft" else 4, cells=2),
        OneVersusAllSvm(),
    )
    assert pipeline.fit(items[:10], labels[:10]).score(items[10:], labels[10:]) == 1
    assert not pipeline[0].transform([None]).any()
    with pytest.raises(InputError, match=r"\(n, 10\)"):
        pipeline.predict([np.ones((5, 9))])
