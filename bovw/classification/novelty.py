"""Telling when a picture shows none of the classes.

Two signs are added, each in standard deviations from what held-out training pictures give: a low
best score, and a low likeness to the nearest training picture. Either alone does worse.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import cv2
import numpy as np

from bovw.data.levels import Scale
from bovw.data.pictures import Source
from bovw.data.scale import is_off_scale
from bovw.support.archive import Archive
from bovw.support.matrices import take

f32 = np.float32

#: The share of the known classes' fresh pictures that pass the cut.
FALSE_ALARMS = 0.05
#: A vector is folded to this length, which keeps dot products to about 0.02. It is a prime.
_SKETCH = 4093
_MOST_EXAMPLES = 2000
#: Grey levels of contrast under which a picture is featureless, unless training had such.
_FLAT = 4.0


@dataclass(frozen=True)
class Novelty:
    """novelty = Σ (typical - sign) / deviation, over the two signs."""

    #: Sketches (n, 4093) of training vectors.
    examples: np.ndarray
    typical: tuple[float, float] = (0.0, 0.0)
    deviations: tuple[float, float] = (1.0, 1.0)
    #: Without held-out pictures there is none, and only featureless pictures are unknown.
    cut: float | None = None
    least_contrast: float = 1.0
    #: A deep picture far from these values is unknown.
    usual_scale: Scale | None = None

    @classmethod
    def none(cls) -> Self:
        """For a model that has learned nothing about it."""
        return cls(np.zeros((1, _SKETCH), f32))

    @classmethod
    def learn(
        cls, vectors: np.ndarray, held_out: np.ndarray, groups: np.ndarray, contrasts: np.ndarray
    ) -> Self:
        """From the training vectors, and the held-out scores of the first ones: NaN if none."""

        def sketches(rows: np.ndarray) -> np.ndarray:
            return np.array([sketch(take(vectors, row)) for row in rows]).reshape(-1, _SKETCH)

        kept = _spread_over(np.arange(len(vectors)), _MOST_EXAMPLES)
        examples = sketches(kept).astype(np.float16).astype(f32)  # as a model file holds them
        least_contrast = min(_FLAT, float(contrasts.min()) / 2)
        tested = _spread_over(np.flatnonzero(~np.isnan(held_out[:, 0])), _MOST_EXAMPLES)
        if len(set(groups[tested].tolist())) < 3:
            return cls(examples, least_contrast=least_contrast)
        likeness = np.where(groups[tested, None] == groups[kept], 0, sketches(tested) @ examples.T)
        signs = np.column_stack([held_out[tested].max(axis=1), likeness.max(axis=1)])
        typical, deviations = signs.mean(axis=0), signs.std(axis=0) + 1e-3
        # This rank makes the share right for fresh pictures, however few were held out.
        cut = np.quantile(
            ((typical - signs) / deviations).sum(1), 1 - FALSE_ALARMS, method="weibull"
        )
        return cls(
            examples, (*typical.tolist(),), (*deviations.tolist(),), float(cut), least_contrast
        )

    def judge(
        self, source: Source, image: np.ndarray, vector: np.ndarray, scores: np.ndarray
    ) -> tuple[float, bool]:
        """One picture's novelty, and whether it is unknown."""
        signs = scores.max(), (self.examples @ sketch(vector)).max()
        novelty = float((np.subtract(self.typical, signs) / self.deviations).sum())
        is_featureless = contrast(image) < self.least_contrast
        if is_featureless or (self.usual_scale and is_off_scale(source, self.usual_scale)):
            return max(novelty, (self.cut or 0) + 3), True
        return novelty, self.cut is not None and novelty > self.cut

    def saved(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """What a model file's header and arrays hold of it."""
        facts = {name: value for name, value in vars(self).items() if name != "examples"}
        return {"novelty": facts}, {"examples": self.examples.astype(np.float16)}

    @classmethod
    def restored(cls, archive: Archive) -> Self:
        """What was `saved`, if anything."""
        if "novelty" not in archive.header:
            return cls.none()
        facts = archive.header["novelty"]
        usual_scale = Scale.restored(facts.get("usual_scale"))
        return cls(archive.array("examples", -1, _SKETCH), **facts | {"usual_scale": usual_scale})


def contrast(image: np.ndarray) -> float:
    """The largest standard deviation of a colour plane."""
    return float(cv2.meanStdDev(image)[1].max())


def sketch(vector: np.ndarray) -> np.ndarray:
    """The vector with random signs, folded (Weinberger et al. 2009) and scaled to length 1."""
    signs = _signs(len(vector))
    padded = np.zeros(signs.size, f32)
    padded[: len(vector)] = vector
    folded = np.einsum("ij,ij->j", padded.reshape(signs.shape), signs)
    return folded / (np.linalg.norm(folded) or f32(1))


@lru_cache(maxsize=2)
def _signs(length: int) -> np.ndarray:
    # Model files depend on this stream, which NumPy promises never to change.
    shape = (math.ceil(length / _SKETCH), _SKETCH)
    draws = np.random.RandomState(0).randint(0, 2, size=shape, dtype=np.int8)
    return (2 * draws - 1).astype(f32)


def _spread_over(items: np.ndarray, most: int) -> np.ndarray:
    return items[np.linspace(0, len(items) - 1, min(len(items), most)).astype(int)]
