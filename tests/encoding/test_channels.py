from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bovw import BovwClassifier
from bovw.classification.explain import heat_map
from bovw.classification.settings import Settings
from bovw.data.pictures import Preprocessing
from bovw.encoding.channel import Channel
from bovw.encoding.settings import EncoderSettings
from bovw.features import EXTRACTORS
from bovw.features.colour import Colour
from bovw.features.extractor import Descriptors, Extractor
from bovw.features.pyramid_sift import PyramidSift
from bovw.support.parameters import Parameters, parameter
from tests.helpers import SMALL, drawings, learned_vectoriser, scene, vectoriser_for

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


@given(
    st.sampled_from(["histogram", "soft", "vlad", "fisher"]),
    st.sampled_from(["square", "both"]),
    st.sampled_from([0, 0.3]),
    st.sampled_from([(1,), (1, 3)]),
    st.sampled_from([0, 9, 500]),
)
def test_channels_know_their_length_and_weight(encoder, shape, colour, cells, dimensions):
    changes = {"encoder": encoder, "shape": shape, "colour": colour, "cells": cells, "words": 5}
    plan = vectoriser_for(Settings(**SMALL | changes, dimensions=dimensions, bands=2), IMAGES[::6])
    vector = plan.vector(plan.describe(IMAGES[0]))
    parts = np.split(vector, np.cumsum([channel.length for channel in plan.channels]))
    weights = [channel.weight for channel in plan.channels]
    assert [part @ part for part in parts] == pytest.approx([*weights, 0], rel=1e-4)
    assert sum(weights) == pytest.approx(1)


def test_a_parameter_that_a_file_lacks_has_its_default():
    @dataclass(kw_only=True)
    class Later(Parameters):
        first: int = parameter(1, "as it always was", 0, 9)
        added: int = parameter(2, "came with the old behaviour as its default", 0, 9)

    assert Later.restored({"first": 5}).values() == {"first": 5, "added": 2}


@pytest.mark.parametrize("rings", [False, True])
@pytest.mark.parametrize(
    "extractor",
    [
        PyramidSift(scales=(4,)),
        PyramidSift(form="unsigned", scales=(4,)),
        Colour(step=1, scales=(3,)),
    ],
)
def test_a_mirror_keeps_the_even_half_and_reverses_the_odd(extractor, rings):
    encoding = EncoderSettings(encoder="fisher", words=6, vocabularies=1, dimensions=20, cells=3)
    halves = [Channel(extractor, encoding.checked(), 1, rings, half) for half in ("even", "odd")]
    pictures = [scene(n, 65, 65) for n in range(3)]
    fitted = learned_vectoriser(Preprocessing(65, colour=True), halves, pictures)
    plain, mirrored = (
        fitted.vector(fitted.describe(image)).reshape(2, -1)
        for image in (pictures[0], pictures[0][:, ::-1])
    )
    assert (plain * mirrored).sum(axis=1) == pytest.approx([1, -1], abs=0.03)
