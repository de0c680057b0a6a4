import json
from pathlib import Path

import pytest

from bovw import InputError, run, train, tune
from tests.helpers import SET_SMALL, SMALL, report_text


def test_the_default_sweep_is_the_commands(bovw, noisy):
    words = ["--data-path", noisy, "--tune", "--json", *SET_SMALL]
    printed = json.loads(bovw("run", *words).out)
    tuning = tune(noisy, settings=SMALL)
    assert json.loads(json.dumps(tuning.chosen)) == printed["settings"]
    errors = [trial["error"] for step in printed["steps"] for trial in step["trials"]]
    assert tuning.trials.error.tolist() == errors
    assert tuning.trials.groupby("tuned").is_chosen.sum().tolist() == [1] * len(printed["steps"])


def test_the_choice_goes_on_to_a_run_a_report_and_a_training(noisy):
    sweep = {"folds": 2, "power": (0.5, 1), "grid": {"C": [1, 10], "gamma": [1, 2]}}
    tuning = tune(noisy, sweep=sweep, settings=SMALL)
    assert [path.name for path in Path().iterdir()] == ["noisy"]
    assert tuning.trials.tuned.value_counts().to_dict() == {"power": 2, "C x gamma": 4}
    assert tuning.plot()._repr_png_().startswith(b"\x89PNG")
    assert "Chosen by 2-fold" in tuning._repr_html_()

    run(noisy, settings=tuning.chosen).report("r.pdf", tuning=tuning)
    assert "The sweep starts" in report_text("r.pdf")
    assert train(noisy, settings=tuning.chosen, folds=0).values() == tuning.chosen
    with pytest.raises(InputError, match="other settings"):
        run(noisy, settings=SMALL | {"seed": 1}).report("r.pdf", tuning=tuning)


def test_a_report_refuses_a_tuning_that_saw_its_test_pictures(shapes):
    tuning = tune(shapes, sweep={"C": [1]}, settings=SMALL)
    with pytest.raises(InputError, match="of this result's test pictures"):
        run(shapes, seed=3, settings=tuning.chosen).report("r.pdf", tuning=tuning)
    with pytest.raises(InputError, match="preset auto would have no effect"):
        train(shapes, preset="auto", settings=tuning.chosen)


def test_trials_go_only_into_a_table_of_trials(shapes):
    Path("labels.csv").write_text("file,label")
    for name in ("labels.csv", shapes):
        with pytest.raises(InputError, match="give trials_file"):
            tune(shapes, sweep={"C": [1]}, settings=SMALL, trials_file=name)
    assert Path("labels.csv").read_text() == "file,label"
    for cost in (1, 2):
        tune(shapes, sweep={"C": [cost]}, settings=SMALL, trials_file="trials.csv")
    assert len(Path("trials.csv").read_text().splitlines()) == 3
