import pytest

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
