"""The figures of a test on annotated scenes: AP, precision, recall, confusions and Dice score.

A detection is a hit if it is the first to overlap an object enough, and otherwise a false alarm
(`matching.py`). Objects that are annotated as difficult count neither way. Precision is the share
of detections that are hits, and recall is the share of objects that are hit. Average precision (AP)
sums up both over all thresholds on the score, and mAP is its mean over the classes.

The rules are those of PASCAL VOC (Everingham et al. 2010), except in `Evaluation.coco`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
lazy import pandas as pd

from bovw.data.annotations import Scene
from bovw.data.decode import read_image
from bovw.data.names import ambiguous_names, class_key
from bovw.detection.boxes import Detections, Thresholds, iou
from bovw.detection.coco_scores import SIZES, coco_ap
from bovw.detection.drawing import BLUE, GREEN, GREY, RED, line_thickness, outline
from bovw.detection.matching import (
    ENOUGH_OVERLAP,
    FALSE_ALARM,
    HIT,
    IGNORED,
    SceneMatch,
    count_objects,
    match,
)
from bovw.support.errors import InputError
from bovw.support.text import counted, listed

#: What the colours of `Evaluation.draw` mean.
LEGEND = "green: hit, red: false alarm, blue: ground truth, grey: difficult"
_COLOURS = {HIT: GREEN, FALSE_ALARM: RED, IGNORED: GREY}


class _Mistake(NamedTuple):
    """A false alarm with its score, or a missed object, and the index of its class."""

    label: int
    box: np.ndarray
    score: float = -np.inf


@dataclass(frozen=True)
class Evaluation:
    """Each scene's detections, judged against its objects.

    If the detector has one class, every object in `scenes` is taken to be of that class. If it has
    several, each is judged by itself in `by_class`. The AP and the Dice score are then means over
    the classes that have objects in `scenes`, and the counts are sums over them.
    """

    scenes: Sequence[Scene]
    detections: Sequence[Detections]
    #: The lowest score that tables count and drawings show, for all classes or for each.
    threshold: Thresholds = -np.inf

    @cached_property
    def by_class(self) -> dict[str, Evaluation]:
        """An evaluation of each of the detector's classes by itself, under its name."""
        names = self.detections[0].names if self.detections else ["object"]
        if len(names) == 1:
            return {names[0]: self}
        labels = sorted({item.label for scene in self.scenes for item in scene.objects})
        if labels and set(map(class_key, labels)).isdisjoint(map(class_key, names)):
            raise InputError(
                f"The scenes show {listed(labels)}, and the detector finds {listed(names, 100)}; "
                "give scenes with one of its classes."
            )
        exact_names = ambiguous_names(names)
        thresholds = np.broadcast_to(self.threshold, len(names)).tolist()
        evaluations = {}
        for index, name in enumerate(names):
            scenes = [scene.labelled(name, exact_names) for scene in self.scenes]
            detections = [found.of_class(index) for found in self.detections]
            evaluations[name] = Evaluation(scenes, detections, thresholds[index])
        return evaluations

    @cached_property
    def _scored(self) -> dict[str, Evaluation]:
        """The classes that count in means and sums: those with objects, or all if none has any."""
        with_objects = {}
        for name, one_class in self.by_class.items():
            if count_objects(one_class.scenes):
                with_objects[name] = one_class
        return with_objects or self.by_class

    def _scored_at(self, threshold: Thresholds) -> list[tuple[Evaluation, float]]:
        """Each class that counts, with its threshold."""
        thresholds = np.broadcast_to(threshold, len(self.by_class)).tolist()
        by_name = dict(zip(self.by_class, thresholds, strict=True))
        return [(one_class, by_name[name]) for name, one_class in self._scored.items()]

    @cached_property
    def matches(self) -> list[SceneMatch]:
        """How each scene's detections match its objects, in an evaluation of one class."""
        return list(map(match, self.detections, self.scenes, strict=True))

    @cached_property
    def n_objects(self) -> int:
        """The number of objects that are to be found. Difficult ones do not count."""
        return sum(count_objects(one_class.scenes) for one_class in self._scored.values())

    @cached_property
    def curve(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The score, recall and precision (n,) after each detection that counts, best first."""
        classes = self._scored.values()
        scores = np.concatenate(
            [found.scores for one_class in classes for found in one_class.detections]
        )
        verdicts = np.concatenate(
            [matched.verdicts for one_class in classes for matched in one_class.matches]
        )
        order = np.argsort(-scores, kind="stable")
        order = order[verdicts[order] != IGNORED]
        hits = np.cumsum(verdicts[order] == HIT)
        recall = hits / max(self.n_objects, 1)
        precision = hits / np.arange(1, len(hits) + 1)
        return scores[order], recall, precision

    @property
    def ap(self) -> float:
        """The average precision (AP): the area under the precision-recall curve.

        Each precision is first raised to the best at any higher recall.
        """
        if len(self.by_class) > 1:
            return float(np.mean([one_class.ap for one_class in self._scored.values()]))
        _, recall, precision = self.curve
        best_from_here = np.maximum.accumulate(precision[::-1])[::-1]
        return float(np.diff(recall, prepend=0) @ best_from_here)

    def sampled_ap(self, points: int = 11) -> float:
        """The average precision, sampled at evenly spaced recalls. VOC2007 uses 11 points."""
        if len(self.by_class) > 1:
            aps = [one_class.sampled_ap(points) for one_class in self._scored.values()]
            return float(np.mean(aps))
        _, recall, precision = self.curve
        levels = np.arange(points) / (points - 1)
        return float(np.mean([precision[recall >= level].max(initial=0) for level in levels]))

    @cached_property
    def coco(self) -> dict[str, float | None]:
        """COCO's AP over IoU 0.50 to 0.95, of `all`, `small`, `medium` and `large` objects."""
        if len(self.by_class) == 1:
            return coco_ap(self.scenes, self.detections)
        means = {}
        for size in SIZES:
            aps = [one_class.coco[size] for one_class in self._scored.values()]
            known = [ap for ap in aps if ap is not None]
            means[size] = float(np.mean(known)) if known else None
        return means

    def counts(self, threshold: Thresholds) -> tuple[int, int]:
        """The numbers of hits and of false alarms that score at least `threshold`."""
        hits = 0
        alarms = 0
        for one_class, least in self._scored_at(threshold):
            scores, recall, _ = one_class.curve
            class_hits = round(recall[scores >= least].max(initial=0) * one_class.n_objects)
            hits += class_hits
            alarms += int((scores >= least).sum()) - class_hits
        return hits, alarms

    def rates(self, threshold: Thresholds) -> tuple[float | None, float | None]:
        """The precision and recall at `threshold`: None without detections, or without objects."""
        hits, alarms = self.counts(threshold)
        precision = hits / (hits + alarms) if hits + alarms else None
        recall = hits / self.n_objects if self.n_objects else None
        return precision, recall

    def confusion(self, threshold: Thresholds) -> np.ndarray:
        """The confusion matrix (classes + 1, classes + 1), in which the background comes last.

        Rows are true classes and columns are found classes, so hits are on the diagonal. A false
        alarm's row is the class of a missed object of another class, if it overlaps one by an IoU
        of 0.5. Otherwise its row is the background. The remaining misses are in the last column.
        """
        background = len(self.by_class)
        matrix = np.zeros((background + 1, background + 1), int)
        thresholds = np.broadcast_to(threshold, len(self.by_class))
        for number in range(len(self.scenes)):
            misses = []
            alarms = []
            for label, one_class in enumerate(self.by_class.values()):
                scene = one_class.scenes[number]
                matched = one_class.matches[number]
                is_found = matched.is_found(thresholds[label])
                matrix[label, label] += is_found.sum()
                for box in scene.boxes[~is_found & ~scene.difficult]:
                    misses.append(_Mistake(label, box))
                wrong = one_class.detections[number].take(matched.verdicts == FALSE_ALARM)
                for box, score in zip(*wrong.above(thresholds[label]), strict=True):
                    alarms.append(_Mistake(label, box, score))
            for truth, found in _confusions(misses, alarms, background):
                matrix[truth, found] += 1
        return matrix

    def dice(self, threshold: Thresholds) -> float:
        """The Dice score 2 |D ∩ T| / (|D| + |T|), which is 1 for a perfect match.

        D is the pixels under detections, and T the pixels under true objects. Pixels that only
        difficult objects cover count neither way.
        """
        if len(self.by_class) > 1:
            scores = [one_class.dice(least) for one_class, least in self._scored_at(threshold)]
            return float(np.mean(scores))
        shared = 0.0
        total = 0.0
        for scene, found in zip(self.scenes, self.detections, strict=True):
            layers = [found.above(threshold).boxes, scene.boxes[~scene.difficult], scene.boxes]
            masks, areas = _coverage(layers)
            detected, true, annotated = masks
            shared += areas[detected & true].sum()
            total += areas[detected & (true | ~annotated)].sum() + areas[true].sum()
        return float(2 * shared / total) if total else 0.0

    @cached_property
    def class_figures(self) -> list[dict[str, Any]]:
        """Each class's figures as plain data, counted at its `threshold`."""
        rows = []
        for name, one_class in self.by_class.items():
            threshold = np.asarray(one_class.threshold, float).item()
            hits, alarms = one_class.counts(threshold)
            precision, recall = one_class.rates(threshold)
            rows.append(
                {
                    "name": name,
                    "n_scenes": len(one_class.scenes),
                    "n_objects": one_class.n_objects,
                    "ap": one_class.ap if one_class.n_objects else None,
                    "ap_voc07": one_class.sampled_ap() if one_class.n_objects else None,
                    "ap_coco": one_class.coco["all"],
                    "dice": one_class.dice(threshold),
                    "threshold": threshold,
                    "precision": precision,
                    "recall": recall,
                    "hits": hits,
                    "false_alarms": alarms,
                }
            )
        return rows

    def to_frame(self) -> pd.DataFrame:
        """Make a table with a row for each class, and the columns of `bovw detect test --json`."""
        frame = pd.DataFrame(self.class_figures).set_index("name").rename_axis("class")
        return frame.apply(pd.to_numeric)  # a column of None becomes one of NaN

    def draw(self, number: int) -> np.ndarray:
        """Draw `scenes[number]` as an RGB array (height, width, 3), in the colours of `LEGEND`."""
        image = read_image(self.scenes[number].path, colour=True).copy()
        found = self.detections[number]
        verdicts = np.zeros(len(found.scores), int)
        for label, one_class in enumerate(self.by_class.values()):
            verdicts[found.classes == label] = one_class.matches[number].verdicts
            for item in one_class.scenes[number].objects:
                outline(image, item.box, GREY if item.difficult else BLUE, line_thickness(image))
        is_shown = found.reaches(self.threshold)
        colours = [_COLOURS[verdict] for verdict in verdicts[is_shown]]
        return found.take(is_shown).draw(image, colours)

    def __repr__(self) -> str:
        return f"<Evaluation of {counted(len(self.scenes), 'scene')}>"

    def _repr_html_(self) -> str:
        """Show the mean AP above the table of classes, in a notebook."""
        table = self.to_frame().round(3)._repr_html_() or ""
        return f"<p>The mAP at IoU 0.5 is {self.ap:.3f}.</p>{table}"


def _confusions(
    misses: list[_Mistake], alarms: list[_Mistake], background: int
) -> list[tuple[int, int]]:
    """The true and the found class of each mistake in a scene.

    A false alarm on a missed object of another class is one mistake, not two.
    """
    misses = list(misses)
    pairs = []
    for alarm in sorted(alarms, key=lambda alarm: -alarm.score):
        overlaps = np.zeros(len(misses))
        for index, miss in enumerate(misses):
            if miss.label != alarm.label:
                overlaps[index] = iou(alarm.box[None], miss.box[None]).item()
        if overlaps.max(initial=0) >= ENOUGH_OVERLAP:
            pairs.append((misses.pop(overlaps.argmax()).label, alarm.label))
        else:
            pairs.append((background, alarm.label))
    return pairs + [(miss.label, background) for miss in misses]


def _coverage(layers: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Cut the plane into rectangles along every edge of these layers of boxes.

    Returns a mask (layers, rows, columns) of the rectangles that each layer covers, and the
    rectangles' areas (rows, columns).
    """
    everything = np.concatenate([np.zeros((1, 4)), *layers])
    xs = np.unique(everything[:, ::2])
    ys = np.unique(everything[:, 1::2])
    masks = np.zeros((len(layers), len(ys) - 1, len(xs) - 1), bool)
    for mask, boxes in zip(masks, layers, strict=True):
        for box in boxes:
            left, right = xs.searchsorted(box[::2])
            top, bottom = ys.searchsorted(box[1::2])
            mask[top:bottom, left:right] = True
    return masks, np.outer(np.diff(ys), np.diff(xs))
