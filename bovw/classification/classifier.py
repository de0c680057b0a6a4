"""The whole pipeline as one scikit-learn classifier."""

import os
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from bovw.classification.effects import refuse_unused, unused_by_recipe
from bovw.classification.embedding import vectors_of
from bovw.classification.inputs import as_sources
from bovw.classification.model import Answer
from bovw.classification.model_file import load_model, save_model
from bovw.classification.presets import PRESETS
from bovw.classification.settings import Settings, changed, parameter_name
from bovw.classification.stages import ScoresClasses, TakesCollections
from bovw.classification.training import Trainer
from bovw.classification.training_set import TrainingSet
from bovw.data.decode import UnreadableImageError
from bovw.support.errors import InputError
from bovw.support.matrices import stack
from bovw.svm.one_versus_all import check_present


# The dataclass writes the constructor from the parameters that `Settings` declares.
@dataclass(kw_only=True, eq=False, repr=False)
class BovwClassifier(
    ScoresClasses, ClassNamePrefixFeaturesOutMixin, TransformerMixin, TakesCollections, Settings
):
    """Classifies pictures by a bag of visual words (Csurka et al. 2004) and one-versus-all SVMs.

    `X` holds paths, encoded bytes, open files, Pillow images or arrays of any size: (H, W) or
    (H, W, 1 to 4 channels), and uint8, uint16 or float. A stack has the pictures first: (N, H, W).

    `bovw settings` and docs/settings.md list the parameters. Beside those, `channel_order` is
    "rgb", or "bgr" for colour arrays from `cv2.imread`, and `n_jobs` counts worker threads.

    >>> from sklearn.datasets import load_digits
    >>> digits = load_digits()
    >>> classifier = BovwClassifier(size=48, words=64).fit(digits.images[:100], digits.target[:100])
    >>> classifier.predict(digits.images[100:103]).tolist()
    [4, 0, 5]
    """

    channel_order: str = "rgb"
    n_jobs: int | None = -1

    @classmethod
    def from_preset(cls, name: str, **parameters: Any) -> Self:
        """An unfitted classifier with a preset's settings, changed by `parameters`."""
        if name not in PRESETS:
            raise InputError(f"There is no preset named {name!r}; use {', '.join(PRESETS)}.")
        others = {
            key: parameters.pop(key) for key in ("channel_order", "n_jobs") if key in parameters
        }
        given = PRESETS[name] | {parameter_name(key): value for key, value in parameters.items()}
        chosen = changed(Settings(**PRESETS[name]), parameters)
        # Others may take effect later, as gamma does when a grid search changes the kernel.
        refuse_unused(map(parameter_name, parameters), unused_by_recipe(chosen))
        settings = chosen.values()
        if given.get("words") is None:
            settings["words"] = None  # so that it goes on following the encoder
        return cls(**settings, **others)

    @classmethod
    def load(cls, path: str | os.PathLike[str], channel_order: str = "rgb") -> Self:
        """The fitted classifier in a file from `save` or `bovw train`."""
        model = load_model(path)
        classifier = cls(**model.settings.values(), channel_order=channel_order)
        classifier.model_, classifier.classes_ = model, model.classes
        return classifier

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file, which `load` and the command line read."""
        check_is_fitted(self)
        save_model(self.model_, path)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from the pictures `X` and their labels `y`. A picture of weight 0 is left out."""
        check_present(y)
        labels = column_or_1d(y, warn=True)
        check_classification_targets(labels)
        sources = as_sources(X, self.channel_order)
        data = TrainingSet.read(sources, labels, self, self.n_jobs, sample_weight)
        self.model_ = Trainer(data, self, self.n_jobs).model()
        self.classes_ = np.unique(labels)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Calibrated probabilities (N, M), for classes that are equally likely beforehand."""
        scores = self._scores(X)
        return self.model_.calibration.probabilities(scores)

    def novelty(self, X: Any) -> np.ndarray:
        """How strange (N,) each picture is. It is about 0 for one that is typical of a class."""
        return np.array([answer.novelty for answer in self._answers(X)])

    def unknown(self, X: Any) -> np.ndarray:
        """Whether (N,) each picture is of none of the classes. About 5% of theirs are, wrongly."""
        return np.array([answer.unknown for answer in self._answers(X)], bool)

    def transform(self, X: Any) -> np.ndarray:
        """The float32 vectors (N, D) that the SVMs see."""
        check_is_fitted(self)
        sources, errors = as_sources(X, self.channel_order), list[InputError]()
        rows = vectors_of(self.model_, sources, self.n_jobs, errors.append)
        vectors = stack((vector for _, vector in rows), len(sources))
        if errors:
            raise UnreadableImageError("\n".join(map(str, errors)))
        return vectors.reshape(len(sources), self._n_features_out)

    @property
    def _n_features_out(self) -> int:
        return self.model_.vectoriser.length

    def _answers(self, X: Any) -> list[Answer]:
        check_is_fitted(self)
        return self.model_.answers(as_sources(X, self.channel_order), self.n_jobs)

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.model_.scores(as_sources(X, self.channel_order), self.n_jobs)
