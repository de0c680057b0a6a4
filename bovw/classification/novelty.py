"""Telling when a picture shows none of the classes.

Two signs are added, each in standard deviations from what held-out training pictures give: a low
best score, and a low similarity to the nearest training picture. Either alone does worse.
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

#: The share of the known classes' fresh pictures that are called unknown, wrongly.
FALSE_ALARMS = 0.05
#: The length of a sketch, which keeps dot products to about 0.02. It is a prime.
_SKETCH = 4093
_MOST_EXAMPLES = 2000
#: With fewer distinct held-out pictures than this, no cut can be chosen.
_FEWEST_HELD_OUT = 3
#: Grey levels of contrast under which a picture is featureless, unless training had such.
_FLAT = 4.0
#: A featureless or off-scale picture gets a novelty at least this far past the cut.
_CLEARLY_PAST = 3


@dataclass(frozen=True)
class Novelty:
    """Measures how strange a picture is: Σ (typical - sign) / deviation, over the two signs."""

    #: Sketches (n, 4093) of training vectors; see `sketch`.
    examples: np.ndarray
    #: The mean and the standard deviation of each sign, among held-out training pictures.
    typical: tuple[float, float] = (0.0, 0.0)
    deviations: tuple[float, float] = (1.0, 1.0)
    #: A picture with a higher novelty is unknown. Without a cut, only featureless ones are.
    cut: float | None = None
    least_contrast: float = 1.0
    #: A picture of more than 8 bits is unknown if its values lie far from these.
    usual_scale: Scale | None = None

    @classmethod
    def none(cls) -> Self:
        """The measure of a model that has learned nothing about novelty."""
        return cls(np.zeros((1, _SKETCH), f32))

    def judge(
        self, source: Source, image: np.ndarray, vector: np.ndarray, scores: np.ndarray
    ) -> tuple[float, bool]:
        """One picture's novelty, and whether it is unknown."""
        similarities = self.examples @ sketch(vector)
        signs = scores.max(), similarities.max()
        novelty = float((np.subtract(self.typical, signs) / self.deviations).sum())
        is_featureless = contrast(image) < self.least_contrast
        if is_featureless or (self.usual_scale and is_off_scale(source, self.usual_scale)):
            return max(novelty, (self.cut or 0) + _CLEARLY_PAST), True
        return novelty, self.cut is not None and novelty > self.cut

    def saved(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The entries for a model file's header, and the arrays for that file."""
        facts = {name: value for name, value in vars(self).items() if name != "examples"}
        return {"novelty": facts}, {"examples": self.examples.astype(np.float16)}

    @classmethod
    def restored(cls, archive: Archive) -> Self:
        """The measure that a model file holds. The oldest files have none."""
        if "novelty" not in archive.header:
            return cls.none()
        facts = archive.header["novelty"]
        usual_scale = Scale.restored(facts.get("usual_scale"))
        return cls(archive.array("examples", -1, _SKETCH), **facts | {"usual_scale": usual_scale})


def learn_novelty(
    vectors: np.ndarray, held_out: np.ndarray, groups: np.ndarray, least_contrast: float
) -> Novelty:
    """Learn what is typical from the training vectors (N, D) and their groups of near copies (N,).

    `held_out` (n, M) has the cross-validated scores of the first n pictures, or NaN for unscored
    ones. `least_contrast` is that of the flattest training picture.
    """
    kept = _evenly_spread(np.arange(len(vectors)), _MOST_EXAMPLES)
    examples = _sketches(vectors, kept).astype(np.float16).astype(f32)  # as a file holds them
    least_contrast = min(_FLAT, least_contrast / 2)
    tested = _evenly_spread(np.flatnonzero(~np.isnan(held_out[:, 0])), _MOST_EXAMPLES)
    if len(np.unique(groups[tested])) < _FEWEST_HELD_OUT:
        return Novelty(examples, least_contrast=least_contrast)

    similarities = _sketches(vectors, tested) @ examples.T
    similarities[groups[tested, None] == groups[kept]] = 0  # a fresh picture has no copy there
    signs = np.column_stack([held_out[tested].max(axis=1), similarities.max(axis=1)])
    typical = signs.mean(axis=0)
    deviations = signs.std(axis=0) + 1e-3
    novelties = ((typical - signs) / deviations).sum(axis=1)
    # This kind of quantile makes the share right for fresh pictures, however few were held out.
    cut = np.quantile(novelties, 1 - FALSE_ALARMS, method="weibull")
    return Novelty(
        examples=examples,
        typical=tuple(typical.tolist()),
        deviations=tuple(deviations.tolist()),
        cut=float(cut),
        least_contrast=least_contrast,
    )


def contrast(image: np.ndarray) -> float:
    """The largest standard deviation of a colour plane."""
    return float(cv2.meanStdDev(image)[1].max())


def sketch(vector: np.ndarray) -> np.ndarray:
    """A short unit vector (4093,) that has nearly the same dot products as a long one.

    The entries get random signs, and every 4093rd is added up (Weinberger et al. 2009).
    """
    signs = _signs(len(vector))
    padded = np.zeros(signs.size, f32)
    padded[: len(vector)] = vector
    folded = np.einsum("ij,ij->j", padded.reshape(signs.shape), signs)
    return folded / (np.linalg.norm(folded) or f32(1))


def _sketches(vectors: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.array([sketch(take(vectors, row)) for row in rows])


@lru_cache(maxsize=2)
def _signs(length: int) -> np.ndarray:
    # Model files depend on this stream, which NumPy promises never to change.
    shape = (math.ceil(length / _SKETCH), _SKETCH)
    draws = np.random.RandomState(0).randint(0, 2, size=shape, dtype=np.int8)
    return (2 * draws - 1).astype(f32)


def _evenly_spread(items: np.ndarray, most: int) -> np.ndarray:
    return items[np.linspace(0, len(items) - 1, min(len(items), most)).astype(int)]
