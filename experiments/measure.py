"""What the benchmarks share: timing a whole process, and saving a table."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

ROOT = Path(__file__).resolve().parent.parent
PUBLISHED = ROOT / "reports" / "published"
SCRATCH = Path(tempfile.gettempdir(), "bovw-benchmark")
FOLDS = [f"{first}-{first + 9}" for first in range(1, 100, 10)]


# A child starts with its parent's peak memory on record, so a small process goes between.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:])
kilobytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print("\\n", time.perf_counter() - start, kilobytes / 1024, file=sys.stderr)
sys.exit(status)
"""


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: str

    def costs(self) -> dict[str, float]:
        return {"seconds": self.seconds, "megabytes": round(self.megabytes)}


def command_line(about: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("data_path", type=lambda text: Path(text).resolve(), help="Caltech101")
    return parser


def python(*arguments: object, **environment: str) -> Run:
    """Run Python to its end and measure its wall time and peak memory (Linux)."""
    command = [sys.executable, "-S", "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
    done = subprocess.run(
        command, capture_output=True, text=True, cwd=ROOT, env=os.environ | environment
    )
    if done.returncode:
        sys.exit(f"{arguments} failed:\n{done.stderr}")
    return Run(*map(float, done.stderr.split()[-2:]), done.stdout)


def detect(*arguments: object) -> Run:
    """One `bovw detect` command."""
    return python("-m", "bovw", "detect", *arguments)


def method(name: str, data_path: Path, *options: object, **environment: str) -> Run:
    """One uncached experiment with a preset, or with a peer such as `peer:vlfeat`."""
    if name.startswith("peer:"):
        return python("-m", "experiments.peers", name.removeprefix("peer:"), data_path, *options)
    common = ["--out", SCRATCH, "--data-path", data_path, "--preset", name, "--no-cache", "--json"]
    return python("main.py", *common, *options, **environment)


def warm_up(data_path: Path, presets: Sequence[str] = ("default", "accurate")) -> None:
    """Compile every kernel, so that no later run is charged for it."""
    for preset in presets:
        method(preset, data_path, "--classes", "1-2", "--train", 3, "--test", 1)


def publish(name: str, rows: list[dict] | pd.DataFrame, key: Sequence[str] = ()) -> pd.DataFrame:
    """Print a table and save it under reports/published. With a `key`, other rows there stay."""
    table = pd.DataFrame(rows).round(3)
    if key and (PUBLISHED / f"{name}.csv").exists():
        both = pd.concat([pd.read_csv(PUBLISHED / f"{name}.csv"), table])
        table = both.drop_duplicates(list(key), keep="last")
    PUBLISHED.mkdir(parents=True, exist_ok=True)
    table.to_csv(PUBLISHED / f"{name}.csv", index=False)
    print(table.to_string(index=False))
    return table
