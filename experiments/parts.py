"""Part models on VOC2007: agreement with FFLD, and time beside OpenCV's people detector.

No registry offers FFLD, so its times are known only as multiples of that detector's.
"""

import argparse
import json
import time
from pathlib import Path

import cv2
import numpy as np

from bovw.detection import Detections, Evaluation, read_scenes
from bovw.detection.boxes import iou
from bovw.support.parallel import parallel_map
from experiments.measure import SCRATCH, detect, publish


def baseline_seconds(scenes):
    """Time OpenCV's people detector on these scenes."""

    def scan(scene):
        image = cv2.imread(str(scene.path))
        people = cv2.HOGDescriptor()
        people.setSVMDetector(people.getDefaultPeopleDetector())
        if min(image.shape[:2]) >= 128:  # the height of its window
            people.detectMultiScale(image, 0, (8, 8), scale=1.05)

    start = time.perf_counter()
    list(parallel_map(scan, scenes, -1))
    return time.perf_counter() - start


def read_results(path, scenes):
    """Read each scene's detections from VOC result lines."""
    rows = np.loadtxt(path, ndmin=2)
    own = (rows[rows[:, 0] == int(scene.id)] for scene in scenes)
    return [Detections(each[:, 2:] - (1, 1, 0, 0), each[:, 1]) for each in own]


def found_again(theirs, ours, lowest):
    """The share of their detections over `lowest` that we have too: IoU > 0.9, score ± 0.05."""
    matched = []
    for (boxes, scores), own in zip(theirs, ours, strict=True):
        same = (iou(boxes, own.boxes) > 0.9) & (np.abs(scores[:, None] - own.scores) < 0.05)
        matched += same.any(axis=1)[scores > lowest].tolist()
    return np.mean(matched)


def tested(sets, model, name, results):
    """Run `bovw detect test` down to the score at which FFLD's detections were kept."""
    words = ["-m", model, "-n", name, "-t=-1.1", "-r", results, "--json"]
    return detect("test", sets / "test.txt", *words)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("voc", type=lambda text: Path(text).resolve(), help="the VOC2007 folder")
    parser.add_argument(
        "ffld",
        type=lambda text: Path(text).resolve(),
        help="FFLD's models, with its detections at -1.1 under the same names in expected/",
    )
    parser.add_argument("--train", nargs="*", choices=["2d", "3d"], default=["2d", "3d"])
    options = parser.parse_args()
    sets = options.voc / "ImageSets/Main"
    data = read_scenes(sets / "test.txt")
    models = sorted(options.ffld.glob("*_?d.txt"))
    for model in models:
        detect("test", data.scenes[0].path, "-m", model)  # compile
    baseline = baseline_seconds(data.scenes)
    results = SCRATCH / "found.txt"
    rows = [{"run": "OpenCV's people detector", "seconds": baseline}]
    for model in models:
        name = model.stem.split("_")[0]
        run = tested(sets, model, name, results)
        scenes = data.of_classes([name])
        theirs = read_results(options.ffld / "expected" / model.name, scenes)
        ours = read_results(results, scenes)
        rows.append(
            {"run": f"test {model.stem}", **run.costs(), "ap": json.loads(run.output)["ap"]}
            | {"ffld_ap": Evaluation(scenes, theirs).ap}
            | {f"found_again_over_{low}": found_again(theirs, ours, low) for low in (-0.5, -1.1)}
        )
    for kind in options.train:
        model = SCRATCH / f"bicycle_{kind}.txt"
        words = ["--method", "dpm", "-n", "bicycle", "-z", 200, "--validation", 0, "-r", model]
        words += ["--3d"] if kind == "3d" else []
        run = detect("train", sets / "trainval.txt", *words)
        ap = json.loads(tested(sets, model, "bicycle", results).output)["ap"]
        rows.append({"run": f"train bicycle_{kind}", **run.costs(), "ap": ap})
    publish("parts", [row | {"baselines": row["seconds"] / baseline} for row in rows])


if __name__ == "__main__":
    main()
