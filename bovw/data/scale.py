"""Learning one scale for deep pictures, where their level, such as a temperature, says something.

A *deep* picture has more than 8 bits, and its *level* is its low, median and high value.
`levels.py` maps it to 8 bits, either by stretching its own range from black to white, or by a
*scale*: one range for all pictures. Stretching loses the level. That is right where exposure or an
offset drifts, and wrong where hot parts must be told from cold ones. The training pictures show
which is the case.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
lazy from scipy.stats import f_oneway

from bovw.data.decode import UnreadableImageError, may_be_deep, read_values
from bovw.data.levels import Level, NoValuesError, Scale, black_and_white, level_of
from bovw.data.pictures import Preprocessing, Source
from bovw.data.pixels import split_alpha
from bovw.support.parallel import parallel_map

#: The p-value below which the levels of classes are taken to differ.
_SIGNIFICANCE = 0.002
#: A class of fewer pictures does not show which of them are outliers.
_FEWEST_FOR_OUTLIERS = 6
#: The share of a picture's range by which resizing may move its lowest and highest value.
_SAME_LEVEL = 0.2


def with_scale(
    preprocessing: Preprocessing, sources: Sequence[Source], targets: np.ndarray, n_jobs: int | None
) -> Preprocessing:
    """The preprocessing, with the training pictures' scale if level tells their classes apart."""
    # Only a model with colour can use the level. SIFT sees just the differences between pixels.
    if not preprocessing.colour or len(set(targets)) < 2:
        return preprocessing
    classes = _levels_by_class(sources, targets, n_jobs)
    if not _tells_apart(classes):
        return preprocessing
    return replace(preprocessing, scale=_scale_of(np.concatenate(classes)))


def steady_scale(sources: Sequence[Source], n_jobs: int | None) -> Scale | None:
    """The scale of a single class's pictures, or None if their level drifts.

    The level is steady if the pictures' medians differ by less than a typical picture's own range.
    """
    classes = _levels_by_class(sources, np.zeros(len(sources), int), n_jobs)
    if not classes:
        return None
    (levels,) = classes
    low, median, high = levels.T
    is_steady = len(levels) > 2 and np.ptp(median) < np.median(high - low)
    return _scale_of(levels) if is_steady else None


def values_agree(first: Source, second: Source) -> bool:
    """Whether two pictures have the same level. Those of 8 bits are always taken to agree."""
    if not (_may_be_deep(first) and _may_be_deep(second)):
        return True
    pictures = [values for values in map(_deep_values, (first, second)) if values is not None]
    if len(pictures) < 2:
        return True
    one, other = (np.array(level_of(values)) for values in pictures)
    return bool(np.abs(one - other).max() <= _SAME_LEVEL * min(np.ptp(one), np.ptp(other)))


def is_off_scale(source: Source, scale: Scale) -> bool:
    """Whether a deep picture's median lies beyond the scale, by over half of the scale's width."""
    values = _deep_values(source)
    if values is None:
        return False
    margin = (scale.high - scale.low) / 2
    return not scale.low - margin <= level_of(values).median <= scale.high + margin


def _scale_of(levels: np.ndarray) -> Scale:
    return Scale(float(levels.min()), float(levels.max()))


def _tells_apart(classes: list[np.ndarray]) -> bool:
    """Whether levels (n, 3) vary more between the classes than within them, and beyond chance."""
    if len(classes) < 2 or max(map(len, classes)) < 2:
        return False
    # A class of faults, some too hot and some too cold, may have the same mean as the good parts.
    # So a fourth feature is each picture's distance from the overall median.
    middle = np.median(np.concatenate(classes)[:, 1])  # column 1 has each picture's median
    features = [np.column_stack([own, abs(own[:, 1] - middle)]) for own in classes]
    between = np.var([own.mean(axis=0) for own in features], axis=0)
    within = np.mean([own.var(axis=0) for own in features], axis=0)
    is_sure = f_oneway(*features).pvalue < _SIGNIFICANCE  # an analysis of variance
    return bool(((between > within) & is_sure).any())


def _levels_by_class(
    sources: Sequence[Source], targets: np.ndarray, n_jobs: int | None
) -> list[np.ndarray]:
    """The levels (n, 3) of each class's deep pictures, or an empty list if no scale is needed."""
    candidates = [index for index, source in enumerate(sources) if _may_be_deep(source)]
    name = "Measuring levels" if candidates else None
    measured = parallel_map(lambda index: _measure(sources[index]), candidates, n_jobs, name)
    by_class: dict[int, list[Level]] = {}
    stretches = set()
    for index, found in zip(candidates, measured, strict=True):
        if found:
            level, stretch = found
            by_class.setdefault(targets[index], []).append(level)
            stretches.add(stretch)
    # Pictures that all run from 0 to one white, such as 8-bit greys in floats, need no scale.
    if len(stretches) == 1 and all(black == 0 for black, _ in stretches):
        return []
    return [_without_outliers(np.array(levels)) for levels in by_class.values()]


def _without_outliers(levels: np.ndarray) -> np.ndarray:
    """One class's levels (n, 3), clipped near their middle 80% so that no blank frame counts."""
    if len(levels) < _FEWEST_FOR_OUTLIERS:
        return levels
    lower = np.percentile(levels, 10, axis=0, method="higher")
    upper = np.percentile(levels, 90, axis=0, method="lower")
    reach = upper - lower
    return levels.clip(lower - reach, upper + reach)


def _measure(source: Source) -> tuple[Level, tuple[float, float]] | None:
    """A deep picture's level, and the values that stretching would make black and white."""
    try:
        values = _deep_values(source)
        if values is None:
            return None
        return level_of(values), black_and_white(values)
    except UnreadableImageError, NoValuesError:  # whatever uses the picture reports it
        return None


def _may_be_deep(source: Source) -> bool:
    if isinstance(source, np.ndarray):
        return source.dtype != np.uint8
    return may_be_deep(source)


def _deep_values(source: Source) -> np.ndarray | None:
    """The picture's grey or RGB values, unless it has 8 bits."""
    values, _ = split_alpha(source if isinstance(source, np.ndarray) else read_values(source))
    return None if values.dtype == np.uint8 else values
