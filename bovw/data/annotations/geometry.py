"""Arithmetic on single boxes, which are (left, top, right, bottom), for the readers of formats."""

from collections.abc import Iterable
from math import cos, isfinite, radians, sin

from bovw.data.annotations.scenes import Box
from bovw.data.orientation import FLIPS_LEFT_RIGHT, FLIPS_TOP_BOTTOM, SIDEWAYS

#: A picture's width and height.
type Size = tuple[float, float]


def area(box: Box) -> float:
    """A box's width times its height."""
    left, top, right, bottom = box
    return (right - left) * (bottom - top)


def scaled(box: Box, old: Size, new: Size) -> Box:
    """A box on a picture of the `old` size, after that is resized to the `new` one."""
    left, top, right, bottom = box
    across, down = new[0] / old[0], new[1] / old[1]
    return left * across, top * down, right * across, bottom * down


def clipped(box: Box, size: Size) -> Box:
    """The part of a box that lies in a picture. A box wholly outside gets a side of 0 or less."""
    left, top, right, bottom = box
    width, height = size
    return max(left, 0), max(top, 0), min(right, width), min(bottom, height)


def upright_box(box: Box, stored: Size, orientation: int) -> Box:
    """Move a box from a picture's stored pixels to the upright picture (see `orientation.py`)."""
    left, top, right, bottom = box
    width, height = stored
    if orientation in FLIPS_LEFT_RIGHT:
        left, right = width - right, width - left
    if orientation in FLIPS_TOP_BOTTOM:
        top, bottom = height - bottom, height - top
    if orientation in SIDEWAYS:
        return top, left, bottom, right
    return left, top, right, bottom


def around_polygon(points: Iterable[float]) -> Box:
    """The box around a polygon that is given as x, y, x, y and so on."""
    values = list(points)
    if len(values) % 2 or not all(map(isfinite, values)):
        raise ValueError("a polygon needs pairs of numbers")
    xs, ys = values[::2], values[1::2]
    return min(xs), min(ys), max(xs), max(ys)


def around_rotated(box: Box, degrees: float) -> Box:
    """The smallest unrotated box that encloses `box` after a rotation about its centre."""
    if not degrees:
        return box
    left, top, right, bottom = box
    x, y = (left + right) / 2, (top + bottom) / 2
    along, across = abs(cos(radians(degrees))), abs(sin(radians(degrees)))
    half_width = (right - x) * along + (bottom - y) * across
    half_height = (right - x) * across + (bottom - y) * along
    return x - half_width, y - half_height, x + half_width, y + half_height
