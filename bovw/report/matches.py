"""Drawing a photo beside the reference picture that it shows."""

from pathlib import Path

import cv2
import numpy as np

from bovw.data.pictures import pixels_and_size
from bovw.data.pixels import resize
from bovw.search.index import Match

_HEIGHT, _WIDEST, _GAP = 640, 1600, 16
_OUTLINE, _POINT, _LINE = (60, 255, 60), (255, 215, 0), (0, 170, 255)
#: More lines than this would hide the pictures.
_MOST_LINES = 20


def side_by_side(photo: Path, reference: Path, match: Match) -> np.ndarray:
    """An RGB picture: the photo with the outline, the reference, and the matched points."""
    left, left_scale = _fitted(photo)
    right, right_scale = _fitted(reference)
    cv2.polylines(left, [_pixels(match.outline * left_scale)], True, _OUTLINE, 3, cv2.LINE_AA)
    offset = left.shape[1] + _GAP
    sheet = np.full((max(len(left), len(right)), offset + right.shape[1], 3), 255, np.uint8)
    sheet[: len(left), : left.shape[1]] = left
    sheet[: len(right), offset:] = right
    starts = _pixels(match.in_photo * left_scale).tolist()
    ends = _pixels(match.in_reference * right_scale + (offset, 0)).tolist()
    for start, end in list(zip(starts, ends, strict=True))[:_MOST_LINES]:
        cv2.line(sheet, start, end, _LINE, 1, cv2.LINE_AA)
    for point in starts + ends:
        cv2.circle(sheet, point, 3, _POINT, 1, cv2.LINE_AA)
    return sheet


def _fitted(path: Path) -> tuple[np.ndarray, float]:
    pixels, (width, height) = pixels_and_size(path, True, _HEIGHT)
    scale = min(_HEIGHT / height, _WIDEST / width)
    return resize(pixels, max(1, round(width * scale)), max(1, round(height * scale))).copy(), scale


def _pixels(points: np.ndarray) -> np.ndarray:
    return np.floor(points).astype(np.int32)
