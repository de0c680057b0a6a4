"""The SVMs' scores, and the margins that follow from them.

Scores are a matrix (N, M), with a row for each of N samples and a column for each of M classes. A
sample's margin is the lead of its true class over the best other class.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bovw.support.errors import InputError
from bovw.support.text import listed
from bovw.svm.checks import as_labels


class Scores(np.ndarray):
    """An array of scores (N, M) that also records which class each column stands for.

    `margins` must find the column of each label. The labels alone cannot tell it that if a class is
    absent from them, as in `margins(scores[:5], labels[:5])`.

    The methods below keep `classes` through slicing, pickling and copying. Arithmetic, such as
    `scores + 1`, gives a plain array.
    """

    classes: list[Any] | None = None

    def __getitem__(self, key: Any) -> Any:
        # In `scores[rows, columns]` the key is a tuple. `scores[rows]` keeps every column.
        part = np.asarray(self)[key]
        columns = key[-1] if isinstance(key, tuple) else slice(None)
        if self.classes and np.ndim(part) == 2 and isinstance(columns, slice):
            return labelled_scores(part, self.classes[columns])
        return part

    def __reduce__(self) -> Any:
        """Tell pickle to rebuild the scores by calling `labelled_scores`."""
        return labelled_scores, (np.asarray(self), self.classes)

    def copy(self, order: Any = "C") -> Any:
        """A copy of the scores that knows their classes too."""
        return labelled_scores(np.array(self, order=order), self.classes)

    def __array_wrap__(self, array: Any, *_: Any) -> Any:
        """Make a computed result a plain array or number. NumPy calls this after arithmetic."""
        plain = np.asarray(array)
        if plain.ndim == 0:  # as from `scores.max()`
            return plain[()]  # the empty index takes the number out of the array
        return plain


def labelled_scores(scores: np.ndarray, classes: list[Any] | None) -> Scores:
    """A view of the scores (N, M) that knows the class of each column."""
    view = scores.view(Scores)
    view.classes = classes
    return view


def margins(scores: ArrayLike, labels: ArrayLike) -> np.ndarray:
    """Each row's score for its own class minus its best other score (N,). Below 0 is an error.

    `labels` (N,) are the rows' true classes. Scores (N, M) from `n_class_SVM_predict` record each
    column's class. With a plain array, the labels must either include every class, whose sorted
    order is then that of the columns, or be column numbers.

    >>> margins([[1.0, 0.0], [0.25, 0.0]], ["cat", "dog"]).tolist()
    [1.0, -0.25]
    """
    matrix = np.array(scores, float)
    if matrix.ndim != 2:
        raise InputError(f"Scores must be an N x M matrix, not an array of {matrix.shape}.")
    given = as_labels(labels, len(matrix)).tolist()
    distinct = sorted(set(given))
    classes = getattr(scores, "classes", None) or distinct
    column_of = _columns(distinct, classes, matrix.shape[1])

    rows = np.arange(len(given))
    own_columns = np.array([column_of[label] for label in given], int)
    own_scores = matrix[rows, own_columns]
    matrix[rows, own_columns] = -np.inf  # so that the maximum is over the other classes
    return own_scores - matrix.max(axis=1)


def _columns(labels: list[Any], classes: list[Any], n_columns: int) -> dict[Any, int]:
    """The column of each label, which is either one of the classes or a column number."""
    if len(classes) == n_columns and set(labels) <= set(classes):
        return {label: column for column, label in enumerate(classes)}
    if set(labels) <= set(range(n_columns)):
        return {column: column for column in range(n_columns)}
    names = listed([str(label) for label in labels])
    raise InputError(
        f"The labels {names} do not name the scores' {n_columns} columns; pass the scores as "
        "n_class_SVM_predict gave them, or column numbers."
    )
