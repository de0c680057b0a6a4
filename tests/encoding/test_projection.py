import numpy as np
from sklearn.decomposition import PCA

from bovw.encoding.projection import Projection
from bovw.encoding.settings import EncoderSettings
from tests.helpers import cloud


def test_projection_is_half_whitened_pca():
    sample, settings = cloud(500) * np.arange(1, 7), EncoderSettings(dimensions=4, vocabularies=2)
    pca = PCA(4).fit(sample)
    expected = pca.transform(sample) / pca.explained_variance_**0.25
    for part, points in enumerate(Projection.learn(sample, settings).apply(sample, settings)):
        share = expected[:, part::2]
        np.testing.assert_allclose(abs(points), abs(share) / np.hypot(*share.T)[:, None], atol=1e-3)
