"""The base class of the extractors, which compute local descriptors all over a picture.

A local descriptor is a short vector that describes one small patch, and a scale is a size of patch.
`EXTRACTORS`, in __init__.py, lists the kinds of extractor. A model uses each of its extractors in
one or more channels; see encoding/channel.py.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import cv2
import numpy as np

from bovw.data.pictures import Preprocessing
from bovw.features import EXTRACTORS, extractor_class
from bovw.features.settings import DescriptorSettings
from bovw.support.cache import Cache
from bovw.support.errors import InputError
from bovw.support.parameters import Parameters
from bovw.support.text import counted


class Descriptors(NamedTuple):
    """Local descriptors (n, d), and their centres (n, 2) as x, y fractions of the picture."""

    values: np.ndarray
    positions: np.ndarray
    #: Each patch's width and height (n, 2), as fractions too. Only drawings need them.
    sizes: np.ndarray

    @classmethod
    def joined(
        cls, found: list[tuple[np.ndarray, np.ndarray]], widths: list[int], shape: tuple[int, ...]
    ) -> Self:
        """Join the descriptors of several scales, and turn pixels into fractions of the image.

        For each scale, `found` has the descriptors and their centres, and `widths` has the width
        of a patch in pixels. `shape` is the image's shape.
        """
        if len(found) == 1:  # nothing needs to be copied
            values, centres = found[0]
        else:
            values = np.concatenate([values for values, _ in found])
            centres = np.concatenate([centres for _, centres in found])
        height, width = shape[:2]
        centres[:, 0] = (centres[:, 0] + 0.5) / width
        centres[:, 1] = (centres[:, 1] + 0.5) / height
        size_by_scale = np.divide.outer(widths, (width, height)).astype(np.float32)
        count_by_scale = [len(scale_values) for scale_values, _ in found]
        return cls(values, centres, size_by_scale.repeat(count_by_scale, axis=0))

    @classmethod
    def stacked(cls, parts: Iterable[Self]) -> Self:
        """Several sets of one picture's descriptors, as one set."""
        values, positions, sizes = zip(*parts, strict=True)
        return cls(np.concatenate(values), np.concatenate(positions), np.concatenate(sizes))


#: One picture's descriptors, by their extractor.
Described = Mapping["Extractor", Descriptors]


