"""The pretrained preset and its quicker settings beside a linear probe, as whole processes."""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

from bovw.support.hub import hub_file
from experiments.few_shot_sets import lay_out
from experiments.measure import method, publish, python, warm_up
from experiments.probe import BACKBONE

SETS = ["textures", "aerial", "caltech", "voc", "chess"]
#: The slower variants run on these alone.
FEWER_SETS = ["aerial", "voc"]


def shortened(folder: Path, blocks: int) -> Path:
    """A copy of the backbone that stops after this block."""
    for name in ("config.json", "preprocessor_config.json", "model.safetensors"):
        shutil.copy(hub_file(BACKBONE, name, "try again"), folder)
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"num_hidden_layers": blocks}))
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda text: Path(text).resolve(), help="holds the data sets")
    data, rows = parser.parse_args().data, []
    warm_up(data / "101_ObjectCategories", ["pretrained"])
    with tempfile.TemporaryDirectory() as scratch:
        everywhere = {"pretrained": [], "size=154": ["--set=size=154"]}
        others = {
            "precision=float32": ["--set=precision=float32"],
            "10 of 12 blocks": [f"--set=backbone={shortened(Path(scratch), 10)}"],
        }
        for name in SETS:
            folder = lay_out(data, name, Path(scratch, name), 10, seed=0)
            runs = {"linear probe": python("-m", "experiments.probe", folder)}
            for title, options in (everywhere | (others if name in FEWER_SETS else {})).items():
                runs[title] = method("pretrained", folder, "--classes=all", "--test=30", *options)
            for title, run in runs.items():
                error = 100 * json.loads(run.output)["test_error"]
                rows.append({"data": name, "method": title, "error": error, **run.costs()})
    publish("pretrained", rows)


if __name__ == "__main__":
    main()
