"""Matching one class's detections to a scene's objects, by the PASCAL VOC rules.

Overlap is IoU: the area of two boxes' intersection over that of their union. Annotations may mark
an object as difficult, so that it counts neither for nor against a detector. A crowd is one box
around many objects that are not told apart.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bovw.data.annotations import Scene
from bovw.detection.boxes import Detections, Thresholds, covered, iou

HIT = 1
FALSE_ALARM = 0
IGNORED = -1

#: The least overlap at which a detection is on an object.
ENOUGH_OVERLAP = 0.5


class SceneMatch(NamedTuple):
    """How one scene's detections and objects were matched."""

    #: For each detection: HIT, FALSE_ALARM or IGNORED.
    verdicts: np.ndarray
    #: For each object: the score of the detection that hit it, or -inf.
    found_at: np.ndarray

    def is_found(self, threshold: Thresholds) -> np.ndarray:
        """A mask of the objects that were hit with a score of at least `threshold`."""
        return np.isfinite(self.found_at) & (self.found_at >= threshold)


def match(found: Detections, scene: Scene) -> SceneMatch:
    """Judge each detection as a hit, a false alarm or neither.

    From the best score down, each detection claims the object that it overlaps most, if that
    overlap is 0.5 or more. The first claim on an object is a hit. Later claims, and detections that
    claim nothing, are false alarms. A claim on a difficult object is ignored. As in COCO, so is a
    false alarm that has half of its own area in a crowd.
    """
    verdicts = np.full(len(found.scores), FALSE_ALARM)
    found_at = np.full(len(scene.objects), -np.inf)
    overlaps = iou(found.boxes, scene.boxes)
    overlaps[:, [item.crowd for item in scene.objects]] = 0
    for index in np.argsort(-found.scores, kind="stable"):
        if overlaps[index].max(initial=0) >= ENOUGH_OVERLAP:
            claimed = overlaps[index].argmax()
            if scene.objects[claimed].difficult:
                verdicts[index] = IGNORED
            elif found_at[claimed] == -np.inf:
                verdicts[index] = HIT
                found_at[claimed] = found.scores[index]
    verdicts[(verdicts == FALSE_ALARM) & in_a_crowd(found.boxes, scene)] = IGNORED
    return SceneMatch(verdicts, found_at)


def in_a_crowd(boxes: np.ndarray, scene: Scene) -> np.ndarray:
    """A mask (n,) of the boxes that have half of their area or more in a crowd of the scene."""
    crowds = scene.boxes[[item.crowd for item in scene.objects]]
    return covered(crowds, boxes).max(axis=0, initial=0) >= ENOUGH_OVERLAP


def count_objects(scenes: Sequence[Scene]) -> int:
    """The number of objects in these scenes that are not difficult."""
    return sum(not item.difficult for scene in scenes for item in scene.objects)
