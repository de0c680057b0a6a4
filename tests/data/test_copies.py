import io

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageEnhance

from bovw.classification.estimate import train_and_estimate
from bovw.classification.settings import Settings
from bovw.data.copies import Fingerprints
from bovw.data.dataset import Picture
from bovw.data.folds import draw_folds, held_out_sets
from tests.helpers import SMALL, scene


def augmented(pixels, seed):
    """Mirrored or turned on its side, tilted, cropped, relit and recompressed."""
    rng, picture, file = np.random.default_rng(seed), Image.fromarray(pixels), io.BytesIO()
    picture = picture.transpose(int(rng.integers(7))).rotate(rng.uniform(-8, 8), Image.BILINEAR)
    corner = rng.uniform(0, 0.1, 2)
    picture = picture.crop(tuple(np.r_[corner, corner + 0.9] * np.tile(picture.size, 2)))
    ImageEnhance.Brightness(picture).enhance(rng.uniform(0.7, 1.2)).save(file, "JPEG", quality=50)
    return np.array(Image.open(file))


def groups(pictures, targets):
    return Fingerprints.of(pictures, 2).groups(np.array(targets)).tolist()


@pytest.mark.parametrize("searched_whole", [1500, 10])
def test_augmented_copies_form_groups(monkeypatch, searched_whole):
    monkeypatch.setattr("bovw.data.lookalikes._SEARCHED_WHOLE", searched_whole)
    pictures = [augmented(scene(n // 3), n) for n in range(60)]
    assert groups(pictures, np.arange(60) // 30) == [n - n % 3 for n in range(60)]


def test_two_bursts_of_one_view_are_one_group():
    views = [scene(0), augmented(scene(0), 1)]
    noise = np.random.default_rng(0).integers(0, 3, (12, 1, 1))
    bursts = [(views[n // 6] * 0.9 + noise[n] + n).astype(np.uint8) for n in range(12)]
    found = groups(bursts + [scene(n) for n in range(1, 5)], [0] * 12 + [1] * 4)
    assert found == [0] * 12 + [12, 13, 14, 15]


def test_a_long_pan_stays_whole():
    wide = scene(0, 160, 400)
    frames = [wide[:, 4 * n : 4 * n + 160] for n in range(50)]
    found = groups(frames + [scene(n) for n in range(1, 9)], [0] * 50 + [1] * 8)
    assert found[:50] == [0] * 50


def test_a_chain_of_weak_likenesses_is_cut_into_stretches():
    wide, noise = scene(0, 160, 900), np.random.default_rng(0).normal(0, 42, (50, 160, 160))
    frames = [np.uint8((wide[:, 12 * n :][:, :160] + noise[n]).clip(0, 255)) for n in range(50)]
    found = groups(frames + [scene(n) for n in range(1, 9)], [0] * 50 + [1] * 8)
    assert max(np.bincount(found)) <= 10
    assert np.mean(np.diff(found[:50]) == 0) > 0.65


def test_a_fixed_camera_does_not_make_everything_a_copy():
    rng, pictures = np.random.default_rng(0), [scene(0) for _ in range(40)]
    for picture in pictures:
        cv2.circle(picture, rng.integers(30, 120, 2).tolist(), 14, 255, -1)
    assert len(set(groups(pictures, np.arange(40) % 2))) > 25


def test_copies_of_training_pictures_are_recognised():
    blank = np.zeros((50, 50), np.uint8)
    seen = Fingerprints.of([blank, *map(scene, range(8))], 1)
    shown = Fingerprints.of([scene(3), augmented(scene(5), 0), scene(20), blank + 9], 1)
    exact, near = seen.copies_among(shown)
    assert (exact.tolist(), near.tolist()) == ([1, 0, 0, 0], [0, 1, 0, 0])
    assert not np.any(Fingerprints.none().copies_among(shown))


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 14)), min_size=1), st.integers(2, 5))
def test_folds_keep_groups_whole_and_every_class_in_training(samples, n_folds):
    targets, owners = (np.unique(v, return_inverse=True)[1] for v in zip(*samples, strict=True))
    folds = draw_folds(targets, owners, n_folds)
    assert all(len(set(folds[owners == group])) == 1 for group in owners)
    assert all(set(targets[folds != fold]) == set(targets) for fold in range(n_folds))


@given(st.lists(st.integers(2, 12), min_size=2, max_size=6), st.integers(2, 5))
def test_each_class_is_dealt_out_evenly(sizes, n_folds):
    targets = np.random.default_rng(0).permutation(np.arange(len(sizes)).repeat(sizes))
    folds = draw_folds(targets, np.arange(len(targets)), n_folds)
    for target in range(len(sizes)):
        assert np.ptp(np.bincount(folds[targets == target], minlength=n_folds)) <= 1


@pytest.mark.parametrize(
    ("sizes", "n_run"), [([1250, 1250], 1), ([3000, 2], 5), ([3000, 1], 1), ([5] * 600, 1)]
)
def test_the_early_stop_waits_for_small_classes(sizes, n_run):
    targets = np.arange(len(sizes)).repeat(sizes)
    alone = np.arange(len(targets))
    masks = held_out_sets(draw_folds(targets, alone, 5), targets, 500, alone)
    assert len(masks) == n_run
    assert set(targets[np.any(masks, axis=0)]) == set(np.flatnonzero(np.array(sizes) > 1))


def test_a_video_counts_as_one_view(monkeypatch):
    monkeypatch.setattr("bovw.classification.validation.ENOUGH_HELD_OUT", 8)
    views = [(n, scene(n)) for n in range(10)]
    views += [(n, scene(n) // 2 + frame) for n in (0, 1) for frame in range(9)]
    pictures = [Picture("", pixels, "ab"[n % 2]) for n, pixels in views]
    estimate = train_and_estimate(pictures, Settings(**SMALL), 5, 2).held_out
    assert estimate.weights.sum() == pytest.approx(8)
    assert set(estimate.weights.round(6)) == {1, 0.1}  # a view has one picture, or ten
