"""The three stages of `BovwClassifier`, for pipelines of one's own.

Their parameters are declared in `bovw.classification.settings`; `bovw settings` lists them.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from bovw.classification.inputs import Channels, as_channels, as_items, as_sources, has_positions
from bovw.classification.model import stack
from bovw.classification.settings import (
    DescriptorSettings,
    EncoderSettings,
    Settings,
    SvmSettings,
    check_length,
    checked,
    values,
)
from bovw.data.pictures import Source
from bovw.encoding.vectoriser import Vectoriser
from bovw.features.describe import describe
from bovw.support.errors import InputError
from bovw.support.parallel import parallel_map
from bovw.svm import n_class_SVM_predict, n_class_SVM_train
from bovw.svm.one_versus_all import check_present


class TakesCollections(BaseEstimator):
    """Tells scikit-learn that `X` is no table of numbers."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags


class ScoresClasses(ClassifierMixin):
    """A classifier that gives each sample a score for each class."""

    def decision_function(self, X: Any) -> np.ndarray:
        """The scores (N, M) in the order of `classes_`; with two, (N,), positive for the second."""
        scores = self._scores(X)
        return (scores[:, 1] - scores[:, 0]) / 2 if scores.shape[1] == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        """The best-scoring class of each sample."""
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def _scores(self, X: Any) -> np.ndarray:
        raise NotImplementedError


@dataclass(kw_only=True, eq=False, repr=False)
class DenseSift(TransformerMixin, TakesCollections, DescriptorSettings):
    """Pictures to local descriptors. It learns nothing.

    For each picture, `transform` gives a list of channels, one by default. A channel has `values`
    (n, 128) and `positions` (n, 2). All pictures' descriptors are in memory at once, about 1 MB
    each; `BovwClassifier` avoids that.
    """

    channel_order: str = "rgb"
    n_jobs: int | None = -1

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters."""
        checked(self, DescriptorSettings)
        return self

    def transform(self, X: Any) -> list[Channels]:
        """Describe each path or image array in `X`."""
        settings = checked(self, DescriptorSettings)

        def channels(source: Source) -> Channels:
            described = Channels(describe(source, settings))
            described.colour = settings.colour
            return described

        return list(parallel_map(channels, as_sources(X, self.channel_order), self.n_jobs))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


@dataclass(kw_only=True, eq=False, repr=False)
class WordEncoder(TransformerMixin, TakesCollections, EncoderSettings):
    """Each picture's descriptors to one vector: a histogram, soft code, VLAD or Fisher vector.

    An item of `X` is what `DenseSift` gives, or your own descriptors: an array (n, d), a tuple
    of that and positions (n, 2) from 0 to 1, or None for a picture with none. Without positions,
    words are pooled over the whole picture.
    """

    n_jobs: int | None = -1

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the vocabulary from a bounded sample of the descriptors."""
        items = as_items(X, "image's descriptors")
        if not items:
            raise InputError("X is empty; give the descriptors of one or more images.")
        settings = Settings(**values(checked(self, EncoderSettings), EncoderSettings))
        settings.colour = getattr(items[0], "colour", 0.0)
        settings.cells = settings.cells if has_positions(items) else (1,)
        pictures = as_channels(items, None, settings.cells != (1,))
        check_length(settings, len(pictures[0]) - (settings.colour > 0))
        self.vectoriser_ = Vectoriser.learn(pictures.__getitem__, len(items), settings, self.n_jobs)
        self.settings_ = settings
        return self

    def transform(self, X: Any) -> np.ndarray:
        """The float32 vectors (N, D), each of length 1."""
        check_is_fitted(self)
        length = len(self.vectoriser_.codebooks[0].projection.mean)
        pictures = as_channels(X, length, self.settings_.cells != (1,))
        vectors = parallel_map(
            lambda channels: self.vectoriser_.vectors(channels, [self.settings_])[0],
            pictures,
            self.n_jobs,
        )
        return stack(vectors, len(pictures))


@dataclass(kw_only=True, eq=False, repr=False)
class OneVersusAllSvm(ScoresClasses, BaseEstimator, SvmSettings):
    """`n_class_SVM_train` and `n_class_SVM_predict` as an estimator over vectors (N, D)."""

    n_jobs: int | None = -1

    def fit(self, X: Any, y: Any) -> Self:
        """Train one binary SVM a class."""
        if y is not None:
            check_present(y)
        X, y = validate_data(self, X, y)
        check_classification_targets(y)
        self.models_ = n_class_SVM_train(X, y, **values(self, SvmSettings), n_jobs=self.n_jobs)
        self.classes_ = np.unique(y)
        return self

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return np.asarray(n_class_SVM_predict(validate_data(self, X, reset=False), self.models_)[1])
