"""Generated boxes, scenes and models for the detectors' tests, and settings that are quick."""

from pathlib import Path

import cv2
import numpy as np
from hypothesis import strategies as st
from scipy.signal import correlate

from bovw.data.annotations import Object, Scene
from bovw.detection import (
    Detections,
    DetectorSettings,
    Evaluation,
    PartSettings,
    read_scenes,
    train_detector,
    train_parts,
)
from bovw.detection.parts.mixture import Component, Part
from tests.helpers import texture

QUICK_PARTS = {"components": 1, "relabel": 2, "interval": 3, "padding": 3, "cache": 300, "C": 0.02}
PART_OPTIONS = ["-x", 1, "-l", 2, "-e", 3, "-p", 3, "--cache", 300, "-c", 0.02]
QUICK_NETWORK = {"size": 96, "frozen": 0, "learning_rate": 0.01, "batch": 8}
NETWORK_OPTIONS = [f"--{name.replace('_', '-')}={value}" for name, value in QUICK_NETWORK.items()]
#: Two that differ only in colour, and one of another shape.
EXPORT_CLASSES = {"red disc": (40, 40, 220), "blue disc": (220, 60, 40), "post": (230, 230, 230)}
#: Two wedges that are each other's mirror image, one that faces either way, and a ring.
WEDGES = ["port", "starboard", "flag", "ring"]
MIRROR_PAIRS = [("port", "starboard")]
SEEDS = st.integers(0, 999)
LARGE_SEEDS = st.integers(0, 2**32 - 1)
RANDOM_NAMES = ["a", "b", "c"]
#: A `ResNetShape`. PyTorch's CPU kernels can hang on layers narrower than a vector register.
TINY_RESNET = (16, (1, 1, 1, 1), False)


def trained_parts(folder, n_jobs=2, checkpoint=None, **changes):
    scenes = read_scenes(folder / "train").of_class("cart")
    return train_parts(
        scenes, "cart", PartSettings(**QUICK_PARTS | changes), n_jobs, None, checkpoint
    )


def trained_templates(folder, n_jobs=2, **changes):
    scenes = read_scenes(folder / "train").of_class("sign")
    return train_detector(scenes, "sign", DetectorSettings(rounds=3, **changes), n_jobs)


def ap_on(detector, scenes):
    return Evaluation(scenes, detector.detect_all([scene.path for scene in scenes], -1.5)).ap


def write_split(folder, count, seed):
    rng = np.random.default_rng(seed)
    (folder / "images").mkdir(parents=True), (folder / "labels").mkdir()
    for number in range(count):
        image = np.dstack([texture(100 * seed + number, 120, 240) // 4 + 70] * 3).astype(np.uint8)
        lines = []
        for slot, label in enumerate(rng.permutation(3)):
            x, y, r = (
                40 + 80 * slot + int(rng.integers(-9, 9)),
                *map(int, rng.integers((40, 15), (80, 20))),
            )
            axes = (r // 2, 2 * r) if label == 2 else (r, r)
            cv2.ellipse(image, (x, y), axes, 0, 0, 360, list(EXPORT_CLASSES.values())[label], -1)
            lines.append(f"{label} {x / 240} {y / 120} {axes[0] / 120} {axes[1] / 60}\n")
        if seed == number == 0:
            lines.append("3 0.05 0.1 0.05 0.1\n")
        cv2.imwrite(str(folder / f"images/{number}.png"), image)
        (folder / f"labels/{number}.txt").write_text("".join(lines))


def write_wedges(folder, count, seed):
    folder.mkdir()
    (folder / "classes.txt").write_text("\n".join(WEDGES))
    rng = np.random.default_rng(seed)
    for number in range(count):
        image, kind = texture(100 * seed + number, 130, 170) // 3 + 110, number % 4
        side = int(rng.integers(66, 84))
        x, y = rng.integers(8, (162 - side, 122 - side)).tolist()
        if kind == 3:
            cv2.circle(image, (x + side // 2, y + side // 2), side // 2 - 3, 20, 6)
        else:
            corners = np.array([[0, 1], [1, 1], [kind, 0]]) * side
            if kind == 2:
                corners = abs(np.array([[0, 0], [0, 1], [1, 0.5]]) - (number // 4 % 2, 0)) * side
            cv2.fillPoly(image, [corners.astype(int) + np.array([x, y])], 20)
        cv2.imwrite(str(folder / f"{number:03}.png"), image)
        box = np.divide([x + side / 2, y + side / 2, side, side], [170, 130] * 2)
        (folder / f"{number:03}.txt").write_text(" ".join(map(str, [kind, *box])))
    return folder


def random_boxes(rng, count):
    corners = rng.integers(0, 60, (count, 2))
    return np.hstack([corners, corners + rng.integers(5, 40, (count, 2))]).astype(float)


def xywh(boxes):
    return np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])


def scene_of(boxes, difficult=(), crowds=()):
    return Scene(
        "s",
        Path("s"),
        [
            Object("a", tuple(b), i in (*difficult, *crowds), i in crowds)
            for i, b in enumerate(boxes)
        ],
    )


def random_component(rng, root=(3, 4), parts=((3, 3), (2, 5)), in_scale=0.0):
    def part(shape):
        a, c, e = -rng.uniform(0.003, 0.1, 3)
        b, d = rng.normal(0, 0.02, 2)
        anchor = tuple(rng.integers(0, 4, 2).tolist())
        return Part(rng.normal(0, 0.05, (*shape, 32)), anchor, np.array([a, b, c, d, e, in_scale]))

    return Component(rng.normal(0, 0.05, (*root, 32)), [part(s) for s in parts], rng.normal())


def direct_response(features, weights):
    if (np.less(features.shape, weights.shape)).any():
        return np.empty((0, 0))
    return correlate(features.astype(float), weights, "valid", "direct")[..., 0]


def random_case(seed, n_detections):
    rng, scenes, found = np.random.default_rng(seed), [], []
    for number in range(4):
        corners = rng.integers(0, 150, (rng.integers(number == 0, 9), 2))
        boxes = np.hstack([corners, corners + rng.choice([20, 32, 60, 130], (len(corners), 1))])
        labels, crowds = rng.integers(0, 3, len(boxes)), rng.random(len(boxes)) < 0.15
        objects = [
            Object(RANDOM_NAMES[label], tuple(box), crowd, crowd, rng.choice([1, 0.5]))
            for box, label, crowd in zip(boxes.tolist(), labels, crowds.tolist(), strict=True)
        ]
        scenes.append(Scene(number, Path(), objects))
        boxes, labels = np.vstack([boxes, [0, 0, 50, 50]]), np.r_[labels, 0]
        near = rng.integers(0, len(boxes), n_detections)
        moved = boxes[near] + rng.integers(-7, 8, (n_detections, 4)).astype(float)
        classes = np.where(rng.random(n_detections) < 0.8, labels[near], 1)
        found.append(Detections(moved, rng.random(n_detections).round(2), classes, RANDOM_NAMES))
    return scenes, found
