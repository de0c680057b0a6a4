"""Run the default sweep on fold 1, publish it, and fail unless it picks the shipped defaults."""

import shutil
import sys
import tempfile
from pathlib import Path

from bovw.classification.config import read_config
from bovw.classification.settings import Settings
from experiments.measure import PUBLISHED, command_line, publish, python


def main() -> None:
    data_path = command_line(__doc__).parse_args().data_path
    with tempfile.TemporaryDirectory() as out:
        command = ["main.py", "--data-path", data_path, "--report", "--out", out]
        runs = {name: python(*command, BOVW_CACHE=out) for name in ("cold", "repeated")}
        shutil.rmtree(PUBLISHED / "tuning", ignore_errors=True)
        hidden = shutil.ignore_patterns(".*")
        shutil.copytree(Path(out, "tuning"), PUBLISHED / "tuning", ignore=hidden)
        for chart in Path(out, "figures").glob("[0-9]*.png"):
            shutil.copy(chart, PUBLISHED / "tuning")
    publish("report_speed", [{"run": name, **run.costs()} for name, run in runs.items()])
    chosen = read_config(PUBLISHED / "tuning" / "chosen.toml")
    if differing := {n: v for n, v in chosen.items() if v != Settings().values()[n]}:
        sys.exit(f"The sweep picks {differing}, which are not the defaults.")
    print("The sweep picks the shipped defaults.")


if __name__ == "__main__":
    main()
