"""Test error, time and memory on Caltech101's ten folds of ten classes, beside the peers."""

import json
import tempfile

from experiments.measure import FOLDS, command_line, method, publish, warm_up

METHODS = ["default", "fast", "accurate", "pretrained", "peer:vlfeat"]
FOLD_2_ONLY = ["textbook", "peer:opencv"]  # far behind, and slow


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--methods", nargs="+", help="only these, on every fold")
    options, rows = parser.parse_args(), []
    data_path = options.data_path

    def record(name, fold, run):
        error = 100 * json.loads(run.output)["test_error"]
        rows.append({"method": name, "classes": fold, "error": error, **run.costs()})

    warm_up(data_path)
    for fold in FOLDS:  # in turn, so that a busy minute slows every method alike
        for name in options.methods or METHODS + (FOLD_2_ONLY if fold == "11-20" else []):
            record(name, fold, method(name, data_path, "--classes", fold))
    with tempfile.TemporaryDirectory() as empty:
        record("default, first run", "11-20", method("default", data_path, NUMBA_CACHE_DIR=empty))
    table = publish("ten_folds", rows, ["method", "classes"])
    print(table.groupby("method", sort=False).mean(numeric_only=True).round(2))


if __name__ == "__main__":
    main()
