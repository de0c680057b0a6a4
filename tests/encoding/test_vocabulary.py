import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from bovw.encoding.settings import EncoderSettings
from bovw.encoding.vocabulary import Vocabulary
from tests.helpers import cloud


@given(st.integers(0, 600), st.integers(3, 40), st.integers(0, 99))
def test_exact_search_finds_the_nearest_words(count, n_words, seed):
    points, words = cloud(count, seed=seed), cloud(n_words, seed=seed + 1)
    found, _ = Vocabulary(words, words[:1]).nearest(points, 3)
    distances = cdist(points, words)
    expected = np.sort(distances, axis=1)[:, :3]
    np.testing.assert_allclose(np.take_along_axis(distances, found.T, 1), expected, atol=1e-4)


@pytest.mark.parametrize("size", [129, 500, 2999])
def test_a_tree_has_exactly_k_words_and_mostly_finds_the_nearest(size):
    vocabulary = Vocabulary.learn(cloud(3000), EncoderSettings(words=size))
    assert vocabulary.words.shape == (size, 6)
    points = cloud(500, seed=1)
    nearest = cdist(points, vocabulary.words).argmin(axis=1)
    assert (vocabulary.nearest(points)[0][0] == nearest).mean() > 0.85
