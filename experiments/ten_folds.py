"""Test error, time and memory on Caltech101's ten folds of ten classes, beside the peers."""

import json
import statistics

from experiments.measure import FOLDS, command_line, method, publish

METHODS = ["default", "fast", "accurate", "textbook", "peer:vlfeat", "peer:opencv"]


def main() -> None:
    data_path = command_line(__doc__).parse_args().data_path
    runs = {name: [] for name in METHODS}
    for name in ("default", "fast", "accurate"):  # compile the kernels
        method(name, data_path, "--classes", "1-2")
    for fold in FOLDS:  # in turn, so that a busy minute slows every method alike
        for name in METHODS:
            runs[name].append(method(name, data_path, "--classes", fold))
    rows = []
    for name, folds in runs.items():
        errors = [100 * json.loads(run.output)["test_error"] for run in folds]
        rows.append(
            {
                "method": name,
                "mean_error": statistics.mean(errors),
                "mean_seconds": statistics.mean(run.seconds for run in folds),
                "fold_2_seconds": folds[1].seconds,
                "fold_2_megabytes": folds[1].megabytes,
                **{f"error_{number}": error for number, error in enumerate(errors, 1)},
            }
        )
    publish("ten_folds", rows)


if __name__ == "__main__":
    main()