class Extractor(Parameters, ABC):
    """Computes one kind of local descriptor all over an image.

    A subclass is a `@dataclass(unsafe_hash=True)` of parameters, and needs only `length` and
    `describe`. Channels whose extractors are equal share their descriptors.
    """

    #: What the report calls it.
    title: ClassVar[str] = "A local descriptor"
    needs_colour: ClassVar[bool] = False
    #: Whether it reads its large patches from a shrunken copy of the picture.
    uses_pyramid: ClassVar[bool] = False
    #: The settings that have no effect on it.
    unused_settings: ClassVar[tuple[str, ...]] = ("backbone", "precision")
    #: Whether `shape=both` makes it describe the picture twice: in its own shape, and as a square.
    takes_both_shapes: ClassVar[bool] = True
    #: Values that replace the settings' defaults when a user chooses this extractor.
    usual_settings: ClassVar[Mapping[str, Any]] = {}
    #: The settings that tuning does not vary by default.
    untuned_settings: ClassVar[tuple[str, ...]] = ()

    @property
    @abstractmethod
    def length(self) -> int:
        """The length of one descriptor."""

    @abstractmethod
    def describe(self, image: np.ndarray) -> Descriptors:
        """The descriptors of a uint8 image, which is RGB if any of the extractors needs that."""

    @classmethod
    def describe_together(cls, extractors: Sequence[Self], image: np.ndarray) -> Described:
        """The descriptors of several extractors of this kind, which may be able to share work."""
        return {extractor: extractor.describe(image) for extractor in extractors}

    def prepare(self) -> object:
        """Load whatever the extractor needs besides its parameters, or raise InputError."""
        return None

    def with_cache(self, cache: Cache) -> Self:
        """An equal extractor that keeps its descriptors in `cache`, if they are slow to compute."""
        return self

    def mirror(self) -> np.ndarray | None:
        """The indices for which `descriptor[indices]` describes the patch flipped left to right.

        None means that this extractor offers no such reordering.
        """
        return None

    def sees(self) -> set[str]:
        """Which of "colour", "texture" and "orientation" its descriptors tell apart."""
        return {"texture", "orientation"}

    @classmethod
    def from_settings(cls, settings: DescriptorSettings) -> list[Self]:
        """The extractors that the settings ask for. Settings and parameters are matched by name."""
        values = {name: value for name, value in settings.values().items() if name in cls.rules()}
        return [cls(**values)]

    @classmethod
    def check_settings(cls, settings: DescriptorSettings) -> None:
        """Raise InputError unless this kind of extractor can work with the settings."""
        if settings.backbone != DescriptorSettings.backbone:
            raise InputError("backbone is for a pretrained network; add --preset pretrained.")
        largest = max(settings.scales)
        needed = cls.smallest_size(largest)
        if settings.size < needed:
            raise InputError(
                f"S (size) = {settings.size} is too small for the largest scale, {largest}; "
                f"raise size to {needed} or more, or use smaller scales."
            )

    @classmethod
    def smallest_size(cls, scale: int) -> int:
        """The side of the smallest image that can be described at this scale."""
        return scale

    @classmethod
    def grid_in_words(cls, settings: DescriptorSettings) -> str:
        """Where a picture is described, for the report: "every 4 pixels at 5 scales"."""
        step = counted(settings.step, "pixel")
        grid = f"every {step} at {counted(len(settings.scales), 'scale')}"
        if cls.uses_pyramid:
            grid += "; the coarse scales are read from a shrunken copy, on a sparser grid"
        return grid

    def encoding(self, asked: Mapping[str, Any]) -> dict[str, Any]:
        """The changes that these descriptors need to the user's encoding settings, `asked`."""
        return {}

    def saved(self) -> dict[str, Any]:
        """The extractor's name and parameters, as plain data for a model file."""
        names = {class_path: name for name, class_path in EXTRACTORS.items()}
        class_path = f"{type(self).__module__}:{type(self).__name__}"
        return {"name": names[class_path], **self.values()}


def describe_all(extractors: Iterable[Extractor], image: np.ndarray) -> Described:
    """One image's descriptors from each of the extractors."""
    by_kind: dict[type[Extractor], list[Extractor]] = {}
    for extractor in dict.fromkeys(extractors):  # in order, without repeats
        by_kind.setdefault(type(extractor), []).append(extractor)
    described: dict[Extractor, Descriptors] = {}
    for kind, members in by_kind.items():
        described |= kind.describe_together(members, image)
    return described


def restored_extractor(saved: Mapping[str, Any]) -> Extractor:
    """Rebuild an extractor from the data that `Extractor.saved` returned."""
    return extractor_class(saved["name"]).restored(saved)


def extractor_shares(settings: DescriptorSettings) -> dict[Extractor, float]:
    """The extractors that the settings ask for, each with its weight. The weights add up to 1."""
    kinds = [(settings.descriptor, 1 - settings.colour)]
    if settings.colour:
        kinds.append(("colour", settings.colour))
    shares: dict[Extractor, float] = {}
    for name, share in kinds:
        extractors = extractor_class(name).from_settings(settings)
        for extractor in extractors:
            shares[extractor] = shares.get(extractor, 0) + share / len(extractors)
    return shares


def preprocessing_for(
    settings: DescriptorSettings, extractors: Iterable[Extractor]
) -> Preprocessing:
    """How a picture is resized for these extractors, which all describe the same image."""
    colour = any(extractor.needs_colour for extractor in extractors)
    return Preprocessing(settings.size, keep_shape=settings.shape != "square", colour=colour)


def stretched_grey(image: np.ndarray) -> np.ndarray:
    """The image in grey, with its levels spread over 0..255 so that dim patches are not blank."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.ndim == 3 else image
    return cv2.normalize(grey, np.empty_like(grey), 0, 255, cv2.NORM_MINMAX)
