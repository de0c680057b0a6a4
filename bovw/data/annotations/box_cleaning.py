"""Making boxes agree with their pictures: what can be put right is, and the rest is refused.

A picture may have been resized after it was labelled, so that its *real* size differs from the size
*stated* in its annotations. And a camera often stores a photo on its side, with an EXIF tag that
says how to set it upright. Some labelling tools ignore that tag, so that their boxes are on the
*stored* pixels and not on the upright picture.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from math import isfinite
from pathlib import Path

from PIL import ExifTags, Image, JpegImagePlugin, PngImagePlugin, TiffImagePlugin, WebPImagePlugin

from bovw.data.annotations.box_findings import BoxFindings
from bovw.data.annotations.geometry import Size, area, clipped, scaled, upright_box
from bovw.data.annotations.scenes import Box, Object, Scene
from bovw.data.decode import read_size
from bovw.data.orientation import SIDEWAYS, UPRIGHT
from bovw.support.errors import InputError, naming

#: Pixels by which rounding, or counting from 1, may move an edge.
_SLACK = 2
#: A box that keeps less than this share of its area in the picture is far outside.
_MOSTLY_INSIDE = 0.9
#: A picture with less than this share of its stated width has clearly been shrunk.
_SHRUNK = 0.7
#: The furthest that boxes in fractions and in percent reach, with room for sloppy edges.
_MOST_FRACTION = 2
_MOST_PERCENT = 100.5
#: In a picture with a shorter side, boxes in pixels may well end within 100, as percentages do.
_SMALL_SIDE = 200
# Called directly, since `Image.open` refuses the largest photos.
_PILLOW_READERS = (
    JpegImagePlugin.JpegImageFile,
    PngImagePlugin.PngImageFile,
    TiffImagePlugin.TiffImageFile,
    WebPImagePlugin.WebPImageFile,
)


@dataclass
class RawScene:
    """A scene as its annotations give it, before its boxes are compared with its picture."""

    id: str | int
    path: Path
    #: Pairs of a place for error messages, such as "1.txt, line 3", and the object written there.
    objects: list[tuple[str, Object]] = field(default_factory=list)
    #: The picture's width and height according to the annotations, or zeros.
    stated: Size = (0, 0)
    #: Whether the boxes are in fractions of the picture's sides, and not in pixels.
    in_fractions: bool = False


def stated_size(width: object, height: object) -> Size:
    """A picture's size from its annotations, or zeros where that is left out or no number."""
    with suppress(ValueError):
        size = float(str(width)), float(str(height))
        if all(map(isfinite, size)):
            return size
    return 0, 0


def cleaned_scenes(raw_scenes: Sequence[RawScene]) -> tuple[list[Scene], list[str]]:
    """Scenes whose boxes lie in their upright pictures, and notes on what that took."""
    sizes = [read_size(raw.path) for raw in raw_scenes]
    orientations = [_orientation(raw.path) if raw.objects else UPRIGHT for raw in raw_scenes]
    # True for a scene whose boxes are on the stored pixels, False if not, and None if unknown.
    ignores_exif_by_scene = list(
        map(_is_on_stored_pixels, raw_scenes, sizes, orientations, strict=True)
    )
    # A rotation by 180° leaves the size as it is, so such scenes follow the others.
    tool_ignores_exif = True in ignores_exif_by_scene and False not in ignores_exif_by_scene

    findings = BoxFindings()
    scenes = []
    for raw, size, orientation, ignores_exif in zip(
        raw_scenes, sizes, orientations, ignores_exif_by_scene, strict=True
    ):
        if orientation == UPRIGHT or ignores_exif is False:
            correction = UPRIGHT
        elif ignores_exif or tool_ignores_exif:
            correction = orientation
            findings.rotated_scenes += 1
        else:
            correction = UPRIGHT
            findings.assumed_upright_scenes += 1
        scenes.append(Scene(raw.id, raw.path, _cleaned_objects(raw, size, correction, findings)))
    findings.check()
    return scenes, findings.notes()


