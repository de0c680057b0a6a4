"""A model's predictions for new pictures, as plain data and as a data frame."""

import logging
import os
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
lazy import pandas as pd

from bovw.api.arguments import THRESHOLD
from bovw.classification.model import Model, Prediction
from bovw.data.folders import pictures_at
from bovw.data.pictures import Source
from bovw.support.errors import InputError

log = logging.getLogger(__name__)

UNSURE = "unsure"


def prediction_record(
    model: Model, prediction: Prediction, top: int, threshold: float | None
) -> dict[str, Any]:
    """One picture's prediction as plain data, with its `top` classes from the best one down.

    With a `threshold`, the label is "unsure" for an unknown picture or a lower best probability.
    """
    scores = prediction.scores
    probabilities = model.calibration.probabilities(scores[None])[0]
    columns = np.argsort(-scores, kind="stable")[:top]
    names = [str(model.svms[column].label) for column in columns]
    is_unsure = threshold is not None and (prediction.unknown or probabilities.max() < threshold)
    return {
        "label": UNSURE if is_unsure else names[0],
        "unsure": bool(is_unsure),
        "novelty": float(prediction.novelty),
        "unknown": bool(prediction.unknown),
        "scores": dict(zip(names, scores[columns].tolist(), strict=True)),
        "probabilities": dict(zip(names, probabilities[columns].tolist(), strict=True)),
    }


def prediction_frame(
    model: Model, sources: list[Source], threshold: float | None, n_jobs: int | None
) -> pd.DataFrame:
    """A row for each picture, where a folder stands for the pictures in and below it."""
    if threshold is not None:
        THRESHOLD.check("threshold", threshold)
    warn_if_unknown_is_weak(model)
    pictures = _with_folders_opened(sources)
    labels = model.classes.tolist()  # in their own type, which may be a number
    rows = []
    for source, prediction in zip(pictures, model.predict(pictures, n_jobs), strict=True):
        record = prediction_record(model, prediction, 1, threshold)
        (probability,) = record["probabilities"].values()
        path = str(source) if isinstance(source, Path) else None
        label = UNSURE if record["unsure"] else labels[prediction.scores.argmax()]
        rows.append((path, label, probability, record["novelty"], record["unknown"]))
    return pd.DataFrame(rows, columns=["path", "label", "probability", "novelty", "unknown"])


def warn_if_unknown_is_weak(model: Model) -> None:
    """Say so if the model has no cut on novelty."""
    if model.novelty.cut is None:
        log.warning(
            "this model is older or had too few pictures, so only featureless ones are unknown; "
            "train it again."
        )


def _with_folders_opened(sources: list[Source]) -> list[Source]:
    def refuse(error: InputError) -> NoReturn:
        raise error

    pictures: list[Source] = []
    for source in sources:
        if isinstance(source, str | os.PathLike):
            pictures += pictures_at([Path(source).expanduser()], refuse)
        else:
            pictures.append(source)
    return pictures
