"""Every preset on every data set: `bovw train`, then `bovw predict`, as whole processes."""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from bovw.classification.presets import PRESETS
from experiments.few_shot_sets import NAMES, lay_out
from experiments.measure import publish, python, warm_up


def measure(preset: str, folder: Path) -> dict:
    """The presets whose estimate is nearly free are timed with it."""
    model, folds = folder / "model.npz", 5 if "recipe" in PRESETS[preset] else 0
    options = ["-o", model, "--preset", preset, "--folds", folds, "--json"]
    training = python("-m", "bovw", "train", folder, *options)
    test = python("-m", "bovw", "predict", model, folder / "test", "--json", "--top", 1)
    answers, estimate = (
        json.loads(test.output)["predictions"],
        json.loads(training.output)["accuracy"],
    )
    return {
        "error": 100 * np.mean([a["label"] != Path(a["path"]).parent.name for a in answers]),
        "estimated_error": np.nan if estimate is None else 100 * (1 - estimate),
        "unknown": 100 * np.mean([answer["unknown"] for answer in answers]),
        "seconds": training.seconds + test.seconds,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda text: Path(text).resolve(), help="holds the data sets")
    parser.add_argument("--presets", nargs="+", default=list(PRESETS))
    parser.add_argument("--sets", nargs="+", default=NAMES)
    parser.add_argument("--train", type=int, default=10, help="pictures a class")
    parser.add_argument("--draws", type=int, default=2)
    options, rows = parser.parse_args(), []
    warm_up(options.data / "101_ObjectCategories", options.presets)
    for name in options.sets:
        for seed in range(1 if name == "covers" else options.draws):
            with tempfile.TemporaryDirectory() as scratch:
                folder = lay_out(options.data, name, Path(scratch), options.train, seed)
                for preset in options.presets:
                    facts = {"data": name, "preset": preset, "train": options.train}
                    rows.append(facts | measure(preset, folder))
    key = ["data", "preset", "train"]
    draws = pd.DataFrame(rows).groupby(key, sort=False)
    publish("presets", draws.mean().assign(draws=draws.size()).reset_index(), key)


if __name__ == "__main__":
    main()
