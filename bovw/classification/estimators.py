"""The stages of `BovwClassifier` as separate scikit-learn estimators, for pipelines of one's own.

In order, they are `DenseSift`, `WordEncoder` and `OneVersusAllSvm`. Each inherits its parameters
from a class of settings, and `bovw settings` lists them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from bovw.classification.inputs import Extracted, as_channels, as_items, as_sources, has_positions
from bovw.data.pictures import Preprocessing, Source
from bovw.encoding.channel import Channel
from bovw.encoding.learning import draw_samples, join_samples, learn_vocabularies, sampled_pictures
from bovw.encoding.settings import EncoderSettings
from bovw.encoding.vectoriser import Vectoriser, check_length
from bovw.features.extractor import Described, Descriptors, extractor_shares, preprocessing_for
from bovw.features.settings import DescriptorSettings
from bovw.support.errors import InputError
from bovw.support.matrices import stack
from bovw.support.parallel import parallel_map
from bovw.svm.checks import check_present
from bovw.svm.one_versus_all import n_class_SVM_predict, n_class_SVM_train
from bovw.svm.settings import SvmSettings


class TakesCollections(BaseEstimator):
    """Tells scikit-learn that `X` is a collection of pictures or descriptors, not a 2-D table."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags


class ScoresClasses(ClassifierMixin):
    """A classifier that gives each sample a score for each class."""

    def decision_function(self, X: Any) -> np.ndarray:
        """The scores (N, M), with columns in the order of `classes_`.

        For two classes, scikit-learn expects one score a sample (N,), positive for the second.
        """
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

    # By default it is plain SIFT, as its name says.
    size: int = DescriptorSettings.field("size", 256)
    shape: str = DescriptorSettings.field("shape", "square")
    descriptor: str = DescriptorSettings.field("descriptor", "dense")
    scales: tuple[int, ...] = DescriptorSettings.field("scales", (4, 6, 8))
    colour: float = DescriptorSettings.field("colour", 0.0)
    channel_order: str = "rgb"
    n_jobs: int | None = -1

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters."""
        DescriptorSettings.of(self)
        return self

    def transform(self, X: Any) -> list[list[Extracted]]:
        """Describe each path or image array in `X`."""
        settings = DescriptorSettings.of(self)
        shares = extractor_shares(settings)
        preprocessing = preprocessing_for(settings, shares)

        def channels(source: Source) -> list[Extracted]:
            image = preprocessing.image(source)
            return [
                Extracted(*extractor.describe(image), extractor, share)
                for extractor, share in shares.items()
            ]

        return list(parallel_map(channels, as_sources(X, self.channel_order), self.n_jobs))

    def set_output(self, *, transform: str | None = None) -> Self:
        """Descriptors fit in no table, so they stay lists whatever a pipeline asks for."""
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


@dataclass(kw_only=True, eq=False, repr=False)
class WordEncoder(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, TakesCollections, EncoderSettings
):
    """Each picture's descriptors to one vector: a histogram, soft code, VLAD or Fisher vector.

    An item of `X` is what `DenseSift` gives, or your own descriptors: an array (n, d), a tuple
    of that and positions (n, 2) from 0 to 1, or None for a picture with none. Without positions,
    words are pooled over the whole picture.
    """

    n_jobs: int | None = -1

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the vocabulary from a bounded sample of the descriptors."""
        items = as_items(X, "picture's descriptors")
        if not items:
            raise InputError("X is empty; give the descriptors of one or more pictures.")
        settings = EncoderSettings.of(self)
        if not has_positions(items):
            settings.cells = (1,)
        pictures = as_channels(items, length=None, needs_positions=settings.cells != (1,))
        # Every picture has the same channels, so the first one tells what they are.
        channels = [Channel.of(part.extractor, settings, part.weight) for part in pictures[0]]
        check_length(channels)
        samples = join_samples(
            draw_samples(_described(pictures[row], channels), channels, row, len(pictures))
            for row in sampled_pictures(len(pictures))
        )
        vocabularies = learn_vocabularies(samples, channels, self.n_jobs)
        no_preprocessing = Preprocessing(size=0)  # this vectoriser never sees an image
        self.vectoriser_ = Vectoriser(no_preprocessing, channels, vocabularies)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """The float32 vectors (N, D), each of length 1."""
        check_is_fitted(self)
        channels = self.vectoriser_.channels
        pictures = as_channels(
            as_items(X, "picture's descriptors"),
            length=channels[0].extractor.length,
            needs_positions=channels[0].encoding.cells != (1,),
        )
        described = [_described(picture, channels) for picture in pictures]
        return stack(parallel_map(self.vectoriser_.vector, described, self.n_jobs), len(pictures))

    @property
    def _n_features_out(self) -> int:
        return self.vectoriser_.length


def _described(picture: list[Extracted], channels: Sequence[Channel]) -> Described:
    """One picture's descriptors by their extractor, which is the form that a vectoriser takes."""
    described = {}
    for channel, part in zip(channels, picture, strict=True):
        described[channel.extractor] = Descriptors(part.values, part.positions, part.sizes)
    return described


@dataclass(kw_only=True, eq=False, repr=False)
class OneVersusAllSvm(ScoresClasses, BaseEstimator, SvmSettings):
    """`n_class_SVM_train` and `n_class_SVM_predict` as an estimator over vectors (N, D)."""

    n_jobs: int | None = -1

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train one binary SVM a class. A sample's weight multiplies its C."""
        if y is not None:
            check_present(y)
        X, y = validate_data(self, X, y)
        check_classification_targets(y)
        self.models_ = n_class_SVM_train(
            X, y, **self.values(), sample_weight=sample_weight, n_jobs=self.n_jobs
        )
        self.classes_ = np.unique(y)
        return self

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False)
        _, scores = n_class_SVM_predict(X, self.models_)
        return np.asarray(scores)
