"""Template, parts and network on the same VOC2007 scenes: AP, training time and time a picture."""

import argparse
import json
from pathlib import Path

import pandas as pd

from experiments.measure import PUBLISHED, SCRATCH, detect, publish

CLASSES = ["bicycle", "person"]


def measured(sets, method, name=None):
    """A row for each class. The classical methods train on one, with 200 scenes without it."""
    model = SCRATCH / f"{method}_{name or 'all'}"
    one_class = ["-n", name] if name else []
    words = ["--method", method, *one_class, *(["-z", 200] if name else [])]
    training = detect("train", sets / "trainval.txt", *words, "-r", model)
    test = detect("test", sets / "test.txt", "-m", model, *one_class, "--json")
    facts = json.loads(test.output)
    every = facts.get("classes", [facts])
    costs = {f"train_{key}": value for key, value in training.costs().items()}
    costs["test_ms"] = 1000 * test.seconds / every[0]["n_scenes"]
    scores = {own["name"]: own["ap"] for own in every if own["name"] in CLASSES}
    scores |= {} if name else {"mean of all": facts["map"]}
    return [{"method": method, "class": label, "ap": ap} | costs for label, ap in scores.items()]


def main() -> None:
    methods = ["hog", "dpm", "yolo"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("voc", type=lambda text: Path(text).resolve(), help="the VOC2007 folder")
    parser.add_argument(
        "--methods", nargs="+", choices=methods, default=methods, help="the others keep their rows"
    )
    options = parser.parse_args()
    table = PUBLISHED / "ladder.csv"
    rows = pd.read_csv(table).to_dict("records") if table.exists() else []
    for method in options.methods:
        rows = [row for row in rows if row["method"] != method]
        for name in [None] if method == "yolo" else CLASSES:
            rows += measured(options.voc / "ImageSets/Main", method, name)
        publish("ladder", sorted(rows, key=lambda row: methods.index(row["method"])))


if __name__ == "__main__":
    main()
