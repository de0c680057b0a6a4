import numpy as np
import pytest

from bovw.data.class_choice import choose_classes
from bovw.support.errors import InputError

NAMES = ["ant", "Bass", "sea horse", "x,y", "Zebra"]


@pytest.mark.parametrize(
    ("choice", "positions"),
    [
        ("2-4", [1, 2, 3]),
        ("5, 1", [4, 0]),
        ("5 1 2-3", [4, 0, 1, 2]),
        ("bass,sea horse,", [1, 2]),
        (["x,y", "ANT"], [3, 0]),
        (np.array([3, 1]), [2, 0]),
        ("all", [0, 1, 2, 3, 4]),
    ],
)
def test_choosing_classes(choice, positions):
    assert choose_classes(NAMES, choice) == positions


def test_classes_are_chosen_in_any_spelling():
    assert choose_classes(["a-b", "a_b", "stop_sign"], "Stop-sign,a_b") == [2, 1]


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
