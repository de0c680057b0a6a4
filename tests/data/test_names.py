import pytest

from bovw.data.class_choice import choose_classes
from bovw.data.dataset import from_folders
from bovw.data.names import matching
from bovw.support.errors import InputError


@pytest.mark.parametrize(
    ("name", "names", "meant"),
    [
        ("Stop sign", ["yield", "stop_sign"], "stop_sign"),
        ("cafe\u0301", ["CAF\u00c9"], "CAF\u00c9"),
        ("a_b", ["a-b", "a_b"], "a_b"),
        ("cat", ["Cat", "cat"], "cat"),
        ("-1", ["1"], None),
    ],
)
def test_the_closest_spelling_wins(name, names, meant):
    assert matching(name, names) == meant


def test_a_name_that_fits_several_classes_is_refused():
    with pytest.raises(InputError, match="a-b and a_b"):
        matching("a b", ["a-b", "a_b"])


def test_classes_are_chosen_in_any_spelling():
    assert choose_classes(["a-b", "a_b", "stop_sign"], "Stop-sign,a_b") == [2, 1]


def test_folders_that_are_spelt_alike_stay_distinct(tmp_path):
    for name in ("a-b", "a_b", "stop-sign", "1", "-1"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "one.png").touch()
    found = from_folders(tmp_path).relabelled(["a-b", "stop_sign", "1"])
    folders = {label: [p.source.parent.name for p in own] for label, own in found.items()}
    assert folders == {"a-b": ["a-b"], "stop_sign": ["stop-sign"], "1": ["1"]}


@pytest.mark.parametrize(
    ("names", "choice", "chosen"),
    [
        ("0 1 2 7", ["1", "7"], "1 7"),
        ("1 10 2 3", "1-3", "1 2 3"),
        ("00 01 02", "2,1", "02 01"),
        ("+1 -1", ["-1", "1"], "-1 +1"),
        ("101 102 103", "1,3", "101 103"),
        ("0 1 2", [1, 2], "0 1"),
    ],
)
def test_typed_numbers_are_names_where_classes_have_those_names(names, choice, chosen):
    names = names.split()
    assert [names[n] for n in choose_classes(names, choice)] == chosen.split()


def test_names_and_positions_are_never_mixed():
    with pytest.raises(InputError, match="no class named '3'"):
        choose_classes(["0", "1", "2"], "1-3")
