import json
from pathlib import Path

import pytest

from bovw.classification.config import read_config
from bovw.tuning.search import run_sweep
from tests.helpers import (
    SET_SMALL,
    write_classes,
)


def test_near_copies_do_not_lower_a_sweeps_error(bovw, meaningless):
    Path("sweep.toml").write_text("C = [10]")
    words = ["--data-path", meaningless, "--train", 59, "--tune", "sweep.toml", "--json"]
    (step,) = json.loads(bovw("run", *words, *SET_SMALL).out)["steps"]
    assert step["trials"][0]["error"] > 0.28


def test_a_run_that_tests_on_its_training_split_tunes_without_the_test_pictures(
    bovw, tmp_path, monkeypatch
):

    tuned_on = []

    def spy(pictures, *others, **options):
        tuned_on.extend(pictures)
        return run_sweep(pictures, *others, **options)

    monkeypatch.setattr("bovw.api.tuning.run_sweep", spy)
    write_classes(tmp_path / "set/train", count=9)
    write_classes(tmp_path / "set/test", count=2, first=50)
    Path("sweep.toml").write_text("C = [10]")
    bovw("run", "--data-path", "set", "--split", "train", "--tune", "sweep.toml", *SET_SMALL)
    assert {Path(picture.name).stem for picture in tuned_on} == {f"{n:03}" for n in range(6)}


def test_a_users_sweep_leads_to_a_config(bovw, hard, tmp_path):
    text = "\ufefffolds = 2\r\nK = [16, 4]\r\n[grid]\r\nC = [1, 10]\r\ngamma = [0.1, 1]\r\n"
    (tmp_path / "sweep.toml").write_bytes(text.encode())
    for path in hard.glob("*/01?.png"):  # test pictures, which tuning must not even read
        path.write_bytes(b"unreadable")
    fixed = [option for option in SET_SMALL if "words" not in option]
    outcome = bovw("run", "--data-path", hard, "--tune", "sweep.toml", *fixed)
    assert outcome.out.count("chosen\n") == 2
    chosen = read_config(tmp_path / "reports/tuning/chosen.toml")
    assert (tmp_path / "reports/tuning/2_C_gamma.png").exists()
    ran = bovw(
        "run", "--data-path", hard, "--config", "reports/tuning/chosen.toml", "--json", "--test=2"
    )
    assert json.loads(ran.out)["settings"] == json.loads(json.dumps(chosen))
    assert chosen["words"] in (4, 16)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("wrods = [1, 2]", "'wrods'; did you mean words"),
        ("step = [1, 'two']", "step must be a whole number"),
        ("C = 10", "C must be a list"),
        ("K = [1]\nwords = [2]", "twice"),
        ("folds = 1\nC = [1]", "folds must be"),
        ("C = [1", "not valid TOML"),
        ("", "nothing to sweep"),
        ("S = [8, 200]", "too small"),
        (f"[grid]\nK = {list(range(1, 200))}\nC = {list(range(1, 200))}", "over the limit"),
    ],
)
def test_a_bad_sweep_is_named(bovw, shapes, tmp_path, text, cause):
    (tmp_path / "sweep.toml").write_text(text)
    assert cause in bovw("run", "--data-path", shapes, "--tune", "sweep.toml").error
