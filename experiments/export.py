"""From an export to a detector of every class: its mAP, and its cost beside one class's."""

import argparse
import json
import time
from pathlib import Path

from bovw.detection import load_detector, read_scenes
from experiments.measure import SCRATCH, detect, publish


def measured(title: str, data: Path, *options: str) -> dict:
    """Train and test with these options. Returns the row of the published table."""
    model = SCRATCH / title.replace(" ", "_")
    training = detect("train", data, "-r", model, *options)
    facts = json.loads(detect("test", data, "-m", model, "--json").output)
    detector = load_detector(model)
    scenes = read_scenes(data, purpose="test").scenes
    detector.detect(scenes[0].path)  # loads the kernels
    start = time.perf_counter()
    detector.detect_all([scene.path for scene in scenes])
    milliseconds = 1000 * (time.perf_counter() - start) / len(scenes)
    classes = facts.get("classes", [facts])
    hits = sum(own["hits"] for own in classes)
    alarms = sum(own["false_alarms"] for own in classes)
    objects = sum(own["n_objects"] for own in classes)
    scores = {key: facts[key] for key in ("map", "map_coco")}
    scores |= {"precision": hits / (hits + alarms), "recall": hits / objects}
    return {"model": title, **scores, **training.costs(), "scan_ms": milliseconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda text: Path(text).resolve(), help="the chess export")
    models = {"templates": [], "one class": ["-n", "black-rook"], "yolo": ["--method", "yolo"]}
    parser.add_argument("--models", nargs="+", choices=models, default=list(models))
    options = parser.parse_args()
    rows = [measured(title, options.data, *models[title]) for title in options.models]
    publish("export", rows, ["model"])


if __name__ == "__main__":
    main()
