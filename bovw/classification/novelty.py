"""Telling when a picture shows none of the classes.

Two clues give such a picture away: its best class score is low, and so is its similarity to the
nearest training picture. Either clue alone does worse than both. Cross-validation shows what is
typical of each clue for pictures of the known classes, and then

    novelty = Σ (typical value - this picture's value) / standard deviation

over the two clues. A picture is called unknown if its novelty is above a threshold, the cut.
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
#: The length of a `sketch`, a prime. Sketches' dot products are then right to within about 0.02.
_SKETCH_LENGTH = 4093
#: The model keeps sketches of at most this many training pictures.
_MOST_EXAMPLES = 2000
#: With fewer distinct held-out pictures than this, no cut can be chosen.
_FEWEST_HELD_OUT = 3
#: A picture with less `contrast` is featureless. Very flat training pictures lower this limit.
_FEATURELESS_CONTRAST = 4.0
#: A picture that is featureless, or outside `usual_scale`, gets at least the cut plus this.
_CLEARLY_PAST = 3


@dataclass(frozen=True)
class Novelty:
    """What a model knows of its training pictures, to measure how strange a new picture is."""

    #: Sketches (n, 4093) of training vectors; see `sketch`.
    examples: np.ndarray
    #: The mean and the standard deviation of each clue, among held-out training pictures.
    typical: tuple[float, float] = (0.0, 0.0)
    deviations: tuple[float, float] = (1.0, 1.0)
    #: A picture with a higher novelty is unknown. Without a cut, only featureless ones are.
    cut: float | None = None
    #: A picture with less contrast than this is featureless.
    least_contrast: float = 1.0
    #: A picture of more than 8 bits is unknown if its pixel values lie far outside this range.
    usual_scale: Scale | None = None

    @classmethod
    def none(cls) -> Self:
        """The measure of a model that has learned nothing about novelty."""
        return cls(np.zeros((1, _SKETCH_LENGTH), f32))

    def judge(
        self, source: Source, image: np.ndarray, vector: np.ndarray, scores: np.ndarray
    ) -> tuple[float, bool]:
        """One picture's novelty, and whether it is unknown."""
        similarities = self.examples @ sketch(vector)
        clues = scores.max(), similarities.max()
        shortfalls = np.subtract(self.typical, clues)
        novelty = float((shortfalls / self.deviations).sum())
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
        examples = archive.array("examples", -1, _SKETCH_LENGTH)
        return cls(examples, **facts | {"usual_scale": usual_scale})


def learn_novelty(
    vectors: np.ndarray, held_out: np.ndarray, groups: np.ndarray, least_contrast: float
) -> Novelty:
    """Learn what is typical from the training vectors (N, D) and their groups of near copies (N,).

    `held_out` (n, M) has the cross-validated scores of the first n pictures, or NaN for unscored
    ones. `least_contrast` is that of the flattest training picture.
    """
    kept = _evenly_spread(np.arange(len(vectors)), _MOST_EXAMPLES)
    # They are rounded as in a model file, so that saving the model changes no answer.
    examples = _sketches(vectors, kept).astype(np.float16).astype(f32)
    least_contrast = min(_FEATURELESS_CONTRAST, least_contrast / 2)
    has_scores = ~np.isnan(held_out[:, 0])
    tested = _evenly_spread(np.flatnonzero(has_scores), _MOST_EXAMPLES)
    if len(np.unique(groups[tested])) < _FEWEST_HELD_OUT:
        return Novelty(examples, least_contrast=least_contrast)

    similarities = _sketches(vectors, tested) @ examples.T
    # A tested picture stands in for a new one, so it must not match itself or its near copies.
    similarities[groups[tested, None] == groups[kept]] = 0
    clues = np.column_stack([held_out[tested].max(axis=1), similarities.max(axis=1)])
    typical = clues.mean(axis=0)
    deviations = clues.std(axis=0) + 1e-3  # never 0
    novelties = ((typical - clues) / deviations).sum(axis=1)
    # "weibull" puts the k-th of n values at k / (n + 1): the chance that a new one falls below it.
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

    Each entry is multiplied by a random +1 or -1. The vector is then cut into rows of 4093 entries,
    and the rows are added up. This is feature hashing (Weinberger et al. 2009).
    """
    signs = _signs(len(vector))
    padded = np.zeros(signs.size, f32)
    padded[: len(vector)] = vector
    folded = np.einsum("ij,ij->j", padded.reshape(signs.shape), signs)  # (rows * signs).sum(axis=0)
    return folded / (np.linalg.norm(folded) or f32(1))


def _sketches(vectors: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.array([sketch(take(vectors, row)) for row in rows])


@lru_cache(maxsize=2)
def _signs(length: int) -> np.ndarray:
    # A saved model needs the same signs again. NumPy promises never to change RandomState's draws.
    shape = (math.ceil(length / _SKETCH_LENGTH), _SKETCH_LENGTH)
    draws = np.random.RandomState(0).randint(0, 2, size=shape, dtype=np.int8)
    return (2 * draws - 1).astype(f32)


def _evenly_spread(items: np.ndarray, most: int) -> np.ndarray:
    return items[np.linspace(0, len(items) - 1, min(len(items), most)).astype(int)]
