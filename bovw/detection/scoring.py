"""Scanning scenes and scoring the result: for the command, for validation and for Python."""

from collections.abc import Sequence
from typing import Any

from bovw.data.annotations import Scene, SceneSet
from bovw.data.names import class_key, matching, spelt_alike
from bovw.detection.base import BaseDetector
from bovw.detection.evaluation import Evaluation
from bovw.detection.validation import best_thresholds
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
    """
    if isinstance(scenes, SceneSet):
        if scenes.classes is None:
            raise InputError("The scenes have no annotations to score against; use detect_all.")
        names = sought_classes(detector, scenes, name)
        scenes = scenes.of_classes(names)
        name = names[0] if len(names) == 1 else None
    index = class_index(detector, name) if name else None
    found = detector.detect_all([scene.path for scene in scenes], threshold, overlap, n_jobs)
    if index is None:
        return Evaluation(scenes, found)
    if len(detector.names) > 1:
        name = detector.names[index]
        scenes = [scene.labelled(name, spelt_alike(detector.names)) for scene in scenes]
    return Evaluation(scenes, [each.of_class(index, name) for each in found])


def chosen_thresholds(
    detector: BaseDetector, validation: Sequence[Scene], n_jobs: int | None
) -> tuple[list[float], dict[str, Any]]:
    """The thresholds that these scenes choose, if there are any; and facts for a `history`."""
    if not validation:
        return [], {"held_out": 0}
    evaluation = evaluate(detector, validation, n_jobs=n_jobs)
    facts = {"held_out": len(validation), "validation_map": round(evaluation.ap, 4)}
    return best_thresholds(evaluation, detector.limits.shown), facts


def sought_classes(detector: BaseDetector, data: SceneSet, name: str | None) -> list[str]:
    """The classes that are looked for: the one that `name` gives, or else the detector's own."""
    if name:
        return [name if len(detector.names) == 1 else detector.names[class_index(detector, name)]]
    if data.classes is not None and not detector.stores_its_name:
        return [only_class(data, hint=detector.names[0])]
    return detector.names


def class_index(detector: BaseDetector, name: str) -> int:
    """Which of the detector's classes has this name. Its only class answers to any."""
    names = detector.names
    own = names[0] if len(names) == 1 else matching(name, names)
    if own is None:
        raise InputError(f"The model has no class {name!r}; it has: {listed(names, 100)}.")
    return names.index(own)


def only_class(data: SceneSet, hint: str = "") -> str:
    """The set's one class, or the one that a word of `hint` names."""
    known = [*data.groups, *(data.classes or {})]
    hinted = [name for name in known if f" {class_key(name)} " in f" {class_key(hint)} "]
    for candidates in (list(data.classes or {}), [name for name in hinted if not name.isdigit()]):
        if len(candidates) == 1:
            return candidates[0]
    have = listed(known, 100) or "none"
    raise InputError(f"Say which class to find with --name; the annotations have: {have}.")
