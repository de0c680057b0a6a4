"""Cross-validating many settings at once, doing each piece of work that they share only once.

descriptors ⊃ vocabulary and word search ⊃ pooling ⊃ base kernel matrix ⊃ kernel and C
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import numpy as np

from bovw.data.pictures import Source
from bovw.features.describe import Descriptors, describe
from bovw.model import svm_input
from bovw.parallel import single_threaded_libraries
from bovw.progress import shown_by, timed
from bovw.settings import EncoderSettings, PoolingSettings, Settings, VocabularySettings, values
from bovw.svm.calibration import Calibration, is_uneven
from bovw.svm.kernels import Kernel, base_matrix
from bovw.svm.one_versus_all import train_on_gram
from bovw.vectoriser import Vectoriser

Value = TypeVar("Value")

_MEMO_BYTES = 2**30


def identity(settings: Settings, group: type = Settings) -> tuple[Any, ...]:
    """Equal for settings that agree on `group`'s parameters."""
    return tuple(values(settings, group).values())


def grouped(trials: Iterable[Settings], group: type) -> list[list[Settings]]:
    """The trials that agree on `group`'s parameters, together."""
    groups = defaultdict(list)
    for settings in trials:
        groups[identity(settings, group)].append(settings)
    return list(groups.values())


class Memo:
    """Remembers results until its budget is spent. It reaches another process empty."""

    def __init__(self) -> None:
        self._stored: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.Lock] = {}
        self._room = _MEMO_BYTES

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Memo, ()

    def get(self, key: Hashable, make: Callable[[], Value], size: Callable[[Value], int]) -> Value:
        """The value under `key`. Of several threads that ask at once, one makes it."""
        with self._locks.setdefault(key, threading.Lock()):
            if key in self._stored:
                return self._stored[key]
            value = make()
            self._room -= size(value)
            if self._room >= 0:
                self._stored[key] = value
            return value


@dataclass
class Workbench:
    """The tuning pictures under one choice of descriptor settings."""

    images: Sequence[Source]
    targets: np.ndarray
    memo: Memo = field(default_factory=Memo)

    def errors(self, trials: list[Settings], held: np.ndarray) -> dict[tuple[Any, ...], float]:
        """Each trial's error on the `held` pictures, when everything is fitted to the others."""
        errors: dict[tuple[Any, ...], float] = {}
        only_svms_differ = len(grouped(trials, EncoderSettings)) == 1
        with single_threaded_libraries(), shown_by(None), timed():
            for sharing_words in grouped(trials, VocabularySettings):
                groups = grouped(sharing_words, PoolingSettings)
                poolings = [group[0] for group in groups]
                encode = partial(self._encode, poolings, held)
                if only_svms_differ:  # the next step is likely to need these same vectors
                    key = (identity(trials[0], EncoderSettings), held.tobytes())
                    matrices = self.memo.get(key, encode, lambda made: made[0].nbytes)
                else:
                    matrices = encode()
                for group, vectors in zip(groups, matrices, strict=True):
                    errors |= self._svm_errors(group, vectors, held)
        return errors

    def _describe(self, index: int, settings: Settings) -> list[Descriptors]:
        return self.memo.get(
            index,
            lambda: describe(self.images[index], settings),
            lambda channels: sum(channel.values.nbytes for channel in channels),
        )

    def _encode(self, poolings: list[Settings], held: np.ndarray) -> list[np.ndarray]:
        settings, train = poolings[0], np.flatnonzero(~held).tolist()
        learned = Vectoriser.learn(
            lambda i: self._describe(train[i], settings), len(train), settings
        )
        matrices: list[np.ndarray] = []
        for index in range(len(held)):
            vectors = learned.vectors(self._describe(index, settings), poolings)
            matrices = matrices or [np.empty((len(held), len(v)), v.dtype) for v in vectors]
            for matrix, vector in zip(matrices, vectors, strict=True):
                matrix[index] = vector
        return matrices

    def _svm_errors(
        self, trials: list[Settings], vectors: np.ndarray, held: np.ndarray
    ) -> dict[tuple[Any, ...], float]:
        errors, targets = {}, self.targets[~held]
        bases: dict[str, np.ndarray] = {}
        by_kernel = defaultdict(list)
        for settings in trials:
            by_kernel[Kernel(settings.kernel, settings.gamma, settings.degree)].append(settings)
        for kernel, sharing_kernel in by_kernel.items():
            rows = svm_input(vectors, kernel.name)
            if kernel.base not in bases:
                bases[kernel.base] = base_matrix(kernel.base, rows, rows)
            to_train = kernel.from_base(bases[kernel.base], rows, rows).compress(~held, axis=1)
            gram = to_train[~held]
            for settings in sharing_kernel:
                weights, biases = train_on_gram(gram, targets, settings.C)
                scores = to_train[held] @ weights.T + biases
                if is_uneven(targets):
                    scores = Calibration.learn(gram, targets, settings.C).adjust(scores)
                wrong = scores.argmax(axis=1) != self.targets[held]
                errors[identity(settings)] = float(wrong.mean())
        return errors
