import pytest

from bovw.classification.config import read_config
from bovw.classification.presets import PRESETS
from bovw.classification.settings import Settings, changed
from bovw.tuning.sweep import default_sweep, read_sweep
from tests.helpers import ROOT


@pytest.mark.parametrize("preset", [name for name in PRESETS if name != "pretrained"])
def test_every_preset_has_a_full_sweep(preset):
    steps = default_sweep(changed(Settings(), PRESETS[preset])).steps
    counts = {name: len(tried) for step in steps for name, tried in step.items()}
    assert counts.pop("kernel") >= 3
    assert counts.pop("scales") >= 3
    assert set(counts) == {"size", "step", "words", "cells", "gamma", "degree", "C"}
    assert min(counts.values()) >= 4


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("experiments/sweeps/*.toml")), ids=lambda p: p.name
)
def test_the_example_sweeps_read(path):
    assert read_sweep(path).steps


def test_the_defaults_are_the_published_sweeps_choice():
    assert read_config(ROOT / "reports/published/tuning/chosen.toml") == Settings().values()
