"""One binary SVM a class, which separates that class (+1) from all the others (-1)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bovw.support.errors import InputError
from bovw.support.text import listed
from bovw.svm.kernels import Kernel
from bovw.svm.problem import Problem
from bovw.svm.settings import SvmSettings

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


class Scores(np.ndarray):
    """Scores (N, M) that know each column's class, so that `margins` can take some of the rows."""

    classes: list[Any] | None = None

    def __getitem__(self, key: Any) -> Any:
        part = np.asarray(self)[key]
        columns = key[-1] if isinstance(key, tuple) else slice(None)
        if np.ndim(part) == 2 and isinstance(columns, slice):
            return _labelled(part, self.classes and self.classes[columns])
        return part

    def __reduce__(self) -> Any:
        return _labelled, (np.asarray(self), self.classes)

    def copy(self, order: Any = "C") -> Any:
        """With the classes."""
        return _labelled(np.array(self, order=order), self.classes)

    def __array_wrap__(self, array: Any, *_: Any) -> Any:
        return np.asarray(array)[()]  # what is computed from scores is plain


def _labelled(scores: np.ndarray, classes: list[Any] | None) -> Scores:
    view = scores.view(Scores)
    view.classes = classes
    return view


def n_class_SVM_train(
    features: ArrayLike,
    labels: ArrayLike,
    kernel: str = SvmSettings.kernel,
    C: float = SvmSettings.C,
    gamma: float = SvmSettings.gamma,
    degree: int = SvmSettings.degree,
    *,
    gram: np.ndarray | None = None,
    loss: str = SvmSettings.loss,
    sample_weight: ArrayLike | None = None,
    n_jobs: int | None = None,
) -> list[BinarySvm]:
    """Train on features (N, D) and labels (N,). Returns the M models, in sorted label order.

    `kernel` is linear, rbf, poly, chi2 or intersection. All M models share one kernel matrix;
    pass it as `gram` if you have it already.

    >>> models = n_class_SVM_train([[0, 1], [1, 0], [2, 2]], ["ant", "bee", "cat"])
    >>> n_class_SVM_predict([[3, 3]], models)[0].tolist()
    ['cat']
    """
    settings = SvmSettings(kernel=kernel, C=C, gamma=gamma, degree=degree, loss=loss).checked()
    rows = _as_matrix(features)
    classes, targets = check_labels(labels, len(rows), kernel)
    if len(classes) < 2:
        raise InputError(f"Training needs two or more classes, but got {len(classes)} class.")
    weights = check_weights(sample_weight, targets)
    return binary_svms(Problem.of(rows, targets, settings, weights, gram, n_jobs), classes)


def binary_svms(problem: Problem, classes: Iterable[Any]) -> list[BinarySvm]:
    """Solve the problem on all of its samples, and give each class's SVM its label."""
    weights, biases, basis = problem.solution()
    return [
        BinarySvm(label, weights[i], float(biases[i]), Kernel.of(problem.settings), basis)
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
    classes = np.array([model.label for model in models])
    return classes[scores.argmax(axis=1)], _labelled(scores, classes.tolist())


def margins(scores: ArrayLike, labels: ArrayLike) -> np.ndarray:
    """Each row's score for its own class minus its best other score. Below 0 is an error.

    `labels` are of the kind that `n_class_SVM_train` took. Scores from `n_class_SVM_predict` know
    their classes; with others, the labels must include every class, or be column numbers.

    >>> margins([[1.0, 0.0], [0.25, 0.0]], ["cat", "dog"]).tolist()
    [1.0, -0.25]
    """
    others = np.array(scores, float)
    if others.ndim != 2:
        raise InputError(f"Scores must be an N x M matrix, not an array of {others.shape}.")
    given = as_labels(labels, len(others)).tolist()
    distinct, count = sorted(set(given)), others.shape[1]
    known = getattr(scores, "classes", None) or distinct
    orders = [order for order in (known, range(count)) if len(order) == count]
    classes = next((order for order in orders if set(distinct) <= set(order)), None)
    if classes is None:
        raise InputError(
            f"The labels {listed(list(map(str, distinct)))} do not name the scores' {count} "
            "columns; pass the scores as n_class_SVM_predict gave them, or column numbers."
        )
    column_of = {label: column for column, label in enumerate(classes)}
    places = np.arange(len(given)), np.array([column_of[label] for label in given], int)
    own = others[places]
    others[places] = -np.inf
    return own - others.max(axis=1)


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
        equals_itself = label == label
        if label is None or not isinstance(equals_itself, bool | np.bool_) or not equals_itself:
            raise InputError(f"The label at position {place} is missing ({label}); add or drop it.")


def check_labels(labels: ArrayLike, count: int, kernel: str) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes and each label's place among them, if `count` samples can be trained."""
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
    """How much each sample's error counts (N,)."""
    if sample_weight is None:
        return np.ones(len(targets))
    weights = np.asarray(sample_weight, float)
    if weights.shape != targets.shape or not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError(f"sample_weight must hold {len(targets)} numbers of at least 0.")
    if not np.bincount(targets, weights).all():
        raise InputError("sample_weight is zero for a whole class; leave that class out instead.")
    return weights


def _as_matrix(features: ArrayLike) -> np.ndarray:
    rows = np.asarray(features)
    rows = np.ascontiguousarray(rows, np.float32 if rows.dtype == np.float32 else np.float64)
    if rows.ndim != 2 or not rows.shape[1]:
        raise InputError(f"Features must be an N x D matrix, not an array of {rows.shape}.")
    if not np.isfinite([rows.min(initial=0), rows.max(initial=0)]).all():
        raise InputError("The features contain NaN or infinity; replace those values.")
    return rows
