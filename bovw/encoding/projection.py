"""Preparing descriptors for k-means: square root, PCA, and a share for each vocabulary."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bovw.encoding.settings import VocabularySettings
from bovw.support.errors import InputError
from bovw.support.jit import kernel

f32 = np.float32

_PCA_SAMPLE = 25_000
#: This many descriptors at a time stay in the processor's cache.
_BLOCK = 1024


def point_width(length: int, settings: VocabularySettings) -> int:
    """How many dimensions each vocabulary gets from descriptors of this length."""
    return min(settings.dimensions or length, length) // settings.vocabularies


@dataclass(frozen=True)
class Projection:
    """points = (descriptors - mean) @ matrix, cut into parts that are each scaled to length 1."""

    mean: np.ndarray  # (d,)
    matrix: np.ndarray  # (d, dimensions)

    @classmethod
    def learn(
        cls, sample: np.ndarray, settings: VocabularySettings, mirror: np.ndarray | None = None
    ) -> Self:
        """PCA, half whitened: each component is divided by the square root of its deviation.

        With `Extractor.mirror`, it is the PCA of the sample and its mirror image together.
        """
        parts, length = settings.vocabularies, sample.shape[1]
        dimensions = parts * point_width(length, settings)
        if not dimensions:
            raise InputError(
                f"{parts} vocabularies need at least {parts} dimensions; lower vocabularies."
            )
        if not settings.dimensions:
            return cls(np.zeros(length, f32), np.eye(length, dimensions, dtype=f32))
        rows = _as_floats(_plain(sample[:: -(-len(sample) // _PCA_SAMPLE)]), settings.root)
        mean = rows.mean(axis=0, dtype=np.float64).astype(f32)
        if mirror is not None:
            mean = (mean + mean[mirror]) / 2
        rows -= mean
        covariance = (rows.T @ rows).astype(np.float64) / len(rows)
        if mirror is not None:
            # The nudge parts axes of equal variance into those that a mirror keeps and reverses.
            nudge = 1e-9 * (covariance.trace() + 1e-9) * np.eye(length)[mirror]
            covariance = (covariance + covariance[mirror][:, mirror]) / 2 + nudge
        variances, axes = np.linalg.eigh(covariance)
        # Dealt out like cards, so that every vocabulary gets strong and weak components.
        order = length - 1 - np.arange(dimensions).reshape(-1, parts).T.ravel()
        floor = 1e-4 * variances[-1] + 1e-20
        matrix = axes[:, order] / np.maximum(variances[order], floor) ** 0.25
        return cls(mean, np.ascontiguousarray(matrix, f32))

    def signs(self, mirror: np.ndarray) -> np.ndarray:
        """What mirroring multiplies each dimension by, if it was learned with this `mirror`."""
        return np.where((self.matrix * self.matrix[mirror]).sum(axis=0) < 0, f32(-1), f32(1))

    def apply(self, descriptors: np.ndarray, settings: VocabularySettings) -> np.ndarray:
        """The points (vocabularies, n, dimensions each) of descriptors (n, d)."""
        if descriptors.shape[1] != len(self.mean):
            raise InputError(
                f"These descriptors have {descriptors.shape[1]} numbers each, but the vocabulary "
                f"was learned from descriptors with {len(self.mean)}."
            )
        parts = settings.vocabularies
        points = np.empty((parts, len(descriptors), self.matrix.shape[1] // parts), f32)
        offset, to_unit_length = self.mean @ self.matrix, settings.dimensions > 0
        for start in range(0, len(descriptors), _BLOCK):
            rows = _as_floats(_plain(descriptors[start : start + _BLOCK]), settings.root)
            _deal_out(
                rows @ self.matrix if to_unit_length else rows,
                offset,
                to_unit_length,
                points,
                start,
            )
        return points


def _plain(descriptors: np.ndarray) -> np.ndarray:
    """One of the two array types that the kernels are compiled for."""
    return np.require(descriptors, np.uint8 if descriptors.dtype == np.uint8 else f32, ["C", "W"])


@kernel
def _as_floats(descriptors: np.ndarray, root: bool) -> np.ndarray:
    """With `root`: sign(x) √(|x| / Σ|x|) (Arandjelović and Zisserman 2012)."""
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
def _deal_out(
    block: np.ndarray, offset: np.ndarray, to_unit_length: bool, points: np.ndarray, start: int
) -> None:
    """Write each vocabulary's share of the rows, less the offset, from row `start` on."""
    parts, _, width = points.shape
    for part in range(parts):
        first, out = np.uint64(part * width), points[part, start:]
        for i in range(len(block)):
            energy = f32(1e-30)
            for k in range(width):
                value = block[i, first + np.uint64(k)] - offset[first + np.uint64(k)]
                out[i, k] = value
                energy += value * value
            scale = f32(1) / np.sqrt(energy) if to_unit_length else f32(1)
            for k in range(width):
                out[i, k] *= scale
