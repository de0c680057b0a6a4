"""Judging the odd boxes of a data set together: a few are accidents, but many are wrong units.

`box_cleaning.py` collects the findings, as it compares each box with its picture.
"""

from dataclasses import dataclass, field

from bovw.support.errors import InputError
from bovw.support.text import counted

#: How many boxes it takes to be sure that all are in percent, or that all are resized already.
_FEWEST_IN_PERCENT = 20
_FEWEST_RESIZED = 10


@dataclass
class BoxFindings:
    """What was odd in the boxes of a data set. A list has the file or line of each such box."""

    #: Every box, odd or not.
    boxes: list[str] = field(default_factory=list)
    empty: list[str] = field(default_factory=list)
    #: The boxes that cross their picture's edge, and those of them that lose much by it.
    cut: list[str] = field(default_factory=list)
    far_outside: list[str] = field(default_factory=list)
    #: The boxes of large pictures whose numbers could all be percentages.
    like_percent: list[str] = field(default_factory=list)
    #: Some pictures are far smaller than their annotations state. The list has a message for each
    #: of their boxes that fits the small picture anyway, and the number counts their other boxes.
    fit_shrunk_picture: list[str] = field(default_factory=list)
    exceed_shrunk_picture: int = 0
    #: The scenes whose boxes were rescaled.
    rescaled_scenes: int = 0
    #: The scenes whose boxes were rotated, because the labelling tool ignored their EXIF rotation.
    rotated_scenes: int = 0
    #: The scenes with an EXIF rotation where nothing showed whether the tool had ignored it.
    assumed_upright_scenes: int = 0

    def check(self) -> None:
        """Raise an error if so many boxes are odd that their units or sizes must be wrong."""
        total = len(self.boxes)
        all_are_empty = total > 0 and len(self.empty) == total
        if all_are_empty or len(self.empty) > max(3, total / 10):
            raise InputError(
                f"{self.empty[0]}: a box is empty, as {len(self.empty)} of {total} are; check "
                "their units and the order of their values."
            )
        if len(self.far_outside) > max(2, total / 3):
            raise InputError(
                f"{self.far_outside[0]}: a box reaches well outside its picture, as "
                f"{len(self.far_outside)} of {total} do; check whether the pictures were resized, "
                "or the boxes have corners where the format has a width and height."
            )
        if total >= _FEWEST_IN_PERCENT and len(self.like_percent) == total:
            raise InputError(
                f"{self.boxes[0]}: all {total} boxes end within 100 pixels of the corner, so they "
                "seem to be in percent; convert them to pixels."
            )
        if len(self.fit_shrunk_picture) >= _FEWEST_RESIZED and not self.exceed_shrunk_picture:
            raise InputError(
                f"{self.fit_shrunk_picture[0]}, yet all boxes fit the smaller size, so they may be "
                "resized already; correct the stated sizes, and the boxes if they are not."
            )

    def notes(self) -> list[str]:
        """A phrase for each kind of correction that was made."""
        notes = []
        if self.rescaled_scenes:
            scenes = counted(self.rescaled_scenes, "scene")
            notes.append(f"rescaled the boxes of {scenes} to a size other than the stated one")
        if self.rotated_scenes:
            scenes = counted(self.rotated_scenes, "scene")
            notes.append(f"turned the boxes of {scenes} labelled before EXIF rotation")
        if self.assumed_upright_scenes:
            scenes = counted(self.assumed_upright_scenes, "scene")
            notes.append(f"took the boxes of {scenes} with EXIF rotation as drawn upright")
        if self.empty:
            notes.append(f"skipped {counted(len(self.empty), 'object')} with an empty box")
        if self.cut:
            notes.append(f"cut {counted(len(self.cut), 'object')} at the picture's edge")
        return notes
