import numpy as np
import pytest
from scipy.spatial.distance import cdist
from skimage.feature import fisher_vector
from sklearn.mixture import GaussianMixture

from bovw.encoding.coders import Fisher, SoftAssignment, Vlad
from bovw.encoding.settings import EncoderSettings
from bovw.encoding.spatial import pool
from tests.helpers import cloud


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
