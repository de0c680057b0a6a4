"""Drawing a photo beside the reference picture that it shows, and groups of duplicates."""

from collections.abc import Sequence
from math import ceil

import cv2
import numpy as np

from bovw.data.pictures import Source, pixels_and_size
from bovw.data.pixels import resize
from bovw.search.index import Match
from bovw.support.text import printable

#: The space between pictures. All lengths are in pixels.
_GAP = 16

#: Each picture of a match is scaled to fit this box.
_MATCH_WIDTH = 1600
_MATCH_HEIGHT = 640
#: More lines than this would hide the pictures.
_MAX_LINES = 20

#: A contact sheet is a grid of pictures. Each is scaled to fit a square cell with this side.
_CELL = 480
_COLUMNS = 4
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_FONT_SCALE = 0.55
_LINE_HEIGHT = 22

_GREEN = (60, 255, 60)
_GOLD = (255, 215, 0)
_BLUE = (0, 170, 255)
_BLACK = (0, 0, 0)
_WHITE = 255
#: A contact sheet is grey, so that a white page's edges show.
_LIGHT_GREY = 225


def side_by_side(photo: Source, reference: Source, match: Match) -> np.ndarray:
    """Draw the photo with the match's outline, the reference, and the matched points, in RGB."""
    left, left_scale = _scaled_to_fit(photo, _MATCH_WIDTH, _MATCH_HEIGHT)
    right, right_scale = _scaled_to_fit(reference, _MATCH_WIDTH, _MATCH_HEIGHT)
    outline = _whole_pixels(match.outline * left_scale)
    cv2.polylines(left, [outline], isClosed=True, color=_GREEN, thickness=3, lineType=cv2.LINE_AA)

    right_start = left.shape[1] + _GAP
    height = max(len(left), len(right))
    sheet = np.full((height, right_start + right.shape[1], 3), _WHITE, np.uint8)
    sheet[: len(left), : left.shape[1]] = left
    sheet[: len(right), right_start:] = right

    starts = _whole_pixels(match.in_photo * left_scale).tolist()
    ends = _whole_pixels(match.in_reference * right_scale + (right_start, 0)).tolist()
    for start, end in zip(starts[:_MAX_LINES], ends[:_MAX_LINES], strict=True):
        cv2.line(sheet, start, end, _BLUE, lineType=cv2.LINE_AA)
    for point in starts + ends:
        cv2.circle(sheet, point, radius=3, color=_GOLD, lineType=cv2.LINE_AA)
    return sheet


def contact_sheet(pictures: Sequence[Source], captions: Sequence[Sequence[str]]) -> np.ndarray:
    """Draw the pictures in rows, each above the lines of its caption, in RGB."""
    columns = min(len(pictures), _COLUMNS)
    rows = ceil(len(pictures) / columns)
    column_width = _CELL + _GAP
    row_height = _CELL + _LINE_HEIGHT * max(map(len, captions)) + 2 * _GAP
    shape = (_GAP + rows * row_height, _GAP + columns * column_width, 3)
    sheet = np.full(shape, _LIGHT_GREY, np.uint8)
    for number, (picture, caption) in enumerate(zip(pictures, captions, strict=True)):
        row, column = divmod(number, columns)
        left = _GAP + column * column_width
        bottom = _GAP + row * row_height + _CELL
        pixels, _ = _scaled_to_fit(picture, _CELL, _CELL)
        height, width = pixels.shape[:2]
        sheet[bottom - height : bottom, left : left + width] = pixels
        for line, text in enumerate(caption, 1):
            _write_line(sheet, text, left, bottom + line * _LINE_HEIGHT)
    return sheet


def _write_line(sheet: np.ndarray, text: str, left: int, baseline: int) -> None:
    """Write one line of text, no wider than a cell. A long path keeps its end."""
    text = printable(text)
    while _text_width(text) > _CELL:
        text = "..." + text[4:]  # one character shorter each time
    cv2.putText(sheet, text, (left, baseline), _FONT, _FONT_SCALE, _BLACK, lineType=cv2.LINE_AA)


def _text_width(text: str) -> int:
    size, _ = cv2.getTextSize(text, _FONT, _FONT_SCALE, thickness=1)
    return size[0]


def _scaled_to_fit(picture: Source, max_width: int, max_height: int) -> tuple[np.ndarray, float]:
    """Scale a picture to fit a box. Return RGB pixels that may be drawn on, and the scale."""
    pixels, (width, height) = pixels_and_size(picture, colour=True, min_side=max_height)
    scale = min(max_height / height, max_width / width)
    pixels = resize(pixels, max(1, round(width * scale)), max(1, round(height * scale)))
    return pixels.copy(), scale


def _whole_pixels(points: np.ndarray) -> np.ndarray:
    return np.floor(points).astype(np.int32)
