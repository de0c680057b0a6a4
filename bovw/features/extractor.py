"""What every kind of descriptor has in common. `EXTRACTORS` lists the kinds."""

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
        """Join the descriptors of several scales, and turn their pixels into fractions.

        `found` has each scale's descriptors and centres, and `widths` the width of its patches.
        `shape` is the image's.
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
    #: Whether it reads its coarse scales from a shrunken picture.
    uses_pyramid: ClassVar[bool] = False
    #: The settings that have no effect on it.
    unused_settings: ClassVar[tuple[str, ...]] = ("backbone", "precision")
    #: Whether `shape=both` makes it describe the picture twice.
    takes_both_shapes: ClassVar[bool] = True
    #: The values that settings take when a user changes to this extractor and names no others.
    usual_settings: ClassVar[Mapping[str, Any]] = {}
    #: The settings that the default sweep leaves alone.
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
        """The order of a descriptor's entries that describes the mirrored patch, if any does."""
        return None

    def sees(self) -> set[str]:
        """Which of "colour", "texture" and "orientation" its descriptors tell apart."""
        return {"texture", "orientation"}

    @classmethod
    def from_settings(cls, settings: DescriptorSettings) -> list[Self]:
        """The extractors that the settings ask for. A parameter takes the setting of its name."""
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
        """The encoding settings that these descriptors need in place of those `asked` for."""
        return {}

    def saved(self) -> dict[str, Any]:
        """The extractor's name and parameters, as plain data for a model file."""
        names = {place: name for name, place in EXTRACTORS.items()}
        place = f"{type(self).__module__}:{type(self).__name__}"
        return {"name": names[place], **self.values()}


def describe_all(extractors: Iterable[Extractor], image: np.ndarray) -> Described:
    """One image's descriptors from each of the extractors."""
    by_kind: dict[type[Extractor], list[Extractor]] = {}
    for extractor in dict.fromkeys(extractors):
        by_kind.setdefault(type(extractor), []).append(extractor)
    described: dict[Extractor, Descriptors] = {}
    for kind, members in by_kind.items():
        described |= kind.describe_together(members, image)
    return described


def restored_extractor(saved: Mapping[str, Any]) -> Extractor:
    """The extractor that `Extractor.saved` gave this data for."""
    return extractor_class(saved["name"]).restored(saved)


def extractor_shares(settings: DescriptorSettings) -> dict[Extractor, float]:
    """The extractors that `descriptor` and `colour` ask for, each with its share of the vector."""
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
    """The image in grey, stretched to 0..255 so that a dim one's patches do not count as blank."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.ndim == 3 else image
    return cv2.normalize(grey, np.empty_like(grey), 0, 255, cv2.NORM_MINMAX)
