"""Running a detector on annotated scenes, and choosing which of its classes to test.

`evaluation.py` computes the figures, such as average precision (AP), from the detections.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from bovw.data.annotations import Scene, SceneSet
from bovw.data.names import ambiguous_names, class_key, matching
from bovw.detection.base import BaseDetector
from bovw.detection.evaluation import Evaluation
from bovw.support.errors import InputError
from bovw.support.text import listed


def evaluate(
    detector: BaseDetector,
    scenes: SceneSet | Sequence[Scene],
    name: str | None = None,
    threshold: float | None = None,
    overlap: float | None = None,
    n_jobs: int | None = -1,
) -> Evaluation:
    """Find the detector's classes, or the class `name`, and judge the detections.

    `scenes` is what `read_scenes` gives, or scenes whose objects have been chosen by `of_classes`.
    `threshold` is the lowest score that is kept and counted. By default low scores are kept for
    the AP, and hits and false alarms are counted at the detector's own thresholds.
    """
    if isinstance(scenes, SceneSet):
        if scenes.classes is None:
            raise InputError("The scenes have no annotations to score against; use detect_all.")
        names = sought_classes(detector, scenes, name)
        scenes = scenes.of_classes(names)
        name = names[0] if len(names) == 1 else None
    shown = shown_thresholds(detector, [name] if name else detector.names, threshold)
    found = detector.detect_all([scene.path for scene in scenes], threshold, overlap, n_jobs)
    if not name:
        return Evaluation(scenes, found, shown)
    index = class_index(detector, name)
    if len(detector.names) > 1:
        name = detector.names[index]
        scenes = [scene.labelled(name, ambiguous_names(detector.names)) for scene in scenes]
    return Evaluation(scenes, [each.of_class(index, name) for each in found], shown)


def shown_thresholds(
    detector: BaseDetector, names: Sequence[str], threshold: float | None
) -> np.ndarray:
    """The lowest score (len(names),) to show of each class: `threshold`, or the detector's own."""
    indices = [class_index(detector, name) for name in names]
    if threshold is None:
        return detector.shown[indices]
    return np.full(len(names), threshold, float)


def unscored_objects(scenes: Sequence[Scene]) -> Counter[str]:
    """Count, by class, the annotated objects that `of_classes` left out of these scenes."""
    counts: Counter[str] = Counter()
    for scene in scenes:
        sought = scene.selection.labels if scene.selection else {}
        counts.update(item.label for item in scene.annotated if scene.key(item) not in sought)
    return counts


def sought_classes(detector: BaseDetector, data: SceneSet, name: str | None) -> list[str]:
    """The classes that are looked for: the one that `name` gives, or else the detector's own.

    A part model's file stores no class name, so its class is worked out from the data set.
    """
    if name and len(detector.names) == 1:
        return [name]
    if name:
        return [detector.names[class_index(detector, name)]]
    if data.classes is not None and not detector.stores_its_name:
        return [only_class(data, hint=detector.names[0])]
    return detector.names


def class_index(detector: BaseDetector, name: str) -> int:
    """The index of the class with this name. A detector of one class accepts any name."""
    names = detector.names
    if len(names) == 1:
        return 0
    spelling = matching(name, names)
    if spelling is None:
        raise InputError(f"The model has no class {name!r}; it has: {listed(names, 100)}.")
    return names.index(spelling)


def only_class(data: SceneSet, hint: str = "") -> str:
    """The data set's only class, or else the class whose name is among the words of `hint`.

    The hint is a model's file name: "bicycle_2d" picks the class "bicycle".
    """
    classes = list(data.classes or {})
    if len(classes) == 1:
        return classes[0]
    known = [*data.groups, *classes]
    words = f" {class_key(hint)} "
    hinted = [name for name in known if f" {class_key(name)} " in words and not name.isdigit()]
    if len(hinted) == 1:
        return hinted[0]
    have = listed(known, 100) or "none"
    raise InputError(f"Say which class to find with --name; the annotations have: {have}.")
