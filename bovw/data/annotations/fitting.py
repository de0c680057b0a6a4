"""Fitting boxes to their pictures: what can be put right is, and contradictions are refused."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from math import cos, isfinite, radians, sin
from pathlib import Path

from PIL import ExifTags, Image, JpegImagePlugin, PngImagePlugin, TiffImagePlugin, WebPImagePlugin

from bovw.data.annotations.scenes import Box, Object, Scene
from bovw.data.decode import read_size
from bovw.support.errors import InputError, naming
from bovw.support.text import counted

Size = tuple[float, float]

#: Pixels by which rounding, or counting from 1, may move an edge.
_SLACK = 2
_SIDEWAYS = (5, 6, 7, 8)
# Called directly, since `Image.open` refuses the largest photos.
_READERS = (
    JpegImagePlugin.JpegImageFile,
    PngImagePlugin.PngImageFile,
    TiffImagePlugin.TiffImageFile,
    WebPImagePlugin.WebPImageFile,
)
_NOTES = {
    "resized": ("scene", "rescaled the boxes of {} to a size other than the stated one"),
    "turned": ("scene", "turned the boxes of {} labelled before EXIF rotation"),
    "upright": ("scene", "took the boxes of {} with EXIF rotation as drawn upright"),
    "empty": ("object", "skipped {} with an empty box"),
    "cut": ("object", "cut {} at the picture's edge"),
}


@dataclass
class Draft:
    """A scene as its annotations give it. Each object follows the name of its file or line."""

    id: str | int
    path: Path
    objects: list[tuple[str, Object]] = field(default_factory=list)
    #: The picture's width and height according to the annotations, or zeros.
    stated: Size = (0, 0)
    in_fractions: bool = False


def fitted(drafts: Sequence[Draft]) -> tuple[list[Scene], list[str]]:
    """Scenes whose boxes lie in their upright pictures, and notes on what that took."""
    sizes = [read_size(draft.path) for draft in drafts]
    turns = [_orientation(draft.path) if draft.objects else 1 for draft in drafts]
    verdicts = [*map(_was_drawn_unturned, drafts, sizes, turns)]
    # A size cannot show a half turn, but the tool's way with the other pictures does.
    tool_ignores_exif = True in verdicts and False not in verdicts
    fitter, scenes = _Fitter(), []
    for draft, size, turn, verdict in zip(drafts, sizes, turns, verdicts, strict=True):
        must_turn = turn != 1 and (verdict or (verdict is None and tool_ignores_exif))
        if must_turn:
            fitter.counts["turned"] += 1
        elif turn != 1 and verdict is None:
            fitter.counts["upright"] += 1
        objects = fitter.fit(draft, size, turn if must_turn else 1)
        scenes.append(Scene(draft.id, draft.path, objects))
    fitter.check_together()
    happened = ((fitter.counts[key], *note) for key, note in _NOTES.items() if fitter.counts[key])
    return scenes, [text.format(counted(number, noun)) for number, noun, text in happened]


class _Fitter:
    """Fits scenes one by one, and counts the signs of a fault that runs through all of them."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._first: dict[str, str] = {}

    def _count(self, key: str, place: str) -> None:
        self.counts[key] += 1
        self._first.setdefault(key, place)

    def fit(self, draft: Draft, size: Size, turn: int) -> list[Object]:
        """The objects, once their boxes are scaled to `size` and given the EXIF `turn`."""
        if not draft.objects:
            return []
        drawn_on = size[::-1] if turn in _SIDEWAYS else size
        with naming(draft.objects[0][0]):
            stated = (1, 1) if draft.in_fractions else self._stated_size(draft, drawn_on)
        scale, kept = (drawn_on[0] / stated[0], drawn_on[1] / stated[1]) * 2, []
        for place, item in draft.objects:
            left, top, right, bottom = (e * s for e, s in zip(item.box, scale, strict=True))
            self._count("all", place)
            if right - left == 0 or bottom - top == 0:  # infinite edges are refused below
                self._count("empty", place)
                continue
            whole = _turned((left, top, right, bottom), drawn_on, turn)
            box = (
                max(whole[0], 0),
                max(whole[1], 0),
                min(whole[2], size[0]),
                min(whole[3], size[1]),
            )
            if not all(map(isfinite, whole)) or box[0] >= box[2] or box[1] >= box[3]:
                is_rotated = _orientation(draft.path) != 1
                raise InputError(
                    f"{place}: a box of {item.label} is impossible: it is inside out or outside "
                    f"the {_shown(size)} picture {draft.path.name}"
                    f"{', which has an EXIF rotation' * is_rotated}; correct or remove it."
                )
            if not _fits(whole, size):
                self._count("cut", place)
                if _area(box) < 0.9 * _area(whole):
                    self._count("far out", place)
            kept.append(item._replace(box=box))
        return kept

    def _stated_size(self, draft: Draft, real: Size) -> Size:
        """The size of the picture on which the boxes were drawn, if it is a resize of `real`."""
        place, boxes = draft.objects[0][0], [item.box for _, item in draft.objects]
        has_decimals = any(edge % 1 for box in boxes for edge in box)
        reach = max(edge for box in boxes for edge in box)
        if has_decimals and reach <= 2 and all(map(_area, boxes)):
            raise InputError(
                f"the boxes of {draft.path.name} are fractions, but the format has pixels; "
                "multiply them by the picture's width and height."
            )
        if has_decimals and reach <= 100.5 and min(real) >= 200:
            self.counts["within 100"] += len(boxes)
        if min(draft.stated) <= 0 or draft.stated == real:
            return real
        both = f"{draft.path.name} is {_shown(real)}, but is stated to be {_shown(draft.stated)}"
        if not _is_resize(draft.stated, real):
            change = "rotated" if _is_resize(draft.stated[::-1], real) else "cropped or stretched"
            raise InputError(
                f"{both}, so it may have been {change} after labelling; restore the picture, or "
                "correct the size and the boxes."
            )
        if not all(_fits(box, draft.stated) for box in boxes) and real[0] > draft.stated[0]:
            raise InputError(f"{both}, a size that its boxes exceed; correct the stated size.")
        self._count("resized", place)
        if real[0] < 0.7 * draft.stated[0]:
            for box in boxes:
                self._count("fits shrunk" if _fits(box, real) else "too big", f"{place}: {both}")
        return draft.stated

    def check_together(self) -> None:
        """Refuse what one box may do by accident, but many only in the wrong units."""
        counts, first, total = self.counts, self._first, self.counts["all"]
        if counts["empty"] > max(3, total / 10) or counts["empty"] == total > 0:
            raise InputError(
                f"{first['empty']}: a box is empty, as {counts['empty']} of {total} are; check "
                "their units and the order of their values."
            )
        if counts["far out"] > max(2, total / 3):
            raise InputError(
                f"{first['far out']}: a box reaches well outside its picture, as "
                f"{counts['far out']} of {total} do; check whether the pictures were resized, or "
                "the boxes have corners where the format has a width and height."
            )
        if counts["within 100"] == total >= 20:
            raise InputError(
                f"{first['all']}: all {total} boxes end within 100 pixels of the corner, so they "
                "seem to be in percent; convert them to pixels."
            )
        if counts["fits shrunk"] >= 10 and not counts["too big"]:
            raise InputError(
                f"{first['fits shrunk']}, yet all boxes fit the smaller size, so they may be "
                "resized already; correct the stated sizes, and the boxes if they are not."
            )


