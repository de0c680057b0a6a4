"""Scoring detections by the PASCAL VOC rules (Everingham et al. 2010)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bovw.data.annotations import Scene
from bovw.data.names import class_key, spelt_alike
from bovw.detection.boxes import Detections, Thresholds, covered, iou
from bovw.detection.coco_scores import SIZES, coco_ap
from bovw.support.errors import InputError
from bovw.support.text import listed

HIT, FALSE_ALARM, IGNORED = 1, 0, -1
_ENOUGH_OVERLAP = 0.5


def match(found: Detections, scene: Scene) -> tuple[np.ndarray, np.ndarray]:
    """Each detection's verdict (n,), and the score at which each object is found (-inf if never).

    From the best score down, a detection claims the object that it overlaps most, if by 0.5 or
    more. A second claim is a false alarm, and a claim on a difficult object is ignored. As in COCO,
    a detection that is no hit is ignored too if half of its own area lies in a crowd.
    """
    verdicts = np.full(len(found.scores), FALSE_ALARM)
    found_at = np.full(len(scene.objects), -np.inf)
    overlaps = iou(found.boxes, scene.boxes)
    overlaps[:, [item.crowd for item in scene.objects]] = 0
    for index in np.argsort(-found.scores, kind="stable"):
        if overlaps[index].max(initial=0) >= _ENOUGH_OVERLAP:
            claimed = overlaps[index].argmax()
            if scene.objects[claimed].difficult:
                verdicts[index] = IGNORED
            elif found_at[claimed] == -np.inf:
                verdicts[index] = HIT
                found_at[claimed] = found.scores[index]
    verdicts[(verdicts == FALSE_ALARM) & in_a_crowd(found.boxes, scene)] = IGNORED
    return verdicts, found_at


def in_a_crowd(boxes: np.ndarray, scene: Scene) -> np.ndarray:
    """Which boxes (n,) have half of their area or more in one of the scene's crowds."""
    crowds = scene.boxes[[item.crowd for item in scene.objects]]
    return covered(crowds, boxes).max(axis=0, initial=0) >= _ENOUGH_OVERLAP