def _cleaned_objects(
    raw: RawScene, size: Size, orientation: int, findings: BoxFindings
) -> list[Object]:
    """A scene's objects, with their boxes scaled, rotated by `orientation` and cut to `size`."""
    if not raw.objects:
        return []
    unrotated_size = size[::-1] if orientation in SIDEWAYS else size
    first_place, _ = raw.objects[0]
    if raw.in_fractions:
        labelled_size: Size = (1, 1)
    else:
        with naming(first_place):
            _check_units(raw, unrotated_size, findings)
            labelled_size = _labelled_size(raw, unrotated_size, findings)

    kept = []
    for place, item in raw.objects:
        findings.boxes.append(place)
        resized = scaled(item.box, labelled_size, unrotated_size)
        left, top, right, bottom = resized
        if right - left == 0 or bottom - top == 0:  # infinite edges are refused below
            findings.empty.append(place)
            continue
        whole = upright_box(resized, unrotated_size, orientation)
        inside = clipped(whole, size)
        left, top, right, bottom = inside
        if not all(map(isfinite, whole)) or left >= right or top >= bottom:
            hint = "" if _orientation(raw.path) == UPRIGHT else ", which has an EXIF rotation"
            raise InputError(
                f"{place}: a box of {item.label} is impossible: it is inside out or outside "
                f"the {_shown(size)} picture {raw.path.name}{hint}; correct or remove it."
            )
        if not _fits(whole, size):
            findings.cut.append(place)
            if area(inside) < _MOSTLY_INSIDE * area(whole):
                findings.far_outside.append(place)
        kept.append(item._replace(box=inside))
    return kept


def _check_units(raw: RawScene, real: Size, findings: BoxFindings) -> None:
    """Refuse a scene's boxes that are fractions and not pixels, and note any like percentages."""
    boxes = [item.box for _, item in raw.objects]
    edges = [edge for box in boxes for edge in box]
    has_decimals = any(edge % 1 != 0 for edge in edges)
    if has_decimals and max(edges) <= _MOST_FRACTION and all(area(box) != 0 for box in boxes):
        raise InputError(
            f"the boxes of {raw.path.name} are fractions, but the format has pixels; "
            "multiply them by the picture's width and height."
        )
    if has_decimals and max(edges) <= _MOST_PERCENT and min(real) >= _SMALL_SIDE:
        findings.like_percent += [place for place, _ in raw.objects]


def _labelled_size(raw: RawScene, real: Size, findings: BoxFindings) -> Size:
    """The size that the picture had when it was labelled, which must be a resize of `real`."""
    if min(raw.stated) <= 0 or raw.stated == real:
        return real
    mismatch = f"{raw.path.name} is {_shown(real)}, but is stated to be {_shown(raw.stated)}"
    if not _is_resize(raw.stated, real):
        change = "rotated" if _is_resize(raw.stated[::-1], real) else "cropped or stretched"
        raise InputError(
            f"{mismatch}, so it may have been {change} after labelling; restore the picture, or "
            "correct the size and the boxes."
        )
    real_width, stated_width = real[0], raw.stated[0]
    all_fit = all(_fits(item.box, raw.stated) for _, item in raw.objects)
    if real_width > stated_width and not all_fit:
        raise InputError(f"{mismatch}, a size that its boxes exceed; correct the stated size.")
    findings.rescaled_scenes += 1
    if real_width < _SHRUNK * stated_width:
        # If all boxes fit the much smaller picture, they may have been shrunk along with it.
        for place, item in raw.objects:
            if _fits(item.box, real):
                findings.fit_shrunk_picture.append(f"{place}: {mismatch}")
            else:
                findings.exceed_shrunk_picture += 1
    return raw.stated


def _orientation(path: Path) -> int:
    """A picture's EXIF orientation, read from its header."""
    for reader in _PILLOW_READERS:
        with suppress(OSError, SyntaxError, ValueError), reader(path) as image:
            # The PNG reader's own method would decode the pixels.
            found = Image.Image.getexif(image).get(ExifTags.Base.Orientation, UPRIGHT)
            return int(found) if found in range(1, 9) else UPRIGHT
    return UPRIGHT


def _is_on_stored_pixels(raw: RawScene, size: Size, orientation: int) -> bool | None:
    """Whether the stated size shows that the boxes ignore EXIF, or None if it shows nothing."""
    if orientation not in SIDEWAYS or min(raw.stated) <= 0:
        return None
    fits_stored = _is_resize(raw.stated, size[::-1])
    fits_upright = _is_resize(raw.stated, size)
    return None if fits_stored == fits_upright else fits_stored


def _is_resize(first: Size, second: Size) -> bool:
    """Whether two shapes agree, but for a pixel of rounding on each side of the smaller."""
    first_width, first_height = first
    second_width, second_height = second
    # The two ratios of width to height are compared by cross-multiplying. A pixel more or less on
    # the smaller shape's sides changes the difference by up to the larger one's width plus height.
    difference = abs(first_width * second_height - first_height * second_width)
    return difference <= max(sum(first), sum(second))


def _fits(box: Box, size: Size) -> bool:
    left, top, right, bottom = box
    width, height = size
    return min(left, top) >= -_SLACK and right <= width + _SLACK and bottom <= height + _SLACK


def _shown(size: Size) -> str:
    width, height = size
    return f"{width:g} x {height:g}"
