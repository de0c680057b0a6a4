"""What the benchmarks share: timing a whole process, and saving a table."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import pandas as pd

ROOT = Path(__file__).resolve().parent.parent
PUBLISHED = ROOT / "reports" / "published"
FOLDS = [f"{first}-{first + 9}" for first in range(1, 100, 10)]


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
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        command, variables = [sys.executable, *map(str, arguments)], os.environ | environment
        process = subprocess.Popen(command, stdout=output, stderr=errors, cwd=ROOT, env=variables)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if status:
            sys.exit(f"{command} failed:\n{errors.read()}")
        return Run(seconds, usage.ru_maxrss / 1024, output.read())


def method(name: str, data_path: Path, *options: object, **environment: str) -> Run:
    """One uncached experiment with a preset, or with a peer such as `peer:vlfeat`."""
    if name.startswith("peer:"):
        return python("-m", "experiments.peers", name.removeprefix("peer:"), data_path, *options)
    scratch = Path(tempfile.gettempdir(), "bovw-benchmark")
    common = ["--out", scratch, "--data-path", data_path, "--preset", name, "--no-cache", "--json"]
    return python("main.py", *common, *options, **environment)


def warm_up(data_path: Path) -> None:
    """Compile every kernel, so that no later run is charged for it."""
    for preset in ("default", "accurate"):
        method(preset, data_path, "--classes", "1-2", "--train", 3, "--test", 1)


def publish(name: str, rows: list[dict] | pd.DataFrame) -> pd.DataFrame:
    """Print a table and save it under reports/published."""
    table = pd.DataFrame(rows).round(3)
    PUBLISHED.mkdir(parents=True, exist_ok=True)
    table.to_csv(PUBLISHED / f"{name}.csv", index=False)
    print(table.to_string(index=False))
    return table
