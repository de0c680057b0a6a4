"""Laying out the pictures of what a detector has learned."""

import cv2
import numpy as np

from bovw.detection.base import BaseDetector
from bovw.detection.drawing import BLACK, Panels
lazy from bovw.report.training_curve import curve_picture

#: In pixels: the gap between pictures, the height of the titles, and the room for a title.
_GAP = 16
_TITLE_HEIGHT = 36
_TITLE_WIDTH = 170
#: The y at which the titles' letters stand.
_TITLE_BASELINE = 24
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_FONT_SCALE = 0.6


def model_panels(detector: BaseDetector) -> Panels:
    """Collect the detector's own pictures, and a chart of its training if it has a curve."""
    panels = detector.panels()
    if panels.curve is not None:
        panels.rows[-1].append(curve_picture(panels.curve))
    return panels


def model_sheet(detector: BaseDetector) -> np.ndarray:
    """Lay out `model_panels` as one RGB picture, with a title over each column."""
    panels = model_panels(detector)
    widest = _TITLE_WIDTH
    tops = [_TITLE_HEIGHT]  # where each row starts, and then where the sheet ends
    for row in panels.rows:
        widest = max(widest, *(panel.shape[1] for panel in row))
        tops.append(tops[-1] + max(panel.shape[0] for panel in row) + _GAP)
    column_width = widest + _GAP
    sheet = np.full((tops[-1], _GAP + len(panels.titles) * column_width, 3), 255, np.uint8)
    for column, title in enumerate(panels.titles):
        left = _GAP + column * column_width
        origin = (left, _TITLE_BASELINE)
        cv2.putText(sheet, title, origin, _FONT, _FONT_SCALE, BLACK, lineType=cv2.LINE_AA)
        for row, top in zip(panels.rows, tops, strict=False):
            height, width, _ = row[column].shape
            sheet[top : top + height, left : left + width] = row[column]
    return sheet
