"""GTSDB's mandatory signs: AP, training cost and scan time of each model, beside dlib."""

import argparse
import json
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from bovw.detection import Detections, Evaluation, load_detector, read_scenes
from experiments.measure import publish, python

#: dlib's 40-pixel window, on a picture enlarged twice, finds objects of 20 pixels and more.
SMALLEST = 20
ZOOM = 2
MODELS = {
    "mean template": ["--stage", "mean"],
    "SVM, random negatives": ["--stage", "svm"],
    "SVM, mined negatives": ["--no-rescore"],
    "mined and rescored (default)": [],
}


def enlarged(scene):
    return cv2.resize(cv2.imread(str(scene.path)), None, fx=ZOOM, fy=ZOOM)


def train_dlib(folder: Path, model: Path) -> None:
    import dlib

    def window(box):  # dlib refuses a box that its square window cannot match
        centre = (box[:2] + box[2:]) / 2
        half = max(*(box[2:] - box[:2]), SMALLEST) / 2
        return dlib.rectangle(*(np.r_[centre - half, centre + half] * ZOOM).astype(int).tolist())

    scenes = read_scenes(folder).of_classes(["mandatory"])
    options = dlib.simple_object_detector_training_options()
    options.C = 5
    options.num_threads = 2
    options.detection_window_size = (SMALLEST * ZOOM) ** 2
    boxes = [[window(box) for box in scene.boxes] for scene in scenes]
    dlib.train_simple_object_detector([*map(enlarged, scenes)], boxes, options).save(str(model))


def dlib_scanner(model: Path):
    import dlib

    detectors = [dlib.fhog_object_detector(str(model))]

    def scan(scene):
        found, scores, _ = dlib.fhog_object_detector.run_multiple(detectors, enlarged(scene), 0, -1)
        boxes = np.reshape(
            [[r.left(), r.top(), r.right() + 1, r.bottom() + 1] for r in found], (-1, 4)
        )
        return Detections(boxes / ZOOM, np.array(scores))

    return scan


def measured(name, training, scan, scenes):
    """Time and score `scan` on the scenes. Returns the row of the published table."""
    scan(scenes[0])  # loads the kernels
    start = time.perf_counter()
    found = [scan(scene) for scene in scenes]
    milliseconds = 1000 * (time.perf_counter() - start) / len(scenes)
    costs = {f"train_{key}": value for key, value in training.costs().items()}
    return {"model": name, "ap": Evaluation(scenes, found).ap, "scan_ms": milliseconds, **costs}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "gtsdb", type=lambda text: Path(text).resolve(), help="holds train and test"
    )
    parser.add_argument("--train-dlib", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    train = options.gtsdb / "train"
    test = options.gtsdb / "test"
    if options.train_dlib:
        return train_dlib(train, options.train_dlib)
    cv2.setNumThreads(1)
    scenes = read_scenes(test).of_classes(["mandatory"])
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "model")
        bovw = ["-m", "bovw", "detect"]
        python(*bovw, "train", train, "-n", "mandatory", "-r", model, "--stage", "mean")  # compile
        for name, flags in MODELS.items():
            run = python(*bovw, "train", train, "-n", "mandatory", "-r", model, *flags)
            detector = load_detector(model).searching(min_size=SMALLEST)
            rows.append(measured(name, run, lambda s, d=detector: d.detect(s.path, -1.5), scenes))
            own_range = json.loads(python(*bovw, "test", test, "-m", model, "--json").output)
            rows[-1]["ap_own_range"] = own_range["ap"]
        run = python("-m", "experiments.detection", options.gtsdb, "--train-dlib", model)
        rows.append(measured("dlib", run, dlib_scanner(model), scenes))
    publish("detection", rows)


if __name__ == "__main__":
    main()
