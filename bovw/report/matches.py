"""Drawing a photo beside the reference picture that it shows, and groups of duplicates."""

from collections.abc import Sequence
from math import ceil

import cv2
import numpy as np

from bovw.data.pictures import Source, pixels_and_size
from bovw.data.pixels import resize
from bovw.search.index import Match
from bovw.support.text import printable

_HEIGHT, _WIDEST, _GAP = 640, 1600, 16
_OUTLINE, _POINT, _LINE = (60, 255, 60), (255, 215, 0), (0, 170, 255)
#: More lines than this would hide the pictures.
_MOST_LINES = 20
#: A contact sheet is grey, so that a white page's edges show.
_CELL, _COLUMNS, _PAPER = 480, 4, 225
_FONT, _FONT_SCALE, _LINE_HEIGHT = cv2.FONT_HERSHEY_SIMPLEX, 0.55, 22


def side_by_side(photo: Source, reference: Source, match: Match) -> np.ndarray:
    """An RGB picture: the photo with the outline, the reference, and the matched points."""
    left, left_scale = _fitted(photo, _WIDEST, _HEIGHT)
    right, right_scale = _fitted(reference, _WIDEST, _HEIGHT)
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


def contact_sheet(pictures: Sequence[Source], captions: Sequence[Sequence[str]]) -> np.ndarray:
    """An RGB picture: the pictures in rows, each above the lines of its caption."""
    columns = min(len(pictures), _COLUMNS)
    rows = ceil(len(pictures) / columns)
    width = _CELL + _GAP
    height = _CELL + _LINE_HEIGHT * max(map(len, captions)) + 2 * _GAP
    sheet = np.full((_GAP + rows * height, _GAP + columns * width, 3), _PAPER, np.uint8)
    for number, (picture, caption) in enumerate(zip(pictures, captions, strict=True)):
        row, column = divmod(number, columns)
        left, bottom = _GAP + column * width, _GAP + row * height + _CELL
        pixels, _ = _fitted(picture, _CELL, _CELL)
        sheet[bottom - len(pixels) : bottom, left : left + pixels.shape[1]] = pixels
        for line, text in enumerate(caption, 1):
            _write(sheet, text, left, bottom + line * _LINE_HEIGHT)
    return sheet


def _write(sheet: np.ndarray, text: str, left: int, baseline: int) -> None:
    """One line, no wider than a cell. A long path keeps its end."""
    text = printable(text)
    while cv2.getTextSize(text, _FONT, _FONT_SCALE, 1)[0][0] > _CELL:
        text = "..." + text[4:]
    cv2.putText(sheet, text, (left, baseline), _FONT, _FONT_SCALE, (0, 0, 0), 1, cv2.LINE_AA)


def _fitted(picture: Source, widest: int, highest: int) -> tuple[np.ndarray, float]:
    pixels, (width, height) = pixels_and_size(picture, True, highest)
    scale = min(highest / height, widest / width)
    return resize(pixels, max(1, round(width * scale)), max(1, round(height * scale))).copy(), scale


def _pixels(points: np.ndarray) -> np.ndarray:
    return np.floor(points).astype(np.int32)
