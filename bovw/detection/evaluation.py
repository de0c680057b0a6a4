"""Scoring detections by the PASCAL VOC rules (Everingham et al. 2010)."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bovw.data.annotations import Scene
from bovw.detection.boxes import Detections, Findings, iou

HIT, FALSE_ALARM, IGNORED = 1, 0, -1


def match(found: Detections, scene: Scene) -> tuple[np.ndarray, np.ndarray]:
    """Each detection's verdict (n,), and the score at which each object is found (-inf if never).

    From the best score down, a detection claims the object that it overlaps most, if by over 0.5.
    A second claim is a false alarm, and a claim on a difficult object is ignored.
    """
    verdicts, found_at = (
        np.full(len(found.scores), FALSE_ALARM),
        np.full(len(scene.objects), -np.inf),
    )
    overlaps = iou(found.boxes, scene.boxes)
    for index in np.argsort(-found.scores, kind="stable"):
        if overlaps[index].max(initial=0) > 0.5:
            claimed = overlaps[index].argmax()
            if scene.objects[claimed].difficult:
                verdicts[index] = IGNORED
            elif found_at[claimed] == -np.inf:
                verdicts[index], found_at[claimed] = HIT, found.scores[index]
    return verdicts, found_at


@dataclass(frozen=True)
class Evaluation:
    """Each scene's detections, judged against its objects."""

    scenes: Sequence[Scene]
    detections: Sequence[Detections]

    @cached_property
    def matches(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """`match` for each scene."""
        return [match(*pair) for pair in zip(self.detections, self.scenes, strict=True)]

    @property
    def n_objects(self) -> int:
        """Those that are not difficult."""
        return sum(int((~scene.difficult).sum()) for scene in self.scenes)

    @cached_property
    def curve(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Score, recall and precision after each detection that counts, best score first."""
        scores = np.concatenate([found.scores for found in self.detections])
        verdicts = np.concatenate([verdicts for verdicts, _ in self.matches])
        order = np.argsort(-scores, kind="stable")
        order = order[verdicts[order] != IGNORED]
        hits = np.cumsum(verdicts[order] == HIT)
        return scores[order], hits / max(self.n_objects, 1), hits / np.arange(1, len(hits) + 1)

    @property
    def ap(self) -> float:
        """The area under the curve, with precision raised to its best at any higher recall."""
        _, recall, precision = self.curve
        return float(np.diff(recall, prepend=0) @ np.maximum.accumulate(precision[::-1])[::-1])

    def sampled_ap(self, points: int = 11) -> float:
        """The mean of that precision at evenly spaced recalls; VOC2007 uses 11."""
        _, recall, precision = self.curve
        levels = np.arange(points) / (points - 1)
        return float(np.mean([precision[recall >= level].max(initial=0) for level in levels]))

    def counts(self, threshold: float) -> tuple[int, int]:
        """The hits and false alarms that score at least `threshold`."""
        scores, recall, _ = self.curve
        kept = scores >= threshold
        hits = round(recall[kept].max(initial=0) * self.n_objects)
        return hits, int(kept.sum()) - hits

    def dice(self, threshold: float) -> float:
        """2 |D ∩ T| / (|D| + |T|), for the pixels under detections and under objects.

        Pixels that only difficult objects cover count neither way.
        """
        shared = total = 0.0
        for scene, found in zip(self.scenes, self.detections, strict=True):
            layers = [
                found.boxes[found.scores >= threshold],
                scene.boxes[~scene.difficult],
                scene.boxes,
            ]
            (detected, true, annotated), areas = _coverage(layers)
            shared += areas[detected & true].sum()
            total += areas[detected & (true | ~annotated)].sum() + areas[true].sum()
        return float(2 * shared / total) if total else 0.0


def by_class(
    scenes: Mapping[str, Sequence[Scene]], found: Sequence[Findings]
) -> dict[str, Evaluation]:
    """Judge each class by itself. `scenes` has the classes in the order of their indices."""
    return {
        name: Evaluation(own, [each.of_class(index) for each in found])
        for index, (name, own) in enumerate(scenes.items())
    }


def class_mean(
    evaluations: Mapping[str, Evaluation], figure: Callable[[Evaluation], float] = lambda e: e.ap
) -> float:
    """The mean of a figure over the classes that have objects, or over all if none has: the mAP."""
    present = [e for e in evaluations.values() if e.n_objects] or evaluations.values()
    return float(np.mean([figure(evaluation) for evaluation in present]))


def _coverage(layers: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Cut the plane along every box edge: which pieces each layer covers, and their areas."""
    everything = np.concatenate([np.zeros((1, 4)), *layers])
    xs, ys = np.unique(everything[:, ::2]), np.unique(everything[:, 1::2])
    masks = np.zeros((len(layers), len(ys) - 1, len(xs) - 1), bool)
    for mask, boxes in zip(masks, layers, strict=True):
        for box in boxes:
            mask[slice(*ys.searchsorted(box[1::2])), slice(*xs.searchsorted(box[::2]))] = True
    return masks, np.outer(np.diff(ys), np.diff(xs))
