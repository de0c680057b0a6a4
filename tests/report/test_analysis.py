import re

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from bovw.report.analysis import about_confusion


def test_the_analysis_follows_the_numbers():
    confusion = np.array([[10, 0, 0], [4, 4, 2], [1, 1, 8]])
    text = " ".join(about_confusion(confusion, ["ant", "bee", "cat"]))
    assert "easiest class is ant, with 100%" in text
    assert "hardest class is bee, with 40%" in text
    assert "confused is bee and ant: bee is taken for ant 4 times, but never the reverse" in text
    assert "answer is ant, which draws 5 of the 8 errors" in text


@given(arrays(int, (4, 4), elements=st.integers(0, 2)))
def test_the_analysis_claims_only_what_holds(confusion):
    text = " ".join(about_confusion(confusion, list("WXYZ")))
    assert ("classified correctly" in text) == (confusion.sum() == confusion.trace())
    for true, predicted in re.findall(r"(\w) is taken for (\w) [\w ]+, but never", text):
        a, b = "WXYZ".index(true), "WXYZ".index(predicted)
        assert confusion[a, b] > 0 == confusion[b, a]
