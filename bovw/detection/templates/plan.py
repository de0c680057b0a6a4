"""What the training boxes decide before any picture is read: classes, windows and crowding."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bovw.data.annotations import Scene
from bovw.detection.boxes import iou
from bovw.detection.templates.settings import TEMPLATES, DetectorSettings
from bovw.detection.windows.layout import Layout
from bovw.detection.windows.positives import training_boxes
from bovw.support.errors import InputError
from bovw.support.text import listed

#: Among several classes, one with fewer objects than this is not learned.
FEWEST_OBJECTS = 5
_MOST_OVERLAP = 0.45


def learnable(scenes: Sequence[Scene], name: str | None) -> tuple[list[str], dict[str, int]]:
    """The classes to learn, and the number of objects of each that has too few."""
    if name:
        return [name], {}
    counts = Counter(o.label for scene in scenes for o in scene.objects if not o.difficult)
    classes = sorted(
        label for label, n in counts.items() if n >= FEWEST_OBJECTS or len(counts) == 1
    )
    if not classes:
        have = listed([f"{label} {n}" for label, n in counts.most_common()]) or "none"
        raise InputError(
            f"No class has {FEWEST_OBJECTS} objects that are not difficult (there are {have}); "
            "annotate more, or choose one with --name."
        )
    return classes, {label: n for label, n in sorted(counts.items()) if label not in classes}


def labelled_for(scenes: Sequence[Scene], classes: list[str], name: str | None) -> list[Scene]:
    """With a `name`, every object is of that class. Without, other classes count neither way."""
    return [
        replace(
            scene,
            objects=[
                item._replace(label=name)
                if name
                else item._replace(difficult=item.difficult or item.label not in classes)
                for item in scene.objects
            ],
        )
        for scene in scenes
    ]


def counting(scene: Scene, classes: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The boxes (n, 4) and classes (n,) of the objects that are not difficult."""
    labels = [classes.index(item.label) for item in scene.objects if not item.difficult]
    return scene.boxes[~scene.difficult], np.array(labels, int)


@dataclass(frozen=True)
class Plan:
    """Classes share window shapes, and so the pyramid, the scans and the negatives."""

    classes: list[str]
    layout: Layout
    #: (classes, shapes): which have a template.
    has_template: np.ndarray
    #: Boxes that overlap by less than this are of different objects.
    overlap: float

    @classmethod
    def choose(
        cls,
        first: Sequence[Scene],
        later: Sequence[Scene],
        classes: list[str],
        settings: DetectorSettings,
    ) -> Self:
        """For scenes `labelled_for` these classes. Every template starts from the `first`."""
        scenes = [*first, *later]
        boxes = training_boxes(scenes, classes[0])
        labels = np.concatenate([counting(scene, classes)[1] for scene in scenes])
        by_class = [boxes[labels == label] for label in range(len(classes))]
        is_first = slice(len(training_boxes(first, classes[0])))
        # A crop has no true surroundings to learn from.
        context = int(not any(scene.is_crop for scene in scenes))
        layout = Layout.choose(
            by_class, context, settings.interval, settings.cell, settings.components
        )
        counts = np.zeros((len(classes), len(layout.shapes)))
        np.add.at(counts, (labels[is_first], layout.components(boxes[is_first])), 1)
        has_template = counts >= counts.max(axis=1, keepdims=True) / (4 if len(classes) == 1 else 2)
        used = np.flatnonzero(has_template.any(axis=0))
        layout = replace(layout, shapes=[layout.shapes[n] for n in used])
        return cls(classes, layout, has_template[:, used], _overlap(scenes))

    def components(self, boxes: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """For each box, the nearest shape (n,) in which its class has a template."""
        return np.where(self.has_template[labels], self.layout.misfits(boxes), np.inf).argmin(
            axis=1
        )


def _overlap(scenes: Sequence[Scene]) -> float:
    """Enough that 49 in 50 objects would survive suppression by a neighbour."""
    nearest = []
    for scene in scenes:
        boxes = scene.boxes[~scene.difficult]
        nearest += np.triu(iou(boxes, boxes), 1).max(axis=1, initial=0).tolist()
    needed = np.percentile(nearest, 98) + 0.05
    return round(float(np.clip(needed, TEMPLATES.limits.overlap, _MOST_OVERLAP)), 2)
