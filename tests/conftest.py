import os
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from bovw.cli import main
from tests.helpers import ROOT, write_classes

settings.register_profile("quick", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _private_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("BOVW_CACHE", str(tmp_path / "cache"))
    # Even a broken test must not reach the real download.
    monkeypatch.setattr("bovw.data.caltech.URL", "http://127.0.0.1:9/caltech-101.zip")
    monkeypatch.chdir(tmp_path)


def real_data(name):
    data = Path(os.environ.get("BOVW_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not (data / name).is_dir():
        pytest.skip(f"needs real data: set BOVW_TEST_DATA to the folder that holds {name}")
    return data / name


@pytest.fixture(scope="session")
def caltech():
    return real_data("101_ObjectCategories")


@pytest.fixture(scope="session")
def voc():
    return real_data("VOC2007")


@pytest.fixture(scope="session")
def ffld():
    return real_data("ffld")


@pytest.fixture
def shapes(tmp_path):
    """Three easy classes of 12 pictures, which a test may change."""
    return write_classes(tmp_path / "shapes")


@pytest.fixture
def hard(tmp_path):
    """So noisy that settings make a difference."""
    return write_classes(tmp_path / "hard", noise=170)


@pytest.fixture
def fresh(tmp_path):
    """Two more pictures of each class of `shapes`."""
    return write_classes(tmp_path / "fresh", count=2, first=100)


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def error(self):
        """The one line that a refused command ends with."""
        lines = [line for line in self.err.splitlines() if line.startswith("error: ")]
        assert self.status != 0
        assert len(lines) == 1, self.err
        return lines[0]


@pytest.fixture
def bovw(capsys):
    """Runs the command line in this process."""

    def run(*arguments, script=None):
        try:
            status = main([str(argument) for argument in arguments], script)
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capsys.readouterr())

    return run