def _orientation(path: Path) -> int:
    for reader in _READERS:
        with suppress(OSError, SyntaxError, ValueError), reader(path) as image:
            # The PNG reader's own method would decode the pixels.
            found = Image.Image.getexif(image).get(ExifTags.Base.Orientation)
            return int(found) if found and found in range(1, 9) else 1
    return 1


def _was_drawn_unturned(draft: Draft, size: Size, turn: int) -> bool | None:
    """Whether the boxes were drawn on the pixels as stored, or None if nothing shows it."""
    if turn not in _SIDEWAYS or min(draft.stated) <= 0:
        return None
    as_stored = _is_resize(draft.stated, size[::-1])
    return None if as_stored == _is_resize(draft.stated, size) else as_stored


def _turned(box: Box, stored: Size, turn: int) -> Box:
    """A box on the stored pixels, on the picture as an EXIF orientation shows it."""
    left, top, right, bottom = box
    if turn in (2, 3, 7, 8):
        left, right = stored[0] - right, stored[0] - left
    if turn in (3, 4, 6, 7):
        top, bottom = stored[1] - bottom, stored[1] - top
    return (top, left, bottom, right) if turn in _SIDEWAYS else (left, top, right, bottom)


def _is_resize(first: Size, second: Size) -> bool:
    """Whether the shapes agree, but for a pixel of rounding on each side of the smaller."""
    return abs(first[0] * second[1] - first[1] * second[0]) <= max(sum(first), sum(second))


def _fits(box: Box, size: Size) -> bool:
    return min(box[:2]) >= -_SLACK and box[2] <= size[0] + _SLACK and box[3] <= size[1] + _SLACK


def _area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def _shown(size: Size) -> str:
    return f"{size[0]:g} x {size[1]:g}"


def stated_size(width: object, height: object) -> Size:
    """A size from annotations, or zeros where it is left out or no number."""
    with suppress(ValueError):
        size = float(str(width)), float(str(height))
        if all(map(isfinite, size)):
            return size
    return 0, 0


def enclosing(points: Iterable[float]) -> Box:
    """The box around a polygon given as x, y, x, y, ..."""
    values = list(points)
    if len(values) % 2 or not all(map(isfinite, values)):
        raise ValueError("a polygon needs pairs of numbers")
    return min(values[::2]), min(values[1::2]), max(values[::2]), max(values[1::2])


def rotated(box: Box, degrees: float) -> Box:
    """The box around one that is turned about its centre, as CVAT's `rotation` says."""
    if not degrees:
        return box
    x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    along, across = abs(cos(radians(degrees))), abs(sin(radians(degrees)))
    half_width = (box[2] - x) * along + (box[3] - y) * across
    half_height = (box[2] - x) * across + (box[3] - y) * along
    return x - half_width, y - half_height, x + half_width, y + half_height
