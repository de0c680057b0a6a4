"""Pictures of more than 8 bits keep their level where it says something, and only there."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile

from bovw import BovwClassifier
from bovw.classification.explain import heat_map
from bovw.classification.settings import Settings
from bovw.classification.train_and_test import cached_train_and_test
from bovw.data.dataset import from_folders
from bovw.data.decode import Encoded
from bovw.data.pictures import Preprocessing
from bovw.data.scale import with_scale
from bovw.data.split import split_classes
from tests.helpers import SET_SMALL, SMALL, drawings, texture, validated

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

PLAIN = Preprocessing(48, colour=True)
IS_HOT = np.arange(24) % 2
GREYS = [texture(seed).astype(np.uint16) for seed in range(24)]
NOISE = np.random.default_rng(0).random(GREYS[0].shape)


def counts(grey, is_hot):
    return 29_300 + 2 * grey + 4000 * int(is_hot)


THERMAL = list(map(counts, GREYS, IS_HOT, strict=True))
KINDS = {
    "counts": counts,
    "kelvin": lambda grey, is_hot: (293 + grey / 50 + 12 * is_hot).astype(np.float32),
    "frost": lambda grey, is_hot: grey / 50 - 30 + 12 * is_hot,
    "12 bits": lambda grey, is_hot: 3 * grey + 900 * int(is_hot),
    "hot pixels": lambda grey, is_hot: np.where(NOISE < 0.005, 65535, counts(grey, is_hot)),
    "holes": lambda grey, is_hot: np.where(NOISE < 0.1, 0, 800 + grey + 1500 * int(is_hot)),
    "NaN": lambda grey, is_hot: np.where(NOISE < 0.1, np.nan, 1.5 + grey / 500 + is_hot),
    "either side": lambda grey, is_hot: counts(grey, 0) + is_hot * (-1) ** int(grey.sum()) * 4e3,
}


def scale_of(sources, targets=IS_HOT):
    return with_scale(PLAIN, sources, targets, None).scale


def write_thermal(root):
    for number, (pixels, is_hot) in enumerate(zip(THERMAL, IS_HOT, strict=True)):
        folder = root / ("normal", "hot")[is_hot]
        folder.mkdir(parents=True, exist_ok=True)
        tifffile.imwrite(folder / f"{number:02}.tif", pixels)
    return root


@pytest.mark.parametrize("kind", KINDS)
def test_classes_that_differ_only_in_level_are_told_apart(kind):
    pictures = list(map(KINDS[kind], GREYS, IS_HOT, strict=True))
    classifier = BovwClassifier(**SMALL).fit(pictures[:16], IS_HOT[:16])
    assert classifier.score(pictures[16:], IS_HOT[16:]) == 1


def test_faint_detail_survives_a_wide_scale():
    images, shapes = drawings(12)
    is_hot = np.arange(len(images)) // 2 % 2
    pictures = [
        image[..., 0] / 255 + 500.5 * hot for image, hot in zip(images, is_hot, strict=True)
    ]
    labels = np.char.add(shapes, is_hot.astype(str))
    classifier = BovwClassifier(**SMALL | {"words": 40}).fit(pictures[::2], labels[::2])
    assert classifier.score(pictures[1::2], labels[1::2]) > 0.85


@pytest.mark.parametrize("seed", range(5))
def test_a_level_that_drifts_gets_no_scale(seed):
    rng = np.random.default_rng(seed)
    assert scale_of([grey * rng.uniform(1, 9) + rng.uniform(0, 9000) for grey in GREYS]) is None


@pytest.mark.parametrize(("dtype", "factor"), [("u1", 1), ("f4", 1), ("f8", 1 / 255), ("u2", 257)])
def test_eight_bit_levels_get_no_scale_in_any_type(dtype, factor):
    levels = [grey // 2 + 100 * int(hot) for grey, hot in zip(GREYS, IS_HOT, strict=True)]
    assert scale_of([(own * factor).astype(dtype) for own in levels]) is None


def test_stray_pictures_do_not_move_the_scale():
    blank, eight_bit = np.zeros((9, 9), np.uint16), texture(0)
    strays = [blank, blank + 65535, eight_bit, "missing.tif"]
    preprocessing = with_scale(PLAIN, [*strays, *THERMAL[4:]], IS_HOT, None)
    assert preprocessing.scale == pytest.approx((29_300, 33_810), abs=100)
    np.testing.assert_array_equal(preprocessing.image(eight_bit), PLAIN.image(eight_bit))


def test_flat_pictures_and_few_pictures():
    assert scale_of([np.full((9, 9), 300.5 + 900 * hot) for hot in IS_HOT]) == (300.5, 1200.5)
    assert scale_of([np.full((9, 9), -5.5)] * len(IS_HOT)) is None
    assert scale_of(THERMAL[:6], IS_HOT[:6])
    assert scale_of(THERMAL[:2], IS_HOT[:2]) is None


def test_a_picture_beyond_the_scale_keeps_its_detail_and_its_side():
    preprocessing = with_scale(PLAIN, THERMAL, IS_HOT, None)
    colder, hotter = preprocessing.image(GREYS[0] + 1000), preprocessing.image(GREYS[0] + 60_000)
    assert colder.max() < 128 < hotter.min()
    assert min(np.ptp(colder), np.ptp(hotter)) > 40


@pytest.mark.parametrize("suffix", [".png", ".tif", ".pgm"])
def test_files_and_arrays_agree(suffix):
    files = [Encoded("a", cv2.imencode(suffix, pixels)[1].tobytes()) for pixels in THERMAL]
    preprocessing = with_scale(PLAIN, files, IS_HOT, None)
    assert preprocessing.scale == scale_of(THERMAL)
    np.testing.assert_array_equal(preprocessing.image(files[1]), preprocessing.image(THERMAL[1]))


def test_every_command_uses_the_scale(bovw):
    folder = write_thermal(Path("set"))
    trained = json.loads(bovw("train", folder, "-o", "m.npz", "--json", *SET_SMALL).out)
    assert trained["accuracy"] == 1
    assert trained["scale"] == list(scale_of(THERMAL))
    assert json.loads(bovw("evaluate", "m.npz", folder, "--json").out)["test_error"] == 0

    classifier, path = BovwClassifier.load("m.npz"), folder / "hot" / "01.tif"
    (answer,) = json.loads(bovw("predict", "m.npz", path, "--json").out)["predictions"]
    assert answer["probabilities"]["hot"] == classifier.predict_proba([THERMAL[1]])[0, 0]
    bovw("embed", "m.npz", path, "-o", "vectors.npz")
    with np.load("vectors.npz") as saved:
        np.testing.assert_array_equal(saved["vectors"], classifier.transform([THERMAL[1]]))
    assert heat_map(classifier.model_, path, 0, (8, 8)).sum() > 0


def test_the_experiment_and_tuning_learn_the_scale_from_training_pictures_alone():
    split = split_classes(from_folders(write_thermal(Path("set"))).select("all"))
    settings = Settings(**SMALL).checked()
    (trial,) = validated(split.train, [settings], None, repeats=1)
    assert trial.error == 0
    before = cached_train_and_test(split, settings, n_jobs=None)
    assert before.n_errors == 0
    for picture in split.test[1:]:
        tifffile.imwrite(picture.source, GREYS[0] + 60_000)
    after = cached_train_and_test(split, settings, n_jobs=None)
    np.testing.assert_array_equal(after.scores[0], before.scores[0])


def test_one_steady_class_knows_no_other_level():
    normal = [counts(grey, 0) for grey in GREYS]
    BovwClassifier(**SMALL).fit(normal[:16], ["good"] * 16).save("m.npz")
    classifier = BovwClassifier.load("m.npz")
    assert classifier.unknown(normal[16:]).mean() < 0.3
    assert classifier.unknown([counts(grey, 1) for grey in GREYS[16:]]).all()


def test_one_class_that_drifts_overlooks_the_level():
    drifting = [grey + 1000 * (1 + number) for number, grey in enumerate(GREYS)]
    classifier = BovwClassifier(**SMALL).fit(drifting[:16], ["good"] * 16)
    usual, far = classifier.novelty([GREYS[20] + 5000, GREYS[20] + 60_000])
    assert usual == far


def test_a_small_spot_keeps_its_level():
    pictures = [20 + grey / 80 for grey in GREYS]
    for picture, is_hot in zip(pictures, IS_HOT, strict=True):
        picture[10:14, 10:14] += 60 if is_hot else 25
    assert scale_of(pictures).high > 75


def test_a_picture_in_another_unit_is_unknown():
    model = BovwClassifier(**SMALL).fit(THERMAL, IS_HOT).model_
    (answer,) = model.predict([THERMAL[0] / 100 - 273.15], None)
    assert answer.unknown
