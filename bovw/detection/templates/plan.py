"""What the training boxes decide before any picture is read.

They decide which classes have enough objects to learn, which window shapes each class gets a
template in, and how much two detections may overlap before the weaker one is dropped (suppressed).
A template is a linear filter of one shape; see `scanning.py`. Objects that are marked as difficult
are neither learned from nor counted.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bovw.data.annotations import Scene
from bovw.detection.boxes import iou
from bovw.detection.mirroring import all_annotated
from bovw.detection.templates.settings import TEMPLATES, DetectorSettings
from bovw.detection.windows.layout import WindowLayout, choose_layout
from bovw.detection.windows.positives import training_boxes
from bovw.support.errors import InputError
from bovw.support.text import listed

#: Among several classes, one with fewer objects than this is not learned.
FEWEST_TO_LEARN = 5
#: However crowded the objects are, boxes that overlap by this much are suppressed.
_MOST_OVERLAP = 0.45


def learnable_classes(
    scenes: Sequence[Scene], name: str | None
) -> tuple[list[str], dict[str, int]]:
    """The classes to learn, and the number of objects of each that has too few."""
    if name:
        return [name], {}
    counts = Counter(o.label for scene in scenes for o in scene.objects if not o.difficult)
    classes = sorted(
        label for label, n in counts.items() if n >= FEWEST_TO_LEARN or len(counts) == 1
    )
    if not classes:
        have = listed([f"{label} {n}" for label, n in counts.most_common()]) or "none"
        raise InputError(
            f"No class has {FEWEST_TO_LEARN} objects that are not difficult (there are {have}); "
            "annotate more, or choose one with --name."
        )
    return classes, {label: n for label, n in sorted(counts.items()) if label not in classes}


def labelled_for(scenes: Sequence[Scene], classes: list[str], name: str | None) -> list[Scene]:
    """Give every object the label `name`, if there is a name.

    Otherwise mark the objects that are not of `classes` as difficult, so that they are ignored.
    """
    labelled = []
    for scene in scenes:
        objects = []
        for item in scene.objects:
            if name:
                item = item._replace(label=name)
            elif item.label not in classes:
                item = item._replace(difficult=True)
            objects.append(item)
        labelled.append(replace(scene, objects=objects, annotated=all_annotated(scene)))
    return labelled


def countable_objects(scene: Scene, classes: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The boxes (n, 4) and classes (n,) of the objects that are not difficult."""
    labels = [classes.index(item.label) for item in scene.objects if not item.difficult]
    return scene.boxes[~scene.difficult], np.array(labels, int)


def countable_labels(scenes: Sequence[Scene], classes: list[str]) -> np.ndarray:
    """The classes (n,) of all these scenes' objects that are not difficult."""
    return np.concatenate([countable_objects(scene, classes)[1] for scene in scenes])


@dataclass(frozen=True)
class Plan:
    """Which templates are learned. Classes share window shapes, and so the scans and negatives."""

    classes: list[str]
    layout: WindowLayout
    #: A mask (classes, shapes) of the shapes in which each class has a template.
    has_template: np.ndarray
    #: Boxes that overlap by less than this are of different objects.
    overlap: float

    def components(self, boxes: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """For each box, the index (n,) of the nearest shape in which its class has a template."""
        distances = self.layout.aspect_distances(boxes)
        return np.where(self.has_template[labels], distances, np.inf).argmin(axis=1)


def choose_plan(
    training: Sequence[Scene],
    held_out: Sequence[Scene],
    classes: list[str],
    settings: DetectorSettings,
) -> Plan:
    """Plan the templates for scenes that are `labelled_for` these classes.

    The `held_out` scenes shape the windows too, but a template needs objects in `training`.
    """
    scenes = [*training, *held_out]
    boxes = training_boxes(scenes, classes[0])
    labels = countable_labels(scenes, classes)
    by_class = [boxes[labels == label] for label in range(len(classes))]
    # A template also sees one cell all round the object. But a crop, which is an object that was
    # cut out of its picture, has no surroundings.
    context = 0 if any(scene.is_crop for scene in scenes) else 1
    layout = choose_layout(by_class, context, settings.interval, settings.cell, settings.components)

    nearest = layout.aspect_distances(training_boxes(training, classes[0])).argmin(axis=1)
    counts = np.zeros((len(classes), len(layout.shapes)))
    # Count the objects of each class that are nearest to each shape.
    np.add.at(counts, (countable_labels(training, classes), nearest), 1)
    # A class gets a template in each shape that is not much rarer than its commonest.
    least_share = 0.25 if len(classes) == 1 else 0.5
    has_template = counts >= least_share * counts.max(axis=1, keepdims=True)
    used = np.flatnonzero(has_template.any(axis=0))
    layout = replace(layout, shapes=[layout.shapes[n] for n in used])
    return Plan(classes, layout, has_template[:, used], _overlap_limit(scenes))


def _overlap_limit(scenes: Sequence[Scene]) -> float:
    """An overlap limit at which 49 in 50 objects would survive suppression by a neighbour."""
    nearest = []
    for scene in scenes:
        boxes = scene.boxes[~scene.difficult]
        # Each box's largest overlap with a later box, so that no pair counts twice.
        nearest += np.triu(iou(boxes, boxes), 1).max(axis=1, initial=0).tolist()
    needed = np.percentile(nearest, 98) + 0.05
    return round(float(np.clip(needed, TEMPLATES.limits.overlap, _MOST_OVERLAP)), 2)
