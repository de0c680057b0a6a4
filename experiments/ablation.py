"""What each idea buys: all 101 classes, 10 training and 10 test images, on a seed of its own."""

import json

from experiments.measure import command_line, method, publish

PROTOCOL = ["--classes", "all", "--train", 10, "--test", 10, "--seed", 100]
ABLATIONS = {
    "default": [
        "",
        "descriptor=pyramid",
        "colour=0",
        "shape=square",
        "scales=4",
        "centre=0",
        "cells=1",
        "power=1",
        "encoder=fisher",
    ],
}


def main() -> None:
    data_path, rows = command_line(__doc__).parse_args().data_path, []
    for preset, changes in ABLATIONS.items():
        for change in changes:
            run = method(preset, data_path, *PROTOCOL, *(["--set", change] if change else []))
            accuracy = 100 * json.loads(run.output)["mean_class_accuracy"]
            rows.append({"preset": preset, "change": change, "accuracy": accuracy})
    publish("ablation", rows)


if __name__ == "__main__":
    main()
