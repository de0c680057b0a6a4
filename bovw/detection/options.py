"""What each detection method declares about itself, for the command line and for loading files.

Each method's `settings.py` fills in a `Method`. No library is loaded, so `--help` is quick.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from bovw.support.parameters import Parameters

#: The formats that the headers of saved files name.
DETECTOR_FORMAT = "bovw detector"
CHECKPOINT_FORMAT = "bovw checkpoint"
CHECKPOINT_VERSION = 1

VALIDATION_HELP = (
    "share of the scenes to hold out, if the data has no validation split; 0 uses neither"
)


class TrainingSettings(Parameters):
    """The parameters that every method has. Each method's subclass gives them its own defaults."""

    mirror: str
    validation: float
    seed: int

    def looks_for_mirror_pairs(self) -> bool:
        """Whether the training scenes decide what is mirrored."""
        return self.mirror == "auto"

    def input_files(self) -> list[Path]:
        """The files that these settings make training read."""
        return []


class Limits(NamedTuple):
    """The default thresholds and overlap limit, which suit one method's scale of scores."""

    #: The lowest score that is shown, unless validation has chosen thresholds.
    shown: float
    #: The lowest score that `detect` keeps.
    kept: float
    #: The lowest score that is kept for a precision-recall curve.
    curve: float
    #: A box that overlaps a better one by this much, in this `measure`, is dropped.
    overlap: float
    measure: str = "IoU"


class Method(NamedTuple):
    """A kind of detector, such as `--method hog`, whose `title` in messages is "HOG detector"."""

    name: str
    title: str
    #: Its subclass of `BaseDetector` as "module:class", which is imported when it is used.
    detector: str
    settings: type[TrainingSettings]
    limits: Limits
    #: The parameters that may be changed when a trained model is run, each with the words that
    #: describe its default in the help.
    search: Mapping[str, str]
    #: Training options that take no value, such as --tune, each with its help.
    switches: Mapping[str, str] = {}
    #: Training options that name a file to read, such as --model, each with its help.
    files: Mapping[str, str] = {}
    #: Without `--method`, any of these options chooses this method.
    implied_by: tuple[str, ...] = ()
    #: Help on the parameters that have a second default, such as "1000 for scratch".
    other_defaults: Mapping[str, str] = {}
    #: A pattern for the first bytes of its files, if they are not archives.
    file_start: bytes | None = None
    #: The files that training writes beside the model: each one's ending, and its format if any.
    side_files: Mapping[str, str | None] = {}
    #: Whether it learns every class when none is named.
    learns_every_class: bool = True
    #: These two fill in the note on classes that are each other's mirror images: "... so
    #: {unmirrored} mirrored; --mirror {mirror_anyway} overrides this."
    unmirrored: str = "nothing was"
    mirror_anyway: str = "augment"
