"""Checking the features, labels and sample weights that an SVM is given."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bovw.support.errors import InputError
from bovw.support.matrices import take

#: The most samples for an SVM that is not linear. Their N × N kernel (Gram) matrix takes 1.8 GB.
MAX_GRAM = 15_000
#: Features may lie in a memory-mapped file, so they are checked this many rows at a time.
_ROWS_AT_ONCE = 64


def as_matrix(features: ArrayLike) -> np.ndarray:
    """The features as a matrix (N, D) of float32 or float64. NaN and infinity are refused."""
    matrix = features if isinstance(features, np.memmap) else np.asarray(features)
    dtype = np.float32 if matrix.dtype == np.float32 else np.float64
    matrix = np.require(matrix, dtype, "C")
    if matrix.ndim != 2 or not matrix.shape[1]:
        raise InputError(f"Features must be an N x D matrix, not an array of {matrix.shape}.")
    n_batches = len(matrix) // _ROWS_AT_ONCE + 1
    for rows in np.array_split(np.arange(len(matrix)), n_batches):
        if not np.isfinite(take(matrix, rows)).all():
            raise InputError("The features contain NaN or infinity; replace those values.")
    return matrix


def as_labels(labels: ArrayLike, count: int) -> np.ndarray:
    """The labels as an array (count,). A missing label is refused."""
    check_present(labels)
    given = np.asarray(labels)
    if given.shape != (count,):
        raise InputError(f"{count} samples need {count} labels, not an array of {given.shape}.")
    return given


def check_present(labels: Any) -> None:
    """Refuse None, NaN and pandas' NA, which NumPy would otherwise treat as one more class."""
    for place, label in enumerate(np.asarray(labels, object).ravel()):
        # NaN == NaN is False, and pandas' NA == NA is not a bool at all.
        equals_itself = label == label
        if label is None or not isinstance(equals_itself, bool | np.bool_) or not equals_itself:
            raise InputError(f"The label at position {place} is missing ({label}); add or drop it.")


def check_labels(labels: ArrayLike, count: int, kernel: str) -> tuple[np.ndarray, np.ndarray]:
    """Check that `count` labelled samples can be trained on with this kernel.

    Returns the sorted classes (M,), and the targets (N,): each label's position among the classes.
    """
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
    class_totals = np.bincount(targets, weights)
    if not class_totals.all():
        raise InputError("sample_weight is zero for a whole class; leave that class out instead.")
    return weights
