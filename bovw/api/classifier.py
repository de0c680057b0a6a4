"""The whole pipeline as one scikit-learn classifier."""

import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d
lazy import pandas as pd

from bovw.api.arguments import call_in_words
from bovw.api.evaluation import evaluation_report, prepare_evaluation, run_evaluation
from bovw.api.prediction import prediction_frame
from bovw.api.results import ClassifierResult, Estimate, NoveltyResult
from bovw.classification.effects import refuse_unused, unused_by_recipe
from bovw.classification.embedding import vectors_of
from bovw.classification.estimators import ScoresClasses, TakesCollections
from bovw.classification.inputs import as_sources
from bovw.classification.model import Model, Prediction
from bovw.classification.model_file import load_model, save_model
from bovw.classification.one_class import OneClassResult
from bovw.classification.presets import preset_values
from bovw.classification.settings import Settings, changed, parameter_name
from bovw.classification.training import train_model
from bovw.classification.training_set import group_near_copies, read_training_set
from bovw.data.decode import UnreadableImageError
from bovw.support.errors import InputError
from bovw.support.matrices import stack
from bovw.svm.checks import check_present
lazy from bovw.api.explanation import explain_picture
lazy from bovw.report.heat import HeatFigure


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
        preset = preset_values(name)
        others = {}
        for key in ("channel_order", "n_jobs"):  # these are no settings of the model
            if key in parameters:
                others[key] = parameters.pop(key)
        given = preset | {parameter_name(key): value for key, value in parameters.items()}
        chosen = changed(Settings(**preset), parameters)
        # Others may take effect later, as gamma does when a grid search changes the kernel.
        refuse_unused(map(parameter_name, parameters), unused_by_recipe(chosen))
        settings = chosen.values()
        if given.get("words") is None:
            settings["words"] = None  # so that it goes on following the encoder
        return cls(**settings, **others)

    @classmethod
    def load(cls, path: str | os.PathLike[str], channel_order: str = "rgb") -> Self:
        """The fitted classifier in a file from `save` or `bovw train`."""
        return cls.from_model(load_model(path), channel_order=channel_order)

    @classmethod
    def from_model(cls, model: Model, **parameters: Any) -> Self:
        """The fitted classifier around a trained model."""
        classifier = cls(**model.settings.values(), **parameters)
        classifier._keep(model, model.classes)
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
        settings = Settings.of(self)
        pictures = read_training_set(sources, labels, settings, self.n_jobs, sample_weight)
        fitted = train_model(group_near_copies(pictures, self.n_jobs), settings, self.n_jobs)
        self._keep(fitted.model, np.unique(labels))
        return self

    def predictions(self, X: Any, threshold: float | None = None) -> pd.DataFrame:
        """Each picture's `path`, `label`, `probability`, `novelty` and `unknown`, in one pass.

        `X` may also be one path, and a folder stands for the pictures in and below it. With a
        `threshold`, the label is "unsure" for an unknown picture or a lower probability.
        """
        check_is_fitted(self)
        if isinstance(X, str | os.PathLike):
            X = [X]
        sources = as_sources(X, self.channel_order)
        return prediction_frame(self.model_, sources, threshold, self.n_jobs)

    def evaluate(
        self, data_path: str | Path, *, split: str | None = None, class_name: object = None
    ) -> ClassifierResult | NoveltyResult:
        """Test on a folder with one folder a class, or a CSV of labels, as `bovw evaluate` does.

        `class_name` adds that class's curves and thresholds against the rest. A model of one class
        gives the share of each folder that is unknown.
        """
        check_is_fitted(self)
        job = prepare_evaluation(self.model_, data_path, split, class_name)
        result = run_evaluation(job, self.n_jobs)
        if isinstance(result, OneClassResult):
            return NoveltyResult(result)
        call = call_in_words("model.evaluate", data_path, split=split, class_name=class_name)
        make_report = partial(evaluation_report, self.model_, result, self.n_jobs, call)
        return ClassifierResult([result], make_report)

    def explain(self, picture: Any, class_name: object = None) -> HeatFigure:
        """A Matplotlib figure of the regions that voted for and against a class.

        The class is the predicted one unless `class_name` is given. The figure's `votes` are the
        map as an array (height, width), which is above 0 for the class and below 0 against it.
        """
        check_is_fitted(self)
        (source,) = as_sources([picture], self.channel_order)
        return explain_picture(self.model_, source, class_name).figure

    def predict_proba(self, X: Any) -> np.ndarray:
        """Calibrated probabilities (N, M), for classes that are equally likely beforehand."""
        scores = self._scores(X)
        return self.model_.calibration.probabilities(scores)

    def novelty(self, X: Any) -> np.ndarray:
        """How strange (N,) each picture is. It is about 0 for one that is typical of a class."""
        return np.array([prediction.novelty for prediction in self._predict(X)])

    def unknown(self, X: Any) -> np.ndarray:
        """Whether (N,) each picture is of none of the classes. About 5% of theirs are, wrongly."""
        return np.array([prediction.unknown for prediction in self._predict(X)], bool)

    def transform(self, X: Any) -> np.ndarray:
        """The float32 vectors (N, D) that the SVMs see."""
        check_is_fitted(self)
        sources = as_sources(X, self.channel_order)
        errors: list[InputError] = []
        rows = vectors_of(self.model_, sources, self.n_jobs, errors.append)
        vectors = stack((vector for _, vector in rows), len(sources))
        if errors:
            raise UnreadableImageError("\n".join(map(str, errors)))
        return vectors.reshape(len(sources), self._n_features_out)

    @property
    def _n_features_out(self) -> int:
        return self.model_.vectoriser.length

    def _keep(self, model: Model, classes: np.ndarray) -> None:
        self.model_ = model
        self.classes_ = classes
        self.estimate_: Estimate | None = None  # only `bovw.train` makes one

    def _predict(self, X: Any) -> list[Prediction]:
        check_is_fitted(self)
        return self.model_.predict(as_sources(X, self.channel_order), self.n_jobs)

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.model_.scores(as_sources(X, self.channel_order), self.n_jobs)
