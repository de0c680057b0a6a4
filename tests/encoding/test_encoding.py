import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from skimage.feature import fisher_vector
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture

from bovw.encoding.channel import Channel
from bovw.encoding.codebook import Codebook
from bovw.encoding.coders import CODERS, Fisher, SoftAssignment, Vlad
from bovw.encoding.learning import draw_samples, learn_vocabularies, sampled_pictures
from bovw.encoding.projection import Projection
from bovw.encoding.settings import EncoderSettings
from bovw.encoding.spatial import Votes, pool
from bovw.encoding.vocabulary import Vocabulary
from bovw.features.extractor import Descriptors
from bovw.features.sift import Sift
from bovw.support.errors import InputError


def cloud(count, width=6, seed=0):
    return np.random.default_rng(seed).normal(size=(count, width)).astype(np.float32)


def whole_image_code(coder, points):
    return coder.code(
        pool(
            coder.vote(points),
            np.zeros((len(points), 2), np.float32),
            1,
            len(coder.words),
            coder.moments,
            coder.use_max,
        )
    )[0]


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


def test_projection_is_half_whitened_pca():
    sample, settings = cloud(500) * np.arange(1, 7), EncoderSettings(dimensions=4, vocabularies=2)
    pca = PCA(4).fit(sample)
    expected = pca.transform(sample) / pca.explained_variance_**0.25
    for part, points in enumerate(Projection.learn(sample, settings).apply(sample, settings)):
        share = expected[:, part::2]
        np.testing.assert_allclose(abs(points), abs(share) / np.hypot(*share.T)[:, None], atol=1e-3)


@given(st.integers(1, 7), st.integers(0, 99))
def test_pooling_is_bilinear(side, seed):
    rng = np.random.default_rng(seed)
    positions, words = rng.random((50, 2), np.float32), rng.integers(0, 4, (1, 50), np.int32)
    sums = pool(Votes(cloud(50), words, np.ones((1, 50), np.float32)), positions, side, 4, 0, False)
    centres = (np.arange(side) + 0.5) / side
    x, y = ([np.interp(p, centres, cell) for cell in np.eye(side)] for p in positions.T)
    expected = np.einsum("rn,cn,nk->rck", y, x, np.eye(4)[words[0]])
    np.testing.assert_allclose(sums.reshape(side, side, 4), expected, atol=1e-4)


def test_vlad_sums_residuals():
    points, words = cloud(200), cloud(5, seed=1)
    nearest = cdist(points, words).argmin(axis=1)
    expected = [(points[nearest == k] - words[k]).sum(axis=0) for k in range(5)]
    np.testing.assert_allclose(
        whole_image_code(Vlad(words, words[:1]), points), expected, atol=1e-3
    )


def test_soft_assignment_keeps_each_words_largest_share():
    points, words = cloud(30), cloud(5, seed=1)
    shares = np.exp(-5 * cdist(points, words, "sqeuclidean") / words.var(axis=0).sum())
    expected = (shares / shares.sum(axis=1, keepdims=True)).max(axis=0)
    code = whole_image_code(SoftAssignment(words, words[:1]), points)
    np.testing.assert_allclose(code[:, 0], expected, atol=5e-3)


@pytest.mark.parametrize(("size", "least_cosine"), [(3, 0.9999), (16, 0.99)])
def test_fisher_vectors_match_scikit_image(size, least_cosine):
    gmm = GaussianMixture(size, covariance_type="diag", random_state=0)
    gmm.fit(cloud(4000, 16) + 1.5 * cloud(size, 16, 2).repeat(4000 // size + 1, 0)[:4000])
    coder = Fisher(
        *(part.astype(np.float32) for part in (gmm.means_, gmm.covariances_, gmm.weights_))
    )
    points = cloud(300, 16, seed=1) * 1.5
    by_mean, by_deviation = fisher_vector(points, gmm)[size:].reshape(2, size, 16)
    # scikit-image's gradient by the deviations has the opposite sign to the paper's.
    expected = np.hstack([by_mean, -by_deviation]).ravel()
    code = whole_image_code(coder, points).ravel() / len(points)
    assert 1 - cdist([code], [expected], "cosine")[0, 0] > least_cosine
    assert np.linalg.norm(code) == pytest.approx(np.linalg.norm(expected), rel=0.02)


def test_the_mixture_fits_as_well_as_scikit_learns():
    points = cloud(3000) * np.repeat([0.5, 1, 2], 1000)[:, None].astype(np.float32)
    ours = Fisher.learn(points, EncoderSettings(words=6))
    reference = GaussianMixture(6, covariance_type="diag", random_state=0).fit(points)
    best = reference.score(points)
    reference.means_, reference.weights_ = ours.words, ours.priors
    reference.precisions_cholesky_ = ours.variances**-0.5
    assert reference.score(points) > best - 0.15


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


def test_too_few_descriptors_are_refused():
    channel = Channel(Sift(), EncoderSettings(words=10), 1)
    with pytest.raises(InputError, match="above the 9 descriptors"):
        learn_vocabularies({channel.projection_key: cloud(9)}, [channel])


@pytest.mark.parametrize("count", [2, 149, 100_000])
def test_the_sample_is_bounded(count):
    channel = Channel(Sift(), EncoderSettings(sample=1000), 1)
    described = {channel.extractor: Descriptors(cloud(5000), None, None)}
    draws = [draw_samples(described, [channel], row, count) for row in sampled_pictures(count)]
    drawn = sum(len(draw[channel.projection_key]) for draw in draws)
    assert 1000 <= drawn < 1150
