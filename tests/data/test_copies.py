import cv2
import numpy as np
import pytest

from bovw.classification.estimate import train_and_estimate
from bovw.classification.settings import Settings
from bovw.data.copies import Fingerprints
from bovw.data.dataset import Picture
from tests.helpers import SMALL, augmented, scene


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


def test_a_chain_of_weak_similarities_is_cut_into_stretches():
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


def test_a_video_counts_as_one_view(monkeypatch):
    monkeypatch.setattr("bovw.classification.estimate.ENOUGH_HELD_OUT", 8)
    views = [(n, scene(n)) for n in range(10)]
    views += [(n, scene(n) // 2 + frame) for n in (0, 1) for frame in range(9)]
    pictures = [Picture("", pixels, "ab"[n % 2]) for n, pixels in views]
    estimate = train_and_estimate(pictures, Settings(**SMALL), 5, 2).held_out
    assert estimate.weights.sum() == pytest.approx(8)
    assert set(estimate.weights.round(6)) == {1, 0.1}  # a view has one picture, or ten
