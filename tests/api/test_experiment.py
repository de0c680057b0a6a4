import json
import pickle
from pathlib import Path

import numpy as np
import pytest

from bovw import InputError, run
from tests.helpers import SET_SMALL, SHAPES, SMALL, report_text, write_classes


def test_the_defaults_are_the_commands(bovw, shapes):
    printed = json.loads(bovw("run", "--data-path", shapes, "--json", "--no-cache").out)
    assert json.loads(json.dumps(run(shapes).summary())) == printed


def test_every_keyword_is_an_option(bovw, noisy):
    options = ["--classes", "3,ring,1", "--train", 5, "--test", 6, "--seed", 2, "--splits", 2]
    printed = json.loads(bovw("run", "--data-path", noisy, "--json", *options, *SET_SMALL).out)
    result = run(noisy, [3, "ring", 1], train=5, test=6, seed=np.int64(2), splits=2, settings=SMALL)
    assert json.loads(json.dumps(result.summary())) == printed
    assert result.test_error == printed["test_error"] > 0
    assert result.mean_class_accuracy == printed["mean_class_accuracy"]
    assert result.confusion_matrix.to_numpy().tolist() == printed["confusion_matrix"]
    assert result.by_class.to_dict("index") == printed["by_class"]
    assert (result.predictions.margin < 0).mean() == pytest.approx(result.test_error)
    with pytest.raises(InputError, match="one split"):
        result.report("r.pdf")


def test_a_report_is_one_file_about_this_result(noisy, capfd):
    result = pickle.loads(pickle.dumps(run(noisy, settings=SMALL, use_cache=False)))
    assert result.report("new/r.pdf") == Path("new/r.pdf")
    text = report_text("new/r.pdf")
    assert [part for part in (f"{result.test_error:.1%}", "bovw.run(") if part not in text] == []
    assert sorted(path.name for path in Path().iterdir()) == ["new", "noisy"]
    assert capfd.readouterr() == ("", "")
    with pytest.raises(InputError, match=r"end the name .* with \.pdf"):
        result.report(noisy / "ring/000.png")


def test_a_result_shows_itself_and_names_stay_text(tmp_path):
    root = write_classes(tmp_path / "a&b", ["R&D", *SHAPES[1:]], count=3)
    result = run(root, settings=SMALL)
    assert "The test error is" in repr(result)
    html = result._repr_html_()
    assert (html.count("<table"), "R&amp;D" in html, "a&b" in html) == (2, True, False)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"train": 0}, "train must be"),
        ({"seed": -1}, "seed must be"),
        ({"splits": 1.5}, "splits must be"),
        ({"splits": None}, "splits must be"),
        ({"settings": "K=10"}, "must be a dictionary"),
        ({"config": 3}, "must be a path"),
        ({"preset": "quick"}, "no preset named"),
        ({"settings": {"gamma": 2}}, "no effect"),
        ({"settings": {"kernal": "rbf"}}, "did you mean kernel"),
        ({"demo": True}, "own pictures"),
        ({"class_indices": range(11, 21)}, "no class 11|choose from 1 to 3"),
    ],
)
def test_bad_arguments_are_named(shapes, keywords, cause):
    with pytest.raises(InputError, match=cause):
        run(shapes, **keywords)
