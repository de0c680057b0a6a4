"""One-versus-all classification: one binary SVM a class, and the highest score wins.

A support vector machine (SVM) finds the boundary that leaves the widest margin between two kinds of
sample. Here each SVM separates one class (+1) from all the others (-1).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bovw.support.errors import InputError
from bovw.svm.checks import as_matrix, check_labels, check_weights
from bovw.svm.kernels import Kernel
from bovw.svm.problem import Problem, kernel_matrix, weighted_sums
from bovw.svm.scores import labelled_scores
from bovw.svm.settings import SvmSettings


@dataclass(frozen=True, eq=False)
class BinarySvm:
    """An SVM that tells the class `label` from all the others.

    With the linear kernel, score(x) = weights·x + bias. With another, `basis` (n, D) holds the
    support vectors, which are the training samples that the boundary rests on, and
    score(x) = weights·kernel(basis, x) + bias. SVMs trained together share one `basis` array.
    """

    label: Any
    weights: np.ndarray
    bias: float
    kernel: Kernel
    basis: np.ndarray | None = None

    def decision_function(self, features: ArrayLike) -> np.ndarray:
        """The score (N,) of each row; above 0 speaks for `label`."""
        _, scores = n_class_SVM_predict(features, [self])
        return scores[:, 0]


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

    `kernel` is linear, rbf, poly, chi2 or intersection. All M models share one kernel matrix
    (N, N), the similarity of every two samples; pass it as `gram` if you have it already.

    >>> models = n_class_SVM_train([[0, 1], [1, 0], [2, 2]], ["ant", "bee", "cat"])
    >>> n_class_SVM_predict([[3, 3]], models)[0].tolist()
    ['cat']
    """
    settings = SvmSettings(kernel=kernel, C=C, gamma=gamma, degree=degree, loss=loss).checked()
    vectors = as_matrix(features)
    classes, targets = check_labels(labels, len(vectors), kernel)
    if len(classes) < 2:
        raise InputError(f"Training needs two or more classes, but got {len(classes)} class.")
    sample_weight = check_weights(sample_weight, targets)

    if gram is None:
        gram = kernel_matrix(vectors, settings, n_jobs)
    problem = Problem(
        vectors=vectors,
        gram=gram,
        targets=targets,
        weights=sample_weight,
        settings=settings,
        n_jobs=n_jobs,
    )
    weights, biases = problem.solve()

    # Solving on a kernel matrix gives a weight for each training sample. A linear SVM sums the
    # weighted samples into one vector. Any other keeps the samples whose weight is not 0.
    basis = None
    if gram is not None and kernel == "linear":
        weights = weighted_sums(weights, vectors, n_jobs)
    elif gram is not None:
        is_support_vector = weights.any(axis=0)
        weights = weights[:, is_support_vector]
        basis = vectors[is_support_vector]
    return [
        BinarySvm(label, weights[row], float(biases[row]), Kernel.of(settings), basis)
        for row, label in enumerate(classes)
    ]


def constant_svm(label: Any, length: int, settings: SvmSettings) -> BinarySvm:
    """An SVM that gives every vector of this length a score of 1, for a model of one class."""
    kernel = Kernel.of(settings)
    zeros = np.zeros(length, np.float32)
    if kernel.name == "linear":
        return BinarySvm(label, zeros, 1.0, kernel)
    return BinarySvm(label, np.zeros(1), 1.0, kernel, basis=zeros[None])


def n_class_SVM_predict(
    features: ArrayLike, models: Sequence[BinarySvm]
) -> tuple[np.ndarray, np.ndarray]:
    """The best-scoring class (N,) of each row of features (N, D), and every score (N, M)."""
    vectors = as_matrix(features)
    scores = np.empty((len(vectors), len(models)))
    # Models that share their support vectors also share the kernel values, which are slow.
    kernel_values: dict[tuple[int, Kernel], np.ndarray] = {}
    for column, model in enumerate(models):
        width = len(model.weights) if model.basis is None else model.basis.shape[1]
        if vectors.shape[1] != width:
            raise InputError(f"The models expect {width} features a row, not {vectors.shape[1]}.")
        if model.basis is None:
            inputs = vectors
        else:
            key = (id(model.basis), model.kernel)
            if key not in kernel_values:
                kernel_values[key] = model.kernel.matrix(vectors, model.basis)
            inputs = kernel_values[key]
        scores[:, column] = inputs @ model.weights + model.bias
    classes = np.array([model.label for model in models])
    return classes[scores.argmax(axis=1)], labelled_scores(scores, classes.tolist())
