from pathlib import Path

import pytest

from bovw import BovwClassifier

QUICK = ["-o", "m", "--folds", 0, "--set", "size=48"]


@pytest.mark.parametrize(
    ("change", "recipe", "said"),
    [
        ("seed=1", "auto", "The preset is auto."),
        ("colour=0.9", "flat", "The preset is default, since auto cannot take colour=0.9."),
        ("K=7", "flat", "cannot take words=7"),
        ("kernel=chi2", "flat", "cannot take kernel=chi2"),
    ],
)
def test_train_keeps_auto_unless_it_cannot_take_a_setting(bovw, few, change, recipe, said):
    assert said in bovw("train", few, *QUICK, "--set", change).err
    assert BovwClassifier.load("m").recipe == recipe


@pytest.mark.parametrize("words", ["--preset auto --set colour=0.9", "--set gamma=2"])
def test_a_setting_without_effect_is_refused(bovw, few, words):
    assert "has no effect" in bovw("train", few, *QUICK, *words.split()).error


def test_a_saved_config_with_such_a_setting_still_opens(bovw, few):
    Path("own.toml").write_text("gamma = 2")
    assert "gamma has no effect" in bovw("train", few, *QUICK, "--config", "own.toml").err
    assert BovwClassifier.load("m").recipe == "auto"
