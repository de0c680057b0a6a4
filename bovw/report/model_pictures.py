"""Laying out what a detector has learned."""

import cv2
import numpy as np

from bovw.detection.base import BaseDetector
from bovw.detection.drawing import Panels
lazy from bovw.report.training_curve import curve_picture


def model_panels(detector: BaseDetector) -> Panels:
    """The detector's own pictures, with its training's curve charted."""
    panels = detector.panels()
    if panels.curve is not None:
        panels.rows[-1].append(curve_picture(panels.curve))
    return panels


def model_sheet(detector: BaseDetector) -> np.ndarray:
    """`model_panels` as one labelled RGB picture."""
    titles, rows, *_ = model_panels(detector)
    column = max(170, *(panel.shape[1] for row in rows for panel in row)) + 16
    tops = np.cumsum([36, *(max(map(len, row)) + 16 for row in rows)])
    sheet = np.full((tops[-1], len(titles) * column + 16, 3), 255, np.uint8)
    for place, title in enumerate(titles):
        left = 16 + place * column
        cv2.putText(
            sheet, title, (left, 24), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (0, 0, 0), 1, cv2.LINE_AA
        )
        for row, top in zip(rows, tops, strict=False):
            height, width, _ = row[place].shape
            sheet[top : top + height, left : left + width] = row[place]
    return sheet
