"""Learning one scale for deep pictures, where their level, such as a temperature, says something.

A picture that is stretched by itself loses its level. That is right where exposure or an offset
drifts, and wrong where hot parts must be told from cold ones. The training pictures show which.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
lazy from scipy.stats import f_oneway

from bovw.data.decode import UnreadableImageError, may_be_deep, read_values
from bovw.data.levels import Level, NoValuesError, Scale, black_and_white, level_of
from bovw.data.pictures import Framing, Source
from bovw.data.pixels import split_alpha
from bovw.support.parallel import parallel_map

#: The level must vary between the classes by at least this share of its variance within them.
_LEAST_RATIO = 1.0
#: Classes with the same level may differ this much by chance only this often.
_CHANCE = 0.002


def with_scale(
    framing: Framing, sources: Sequence[Source], targets: np.ndarray, n_jobs: int | None
) -> Framing:
    """The framing with the scale of these training pictures, if they call for one."""
    if not framing.colour:  # SIFT alone is blind to level
        return framing
    candidates = [n for n, source in enumerate(sources) if _may_be_deep(source)]
    name = "Measuring levels" if candidates else None
    measured = parallel_map(lambda n: _measure(sources[n]), candidates, n_jobs, name)
    by_class: dict[int, list[Level]] = {}
    stretches = set()
    for index, found in zip(candidates, measured, strict=True):
        if found:
            level, stretch = found
            by_class.setdefault(targets[index], []).append(level)
            stretches.add(stretch)
    if len(stretches) == 1 and stretches.pop()[0] == 0:
        return framing  # they share the scale of their type already, as 8-bit levels in floats do
    classes = [_without_outliers(np.array(levels)) for levels in by_class.values()]
    if len(set(targets)) == 1:
        is_telling = bool(classes) and _is_steady(classes[0])
    else:
        is_telling = _tells_apart(classes)
    if not is_telling:
        return framing
    levels = np.concatenate(classes)
    return replace(framing, scale=Scale(float(levels.min()), float(levels.max())))


def _may_be_deep(source: Source) -> bool:
    return source.dtype != np.uint8 if isinstance(source, np.ndarray) else may_be_deep(source)


def _measure(source: Source) -> tuple[Level, tuple[float, float]] | None:
    """A deep picture's level, and the black and white that it has by itself."""
    try:
        values, _ = split_alpha(source if isinstance(source, np.ndarray) else read_values(source))
        if values.dtype == np.uint8:
            return None
        return level_of(values), black_and_white(values)
    except UnreadableImageError, NoValuesError:  # whatever uses the picture names it
        return None


def _without_outliers(levels: np.ndarray) -> np.ndarray:
    """One class's levels (n, 3) clipped to Tukey's fences, or a blank frame would set the scale."""
    lower, upper = np.percentile(levels, [25, 75], axis=0)
    reach = 1.5 * (upper - lower)
    return levels.clip(lower - reach, upper + reach)


def _is_steady(levels: np.ndarray) -> bool:
    """Whether the pictures' medians lie closer together than one picture's values do."""
    low, median, high = levels.T
    return bool(len(levels) > 2 and np.ptp(median) < np.median(high - low))


def _tells_apart(classes: list[np.ndarray]) -> bool:
    """An analysis of variance of each figure in the classes' levels (n, 3)."""
    if len(classes) < 2 or max(map(len, classes)) < 2:
        return False
    # Faults that are too hot or too cold differ from good parts only by their distance from those.
    middle = np.median(np.concatenate(classes)[:, 1])
    figures = [np.column_stack([own, abs(own[:, 1] - middle)]) for own in classes]
    between = np.var([own.mean(axis=0) for own in figures], axis=0)
    within = np.mean([own.var(axis=0) for own in figures], axis=0)
    is_large = between > _LEAST_RATIO * within
    is_sure = f_oneway(*figures).pvalue < _CHANCE
    return bool((is_large & is_sure).any())