@dataclass(frozen=True)
class Evaluation:
    """Each scene's detections, judged against its objects.

    A detector of one class is to find every object in `scenes`. One of several is judged class by
    class. Its AP and Dice score are then means, and its counts sums, over the classes that have
    objects in `scenes`.
    """

    scenes: Sequence[Scene]
    detections: Sequence[Detections]

    @cached_property
    def by_class(self) -> dict[str, Evaluation]:
        """Each of the detector's classes by itself."""
        names = self.detections[0].names if self.detections else ["object"]
        if len(names) == 1:
            return {names[0]: self}
        apart = spelt_alike(names)
        labels = sorted({item.label for scene in self.scenes for item in scene.objects})
        if labels and set(map(class_key, labels)).isdisjoint(map(class_key, names)):
            raise InputError(
                f"The scenes show {listed(labels)}, and the detector finds {listed(names, 100)}; "
                "give scenes with one of its classes."
            )
        return {
            name: Evaluation(
                [scene.labelled(name, apart) for scene in self.scenes],
                [found.of_class(index) for found in self.detections],
            )
            for index, name in enumerate(names)
        }

    @cached_property
    def _scored(self) -> list[Evaluation]:
        """The classes that have objects, or all if none has."""
        classes = list(self.by_class.values())
        return [own for own in classes if own._n_countable] or classes

    def _mean(self, figure: Callable[[Evaluation], float]) -> float:
        return float(np.mean([figure(own) for own in self._scored]))

    @cached_property
    def matches(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """`match` for each scene, of one class."""
        return [match(*pair) for pair in zip(self.detections, self.scenes, strict=True)]

    @property
    def _n_countable(self) -> int:
        return sum(int((~scene.difficult).sum()) for scene in self.scenes)

    @property
    def n_objects(self) -> int:
        """Those that are not difficult."""
        return sum(own._n_countable for own in self._scored)

    @cached_property
    def curve(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Score, recall and precision after each detection that counts, best score first."""
        scores = np.concatenate([found.scores for own in self._scored for found in own.detections])
        verdicts = np.concatenate([verdicts for own in self._scored for verdicts, _ in own.matches])
        order = np.argsort(-scores, kind="stable")
        order = order[verdicts[order] != IGNORED]
        hits = np.cumsum(verdicts[order] == HIT)
        return scores[order], hits / max(self.n_objects, 1), hits / np.arange(1, len(hits) + 1)

    @property
    def ap(self) -> float:
        """The area under the curve, with precision raised to its best at any higher recall."""
        if len(self.by_class) > 1:
            return self._mean(lambda own: own.ap)
        _, recall, precision = self.curve
        return float(np.diff(recall, prepend=0) @ np.maximum.accumulate(precision[::-1])[::-1])

    def sampled_ap(self, points: int = 11) -> float:
        """The mean of that precision at evenly spaced recalls; VOC2007 uses 11."""
        if len(self.by_class) > 1:
            return self._mean(lambda own: own.sampled_ap(points))
        _, recall, precision = self.curve
        levels = np.arange(points) / (points - 1)
        return float(np.mean([precision[recall >= level].max(initial=0) for level in levels]))

    @cached_property
    def coco(self) -> dict[str, float | None]:
        """COCO's AP over IoU 0.50 to 0.95, of `all`, `small`, `medium` and `large` objects."""
        if len(self.by_class) == 1:
            aps = zip(SIZES, coco_ap(self.scenes, self.detections).tolist(), strict=True)
            return {size: None if np.isnan(ap) else ap for size, ap in aps}
        means = {}
        for size in SIZES:
            known = [ap for own in self._scored if (ap := own.coco[size]) is not None]
            means[size] = float(np.mean(known)) if known else None
        return means

    def _at(self, threshold: Thresholds) -> list[tuple[Evaluation, float]]:
        """Each scored class, with its threshold."""
        each = np.broadcast_to(threshold, len(self.by_class)).tolist()
        scored = set(map(id, self._scored))
        return [
            pair for pair in zip(self.by_class.values(), each, strict=True) if id(pair[0]) in scored
        ]

    def counts(self, threshold: Thresholds) -> tuple[int, int]:
        """The hits and false alarms that score at least `threshold`."""
        hits = alarms = 0
        for own, least in self._at(threshold):
            scores, recall, _ = own.curve
            own_hits = round(recall[scores >= least].max(initial=0) * own.n_objects)
            hits += own_hits
            alarms += int((scores >= least).sum()) - own_hits
        return hits, alarms

    def rates(self, threshold: Thresholds) -> tuple[float | None, float | None]:
        """Precision and recall at `threshold`; None without detections, and without objects."""
        hits, alarms = self.counts(threshold)
        precision = hits / (hits + alarms) if hits + alarms else None
        return precision, hits / self.n_objects if self.n_objects else None

    def confusion(self, threshold: Thresholds) -> np.ndarray:
        """Counts with a row for each true class and a column for each found one; background last.

        Hits are on the diagonal. Any other detection counts with a missed object of another class
        that it overlaps by 0.5, or else with the background.
        """
        background = len(self.by_class)
        matrix = np.zeros((background + 1, background + 1), int)
        each = np.broadcast_to(threshold, background)
        for number in range(len(self.scenes)):
            missed, alarms = [], []
            for index, own in enumerate(self.by_class.values()):
                scene, found = own.scenes[number], own.detections[number]
                verdicts, found_at = own.matches[number]
                matrix[index, index] += (found_at >= each[index]).sum()
                missed += [
                    (index, box) for box in scene.boxes[(found_at < each[index]) & ~scene.difficult]
                ]
                wrong = found.take(verdicts == FALSE_ALARM).above(each[index])
                alarms += [(score, index, box) for box, score in zip(*wrong, strict=True)]
            for _, index, box in sorted(alarms, key=lambda alarm: -alarm[0]):
                overlaps = [
                    iou(box[None], at[None])[0, 0] * (truth != index) for truth, at in missed
                ]
                is_confused = max(overlaps, default=0) >= _ENOUGH_OVERLAP
                truth = missed.pop(int(np.argmax(overlaps)))[0] if is_confused else background
                matrix[truth, index] += 1
            for truth, _ in missed:
                matrix[truth, background] += 1
        return matrix

    def dice(self, threshold: Thresholds) -> float:
        """2 |D ∩ T| / (|D| + |T|), for the pixels under detections and under objects.

        Pixels that only difficult objects cover count neither way.
        """
        if len(self.by_class) > 1:
            return float(np.mean([own.dice(least) for own, least in self._at(threshold)]))
        shared = total = 0.0
        for scene, found in zip(self.scenes, self.detections, strict=True):
            layers = [found.above(threshold).boxes, scene.boxes[~scene.difficult], scene.boxes]
            (detected, true, annotated), areas = _coverage(layers)
            shared += areas[detected & true].sum()
            total += areas[detected & (true | ~annotated)].sum() + areas[true].sum()
        return float(2 * shared / total) if total else 0.0


def _coverage(layers: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Cut the plane along every box edge: which pieces each layer covers, and their areas."""
    everything = np.concatenate([np.zeros((1, 4)), *layers])
    xs, ys = np.unique(everything[:, ::2]), np.unique(everything[:, 1::2])
    masks = np.zeros((len(layers), len(ys) - 1, len(xs) - 1), bool)
    for mask, boxes in zip(masks, layers, strict=True):
        for box in boxes:
            mask[slice(*ys.searchsorted(box[1::2])), slice(*xs.searchsorted(box[::2]))] = True
    return masks, np.outer(np.diff(ys), np.diff(xs))
