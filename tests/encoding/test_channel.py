import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bovw.classification.settings import Settings
from bovw.data.pictures import Preprocessing
from bovw.encoding.channel import Channel
from bovw.encoding.codebook import Codebook
from bovw.encoding.coders import CODERS
from bovw.encoding.projection import Projection
from bovw.encoding.settings import EncoderSettings
from bovw.features.colour import Colour
from bovw.features.pyramid_sift import PyramidSift
from bovw.features.sift import Sift
from tests.helpers import SMALL, cloud, drawings, learned_vectoriser, scene, vectoriser_for


@pytest.mark.parametrize("encoder", CODERS)
@pytest.mark.parametrize("sample", [cloud(300), np.ones((300, 6), np.float32)])
def test_vectors_have_unit_length_or_are_zero_when_blank(encoder, sample):
    settings = EncoderSettings(encoder=encoder, words=4, cells=(1, 2))
    codebook = Codebook.learn(sample, Projection.learn(sample, settings), settings)
    channel = Channel(Sift(), settings, 1)
    for count, length in [(40, 1), (1, 1), (0, 0)]:
        positions = np.full((count, 2), 0.3, np.float32)
        vector = channel.vector(
            codebook,
            channel.pooled(codebook, codebook.vote(codebook.project(cloud(count))), positions),
        )
        assert np.linalg.norm(vector) == pytest.approx(length, abs=1e-4)


IMAGES, LABELS = drawings(6)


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
