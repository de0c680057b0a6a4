"""Fitting boxes to their pictures: what can be put right is, and contradictions are refused."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from math import cos, isfinite, radians, sin
from pathlib import Path

from PIL import ExifTags, Image, JpegImagePlugin, PngImagePlugin, TiffImagePlugin, WebPImagePlugin

from bovw.data.annotations.scenes import Box, Object, Scene
from bovw.data.decode import read_size
from bovw.data.headers import SIDEWAYS
from bovw.support.errors import InputError, naming
from bovw.support.text import counted

Size = tuple[float, float]
#: For each thing that can happen to a box or a scene, every place at which it did.
Events = defaultdict[str, list[str]]

#: Pixels by which rounding, or counting from 1, may move an edge.
_SLACK = 2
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
    verdicts = [*map(_was_drawn_unturned, drafts, sizes, turns, strict=True)]
    # A size cannot show a half turn, but the tool's way with the other pictures does.
    tool_ignores_exif = True in verdicts and False not in verdicts
    events: Events = defaultdict(list)
    scenes = []
    for draft, size, turn, verdict in zip(drafts, sizes, turns, verdicts, strict=True):
        must_turn = tool_ignores_exif if verdict is None else verdict
        if turn != 1 and verdict is not False:
            events["turned" if must_turn else "upright"].append(draft.path.name)
        objects = _fit(draft, size, turn if must_turn else 1, events) if draft.objects else []
        scenes.append(Scene(draft.id, draft.path, objects))
    _check_together(events)
    happened = ((len(events[key]), *note) for key, note in _NOTES.items() if events[key])
    return scenes, [text.format(counted(number, noun)) for number, noun, text in happened]


def _fit(draft: Draft, size: Size, turn: int, events: Events) -> list[Object]:
    """The objects, once their boxes are scaled to `size` and given the EXIF `turn`."""
    drawn_on = size[::-1] if turn in SIDEWAYS else size
    with naming(draft.objects[0][0]):
        stated = (1, 1) if draft.in_fractions else _checked_size(draft, drawn_on, events)
    scales = (drawn_on[0] / stated[0], drawn_on[1] / stated[1]) * 2
    kept = []
    for place, item in draft.objects:
        left, top, right, bottom = (e * scale for e, scale in zip(item.box, scales, strict=True))
        events["all"].append(place)
        if right - left == 0 or bottom - top == 0:  # infinite edges are refused below
            events["empty"].append(place)
            continue
        whole = _turned((left, top, right, bottom), drawn_on, turn)
        box = max(whole[0], 0), max(whole[1], 0), min(whole[2], size[0]), min(whole[3], size[1])
        if not all(map(isfinite, whole)) or box[0] >= box[2] or box[1] >= box[3]:
            hint = "" if _orientation(draft.path) == 1 else ", which has an EXIF rotation"
            raise InputError(
                f"{place}: a box of {item.label} is impossible: it is inside out or outside "
                f"the {_shown(size)} picture {draft.path.name}{hint}; correct or remove it."
            )
        if not _fits(whole, size):
            events["cut"].append(place)
            if _area(box) < 0.9 * _area(whole):
                events["far out"].append(place)
        kept.append(item._replace(box=box))
    return kept


def _checked_size(draft: Draft, real: Size, events: Events) -> Size:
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
        events["within 100"] += [place] * len(boxes)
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
    events["resized"].append(place)
    if real[0] < 0.7 * draft.stated[0]:
        for box in boxes:
            events["fits shrunk" if _fits(box, real) else "too big"].append(f"{place}: {both}")
    return draft.stated


def _check_together(events: Events) -> None:
    """Refuse what one box may do by accident, but many only in the wrong units."""
    total, empty, far_out = len(events["all"]), events["empty"], events["far out"]
    if len(empty) > max(3, total / 10) or (empty and len(empty) == total):
        raise InputError(
            f"{empty[0]}: a box is empty, as {len(empty)} of {total} are; check their units and "
            "the order of their values."
        )
    if len(far_out) > max(2, total / 3):
        raise InputError(
            f"{far_out[0]}: a box reaches well outside its picture, as {len(far_out)} of {total} "
            "do; check whether the pictures were resized, or the boxes have corners where the "
            "format has a width and height."
        )
    if total >= 20 and len(events["within 100"]) == total:
        raise InputError(
            f"{events['all'][0]}: all {total} boxes end within 100 pixels of the corner, so they "
            "seem to be in percent; convert them to pixels."
        )
    if len(events["fits shrunk"]) >= 10 and not events["too big"]:
        raise InputError(
            f"{events['fits shrunk'][0]}, yet all boxes fit the smaller size, so they may be "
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
    if turn not in SIDEWAYS or min(draft.stated) <= 0:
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
    return (top, left, bottom, right) if turn in SIDEWAYS else (left, top, right, bottom)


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
