"""One binary SVM a class, which separates that class (+1) from all the others (-1)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bovw.errors import InputError
from bovw.parallel import parallel_map, single_threaded_libraries
from bovw.settings import SvmSettings, checked
from bovw.svm.kernels import Kernel
from bovw.svm.large import train_linear

#: Up to this many samples, linear SVMs are solved on the kernel matrix, as the others are.
MAX_LINEAR_GRAM = 4000
#: The kernel matrix of this many samples takes 1.8 GB.
MAX_GRAM = 15_000


@dataclass(frozen=True, eq=False)
class BinarySvm:
    """score(x) = weights·kernel(basis, x) + bias, or weights·x + bias without a basis.

    Models that were trained together share one `basis` array.
    """

    label: Any
    weights: np.ndarray
    bias: float
    kernel: Kernel
    basis: np.ndarray | None = None

    def decision_function(self, features: ArrayLike) -> np.ndarray:
        """The score (N,) of each row; above 0 speaks for `label`."""
        return n_class_SVM_predict(features, [self])[1][:, 0]


def n_class_SVM_train(
    features: ArrayLike,
    labels: ArrayLike,
    kernel: str = SvmSettings.kernel,
    C: float = SvmSettings.C,
    gamma: float = SvmSettings.gamma,
    degree: int = SvmSettings.degree,
    *,
    gram: np.ndarray | None = None,
    n_jobs: int | None = None,
) -> list[BinarySvm]:
    """Train on features (N, D) and labels (N,). Returns the M models, in sorted label order.

    `kernel` is linear, rbf, poly, chi2 or intersection. All M models share one kernel matrix;
    pass it as `gram` if you have it already.

    >>> models = n_class_SVM_train([[0, 1], [1, 0], [2, 2]], ["ant", "bee", "cat"])
    >>> n_class_SVM_predict([[3, 3]], models)[0].tolist()
    ['cat']
    """
    settings = checked(SvmSettings(kernel=kernel, C=C, gamma=gamma, degree=degree), SvmSettings)
    rows, function = _as_matrix(features), Kernel.of(settings)
    classes, targets = check_labels(labels, len(rows), kernel)
    if not uses_gram(kernel, len(rows)):
        weights, biases = train_linear(rows, targets, settings.C, n_jobs)
        basis = None
    else:
        gram = function.matrix(rows, rows, n_jobs) if gram is None else gram
        weights, biases = train_on_gram(gram, targets, settings.C, n_jobs)
        if kernel == "linear":
            with single_threaded_libraries():
                weights, basis = weights.astype(rows.dtype) @ rows, None
        else:
            used = weights.any(axis=0)
            weights, basis = weights[:, used], rows[used]
    return [
        BinarySvm(label, weights[i], float(biases[i]), function, basis)
        for i, label in enumerate(classes)
    ]


def n_class_SVM_predict(
    features: ArrayLike, models: Sequence[BinarySvm]
) -> tuple[np.ndarray, np.ndarray]:
    """The best-scoring class (N,) of each row of features (N, D), and every score (N, M)."""
    rows = _as_matrix(features)
    scores = np.empty((len(rows), len(models)))
    inputs: dict[tuple[int, Kernel], np.ndarray] = {}
    for column, model in enumerate(models):
        basis, key = model.basis, (id(model.basis), model.kernel)
        width = len(model.weights) if basis is None else basis.shape[1]
        if rows.shape[1] != width:
            raise InputError(f"The models expect {width} features a row, not {rows.shape[1]}.")
        if key not in inputs:
            inputs[key] = rows if basis is None else model.kernel.matrix(rows, basis)
        scores[:, column] = inputs[key] @ model.weights + model.bias
    return np.array([model.label for model in models])[scores.argmax(axis=1)], scores


def margins(scores: np.ndarray, true_columns: np.ndarray) -> np.ndarray:
    """Each row's score for its own class minus its best other score. Below 0 is an error."""
    rows, others = np.arange(len(scores)), np.array(scores, float)
    others[rows, true_columns] = -np.inf
    return scores[rows, true_columns] - others.max(axis=1)


def uses_gram(kernel: str, count: int) -> bool:
    """Whether this many samples are trained on their kernel matrix."""
    return kernel != "linear" or count <= MAX_LINEAR_GRAM


def check_labels(labels: ArrayLike, count: int, kernel: str) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes and each label's place among them, if `count` samples can be trained."""
    given = np.asarray(labels)
    if given.shape != (count,):
        raise InputError(f"{count} samples need {count} labels, not an array of {given.shape}.")
    classes, targets = np.unique(given, return_inverse=True)
    if len(classes) < 2:
        raise InputError(f"Training needs two or more classes, but got {len(classes)} class.")
    if kernel != "linear" and count > MAX_GRAM:
        raise InputError(
            f"The {kernel} kernel is limited to {MAX_GRAM:,} training samples, not {count:,}; "
            "use kernel=linear."
        )
    return classes, targets


def train_on_gram(
    gram: np.ndarray, targets: np.ndarray, C: float, n_jobs: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Weights (M, N) on the training samples and biases (M,), for targets (N,) in 0..M-1."""
    from sklearn import config_context
    from sklearn.svm import SVC

    def train(target: int) -> tuple[np.ndarray, float]:
        with config_context(assume_finite=True, skip_parameter_validation=True):
            svm = SVC(C=C, kernel="precomputed", random_state=0)
            svm.fit(gram, np.where(targets == target, 1, -1))
        weights = np.zeros(len(gram))
        weights[svm.support_] = svm.dual_coef_[0]
        return weights, svm.intercept_[0]

    weights, biases = zip(*parallel_map(train, range(targets.max() + 1), n_jobs), strict=True)
    return np.array(weights), np.array(biases)


def _as_matrix(features: ArrayLike) -> np.ndarray:
    rows = np.asarray(features)
    rows = np.ascontiguousarray(rows, np.float32 if rows.dtype == np.float32 else np.float64)
    if rows.ndim != 2 or not rows.shape[1]:
        raise InputError(f"Features must be an N x D matrix, not an array of {rows.shape}.")
    if not np.isfinite([rows.min(initial=0), rows.max(initial=0)]).all():
        raise InputError("The features contain NaN or infinity; replace those values.")
    return rows
