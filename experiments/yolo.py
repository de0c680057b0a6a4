"""That the reference network learns, and what each of the default's departures from it is worth.

Both use VOC2007's trainval scenes alone.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from bovw.detection import YoloSettings, evaluate, read_scenes, train_yolo
from bovw.detection.validation import ValidationSplit, hold_out
from experiments.measure import publish

#: A short schedule on a frozen backbone, so that a row takes minutes.
SHORT = {"size": 224, "frozen": 4, "iterations": 400, "validate_every": 400, "validation": 0.02}
DEPARTURES = {
    "default": {},
    "--stride 32": {"stride": 32},
    "--no-anchors": {"anchors": False},
    "--no-augment": {"augment": False},
    "--no-graded": {"graded": False},
    "--no-cross-entropy": {"cross_entropy": False},
    "--no-neighbours": {"neighbours": False},
}


def fit(scenes):
    """Show that the reference network can learn 16 scenes by heart."""
    start = time.perf_counter()
    rows = []

    def record(best):
        iteration, loss, score = best.curve[-1]
        seconds = time.perf_counter() - start
        rows.append({"iteration": int(iteration), "loss": loss, "map": score, "seconds": seconds})
        print(rows[-1], flush=True)

    schedule = {"batch": 16, "iterations": 300, "validate_every": 50, "validation": 0}
    train_yolo(scenes[:16], YoloSettings(backbone="scratch", **schedule), on_validation=record)
    publish("yolo_fit", rows)


def ablation(scenes):
    """Undo each departure from the reference in turn, and score held-out scenes."""
    held = hold_out(scenes, groups=np.arange(len(scenes)), share=0.3, seed=0)
    split = ValidationSplit.of(scenes, held)
    rows = []
    for name, change in DEPARTURES.items():
        detector = train_yolo(split.training, YoloSettings(**SHORT | change))
        judged = evaluate(detector, split.validation)
        scores = {label: judged.by_class[label].ap for label in ("bicycle", "person")}
        rows.append({"setting": name, "map": judged.ap} | scores)
        print(rows[-1], flush=True)
    publish("yolo_ablation", rows)


def main() -> None:
    studies = {"fit": fit, "ablation": ablation}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    parser.add_argument("voc", type=Path, help="the VOC2007 folder")
    options = parser.parse_args()
    studies[options.study](read_scenes(options.voc / "ImageSets/Main/trainval.txt").of_classes())


if __name__ == "__main__":
    main()
