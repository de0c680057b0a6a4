"""What a method says about itself before any library is loaded, so that `--help` is quick."""

from collections.abc import Mapping
from typing import NamedTuple

from bovw.support.parameters import Parameters

VALIDATION = "share of the scenes to hold out, if the data has no validation split; 0 uses neither"


class Limits(NamedTuple):
    """The defaults that suit a kind of detector's scores."""

    #: Detections that score this much are worth showing.
    shown: float
    #: These are worth keeping, and these give a full precision-recall curve.
    kept: float
    curve: float
    #: A box that overlaps a better one by this much, in this measure, is dropped.
    overlap: float
    measure: str = "IoU"


class Method(NamedTuple):
    """A kind of detector. `name` follows `--method`, and `title` follows "a" in a sentence."""

    name: str
    title: str
    #: Its `BaseDetector` and its `Job` as "module:class", which are imported when they are used.
    detector: str
    job: str
    settings: type[Parameters]
    limits: Limits
    #: The parameters that a test may change, each with its default there, in words.
    search: Mapping[str, str]
    #: Training options that are no parameters, each with its help: switches, and files to read.
    switches: Mapping[str, str] = {}
    files: Mapping[str, str] = {}
    #: Without `--method`, any of these options chooses it.
    implied_by: tuple[str, ...] = ()
    #: For the help: when a parameter has another default, in words.
    other_defaults: Mapping[str, str] = {}
    #: A pattern for the first bytes of its files, if they are no archives.
    file_start: bytes | None = None
