"""A detector's test results for each class, as the command prints them and the report shows them.

AP is average precision, the area under the precision-recall curve. COCO AP is the mean AP over ten
limits on how well a box must fit; see detection/evaluation.py.
"""

from typing import Any

import numpy as np

from bovw.detection.evaluation import Evaluation
from bovw.support.text import listed

CLASS_COLUMNS = [
    "class",
    "objects",
    "AP",
    "COCO AP",
    "threshold",
    "precision",
    "recall",
    "false alarms",
]


def class_row(facts: dict[str, Any]) -> list[str]:
    """One class's cells under `CLASS_COLUMNS`."""
    figures = [figure(facts[key]) for key in ("ap", "ap_coco", "threshold", "precision", "recall")]
    return [facts["name"], str(facts["n_objects"]), *figures, str(facts["false_alarms"])]


def by_size(evaluation: Evaluation) -> str:
    """COCO's AP for each size that occurs, such as "0.5 for small and 0.7 for large objects"."""
    known = [(size, ap) for size, ap in evaluation.coco.items() if size != "all" and ap is not None]
    if not known:
        return "unknown without objects"
    return listed([f"{ap:.3f} for {size}" for size, ap in known]) + " objects"


def figure(value: float | None) -> str:
    """A number as text with three decimals, or a dash for None."""
    return "-" if value is None else f"{value:.3f}"


def thresholds_in_words(thresholds: np.ndarray) -> str:
    """The words for the gap in "scoring ... or more": a number, if every class has the same."""
    return "their class's threshold" if np.ptp(thresholds) else f"{thresholds[0]:g}"
