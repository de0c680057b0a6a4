from dataclasses import replace

import numpy as np

from bovw.classification.result import Result
from bovw.classification.settings import Settings
from bovw.data.dataset import Picture
from bovw.report.conclusion import conclusion
from tests.helpers import draw
from tests.report.ablations import mixed_ablation


def test_the_conclusion_follows_the_stages():
    test = [Picture(source=draw(0, 0), label=name, name=name) for name in "aab"]
    result = Result(
        classes=["a", "b"],
        train_counts=[2, 2],
        test=test,
        scores=np.eye(2)[[1, 1, 1]],
        settings=Settings(),
    )
    found, advice = conclusion(result, None, mixed_ablation(), ["b"])
    assert "gain came from cells (20.0 points)" in found
    assert "shown for scales. The error rose with colour." in found
    assert "causes 2 of the 2 errors" in advice
    assert "test b on cropped pictures" in advice
    flawless = replace(result, scores=np.eye(2)[[0, 0, 1]])
    assert "larger test" in conclusion(flawless, None, None, [])[1]
