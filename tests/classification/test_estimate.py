from bovw.classification.estimate import train_and_estimate
from bovw.classification.presets import PRESETS
from bovw.classification.settings import Settings, changed
from bovw.data.dataset import Picture
from tests.helpers import QUICK_AUTO, scene


def test_the_estimate_is_chance_on_meaningless_classes():
    pictures = [Picture(str(n), scene(n, 64, 64), "ab"[n % 2]) for n in range(60)]
    settings = changed(Settings(), PRESETS["auto"] | QUICK_AUTO)
    assert train_and_estimate(pictures, settings, 5, 2).held_out.accuracy() < 0.66
