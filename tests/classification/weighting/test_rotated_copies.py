import numpy as np
import pytest

from bovw.classification.weighting.rotated_copies import is_worse
from tests.helpers import auto, glyph


@pytest.mark.parametrize("change", [lambda image: image[::-1, ::-1], np.fliplr], ids=["69", "bd"])
def test_a_turn_or_a_mirror_can_tell_classes_apart(change):
    pictures = [change(glyph("6", n)) if n % 2 else glyph("6", n) for n in range(50)]
    fitted = auto(pictures[:20], np.arange(20) % 2)
    assert fitted.score(pictures[20:], np.arange(30) % 2) == 1
    assert "orientation" in fitted.model_.findings.split(";")[0]


def test_turned_copies_that_narrow_the_margins_are_refused_even_without_errors():
    before = np.full(20, 1.3)
    assert is_worse(before - np.repeat([0, 0.4], 10), before)
    assert not is_worse(before - 0.02, before)
    assert not is_worse(before[:0], before[:0])


def test_pictures_at_any_angle_are_learned_from_few():
    angles, labels = np.random.default_rng(0).uniform(0, 360, 90), np.arange(90) % 3
    pictures = [glyph("AES"[n % 3], n, angle) for n, angle in enumerate(angles)]
    fitted = auto(pictures[:30], labels[:30])
    assert fitted.score(pictures[30:], labels[30:]) > 0.9
    assert "orientation" in fitted.model_.findings.split(";")[1]
