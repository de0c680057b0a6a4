"""Checking the features, labels and sample weights that an SVM is given."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bovw.support.errors import InputError
from bovw.support.matrices import take

#: The kernel matrix of this many samples takes 1.8 GB.
MAX_GRAM = 15_000
#: Features may lie in a file, so they are checked this many rows at a time.
_ROWS_AT_ONCE = 64


def as_matrix(features: ArrayLike) -> np.ndarray:
    """The features as a matrix (N, D) of float32 or float64, if all of them are finite."""
    matrix = features if isinstance(features, np.memmap) else np.asarray(features)
    dtype = np.float32 if matrix.dtype == np.float32 else np.float64
    matrix = np.require(matrix, dtype, "C")
    if matrix.ndim != 2 or not matrix.shape[1]:
        raise InputError(f"Features must be an N x D matrix, not an array of {matrix.shape}.")
    for rows in np.array_split(np.arange(len(matrix)), len(matrix) // _ROWS_AT_ONCE + 1):
        if not np.isfinite(take(matrix, rows)).all():
            raise InputError("The features contain NaN or infinity; replace those values.")
    return matrix


def as_labels(labels: ArrayLike, count: int) -> np.ndarray:
    """The labels as an array (count,), if none is missing."""
    check_present(labels)
    given = np.asarray(labels)
    if given.shape != (count,):
        raise InputError(f"{count} samples need {count} labels, not an array of {given.shape}.")
    return given


def check_present(labels: Any) -> None:
    """Refuse None, NaN and pandas' NA, which NumPy would make a class of."""
    for place, label in enumerate(np.asarray(labels, object).ravel()):
        equals_itself = label == label  # False for NaN, and NA for pandas' NA
        if label is None or not isinstance(equals_itself, bool | np.bool_) or not equals_itself:
            raise InputError(f"The label at position {place} is missing ({label}); add or drop it.")


def check_labels(labels: ArrayLike, count: int, kernel: str) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes (M,), and the position of each label among them (N,)."""
    classes, targets = np.unique(as_labels(labels, count), return_inverse=True)
    if not count:
        raise InputError("There are no samples to train on.")
    if kernel != "linear" and count > MAX_GRAM:
        raise InputError(
            f"The {kernel} kernel is limited to {MAX_GRAM:,} training samples, not {count:,}; "
            "use kernel=linear."
        )
    return classes, targets


def check_weights(sample_weight: ArrayLike | None, targets: np.ndarray) -> np.ndarray:
    """The checked weights (N,), which say how much each sample's error counts."""
    if sample_weight is None:
        return np.ones(len(targets))
    weights = np.asarray(sample_weight, float)
    if weights.shape != targets.shape or not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError(f"sample_weight must hold {len(targets)} numbers of at least 0.")
    if not np.bincount(targets, weights).all():
        raise InputError("sample_weight is zero for a whole class; leave that class out instead.")
    return weights
