import numpy as np

from bovw.classification.channels import build_channels
from bovw.classification.presets import PRESETS
from bovw.classification.settings import Settings, changed
from bovw.classification.weighting.findings import findings_in_words
from tests.helpers import auto, drawings, texture


def test_colour_is_found_where_it_alone_matters():
    def tinted(seed):
        return np.uint8(texture(seed)[..., None] * np.roll([1, 0.7, 0.7], seed % 3))

    fitted = auto([tinted(seed) for seed in range(30)], np.arange(30) % 3)
    assert fitted.score([tinted(seed) for seed in range(30, 60)], np.arange(30) % 3) == 1
    assert fitted.model_.findings.startswith("colour")
    assert len(fitted.model_.vectoriser.channels) < 8


def test_findings_name_something_and_need_evidence():
    rings = build_channels(changed(Settings(), PRESETS["auto"]))[2:3]
    for harms, start in ((False, "texture matters;"), (True, "orientation matters;")):
        assert findings_in_words(rings, [0.1], is_grey=False, rotation_harms=harms).startswith(
            start
        )
    assert auto(*drawings(1)).model_.findings == ""
