"""The charts of a classifier's results. Most are returned as SVG."""

from bovw.report.charts.confusion import confusion_chart
from bovw.report.charts.roc import curves_chart
from bovw.report.charts.tuning import (
    old_tuning_charts,
    save_tuning_charts,
    tuning_charts,
    tuning_figure,
)

__all__ = [
    "confusion_chart",
    "curves_chart",
    "old_tuning_charts",
    "save_tuning_charts",
    "tuning_charts",
    "tuning_figure",
]
