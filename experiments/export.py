"""From an export to a detector of every class: its mAP, and its cost beside one class's."""

import argparse
import json
import time
from pathlib import Path

from bovw.detection import load_detector, read_scenes
from experiments.measure import SCRATCH, detect, publish


def measured(title: str, data: Path, *options: str) -> dict:
    model = SCRATCH / title.replace(" ", "_")
    training = detect("train", data, "-r", model, *options)
    facts = json.loads(detect("test", data, "-m", model, "--json").output)
    detector, scenes = load_detector(model), read_scenes(data, purpose="test").scenes
    detector.detect(scenes[0].path)
    start = time.perf_counter()
    detector.detect_all([scene.path for scene in scenes])
    milliseconds = 1000 * (time.perf_counter() - start) / len(scenes)
    classes = facts.get("classes", [facts])
    hits, alarms, objects = (
        sum(c[k] for c in classes) for k in ("hits", "false_alarms", "n_objects")
    )
    scores = {key: facts[key] for key in ("map", "map_coco")}
    scores |= {"precision": hits / (hits + alarms), "recall": hits / objects}
    return {"model": title, **scores, **training.costs(), "scan_ms": milliseconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda text: Path(text).resolve(), help="the chess export")
    models = {"templates": [], "one class": ["-n", "black-rook"], "yolo": ["--method", "yolo"]}
    parser.add_argument("--models", nargs="+", choices=models, default=list(models))
    options = parser.parse_args()
    publish("export", [measured(n, options.data, *models[n]) for n in options.models], ["model"])


if __name__ == "__main__":
    main()
