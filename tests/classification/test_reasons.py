import numpy as np
import pytest

from bovw.classification.settings import Settings, changed
from bovw.classification.train_and_test import cached_train_and_test
from bovw.data.dataset import Picture
from bovw.data.split import split_classes
from tests.helpers import SMALL


def stripes(label, number, upright):
    noise = np.random.default_rng([number, upright]).integers(0, 40, (48, 48, 3))
    pattern = np.tile(np.arange(48) // 4 % 2, (48, 1))
    pixels = (pattern if upright else pattern.T)[..., None] * [200, 90, 20] + noise
    return Picture(source=pixels.astype(np.uint8), label=label, name=f"{label}{number}")


def test_a_mistake_is_traced_to_its_copy_in_training():
    pictures = {name: [stripes(name, n, name == "up") for n in range(6)] for name in ("up", "flat")}
    pictures["flat"][5] = pictures["up"][2]._replace(label="flat")
    split = split_classes(pictures, 4, 2, None, None)
    result = cached_train_and_test(split, changed(Settings(), SMALL), explain=True)
    ((row, mistake),) = result.reasons.mistakes.items()
    assert result.test[row].label == "flat"
    assert [split.train[n].label for n in mistake.nearest] == ["up", "flat"]
    assert split.train[mistake.nearest[0]].name == "up2"
    assert mistake.similarity[0] == pytest.approx(1, abs=1e-4)
    votes = mistake.shape_votes + mistake.colour_votes
    assert mistake.heat.sum() == pytest.approx(votes, rel=0.1)
    assert votes > 0
    assert not np.ptp(result.reasons.words, axis=-1).any()  # SIFT's patches are grey
