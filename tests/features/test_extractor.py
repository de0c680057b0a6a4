from dataclasses import dataclass

import numpy as np

from bovw import BovwClassifier
from bovw.classification.explain import heat_map
from bovw.features import EXTRACTORS
from bovw.features.extractor import Descriptors, Extractor
from bovw.support.parameters import parameter
from tests.helpers import SMALL, drawings

IMAGES, LABELS = drawings(6)


@dataclass(kw_only=True, unsafe_hash=True)
class Blocks(Extractor):
    """Raw blocks of pixels, as an example of a new extractor."""

    side: int = parameter(4, "pixels a side", 1, 16)

    @property
    def length(self):
        return self.side**2

    def describe(self, image):
        blocks = np.lib.stride_tricks.sliding_window_view(image, (self.side,) * 2)[::2, ::2]
        centres = np.indices(blocks.shape[:2])[::-1].reshape(2, -1).T * 2 + self.side / 2
        found = blocks.reshape(-1, self.length) - np.float32(128), centres.astype(np.float32)
        return Descriptors.joined([found], [self.side], image.shape)


def test_a_new_extractor_is_one_class_and_one_line(monkeypatch):
    monkeypatch.setitem(EXTRACTORS, "blocks", f"{__name__}:Blocks")
    classifier = BovwClassifier(**SMALL, descriptor="blocks", colour=0).fit(IMAGES, LABELS)
    classifier.save("model")
    loaded, (fresh, truth) = BovwClassifier.load("model"), drawings(5, first=50)
    assert loaded.score(fresh, truth) > 0.7
    assert heat_map(loaded.model_, fresh[0], 0, (20, 20)).any()
