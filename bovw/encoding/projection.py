"""Projecting descriptors to the shorter points that k-means clusters.

A descriptor's square root is taken if the settings say so, and principal component analysis (PCA)
keeps the directions in which descriptors vary most. With several vocabularies, each gets its own
share of those dimensions. A vocabulary is one set of cluster centres; see vocabulary.py.
"""

from dataclasses import dataclass
from math import ceil
from typing import Self

import numpy as np

from bovw.encoding.settings import VocabularySettings
from bovw.support.errors import InputError
from bovw.support.jit import kernel

f32 = np.float32

#: PCA learns from at most this many descriptors.
_PCA_SAMPLE = 25_000
#: A variance counts as at least this share of the largest. Dividing by less would magnify noise.
_VARIANCE_FLOOR = 1e-4
#: This many descriptors at a time stay in the processor's cache.
_BLOCK = 1024


def point_width(length: int, settings: VocabularySettings) -> int:
    """The number of dimensions that each vocabulary gets from descriptors of this length."""
    uses_pca = settings.dimensions > 0
    kept = min(settings.dimensions, length) if uses_pca else length
    return kept // settings.vocabularies


@dataclass(frozen=True)
class Projection:
    """The linear map from descriptors to points: (descriptors - mean) @ matrix.

    The result is cut into a part for each vocabulary. After PCA, each part is scaled to norm 1.
    """

    mean: np.ndarray  # (d,)
    matrix: np.ndarray  # (d, dimensions)

    @classmethod
    def learn(
        cls, sample: np.ndarray, settings: VocabularySettings, mirror: np.ndarray | None = None
    ) -> Self:
        """Fit PCA to descriptors (n, d), unless `settings.dimensions` is 0.

        Whitening would divide each component by its standard deviation, to make them all equally
        strong. This goes half-way, and divides by the square root of the deviation.

        `mirror` (d,) is a reordering of a descriptor's entries: `descriptor[mirror]` describes the
        mirrored patch. If it is given, the PCA is fitted to the sample and its mirror image
        together, so that visual words can come in mirrored pairs (see mirror.py).
        """
        parts = settings.vocabularies
        length = sample.shape[1]
        dimensions = parts * point_width(length, settings)
        if dimensions < parts:
            raise InputError(
                f"{parts} vocabularies need at least {parts} dimensions; lower vocabularies."
            )
        if settings.dimensions == 0:  # no PCA, so the descriptors stay as they are
            return cls(np.zeros(length, f32), np.eye(length, dimensions, dtype=f32))
        stride = ceil(len(sample) / _PCA_SAMPLE)
        rows = _as_floats(_in_usual_type(sample[::stride]), settings.root)
        mean, covariance = _mean_and_covariance(rows, mirror)
        variances, axes = np.linalg.eigh(covariance)  # weakest first
        # The components are dealt out like cards, so every vocabulary gets strong and weak ones.
        ranks = np.concatenate([np.arange(part, dimensions, parts) for part in range(parts)])
        chosen = length - 1 - ranks  # rank 0, the strongest, is the last axis
        floor = _VARIANCE_FLOOR * variances[-1] + 1e-20
        matrix = axes[:, chosen] / np.maximum(variances[chosen], floor) ** 0.25
        return cls(mean, np.ascontiguousarray(matrix, f32))

    def signs(self, mirror: np.ndarray) -> np.ndarray:
        """The factor (dimensions,), 1 or -1, that mirroring the image multiplies a point by.

        The projection must have been learned with this `mirror`.
        """
        # Mirroring turns each axis into itself or its negative, and their dot product tells which.
        is_reversed = (self.matrix * self.matrix[mirror]).sum(axis=0) < 0
        return np.where(is_reversed, f32(-1), f32(1))

    def apply(self, descriptors: np.ndarray, settings: VocabularySettings) -> np.ndarray:
        """Project descriptors (n, d) to points (vocabularies, n, dimensions of each)."""
        if descriptors.shape[1] != len(self.mean):
            raise InputError(
                f"These descriptors have {descriptors.shape[1]} numbers each, but the vocabulary "
                f"was learned from descriptors with {len(self.mean)}."
            )
        parts = settings.vocabularies
        points = np.empty((parts, len(descriptors), self.matrix.shape[1] // parts), f32)
        offset = self.mean @ self.matrix
        uses_pca = settings.dimensions > 0
        for start in range(0, len(descriptors), _BLOCK):
            rows = _as_floats(_in_usual_type(descriptors[start : start + _BLOCK]), settings.root)
            if uses_pca:
                rows = rows @ self.matrix
            _split_into_parts(rows, offset, points, start, to_unit_length=uses_pca)
        return points


def _mean_and_covariance(
    rows: np.ndarray, mirror: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """The mean (d,) and covariance (d, d) of rows (n, d), which are centred in place.

    With a `mirror`, they are those of the rows and their mirror images together.
    """
    mean = rows.mean(axis=0, dtype=np.float64).astype(f32)
    if mirror is not None:
        mean = (mean + mean[mirror]) / 2
    rows -= mean
    covariance = (rows.T @ rows).astype(np.float64) / len(rows)
    if mirror is not None:
        # `signs` needs axes that a mirror either keeps or reverses. If one of each kind had the
        # same variance, PCA could return a blend of the two. Adding a tiny multiple of the mirror's
        # own matrix breaks the tie: it raises kept axes' variance and lowers reversed ones'.
        nudge = 1e-9 * (covariance.trace() + 1e-9) * np.eye(len(mean))[mirror]
        covariance = (covariance + covariance[mirror][:, mirror]) / 2 + nudge
    return mean, covariance


def _in_usual_type(descriptors: np.ndarray) -> np.ndarray:
    """The descriptors as contiguous uint8 or float32. Numba compiles anew for each other type."""
    dtype = np.uint8 if descriptors.dtype == np.uint8 else f32
    return np.require(descriptors, dtype, ["C_CONTIGUOUS", "WRITEABLE"])


@kernel
def _as_floats(descriptors: np.ndarray, root: bool) -> np.ndarray:
    """Copy descriptors (n, d) to float32.

    With `root`, each becomes sign(x) √(|x| / Σ|x|): RootSIFT (Arandjelović and Zisserman 2012).
    """
    count, length = descriptors.shape
    rows = np.empty((count, length), f32)
    for i in range(count):
        total = f32(1e-30)
        for k in range(length):
            rows[i, k] = descriptors[i, k]
            total += abs(rows[i, k])
        if root:
            scale = f32(1) / total
            for k in range(length):
                rows[i, k] = np.copysign(np.sqrt(abs(rows[i, k]) * scale), rows[i, k])
    return rows


@kernel
def _split_into_parts(
    block: np.ndarray, offset: np.ndarray, points: np.ndarray, start: int, to_unit_length: bool
) -> None:
    """Write each vocabulary's columns of `block - offset` into `points`, from row `start` on."""
    parts, _, width = points.shape
    for part in range(parts):
        # Unsigned indices spare Numba its check for negative ones, so the loop vectorises.
        first = np.uint64(part * width)
        out = points[part, start:]
        for i in range(len(block)):
            squared_length = f32(1e-30)
            for k in range(width):
                value = block[i, first + np.uint64(k)] - offset[first + np.uint64(k)]
                out[i, k] = value
                squared_length += value * value
            scale = f32(1) / np.sqrt(squared_length) if to_unit_length else f32(1)
            for k in range(width):
                out[i, k] *= scale
